"""Whether past customers behave as the control arm does."""

import numpy as np
from scipy.special import ndtri

from surrogate_core.checks.balance import gaps_in_sd
from surrogate_core.domain.finding import Evidence, Finding, Point
from surrogate_core.estimation.study import Study

TITLE = "History resembles the control group"
NOTABLE_CHANGE = 0.1
NOTABLE_GAP = 0.25
LEVEL = 0.01


def comparability(study: Study) -> Finding:
    if study.history is None:
        return Finding(
            "comparability", "ok", TITLE, "There is no separate history: the control group serves as one."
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
    differs = (np.abs(change) > ndtri(1 - LEVEL / 4) * error) & (np.abs(size) > NOTABLE_CHANGE)

    gaps = np.abs(gaps_in_sd(study.panel.features.values, study.history.features.values))
    # A history from an order log has no values for the covariates of the assignment list.
    gaps *= np.ptp(study.history.features.values, axis=0) > 0
    beyond_chance = ndtri(1 - LEVEL / 2 / len(gaps)) * np.sqrt(1 / len(past) + 1 / len(study.panel))
    reasons = []
    if differs[0]:
        reasons.append(
            f"Over {study.depth} periods, control customers average {now_sums[:, 0].mean():,.2f} and past "
            f"customers {past_sums[:, 0].mean():,.2f}."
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
    return Finding(
        "comparability",
        "warning" if reasons else "ok",
        TITLE,
        " ".join(reasons) or "Past customers and the control group behave alike.",
        "Forecasts from this history may be off. Prefer one from the same season and kind of customer."
        * bool(reasons),
        Evidence("lines", "Period", "Mean outcome per customer", points),
    )
