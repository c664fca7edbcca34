"""The long-term total when some or all customers have not reached the horizon."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from surrogate_core.arrays import Flags, Floats
from surrogate_core.data.cohorts import periods_observed
from surrogate_core.imputation.forecast import Outlook

MIN_SHARE = 0.2
MIN_CUSTOMERS = 30


@dataclass(frozen=True, eq=False)
class LongTerm:
    """Two readings of each customer's total. They are equal once the horizon is observed."""

    if_effect_stops: Floats
    if_index_holds: Floats

    @property
    def halfway(self) -> Floats:
        return (self.if_effect_stops + self.if_index_holds) / 2


def usable_periods(outcomes: Floats, treated: Flags) -> int:
    """The last period that enough customers of both arms have reached."""
    reached = []
    for arm in (treated, ~treated):
        needed = min(max(MIN_SHARE * arm.sum(), MIN_CUSTOMERS), arm.sum())
        reached.append(np.count_nonzero((~np.isnan(outcomes[arm])).sum(axis=0) >= needed))
    return int(min(reached))


def long_term(outlook: Outlook, treated: Flags, depth: int) -> LongTerm:
    """Use each customer as far as observed, up to `depth` periods.

    Those seen for longer stand in for the rest of their arm: each revision of the index is weighted by
    the inverse of the share that reached it. The mean is then right whether or not the index is.
    """
    outcomes = outlook.panel.outcomes
    steps = [int(step) for step in np.unique(periods_observed(outcomes).clip(max=depth))]
    index, so_far = outlook.index(steps[0]), outlook.so_far(steps[0])
    for earlier, later in pairwise(steps):
        index = index + _standing_in(outlook.index(later) - outlook.index(earlier), treated)
        so_far = so_far + _standing_in(outcomes[:, earlier:later].sum(axis=1), treated)
    if depth == outlook.panel.horizon:
        return LongTerm(index, index)
    # Under "the effect stops", later purchases go on as forecast but owe nothing to treatment.
    usual_rest = np.mean((index - so_far)[~treated]) / outlook.profiles.baseline[~treated].mean()
    return LongTerm(so_far + usual_rest * outlook.profiles.baseline, index)


def _standing_in(change: Floats, treated: Flags) -> Floats:
    filled = np.zeros(len(change))
    for arm in (treated, ~treated):
        if (seen := arm & ~np.isnan(change)).any():
            mean = change[seen].mean()
            filled[arm] = mean
            filled[seen] += (change[seen] - mean) * arm.sum() / seen.sum()
    return filled
