"""A mixture of multivariate normals, which stays one under linear measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class NormalMixture:
    """A mixture of normals. The first axis of each array runs over its components."""

    weights: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of(cls, parts: Sequence["NormalMixture"]) -> "NormalMixture":
        """Return the mixture of all these parts' components, with the weights that they have."""
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def plus(self, other: "NormalMixture") -> "NormalMixture":
        """Return the distribution of the sum with an independent variable."""
        return NormalMixture.of(
            [
                NormalMixture(self.weights * weight, self.means + mean, self.covariances + covariance)
                for weight, mean, covariance in zip(
                    other.weights, other.means, other.covariances, strict=True
                )
            ]
        )

    def mapped(self, wanted: Floats) -> "NormalMixture":
        """Return the distribution of `wanted @ x`."""
        return NormalMixture(self.weights, self.means @ wanted.T, wanted @ self.covariances @ wanted.T)

    @property
    def mean(self) -> Floats:
        return self.weights @ self.means

    @property
    def covariance(self) -> Floats:
        gaps = self.means - self.mean
        return np.asarray(np.tensordot(self.weights, self.covariances, 1) + gaps.T * self.weights @ gaps)

    def weighing(self, total: float) -> "NormalMixture":
        """Return the same components, with weights that add up to `total`."""
        return replace(self, weights=self.weights * (total / (self.weights.sum() or 1.0)))

    def take(self, components: slice | Flags) -> "NormalMixture":
        return NormalMixture(*(each[components] for each in vars(self).values()))

    def log_likelihoods(self, observing: Floats, measured: Floats, noise: Floats) -> Floats:
        """Return each component's log density of this measurement, up to a constant."""
        spread = observing @ self.covariances @ observing.T + noise
        gap = measured - self.means @ observing.T
        return _log_density(spread, gap, np.linalg.solve(spread, gap[:, :, None])[:, :, 0])

    def log_evidence(self, observing: Floats, measured: Floats, noise: Floats) -> float:
        """Return the log of the weighted sum of the components' densities, up to the same constant."""
        own = self.log_likelihoods(observing, measured, noise)
        return float(np.logaddexp.reduce(own + np.log(self.weights + 1e-300)))

    def given(self, observing: Floats, measured: Floats, noise: Floats, wanted: Floats) -> "NormalMixture":
        """Return the distribution of `wanted @ x`, once `observing @ x` is measured with that noise."""
        spread = observing @ self.covariances @ observing.T + noise
        shared, gap = observing @ self.covariances @ wanted.T, measured - self.means @ observing.T
        solved = np.linalg.solve(spread, np.concatenate([gap[:, :, None], shared], axis=2))
        fit = _log_density(spread, gap, solved[:, :, 0]) + np.log(self.weights + 1e-300)
        weights, moved = np.exp(fit - fit.max()), shared.mT @ solved
        return NormalMixture(
            weights / weights.sum(),
            self.means @ wanted.T + moved[:, :, 0],
            wanted @ self.covariances @ wanted.T - moved[:, :, 1:],
        )

    def draws(self, normal: Floats, quantile: Floats) -> Floats:
        """Return draws with the mixture's exact mean, made from standard normals and from uniforms.

        Each row of `normal` gives a draw, in the component that its `quantile` picks. A coordinate depends
        only on the normals up to its own, so normals that two mixtures share tie their first coordinates.
        """
        component = np.searchsorted(np.cumsum(self.weights), quantile).clip(max=len(self.weights) - 1)
        used, place = np.unique(component, return_inverse=True)
        sizes, axes = np.linalg.eigh(self.covariances[used])
        # Unlike Cholesky's, this way to a triangular root also works where a covariance is singular.
        roots = np.linalg.qr((axes * np.sqrt(sizes.clip(0))[:, None, :]).mT).R.mT
        roots = roots * np.where(np.diagonal(roots, axis1=1, axis2=2) < 0, -1, 1)[:, None, :]
        draws = self.means[component] + (roots[place] @ normal[:, :, None])[:, :, 0]
        return np.asarray(draws - draws.mean(axis=0) + self.mean)


def _log_density(spread: Floats, gap: Floats, solved: Floats) -> Floats:
    return np.asarray(-(np.sum(gap * solved, axis=1) + np.linalg.slogdet(spread)[1]) / 2)
