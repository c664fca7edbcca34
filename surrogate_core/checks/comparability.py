"""Whether past customers behave as the control arm does."""

import numpy as np
from scipy.special import ndtri

from surrogate_core.checks.balance import gaps_in_sd
from surrogate_core.checks.context import Context
from surrogate_core.domain.finding import Evidence, Finding, Point
from surrogate_core.estimation.study import Study

# A history from the same log shows the same customers earlier, so some drift is built in.
NOTABLE_CHANGE, NOTABLE_CHANGE_IF_DERIVED = 0.2, 0.5
NOTABLE_GAP = 0.25
LEVEL = 0.01


def comparability(study: Study, context: Context) -> Finding:
    if study.history is None:
        return Finding(
            "comparability", "skipped", "No history to compare", "The control arm serves as the history."
        )
    control = study.panel.take(~study.treated & study.panel.seen_through(study.depth))
    past, now = study.history.outcomes[:, : study.depth], control.outcomes[:, : study.depth]
    # The total, and the drift from the first half of the periods to the second.
    contrasts = np.column_stack(
        [np.ones(study.depth), np.sign(np.arange(study.depth) - (study.depth - 1) / 2)]
    )
    past_sums, now_sums = past @ contrasts, now @ contrasts
    change = now_sums.mean(axis=0) - past_sums.mean(axis=0)
    error = np.sqrt(past_sums.var(axis=0) / len(past) + now_sums.var(axis=0) / len(now))
    size = change / (abs(past_sums[:, 0].mean()) + 1e-12)
    notable = NOTABLE_CHANGE_IF_DERIVED if context.history_derived else NOTABLE_CHANGE
    differs = (np.abs(change) > ndtri(1 - LEVEL / 4) * error) & (np.abs(size) > notable)

    gaps = np.abs(gaps_in_sd(study.panel.features.values, study.history.features.values))
    gaps *= not context.history_derived
    beyond_chance = ndtri(1 - LEVEL / 2 / len(gaps)) * np.sqrt(1 / len(past) + 1 / len(study.panel))
    reasons = []
    if differs[0]:
        reasons.append(
            f"Over {study.depth} {context.period_noun}s, control customers average "
            f"{now_sums[:, 0].mean():,.2f} and past customers {past_sums[:, 0].mean():,.2f}."
        )
    elif differs[1]:
        reasons.append(
            "Control customers' activity changes over time at another pace than past customers' did."
        )
    if gaps.max() > max(NOTABLE_GAP, beyond_chance):
        label = study.encoder.labels[int(gaps.argmax())]
        reasons.append(f"The two files differ in {label}, by {gaps.max():.2f} standard deviations.")
    points = tuple(
        Point(name, str(period), float(mean))
        for name, outcomes in [("History", past), ("Control", now)]
        for period, mean in enumerate(outcomes.mean(axis=0), 1)
    )
    evidence = Evidence("lines", context.period_noun.capitalize(), "Mean outcome per customer", points)
    if not reasons:
        message = "Past customers and the control arm behave much alike."
        return Finding("comparability", "ok", "The history resembles the control arm", message, "", evidence)
    title, message = "The history differs from the control arm", " ".join(reasons)
    if study.depth == study.panel.horizon:
        message += " The verdict rests on the observed total, so this does not affect it."
        return Finding("comparability", "skipped", title, message, "", evidence)
    advice = "The projection may be off. Prefer a history from the same season and kind of customer."
    return Finding("comparability", "warning", title, message, advice, evidence)
