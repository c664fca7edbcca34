"""Weighted ridge regression with unpenalized columns, tuned by generalized cross-validation.

It works on the Gram matrix, so hundreds of small fits, or one on a million rows, take little time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.layout import chunks

PENALTIES = np.geomspace(1e-6, 1e2, 17)
# Counting each parameter this often stops the criterion's habit of undersmoothing.
PARAMETER_COST = 1.4
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Ridge:
    intercept: Floats
    coefficients: Floats

    def predict(self, design: Floats) -> Floats:
        return np.concatenate([block @ self.coefficients for _, block in _blocks(design)]) + self.intercept


class RidgeDesign:
    """The work that all outcomes share. The first `free` columns are not penalized."""

    def __init__(self, design: Floats, weights: Floats | None = None, free: int = 0) -> None:
        count, width = design.shape
        self.design, self._free = design, free
        self._share = share = np.full(count, 1 / count) if weights is None else weights / weights.sum()
        self._centre = np.sum([share[rows] @ block for rows, block in _blocks(design)], axis=0)
        moments = np.zeros((width, width))
        for rows, block in _blocks(design):
            block -= self._centre
            block *= np.sqrt(share[rows])[:, None]
            moments += block.T @ block
        self._free_inverse = np.linalg.pinv(moments[:free, :free], rcond=1e-10, hermitian=True)
        self._through_free = self._free_inverse @ moments[:free, free:]
        spectrum, self._basis = np.linalg.eigh(
            moments[free:, free:] - moments[free:, :free] @ self._through_free
        )
        # Where the free columns explain the others, only rounding is left of those. It must not be fitted.
        condition = np.linalg.norm(moments[:free, :free]) * np.linalg.norm(self._free_inverse)
        self._spectrum = spectrum.clip(ROUNDING * condition * np.trace(moments[free:, free:]))

    def fit(self, outcome: Floats) -> Ridge:
        """Each column of `outcome` gets its own penalty."""
        count, free = len(outcome), self._free
        outcomes = outcome.reshape(count, -1)
        mean = self._share @ outcomes
        cross, variance = np.zeros((len(self._centre), len(mean))), np.zeros(len(mean))
        for rows, block in _blocks(self.design):
            block -= self._centre
            centred = outcomes[rows] - mean
            weighted = centred * self._share[rows, None]
            cross += block.T @ weighted
            variance += np.einsum("ij,ij->j", centred, weighted)
        alone = self._free_inverse @ cross[:free]
        rotated = self._basis.T @ (cross[free:] - self._through_free.T @ cross[:free])
        left = variance - (cross[:free] * alone).sum(axis=0)
        penalized = self._basis @ _tuned(self._spectrum, rotated, left, count - free - 1)
        coefficients = np.vstack([alone - self._through_free @ penalized, penalized])
        intercept = mean - self._centre @ coefficients
        return Ridge(intercept, coefficients[:, 0] if outcome.ndim == 1 else coefficients)


def fit_ridge(design: Floats, outcome: Floats, weights: Floats | None = None, free: int = 0) -> Ridge:
    return RidgeDesign(design, weights, free).fit(outcome)


def _blocks(design: Floats) -> Iterator[tuple[slice, Floats]]:
    """Copies in double precision. A product that widens its own operand takes twice as long."""
    return ((rows, design[rows].astype(float)) for rows in chunks(len(design)))


def _tuned(spectrum: Floats, rotated: Floats, variance: Floats, freedom: int) -> Floats:
    inverse = 1 / (spectrum + PENALTIES[:, None] * (spectrum.sum() / max(len(spectrum), 1) + 1e-9))
    error = variance - (2 * inverse - spectrum * inverse**2) @ rotated**2
    left = (1 - PARAMETER_COST * (inverse @ spectrum) / max(freedom, 1)).clip(1e-6)
    return inverse[np.argmin(error / left[:, None] ** 2, axis=0)].T * rotated
