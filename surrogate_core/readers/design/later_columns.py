"""Give each column one verdict: from before the start, later and left out, or to be asked about.

Adjusting for a later column erases or reverses the effect, while leaving one out never biases a randomized
test. So the only question is about a column that may have decided who was treated, and changes the answer.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.cohorts import Experiment, observed_total
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.design import traces
from surrogate_core.readers.design.names import named_as_earlier, named_as_later
from surrogate_core.readers.design.split import misses_plan
from surrogate_core.readers.design.traces import Contrast, bins_of, p_value

MAX_ROWS = 200_000
# Of clean tests, the share that is asked about some column, and the share that loses one on each ground.
LEVEL_FOR_ASKING, LEVEL_FOR_IMBALANCE, LEVEL_THROUGH_OUTCOME, LEVEL_WITH_HINT = 0.004, 0.001, 0.01, 0.02
# A smaller move, in standard errors of the effect, changes no verdict.
MATERIAL_MOVE = 1.0
# Correlations with the outcome: below the first a column cannot move the effect much, and spends no level.
STRONG, NEAR_COPY, COPY = 0.3, 0.95, 0.9999
# Refunds and free orders leave fewer customers than this with only one of two measures of a window.
APART = 0.1
# A suspect that runs against the outcome by more than this may be a result that does not nest, as orders do
# against churn. It is cleared only if a result would have shown a gap of this many standard errors.
OPPOSED, CLEAR_GAP = -0.1, 3.0
FEW_BLANKS = 0.05
LISTS_EVERYONE = "If an arm holds only those who opened or were reached, export everyone who was assigned."
UNEVEN = "it differs between the arms by more than chance"


class Verdict(NamedTuple):
    """Why a column does not pass as earlier. It is left out, unless only the user can tell."""

    reason: str
    ask: bool = False


def judge_columns(
    experiment: Experiment, columns: Sequence[str], suspects: Collection[str] = ()
) -> dict[str, Verdict]:
    """Return a verdict for each of these covariates that does not pass as earlier, the gravest first.

    `suspects` are taken for results unless their rows clear them.
    """
    if len(experiment) > MAX_ROWS:
        experiment = experiment.take(spread_rows(len(experiment), MAX_ROWS))
    covariates, arms = experiment.covariates, Contrast.of(experiment)
    reasons = {name: shown_later(experiment, covariates[name], arms) for name in columns}
    for name in (name for name in columns if name in suspects and not _cleared(covariates[name], arms)):
        reasons[name] = "it looks like a result of the campaign"
    found = {name: Verdict(reason) for name, reason in reasons.items() if reason}
    # Lost rows unbalance the earlier columns too, and the test's verdict is then withheld with that cause.
    if not (others := [name for name in columns if name not in found]) or misses_plan(experiment):
        return found
    bins = {name: bins_of(covariates[name]) for name in others}
    level = LEVEL_FOR_IMBALANCE / len(others)
    uneven = [
        name for name in others if arms.chance_of_imbalance(_filled(covariates[name], bins[name])) < level
    ]
    found |= _movers(experiment, bins, uneven, arms)
    for name in (name for name in others if name not in found):
        # A trait that predicts the outcome may have set the chance of treatment, and is then worth keeping.
        if name in uneven and not (named_as_earlier(name) and arms.is_predicted_by(bins[name])):
            found[name] = Verdict(UNEVEN)
        elif not named_as_earlier(name) and traces.copies_outcome(covariates[name], arms, NEAR_COPY):
            found[name] = Verdict("it is nearly a copy of the outcome")
    # An odd split that the user vouches for may still stem from lost rows, which leave this faint trace too.
    if not misses_plan(replace(experiment, design=replace(experiment.design, planned_share=None))):
        used = [name for name in covariates.columns if not reasons.get(name)]
        own = traces.own_parts(covariates[used], arms)
        strong = [name for name in others if name in own and traces.correlation(*own[name]) > STRONG]
        for name in strong:
            leans = p_value(arms.z(own[name][0])) / 2 < LEVEL_THROUGH_OUTCOME / len(strong)
            if leans and traces.follows_outcome(*own[name], arms):
                found.setdefault(name, Verdict("it follows the outcome from arm to arm"))
    return found


def shown_later(experiment: Experiment, column: pd.Series, arms: Contrast | None = None) -> str | None:
    """Return what proves a column to be later whatever its name, if anything does."""
    if traces.varies_in_one_arm(column, experiment.treated):
        return "it varies in one arm only"
    arms = arms or Contrast.of(experiment)
    total = observed_total(experiment.outcomes)
    if traces.marks_buyers(column, total):
        return "it shows which customers have an outcome"
    held = traces.includes_outcome(column, total, arms) or traces.copies_outcome(column, arms, COPY)
    return "it includes the outcome" if held else None


def _movers(
    experiment: Experiment, bins: dict[str, Ints], uneven: list[str], arms: Contrast
) -> dict[str, Verdict]:
    """Judge the columns in which the arms differ and whose use would change the effect on some metric."""
    metrics = {"the effect": arms} | {
        f"the effect on the signal {name!r}": Contrast.of(experiment, np.nansum(values, axis=1, dtype=float))
        for name, values in experiment.signals.items()
    }
    hinted, found = set(filter(named_as_later, bins)), []
    for words, metric in metrics.items():
        plain, error = metric.gap(metric.outcome)
        moves = {name: (metric.within(each) - plain) / error for name, each in bins.items()}
        # Several columns may each have had a small part in who was treated.
        together = abs(sum(moves[name] for name in uneven if not named_as_earlier(name))) > 2 * MATERIAL_MOVE
        for name, move in moves.items():
            if abs(move) > MATERIAL_MOVE or (together and name in uneven):
                chance = min(metric.chance_of_move(bins[name]), arms.chance_of_imbalance(bins[name]))
                ask = 2 * chance * len(metrics) < LEVEL_FOR_ASKING / len(bins)
                reason = f"{UNEVEN}, and moves {words} from {plain:+.3g} to {plain + move * error:+.3g}"
                if ask or (name in hinted and chance * len(metrics) < LEVEL_WITH_HINT / len(hinted)):
                    found.append((ask, abs(move), name, reason))
    gravest = {name: Verdict(reason, ask) for ask, _, name, reason in sorted(found)}
    return {name: gravest[name] for _, _, name, _ in sorted(found, reverse=True)}


def _filled(column: pd.Series, bins: Ints) -> Ints:
    """Count a few blanks in the commonest bin, since they are gaps in the records and no trait."""
    blank = column.isna().to_numpy()
    return np.where(blank, np.bincount(bins).argmax(), bins) if blank.mean() < FEW_BLANKS else bins


def _cleared(column: pd.Series, arms: Contrast) -> bool:
    """Two measures of one window nest, as buyers do among visitors, and both follow the arm."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    has, responded = (column > 0).to_numpy(), arms.total > 0
    for one, other in [(has, responded), *[(responded, has)] * (not has.all())]:
        if (one & ~other).sum() < max(traces.COINCIDENCES, APART * min(one.sum(), (~other).sum())):
            return False
    ranks, outcome = (pd.Series(each).fillna(0).rank() for each in (column.to_numpy(), arms.total))
    if ranks.nunique() < 2 or outcome.nunique() < 2 or p_value(arms.z(ranks.to_numpy())) < 0.05:
        return False
    along = ranks.corr(outcome)
    return bool(along > OPPOSED or abs(along * arms.z(outcome.to_numpy())) > CLEAR_GAP)


def sign_of_lateness(experiment: Experiment, column: pd.Series) -> str | None:
    """Judge a column that customers are selected by. Any trace of the arm in it biases what they show."""
    uneven = Contrast.of(experiment).chance_of_imbalance(bins_of(column)) < LEVEL_FOR_ASKING
    return shown_later(experiment, column) or (UNEVEN if uneven else None)


def require_earlier(source: str, name: str, before: bool | None, sign: str | None, hint: str = "") -> None:
    """`before` is what the user said, and `sign` what speaks against it."""
    if before is False:
        raise InputError(
            f"{source}: {name!r} was measured after the start, so the customers that it picks cannot be "
            "compared between the arms. Use a column from before the start."
        )
    if before is None and sign:
        raise AmbiguityError(
            f"{source}: {name!r} may follow the campaign, since {sign}. Was it known before the start, or "
            f"measured after it? {hint}".strip(),
            "timing",
            name,
            (f"{name}=after", f"{name}=before"),
        )


def spread_rows(count: int, most: int) -> Ints:
    """Return a fixed random sample of the rows, since the first rows of a sorted file may be one arm's."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))
