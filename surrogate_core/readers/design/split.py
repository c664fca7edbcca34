"""Test the arms' sizes against the planned split, in the unit that was randomized."""

from dataclasses import dataclass

import numpy as np
import scipy

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import USUAL_SHARES, nearest

LEVEL = 0.001
# A 50/50 test that lost a third of an arm looks like 40/60, which is seldom planned, so that must fit
# closely.
LOOKALIKES, LEVEL_FOR_LOOKALIKES = (0.4, 0.6), 0.04
# In a huge test, the loss of less than this share of an arm is significant but harmless.
LEAST_LOSS = 0.01
RAMP_STEPS = np.union1d(USUAL_SHARES, np.arange(1, 20) / 20)
# More strata than this are a gradual ramp, which has no round shares.
MOST_WAVES = 6
# No ramp goes from 45% to 50%. Waves that all lie this close to even were even, or 40/60.
NEARLY_EVEN = 0.125


@dataclass(frozen=True, eq=False)
class Split:
    """Of the whole test, or of the wave that fits its plan worst."""

    treated: Flags
    planned: float
    guessed: bool
    of_wave: bool
    level: float

    @property
    def p_value(self) -> float:
        return _p_value(self.treated, self.planned)

    @property
    def misses_plan(self) -> bool:
        return self.p_value < self.level


def worst_split(experiment: Experiment) -> Split | None:
    """None for a gradual ramp."""
    design, units = experiment.design, experiment.design.units(len(experiment))
    treated = experiment.treated[units]
    guessed = design.planned_share is None and experiment.propensity is None
    if not guessed or design.stratum is None:
        planned = experiment.planned_share
        level = LEVEL_FOR_LOOKALIKES if guessed and planned in LOOKALIKES else LEVEL
        return Split(treated, planned, guessed, False, level)
    if len(labels := np.unique(design.stratum[units])) > MOST_WAVES:
        return None
    waves = [treated[design.stratum[units] == label] for label in labels]
    even, splits = all(abs(wave.mean() - 0.5) < NEARLY_EVEN for wave in waves), []
    # Waves that only chance set apart leave the whole at 50%.
    if even and not (whole := Split(treated, 0.5, True, False, LEVEL_FOR_LOOKALIKES)).misses_plan:
        return whole
    for wave in waves:
        planned = nearest(USUAL_SHARES if even else RAMP_STEPS, float(wave.mean()))
        level = LEVEL_FOR_LOOKALIKES if even and planned in LOOKALIKES else LEVEL
        splits.append(Split(wave, planned, True, True, level / len(waves)))
    return min(splits, key=lambda split: split.p_value / split.level)


def misses_plan(experiment: Experiment) -> bool:
    return (split := worst_split(experiment)) is not None and split.misses_plan


def _p_value(treated: Flags, share: float) -> float:
    count, total = int(treated.sum()), len(treated)
    if abs(count * (1 - share) - (total - count) * share) < LEAST_LOSS * total * share * (1 - share):
        return 1.0
    return float(
        2 * min(scipy.special.bdtr(count, total, share), scipy.special.bdtrc(count - 1, total, share))
    )
