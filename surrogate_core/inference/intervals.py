"""95% intervals for statistics of doubly robust scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints

Z95 = 1.959963984540054
# A prior over time courses is a guess, so a projection leaves out only this share of its usual tails.
MODEL_TAIL = 0.2
# In standard errors: how far an interval reaches at least beyond an estimate that comes from the model.
LEAST_ROOM = 0.5

Statistic: TypeAlias = Callable[[Floats, Ints | None], tuple[Floats, Floats]]
"""From customers' scores and clusters to estimates, which are linear in the scores, and their errors."""


@dataclass(frozen=True)
class Interval:
    """All three are NaN where the quantity is not estimable."""

    estimate: float
    low: float
    high: float

    @property
    def estimable(self) -> bool:
        return not np.isnan(self.estimate)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}

    def __mul__(self, factor: float) -> "Interval":
        low, high = sorted([self.low * factor, self.high * factor])
        return Interval(self.estimate * factor + 0.0, low + 0.0, high + 0.0)


@dataclass(frozen=True, eq=False)
class Band:
    """Many intervals at once."""

    estimate: Floats
    low: Floats
    high: Floats

    def __getitem__(self, place: int) -> Interval:
        return Interval(float(self.estimate[place]), float(self.low[place]), float(self.high[place]))

    def columns(self, name: str) -> dict[str, Floats]:
        return {name: self.estimate, "low": self.low, "high": self.high}


@dataclass(frozen=True, eq=False)
class EffectScores:
    """Doubly robust scores: one row a customer, one column an offer. Intervals are for the first column.

    When the horizon is not observed, `central` lies halfway between "the effect stops now" and "the index
    is right". An interval spans both readings, the imputer's own uncertainty, and that of the model.
    """

    central: Floats
    half_gap: Floats | None = None
    """Added to `central` it gives the index's reading; taken away, the other."""
    bootstrap_draws: Floats | None = None
    """Changes to the index's reading under imputers refitted on resampled history, draw by draw."""
    pooling: Floats | None = None
    """Added to `central`, it gives a small arm the noise of both. No standard error falls below theirs."""
    cluster: Ints | None = None
    """Numbered from 0, with none skipped."""
    freedom: float | None = None
    """With clusters, the degrees of freedom of Student's t, which takes the normal's place."""
    smoothed: Floats | None = None
    """A model of `central`. Estimates then come from it, and intervals still from the scores themselves."""
    directions: Floats | None = None
    deviations: Floats | None = None
    """A posterior draw of the model is `smoothed` plus one row of these times the `directions`."""
    foreseeable: Flags | None = None
    """The draws that a projected interval covers."""

    @property
    def as_measured(self) -> "EffectScores":
        return replace(self, smoothed=None, directions=None, deviations=None)

    @property
    def for_intervals(self) -> "EffectScores":
        """Without the posterior's draws, which take long to price, unless intervals need them."""
        return self if self.projected else replace(self, directions=None, deviations=None)

    @property
    def projected(self) -> bool:
        return self.half_gap is not None

    @cached_property
    def if_effect_stops(self) -> "EffectScores":
        if self.half_gap is None:
            return self
        return replace(self.as_measured.less(self.half_gap), half_gap=None, bootstrap_draws=None)

    @cached_property
    def if_index_holds(self) -> "EffectScores":
        if self.half_gap is None:
            return self
        return replace(self.as_measured.less(-self.half_gap), half_gap=None)

    def of(self, offer: Ints | int) -> "EffectScores":
        """The scores for one offer, or for an offer of each customer's own."""
        if self.central.shape[1] == 1:
            return self
        rows = np.arange(len(self.central))
        return self._changed(lambda scores: scores[..., rows, offer][..., None])

    def take(self, rows: Ints) -> "EffectScores":
        cluster = None if self.cluster is None else np.unique(self.cluster[rows], return_inverse=True)[1]
        return replace(self._changed(lambda scores: scores[..., rows, :]), cluster=cluster)

    def in_money(self, value: Floats | float, cost: Floats | float) -> "EffectScores":
        return self._changed(lambda scores: scores * value).less(cost)

    def less(self, amount: Floats | float) -> "EffectScores":
        smoothed = None if self.smoothed is None else self.smoothed - amount
        return replace(self, central=self.central - amount, smoothed=smoothed)

    def band(
        self,
        statistic: Statistic,
        inflation: float = 1.0,
        z: float = Z95,
        estimates: Callable[[Floats], Floats] | None = None,
    ) -> Band:
        """`inflation` multiplies the standard errors that come from sampling customers.

        `estimates` is a faster way to the statistic, without errors, of each of many rows of scores.
        """
        estimates = estimates or (lambda rows: np.array([statistic(row, None)[0] for row in rows], float))
        if self.projected:
            one, other = (
                end.band(statistic, inflation, z, estimates)
                for end in (self.if_effect_stops, self.if_index_holds)
            )
            ends = [one.low, one.high, other.low, other.high]
            middle = (one.estimate + other.estimate) / 2
            if self.smoothed is not None and self.deviations is not None:
                draws = self._draws(estimates)[self.foreseeable]
                tail = MODEL_TAIL * NormalDist().cdf(-z)
                ends += list(np.quantile(draws, [tail, 1 - tail], axis=0))
                middle = estimates(self.smoothed.T[:1])[0]
            return Band(middle, np.min([*ends, middle], axis=0), np.max([*ends, middle], axis=0))
        central = self.central[:, 0]
        estimate, error = statistic(central, self.cluster)
        if self.pooling is not None:
            error = np.maximum(error, statistic(central + self.pooling[:, 0], self.cluster)[1])
        error = error * inflation
        if self.bootstrap_draws is not None:
            error = np.sqrt(error**2 + np.mean(estimates(self.bootstrap_draws[:, :, 0]) ** 2, axis=0))
        if self.freedom is not None:
            z = student(z, self.freedom)
        low, high = estimate - z * error, estimate + z * error
        if self.smoothed is not None:
            estimate = estimates(self.smoothed.T[:1])[0]
        room = LEAST_ROOM * error
        return Band(estimate, np.minimum(low, estimate - room), np.maximum(high, estimate + room))

    def mean(self, weights: Floats | float = 1.0, inflation: float = 1.0, z: float = Z95) -> Interval:
        """The mean over all customers of weight times effect."""
        shares = np.broadcast_to(weights, len(self.central)) / len(self.central)
        return self.band(
            lambda scores, cluster: mean_and_error(weights * scores, cluster),
            inflation,
            z,
            lambda rows: _weighted_sums(rows, shares),
        )[0]

    def draws(self, linear: Callable[[Floats], Floats]) -> Floats:
        """Posterior draws, one a row, of linear functions of the customers' effects."""
        return self._draws(lambda rows: np.array([linear(row) for row in rows]))

    def _draws(self, estimates: Callable[[Floats], Floats]) -> Floats:
        assert self.smoothed is not None and self.directions is not None and self.deviations is not None
        along = estimates(self.directions[:, :, 0])
        return np.asarray(estimates(self.smoothed.T[:1]) + self.deviations @ along)

    def _changed(self, change: Callable[[Floats], Floats]) -> "EffectScores":
        names = "central", "half_gap", "bootstrap_draws", "pooling", "smoothed", "directions"
        parts: dict[str, Any] = {
            name: change(part) for name in names if (part := getattr(self, name)) is not None
        }
        return replace(self, **parts)


