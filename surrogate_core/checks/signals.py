"""What each early signal adds to the forecast of past customers, and whether outcomes follow it."""

import numpy as np

from surrogate_core.checks.context import Context
from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.estimation.imputation.blend import signal_periods
from surrogate_core.estimation.imputation.forecast import Forecaster, SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.signalled import credit
from surrogate_core.estimation.imputation.signals import SignalTerms
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.models.ridge import fit_ridge
from surrogate_core.estimation.study import Study

HELD_OUT_ONE_IN = 3
# A signal carries the forecast if it explains this share of the variation, beyond the outcome so far.
NOTABLE = 0.005
# Below this weight, outcomes are said not to have followed the signals.
DOUBTED = 0.5


def signals(study: Study, index: SurrogateIndex, units: Units, context: Context) -> tuple[Finding, ...]:
    """Return one finding if the test has signals."""
    noun, names = context.period_noun, list(study.panel.signals)
    known, after = signal_periods(study.panel.outcomes, study.depth)
    if not names:
        return ()
    if after == study.panel.horizon:
        known = after = min(context.t0, after - 1)
    if not known:
        return ()
    past = study.history or study.panel.take(~study.treated & study.panel.seen_through(study.panel.horizon))
    held = np.arange(len(past)) % HELD_OUT_ONE_IN == 0
    forecast = fit_index(past, held & False, Forecaster(past.take(~held)))
    later, terms = past.outcomes[:, after:].sum(axis=1), SignalTerms(past.take(~held).signals, known)
    # As in the forecast itself, a signal counts for more in a customer who is worth more.
    root = np.sqrt(forecast.profiles.baseline)[:, None]
    columns, without = terms.of(past.signals, len(past)) * root, forecast.future(after)

    def explained(used: list[str]) -> float:
        design = np.column_stack(
            [without, forecast.profiles.baseline, columns[:, np.isin(terms.owners, used)]]
        )
        model = fit_ridge(design[~held], later[~held], 1 / forecast.profiles.baseline[~held], free=2)
        return float(
            1 - np.mean((later[held] - model.predict(design[held])) ** 2) / (later[held].var() or np.inf)
        )

    plain, whole = explained([]), explained(names)
    added = dict(sorted(((name, explained([name]) - plain) for name in names), key=lambda each: -each[1]))
    carrying = [f"{name!r} adds {100 * gain:.1f} points" for name, gain in added.items() if gain >= NOTABLE]
    who = "control" if study.history is None else "past"
    message = (
        f"For held-out {who} customers, the forecast explains {max(plain, 0):.1%} of the variation "
        f"after {noun} {after} without signals, and {max(whole, 0):.1%} with them. "
    ) + (f"Alone, {'; '.join(carrying)}." if carrying else "None adds much.")
    level: Level = "ok" if carrying else "skipped"
    title, advice = f"Early signals {'improve' if carrying else 'add little to'} the forecast", ""
    if study.depth == study.panel.horizon:
        level, message = (
            "skipped",
            f"{message} The whole horizon is observed, so the verdict does not use them.",
        )
    elif (foretold := index.signalled(known, after)) is not None:
        seen = ~np.isnan(foretold)
        if credit(index.take(seen), units.take(seen), foretold[seen], known) < DOUBTED:
            level, title = "warning", "The outcome has not followed the signals"
            message = f"The offer moved the signals, but not the outcome as they foretold. {message}"
            advice = (
                "The projection already leans on the outcome instead. Do not judge this offer by its signals."
            )
    points = tuple(Point("Added alone", name, 100 * max(gain, 0.0)) for name, gain in added.items())
    evidence = Evidence("bars", "Signal", "Points of accuracy added (percent of variation explained)", points)
    return (Finding("signals", level, title, message, advice, evidence),)
