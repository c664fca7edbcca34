"""Doubly robust (DR) scores: one number a customer, whose mean over any group measures its effect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.intervals import (
    Z95,
    Band,
    Interval,
    credible_band,
    mean_and_error,
    student,
    z_for_best_of,
)

FORECAST = "forecast"
"""The metric that holds the surrogate index's forecast of the periods not yet observed."""
SIGNALLED = "signalled"
"""The metric that holds what early signals foretell of those periods."""

Statistic: TypeAlias = Callable[[Floats, Ints | None], tuple[Floats, Floats]]
"""From customers' scores and clusters to estimates, which are linear in the scores, and their errors."""


@dataclass(frozen=True, eq=False)
class EffectScores:
    """The DR scores of one metric, with what their standard errors need."""

    values: Floats
    pooling: Floats | None = None
    """Added to `values`, it gives a small arm the noise of both. No standard error falls below theirs."""
    cluster: Ints | None = None
    """Each customer's cluster, numbered from 0 with none skipped."""
    freedom: float | None = None
    """With clusters, the degrees of freedom of Student's t, which takes the normal's place."""
    directions: Floats | None = None
    """In a projection, the ways in which later periods may move `values`, one a row."""
    deviations: Floats | None = None
    """Posterior draws, one a row, of how far `values` move along each of the `directions`."""

    def take(self, rows: Ints) -> "EffectScores":
        cluster = None if self.cluster is None else np.unique(self.cluster[rows], return_inverse=True)[1]
        return replace(self._changed(lambda scores: scores[..., rows]), cluster=cluster)

    def times(self, factor: Floats | float) -> "EffectScores":
        return self._changed(lambda scores: scores * factor)

    def less(self, amount: Floats | float) -> "EffectScores":
        return replace(self, values=self.values - amount)

    def band(self, statistic: Statistic, inflation: float = 1.0, z: float = Z95) -> Band:
        """Return the statistic with its intervals. `inflation` multiplies the standard errors."""
        estimate, error = statistic(self.values, self.cluster)
        if self.pooling is not None:
            error = np.maximum(error, statistic(self.values + self.pooling, self.cluster)[1])
        below = above = error * inflation * (z if self.freedom is None else student(z, self.freedom))
        if self.directions is not None and self.deviations is not None:
            along = np.array([statistic(direction, None)[0] for direction in self.directions])
            later = credible_band(0 * estimate, self.deviations @ along * (z / Z95))
            below, above = np.hypot(below, later.low), np.hypot(above, later.high)
        return Band(estimate, estimate - below, estimate + above)

    def mean(self, weights: Floats | float = 1.0, inflation: float = 1.0, z: float = Z95) -> Interval:
        """Return the mean over all customers of weight times effect."""
        return self.band(lambda scores, cluster: mean_and_error(weights * scores, cluster), inflation, z)[0]

    def among_all(self, rows: Flags, weight: Floats, cluster: Ints | None) -> "EffectScores":
        """Return one offer's scores for the customers of every arm, of whom `rows` are its own two.

        `weight` is the inverse of each one's chance to be in those two arms.
        """

        def widened(part: Floats) -> Floats:
            whole = np.zeros((*part.shape[:-1], len(rows)))
            level = part.mean(axis=-1, keepdims=True)
            whole[..., rows] = (part - level) * weight
            return whole + level

        return replace(self._changed(widened), cluster=cluster)

    def _changed(self, change: Callable[[Floats], Floats]) -> "EffectScores":
        names = "values", "pooling", "directions"
        parts: dict[str, Any] = {
            name: change(part) for name in names if (part := getattr(self, name)) is not None
        }
        return replace(self, **parts)


def summed_over_offers(offers: Sequence[EffectScores], weights: Floats) -> EffectScores:
    """Return each customer's weighted sum over the offers. A control's noise enters once, or cancels."""
    parts = [scores.times(column) for scores, column in zip(offers, weights.T, strict=True)]

    def joined(name: str, join: Callable[[list[Floats]], Any]) -> Any:
        found = [getattr(part, name) for part in parts if getattr(part, name) is not None]
        return join(found) if found else None

    return EffectScores(
        joined("values", sum),
        joined("pooling", sum),
        offers[0].cluster,
        joined("freedom", min),
        joined("directions", np.vstack),
        joined("deviations", np.hstack),
    )


def lead_over_best(leads: Sequence[EffectScores], inflation: float, picked: bool = True) -> Interval:
    """Return a policy's measured lead over the best of its rivals, given its lead over each.

    It must beat each, which sets the lower end. If the best was `picked` by these scores, it may have been
    lucky, which widens the upper end.
    """
    plain = [each.mean(1.0, inflation) for each in leads]
    high = min(each.mean(1.0, inflation, z_for_best_of(len(leads) if picked else 1)).high for each in leads)
    return Interval(min(each.estimate for each in plain), min(each.low for each in plain), high)


@dataclass(frozen=True, eq=False)
class DRScores:
    """All that is measured on a two-arm test. Arrays follow the experiment's rows."""

    effect: EffectScores
    """The scores of the outcome's total over the observed periods."""
    total: Floats
    """Each customer's long-term total. Periods not yet observed count as they would without the offer."""
    untreated: Floats
    """DR scores for that total without treatment."""
    propensity: Floats
    spending: Floats | None
    """What each customer buys and redeems if treated, from models that did not see them."""
    horizon: int
    periods_used: int
    matured_share: float
    """The share of customers observed for the whole horizon."""
    metrics: Mapping[str, Floats] = field(default_factory=dict)
    """The scores of further metrics by name: the experiment's own and, in a projection, the forecasts."""
    season: tuple[float, ...] = ()
    """If the test met a peak or a dip: each observed period's level, as a multiple of the normal one."""

    @property
    def projected(self) -> bool:
        return self.periods_used < self.horizon

    def take(self, rows: Ints) -> "DRScores":
        arrays: dict[str, Any] = {
            name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        metrics = {name: scores[rows] for name, scores in self.metrics.items()}
        return replace(self, effect=self.effect.take(rows), metrics=metrics, **arrays)


def among_all_arms(
    experiment: Experiment, whole: DRScores, offers: Sequence[DRScores], scores: Sequence[EffectScores]
) -> Sequence[EffectScores]:
    """Return each offer's `scores`, from its two-arm test, as scores of all customers of the whole test."""
    found = []
    for place, (own, each) in enumerate(zip(offers, scores, strict=True) if experiment.offers else ()):
        rows = experiment.compared(place)
        # A control is one in both tests, which gives the chance of being in this offer's.
        weight = (1 - own.propensity) / (1 - whole.propensity[rows])
        found.append(each.among_all(rows, weight, whole.effect.cluster))
    return found or scores
