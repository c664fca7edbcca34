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

# Keeps a slope finite where all those seen for longer are alike.
MIN_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class LongTerm:
    """Two readings of each customer's total. They are equal once the horizon is observed."""

    if_effect_stops: Floats
    if_index_holds: Floats


def follow_ups(outcomes: Floats, depth: int) -> list[int]:
    """The periods up to `depth` at which some customer's record ends."""
    return [int(step) for step in np.flatnonzero(np.bincount(periods_observed(outcomes).clip(max=depth)))]


def long_term(surrogate: SurrogateIndex, treated: Flags, depth: int) -> LongTerm:
    """Use each customer as far as observed, up to `depth` periods.

    Those seen for longer stand in for the rest of their arm: each revision of the index is weighted by
    the inverse of the share that reached it. The mean is then right whether or not the index is.
    """
    seen = periods_observed(surrogate.panel.outcomes).clip(max=depth)
    steps, lateness = follow_ups(surrogate.panel.outcomes, depth), _lateness(surrogate.panel.features, seen)
    so_far, future = surrogate.so_far(steps[0]), surrogate.future(steps[0]).copy()
    for arm in (treated, ~treated) if steps[1:] else ():
        # Those seen for longest come first, so whoever has reached a period is in a leading slice.
        rows = np.flatnonzero(arm)[np.argsort(-seen[arm], kind="stable")]
        revised, late = np.zeros((2, len(rows))), lateness[rows]
        for earlier, later in pairwise(steps):
            if len(reached := rows[: np.count_nonzero(arm & (seen >= later))]):
                bought = surrogate.panel.outcomes[reached, earlier:later].sum(axis=1)
                revised[0] += _standing_in(bought, late)
                revised[1] += _standing_in(
                    surrogate.future(later)[reached] - surrogate.future(earlier)[reached], late
                )
        so_far[rows] += revised[0]
        future[rows] += revised[1]
    index = so_far + future
    if depth == surrogate.panel.horizon:
        return LongTerm(index, index)
    # Under "the effect stops", later purchases go on as forecast but owe nothing to treatment.
    usual_rest = future[~treated].mean() / surrogate.profiles.baseline[~treated].mean()
    return LongTerm(so_far + usual_rest * surrogate.profiles.baseline, index)


def _lateness(features: Features, seen: Ints) -> Floats:
    """The part of the follow-up's length that covariates predict, standardized. Zero if they do not."""
    longer = seen > seen.mean()
    if not longer.any() or (design := predictors_of(longer, features)) is None:
        return np.zeros(len(seen))
    predicted = fit_ridge(design, seen.astype(float)).predict(design)
    return (predicted.mean() - predicted) / (predicted.std() or 1.0)


def _standing_in(change: Floats, lateness: Floats) -> Floats:
    """A regression estimator: those seen weigh more the more they resemble those not yet seen.

    `lateness` covers a whole arm, and `change` its first customers, who are those seen.
    """
    count = len(change)
    offset = lateness - lateness[:count].mean()
    leverage = offset[:count] / (np.mean(offset[:count] ** 2) + MIN_SPREAD)
    filled = change.mean() + offset * np.mean(leverage * change)
    filled[:count] += (change - filled[:count]) * (1 + leverage * offset.mean()) * (len(filled) / count)
    return filled