def _weighted_sums(rows: Floats, weights: Floats) -> Floats:
    # Bootstrap draws have single precision, and widening them would take longer than the sums.
    kind = np.result_type(rows, np.float32)
    return np.einsum("ki,i->k", rows, weights.astype(kind, copy=False))[:, None]


def student(z: float, freedom: float) -> float:
    from scipy.special import ndtr, stdtrit

    return float(stdtrit(freedom, ndtr(z)))


def cluster_freedom(cluster: Ints, treated: Flags) -> float:
    """Welch's, from each arm's effective number of clusters, which uneven sizes lower."""
    sizes = [np.bincount(cluster[arm]) for arm in (treated, ~treated)]
    counts = np.array([size.sum() ** 2 / (size @ size) for size in sizes]).clip(2)
    return float(np.sum(1 / counts) ** 2 / np.sum(1 / counts**2 / (counts - 1)))


def mean_and_error(influence: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
    """The mean of one term a customer, and its standard error: the sandwich one, if there are clusters."""
    mean = influence.mean()
    sums = influence - mean if cluster is None else np.bincount(cluster, influence - mean)
    error = np.sqrt(np.einsum("i,i", sums, sums) * len(sums) / max(len(sums) - 1, 1)) / len(influence)
    return np.array([mean]), np.array([error])


def means_and_errors(influences: Iterable[Floats], cluster: Ints | None) -> tuple[Floats, Floats]:
    means, errors = np.hstack([mean_and_error(influence, cluster) for influence in influences])
    return means, errors


def smaller_of(one: Interval, other: Interval) -> Interval:
    """An interval for the smaller of two quantities."""
    estimate = min(one.estimate, other.estimate)
    return Interval(estimate, min(one.low, other.low), min(one.high, other.high))
