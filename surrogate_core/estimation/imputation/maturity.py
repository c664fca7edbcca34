"""The long-term total when some or all customers have not reached the horizon."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import periods_observed
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.propensity import predictors_of
from surrogate_core.estimation.models.ridge import fit_ridge

# Those who have reached a period stand in for their arm, so none may weigh more than five.
MIN_SHARE = 0.2
MIN_CUSTOMERS = 30
# Keeps a slope finite where all those seen for longer are alike.
MIN_SPREAD = 0.01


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


def long_term(surrogate: SurrogateIndex, treated: Flags, depth: int) -> LongTerm:
    """Use each customer as far as observed, up to `depth` periods.

    Those seen for longer stand in for the rest of their arm: each revision of the index is weighted by
    the inverse of the share that reached it. The mean is then right whether or not the index is.
    """
    outcomes = surrogate.panel.outcomes
    seen = periods_observed(outcomes).clip(max=depth)
    steps, lateness = [int(step) for step in np.unique(seen)], _lateness(surrogate.panel.features, seen)
    index, so_far = surrogate.at(steps[0]), surrogate.so_far(steps[0])
    for earlier, later in pairwise(steps):
        index = index + _standing_in(surrogate.at(later) - surrogate.at(earlier), treated, lateness)
        so_far = so_far + _standing_in(outcomes[:, earlier:later].sum(axis=1), treated, lateness)
    if depth == surrogate.panel.horizon:
        return LongTerm(index, index)
    # Under "the effect stops", later purchases go on as forecast but owe nothing to treatment.
    usual_rest = np.mean((index - so_far)[~treated]) / surrogate.profiles.baseline[~treated].mean()
    return LongTerm(so_far + usual_rest * surrogate.profiles.baseline, index)


def _lateness(features: Features, seen: Ints) -> Floats:
    """The part of the follow-up's length that covariates predict, standardized. Zero if they do not."""
    longer = seen > seen.mean()
    if not longer.any() or (design := predictors_of(longer, features)) is None:
        return np.zeros(len(seen))
    predicted = fit_ridge(design, seen.astype(float)).predict(design)
    return (predicted.mean() - predicted) / (predicted.std() or 1.0)


def _standing_in(change: Floats, treated: Flags, lateness: Floats) -> Floats:
    """A regression estimator: those seen weigh more the more they resemble those not yet seen."""
    filled = np.zeros(len(change))
    for arm in (treated, ~treated):
        if (seen := arm & ~np.isnan(change)).any():
            offset = lateness - lateness[seen].mean()
            spread = np.mean(offset[seen] ** 2) + MIN_SPREAD
            filled[arm] = change[seen].mean() + offset[arm] * np.mean(offset[seen] * change[seen]) / spread
            weights = (1 + offset[seen] * offset[arm].mean() / spread) * arm.sum() / seen.sum()
            filled[seen] += (change[seen] - filled[seen]) * weights
    return filled
