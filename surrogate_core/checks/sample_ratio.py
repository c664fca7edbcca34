"""Whether the arms have their planned sizes. If not, rows were lost, and the arms no longer compare."""

import numpy as np
from scipy.stats import binom

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import USUAL_SHARES, nearest
from surrogate_core.domain.finding import Evidence, Finding, Point

LEVEL = 0.001
# A 50/50 test that lost a third of an arm looks like 40/60, which is seldom planned, so that must fit
# closely.
LOOKALIKES, LEVEL_FOR_LOOKALIKES = (0.4, 0.6), 0.04
# In a huge test, the loss of less than this share of an arm is significant but harmless.
LEAST_LOSS = 0.01
RAMP_STEPS = np.union1d(USUAL_SHARES, np.arange(1, 20) / 20)
# More strata than this are a gradual ramp, which has no round shares.
MOST_WAVES = 6


def sample_ratio(experiment: Experiment) -> Finding:
    design, units = experiment.design, experiment.design.units(len(experiment))
    treated, planned = experiment.treated[units], experiment.planned_share
    guessed = design.planned_share is None and experiment.propensity is None
    level = LEVEL_FOR_LOOKALIKES if guessed and planned in LOOKALIKES else LEVEL
    whom, parts = "customers" if design.cluster is None else "groups", [(treated, planned)]
    if guessed and design.stratum is not None:
        waves = [treated[design.stratum[units] == label] for label in np.unique(design.stratum[units])]
        if len(waves) > MOST_WAVES:
            message = "The split changed gradually, so lost rows would not show in the arms' sizes."
            return Finding("sample_ratio", "skipped", "No planned split to check", message)
        parts = [(wave, nearest(RAMP_STEPS, float(wave.mean()))) for wave in waves]
        whom, level = f"{whom} in one wave", LEVEL / len(waves)
    arms, share = min(parts, key=lambda part: _p_value(*part))
    points = Point("Share", "Planned", share), Point("Share", "In the data", float(arms.mean()))
    evidence = Evidence("bars", "Split", "Share treated", points)
    found = f"Of {len(arms):,} {whom}, {arms.mean():.1%} were treated"
    plan = f"{'the nearest usual split is' if guessed else 'the plan was'} {100 * share:.3g}%"
    if _p_value(arms, share) >= level:
        return Finding("sample_ratio", "ok", "The split is as planned", f"{found}, and {plan}.", "", evidence)
    gap = f"which fits no usual split (the nearest is {100 * share:.3g}%)" if guessed else f"but {plan}"
    return Finding(
        "sample_ratio",
        "problem",
        "Rows seem to be missing from one arm",
        f"{found}, {gap}. Chance does not explain that, so the arms may no longer be comparable.",
        "Likely causes: an export of delivered, opened or active customers only; bounces, opt-outs "
        "or duplicates "
        "removed from one arm; a join that dropped those without orders. Export everyone who was "
        "assigned. If "
        f"this split was intended, give {treated.mean():.3g} as the planned share.",
        evidence,
        withholds=True,
    )


def _p_value(treated: Flags, share: float) -> float:
    count, total = int(treated.sum()), len(treated)
    if abs(count * (1 - share) - (total - count) * share) < LEAST_LOSS * total * share * (1 - share):
        return 1.0
    return float(2 * min(binom.cdf(count, total, share), binom.sf(count - 1, total, share)))
