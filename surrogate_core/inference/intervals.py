"""95% intervals, from standard errors or from posterior draws."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints

TAIL = 0.025
Z95 = -NormalDist().inv_cdf(TAIL)


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval. All three are NaN where the quantity is not estimable."""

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


def credible_band(estimate: Floats, draws: Floats) -> Band:
    """Return the central 95% of each column of posterior draws, widened if need be to hold its estimate."""
    low, high = np.quantile(draws, [TAIL, 1 - TAIL], axis=0)
    return Band(estimate, np.minimum(low, estimate), np.maximum(high, estimate))


def credible_interval(draws: Floats, estimate: float | None = None) -> Interval:
    """Return the central 95% of posterior draws. The estimate is their mean unless one is given."""
    return credible_band(np.array([draws.mean() if estimate is None else estimate]), draws[:, None])[0]


def credible_lead(own: Floats, rivals: Floats) -> Interval:
    """Return a policy's lead over the best of its rivals, from draws of each (one column a rival).

    Where rivals tie, the best draw flatters them all, so the upper end is set against each rival alone.
    """
    leads = credible_band(own.mean() - rivals.mean(axis=0), own[:, None] - rivals)
    estimate = float(leads.estimate.min())
    return Interval(
        estimate, credible_interval(own - rivals.max(axis=1), estimate).low, float(leads.high.min())
    )


def z_for_best_of(count: int) -> float:
    """Return the critical value at which `count` intervals hold together at 95%, by Bonferroni's bound."""
    return -NormalDist().inv_cdf(TAIL / count)


def share_beyond_chance(gap: Floats, by_chance: Floats) -> Floats:
    """Return the share of a gap to believe: none up to `by_chance`, and nearly all of a far larger one."""
    return np.asarray((1 - by_chance**2 / (gap**2 + 1e-300)).clip(0))


def student(z: float, freedom: float) -> float:
    from scipy.special import ndtr, stdtrit

    return float(stdtrit(freedom, ndtr(z)))


def cluster_freedom(cluster: Ints, treated: Flags) -> float:
    """Return Welch's degrees of freedom, from each arm's effective number of clusters."""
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
    """Return an interval for the smaller of two quantities."""
    estimate = min(one.estimate, other.estimate)
    return Interval(estimate, min(one.low, other.low), min(one.high, other.high))
