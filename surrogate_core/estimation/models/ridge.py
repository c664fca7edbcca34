"""Weighted ridge regression with unpenalized columns, tuned by generalized cross-validation.

It works on the Gram matrix, so hundreds of small fits, or one on a million rows, take little time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats

PENALTIES = np.geomspace(1e-6, 1e2, 17)
CHUNK_ROWS = 32_768
# Counting each parameter this often stops the criterion's habit of undersmoothing.
PARAMETER_COST = 1.4
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Ridge:
    intercept: Floats
    coefficients: Floats

    def predict(self, design: Floats) -> Floats:
        return (
            np.concatenate([design[rows] @ self.coefficients for rows in chunks(len(design))])
            + self.intercept
        )


def chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK_ROWS) for start in range(0, max(rows, 1), CHUNK_ROWS))


def fit_ridge(design: Floats, outcome: Floats, weights: Floats | None = None, free: int = 0) -> Ridge:
    """The first `free` columns are not penalized. Each column of `outcome` gets its own penalty."""
    count, width = design.shape
    share = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    outcomes = outcome.reshape(count, -1)
    centre = np.zeros(width + outcomes.shape[1])
    moments = np.zeros((len(centre), len(centre)))
    for rows in chunks(count):
        centre += share[rows] @ np.hstack([design[rows], outcomes[rows]])
    for rows in chunks(count):
        block = (np.hstack([design[rows], outcomes[rows]]) - centre) * np.sqrt(share[rows])[:, None]
        moments += block.T @ block

    free_inverse = np.linalg.pinv(moments[:free, :free], rcond=1e-10, hermitian=True)
    through_free = free_inverse @ moments[:free, free:]
    rest = moments[free:, free:] - moments[free:, :free] @ through_free
    # Where the free columns explain the others, only rounding is left of those, and it must not be fitted.
    condition = np.linalg.norm(moments[:free, :free]) * np.linalg.norm(free_inverse)
    floor = ROUNDING * condition * np.diag(moments)[free:width].sum()
    penalized = _tuned(rest, width - free, count - free - 1, float(floor))
    unpenalized = through_free[:, width - free :] - through_free[:, : width - free] @ penalized
    coefficients = np.vstack([unpenalized, penalized])
    intercept = centre[width:] - centre[:width] @ coefficients
    return Ridge(intercept, coefficients[:, 0] if outcome.ndim == 1 else coefficients)


def _tuned(moments: Floats, width: int, freedom: int, floor: float) -> Floats:
    spectrum, basis = np.linalg.eigh(moments[:width, :width])
    spectrum = spectrum.clip(floor)
    rotated = basis.T @ moments[:width, width:]
    inverse = 1 / (spectrum + PENALTIES[:, None] * (spectrum.sum() / max(width, 1) + 1e-9))
    error = np.diag(moments)[width:] - (2 * inverse - spectrum * inverse**2) @ rotated**2
    left = (1 - PARAMETER_COST * (inverse @ spectrum) / max(freedom, 1)).clip(1e-6)
    best = np.argmin(error / left[:, None] ** 2, axis=0)
    return basis @ (inverse[best].T * rotated)
