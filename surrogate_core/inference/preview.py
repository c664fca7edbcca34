"""What the posterior may say once more periods are observed: its preposterior distribution."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.posterior import EffectPosterior

LOOKS, FUTURES, WEIGHED_DRAWS = 7, 400, 1000
# A model finds half of the variance between customers once their average effect has a z-score of this size.
HALF_FOUND_AT = 5.0


@dataclass(frozen=True, eq=False)
class Preview:
    """Possible futures of one offer's test. Arrays have one row a look and one column a future."""

    periods: Ints
    """The period after which each look is taken. The last is the horizon."""
    coefficients: Floats
    """The posterior mean of the total effect's terms, as it would then be."""
    found: Floats
    """The standard deviation of the differences between customers that a new model would have found."""


def preview(data: Moments, posterior: EffectPosterior, seed: int) -> Preview:
    """Simulate what later periods would measure, and reweigh the posterior's draws by each result."""
    assert data.later_errors is not None
    rng, total = np.random.default_rng(seed), posterior.total.coefficients
    further = np.unique(np.geomspace(1, len(data.later_errors), LOOKS).round()).astype(int)
    futures, weighed = np.split(rng.permutation(len(total))[: FUTURES + WEIGHED_DRAWS], [FUTURES])
    noise, so_far = rng.standard_normal((FUTURES, 2)), posterior.so_far.average
    running = np.stack([posterior.later, posterior.later_slope], axis=2).cumsum(axis=1)
    clarity, coefficients, found = data.clarity, [], []
    for place in further - 1:
        error = data.later_errors[place] + 1e-100
        effects = running[:, place] / error
        closeness = (effects[futures] + noise) @ effects[weighed].T - (effects[weighed] ** 2).sum(axis=1) / 2
        weights = softmax(closeness, axis=1)
        then = weights @ total[weighed]
        coefficients.append(then - then.mean(axis=0) + total.mean(axis=0))
        z = weights @ (so_far + running[:, place, 0])[weighed] / np.hypot(data.error, error)
        # Customers are taken to differ by about as much as their average effect.
        gained = (_share_found(z) - _share_found(np.array(clarity))).clip(0)
        found.append(np.abs(coefficients[-1][:, 0]) * np.sqrt(gained))
    return Preview(data.periods + further, np.array(coefficients), np.array(found))


def _share_found(z: Floats) -> Floats:
    return 1 - 1 / (1 + (z / HALF_FOUND_AT) ** 2)
