"""What the posterior may say once more periods are observed: its preposterior distribution."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.posterior import EffectPosterior

LOOKS, FUTURES, WEIGHED_DRAWS = 8, 1000, 1000
# A model finds half of the variance between customers once their average effect has a z-score of this size.
HALF_FOUND_AT = 5.0
# The draws cannot tell apart results that differ by less than this share of their spread.
RESOLUTION = 0.15


@dataclass(frozen=True, eq=False)
class Preview:
    """Possible futures of one offer's test, each with a true effect and the looks that would lead to it."""

    periods: Ints
    """The period after which each look is taken. The last is the horizon."""
    truth: Floats
    """By future, the coefficients of the total effect."""
    unseen: Floats
    """By future, the standard deviation of the differences between customers that today's model misses."""
    today: Floats
    """The posterior mean of the coefficients."""
    then: Floats
    """By look and future, that mean as it would then be."""
    found: Floats
    """By look and future, the part of `unseen` that a new model would have found."""
    foreseen: float
    """How far past campaigns vouch for today's posterior."""


def preview(data: Moments, posterior: EffectPosterior, seed: int) -> Preview:
    """Simulate what later periods would measure, and reweigh the posterior's draws by each result."""
    assert data.later_errors is not None
    rng, total = np.random.default_rng(seed), posterior.total.coefficients
    further = np.unique(np.geomspace(1, len(data.later_errors), LOOKS).round()).astype(int)
    futures, weighed = np.split(rng.permutation(len(total))[: FUTURES + WEIGHED_DRAWS], [FUTURES])
    noise, so_far = rng.standard_normal((FUTURES, 2)), posterior.so_far.average
    running = np.stack([posterior.later, posterior.later_slope], axis=2).cumsum(axis=1)
    # Customers are taken to differ by about as much as their average effect.
    truth, today, then, found = total[futures], total.mean(axis=0), [], []
    unseen, known = (
        np.sqrt((truth[:, 0] ** 2 - truth[:, 1] ** 2).clip(0)),
        np.maximum(_share_found(np.array(data.clarity)), posterior.foreseen),
    )
    # The draws spread an effect evenly within a block, so a period without sales must not seem to show it.
    usual = data.usual[data.periods :].cumsum()
    errors = np.maximum(data.later_errors, data.later_errors[-1] * usual / usual[-1]) + 1e-100
    for place in further - 1:
        error = errors[place]
        effects = running[:, place] / np.hypot(error, RESOLUTION * running[:, place].std(axis=0))
        closeness = (effects[futures] + noise) @ effects[weighed].T - (effects[weighed] ** 2).sum(axis=1) / 2
        then.append(softmax(closeness, axis=1) @ total[weighed] + today - total[weighed].mean(axis=0))
        z = (so_far + running[:, place, 0])[futures] / np.hypot(data.error, error)
        found.append(unseen * np.sqrt((_share_found(z) - known).clip(0)))
    return Preview(
        data.periods + further, truth, unseen, today, np.array(then), np.array(found), posterior.foreseen
    )


def _share_found(z: Floats) -> Floats:
    return 1 - 1 / (1 + (z / HALF_FOUND_AT) ** 2)
