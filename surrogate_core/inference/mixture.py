"""A mixture of multivariate normals, which stays one under linear measurements."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """The first axis runs over the components."""

    weights: Floats
    means: Floats
    covariances: Floats

    @property
    def mean(self) -> Floats:
        return self.weights @ self.means

    def given(self, observing: Floats, measured: Floats, noise: Floats, wanted: Floats) -> "NormalMixture":
        """The distribution of `wanted @ x`, once `observing @ x` is measured with that noise."""
        spread = observing @ self.covariances @ observing.T + noise
        shared, gap = observing @ self.covariances @ wanted.T, measured - self.means @ observing.T
        solved = np.linalg.solve(spread, np.concatenate([gap[:, :, None], shared], axis=2))
        misfit = np.sum(gap * solved[:, :, 0], axis=1) + np.linalg.slogdet(spread)[1]
        weights, moved = self.weights * np.exp((misfit.min() - misfit) / 2), shared.mT @ solved
        return NormalMixture(
            weights / weights.sum(),
            self.means @ wanted.T + moved[:, :, 0],
            wanted @ self.covariances @ wanted.T - moved[:, :, 1:],
        )

    def draws(self, count: int) -> tuple[Floats, Ints]:
        """With the exact mean, and each one's component. Fixed, so that a chance moves only with the data."""
        component = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) / count)
        used, place = np.unique(component, return_inverse=True)
        sizes, axes = np.linalg.eigh(self.covariances[used])
        roots = axes * np.sqrt(sizes.clip(0))[:, None, :] @ axes.mT
        normal = np.random.default_rng(0).standard_normal((count, self.means.shape[1], 1))
        draws = self.means[component] + (roots[place] @ normal)[:, :, 0]
        return draws - draws.mean(axis=0) + self.mean, component
