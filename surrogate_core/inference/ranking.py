"""TOC, AUTOC, Qini and quintile effects, as grf defines them. Tied customers share their group's mean."""

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import mean_and_error, means_and_errors

QUINTILES = 5


class Ranking:
    """Customers in order of priority, highest first. Its methods are statistics of their scores."""

    def __init__(self, priority: Floats) -> None:
        self._count = len(priority)
        _, self._group, self._sizes = np.unique(-priority, return_inverse=True, return_counts=True)
        self._ends = np.cumsum(self._sizes)

    def autoc(self, scores: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
        return mean_and_error(self.autoc_influence(scores), cluster)

    def autoc_influence(self, scores: Floats) -> Floats:
        """One term a customer. Their mean is the AUTOC, and their spread gives its standard error."""
        return self._influence(scores, 1 / np.arange(1, self._count + 1))

    def qini(self, scores: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
        return mean_and_error(self._influence(scores, np.full(self._count, 1 / self._count)), cluster)

    def toc(self, scores: Floats, shares: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
        """How far the mean effect in each top share lies above the overall mean."""
        centred = scores - scores.mean()
        if cluster is not None:
            return means_and_errors((centred * (self.top(share) / share - 1) for share in shares), cluster)
        estimate = self._top_sums(centred, shares) / (shares * self._count)
        squares = centred**2
        spread = self._top_sums(squares, shares, 2) / shares**2 - 2 * self._top_sums(squares, shares) / shares
        variance = (spread + squares.sum()) / self._count - estimate**2
        # With everyone in the top, only rounding is left, which the root would magnify.
        return estimate, np.sqrt(variance.clip(0) / self._count) * (shares < 1)

    def cumulative(
        self, scores: Floats, shares: Floats, cluster: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """The effect of treating each top share, averaged over all customers."""
        if cluster is not None:
            return means_and_errors((scores * self.top(share) for share in shares), cluster)
        estimate = self._top_sums(scores, shares) / self._count
        variance = self._top_sums(scores**2, shares, 2) / self._count - estimate**2
        return estimate, np.sqrt(variance.clip(0) / self._count)

    def top(self, share: float) -> Floats:
        """How much of each customer lies in the top share; a fraction where a tie straddles the cut."""
        return ((share * self._count - self._ends + self._sizes) / self._sizes).clip(0, 1)[self._group]

    def quintiles(self) -> Floats:
        """Each customer's part in Q1 (highest) to Q5, one row a quintile."""
        return np.diff([self.top(step / QUINTILES) for step in range(QUINTILES + 1)], axis=0)

    def _top_sums(self, values: Floats, shares: Floats, power: int = 1) -> Floats:
        sums = np.bincount(self._group, values)
        cut = np.searchsorted(self._ends, shares * self._count).clip(max=len(sums) - 1)
        part = (shares * self._count - self._ends[cut] + self._sizes[cut]) / self._sizes[cut]
        return np.cumsum(sums)[cut] - sums[cut] * (1 - part**power)

    def _influence(self, scores: Floats, steps: Floats) -> Floats:
        if len(self._sizes) == 1:
            return np.zeros(self._count)
        centred = scores - scores.mean()
        # A customer also pushes everyone of lower priority down one rank.
        in_order = np.repeat(np.bincount(self._group, centred) / self._sizes, self._sizes)
        pushed = self._by_group(np.cumsum((steps * in_order)[::-1])[::-1])
        return self._weights(steps) * centred - (pushed - pushed.mean())

    def _weights(self, steps: Floats) -> Floats:
        """A rank's weight is the sum of `steps` from that rank down, less the mean weight."""
        weights = self._by_group(np.cumsum(steps[::-1])[::-1])
        return np.asarray(weights - weights.mean()) * (len(self._sizes) > 1)

    def _by_group(self, by_rank: Floats) -> Floats:
        return (np.add.reduceat(by_rank, self._ends - self._sizes) / self._sizes)[self._group]


def group_means(scores: Floats, membership: Floats, cluster: Ints | None = None) -> tuple[Floats, Floats]:
    """The mean score of each row of `membership`."""
    sizes = membership.sum(axis=1)
    means = membership @ scores / sizes
    residuals = (part * (scores - mean) for part, mean in zip(membership, means, strict=True))
    errors = [np.linalg.norm(each if cluster is None else np.bincount(cluster, each)) for each in residuals]
    return means, np.array(errors) / (sizes - 1).clip(1)


def percentiles(values: Floats) -> Floats:
    """From 0 to 1, with ties averaged. Equal values all get one half."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(sizes) - sizes / 2) / len(values))[group]
