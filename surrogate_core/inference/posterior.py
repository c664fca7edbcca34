"""What the held-out periods say of the true effect at each predicted one.

Each block of periods gives a regression of the scores on the predicted effect, weighted by noise. A prior
over time courses ties the blocks together, so that quiet early periods inform the total.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.time_courses import courses

DRAWS = 4000
MAX_BLOCKS = 6
KNOTS = 33
NOISE_ROWS = 200_000
# The slope of the true effect on the predicted one: mean, standard deviation and chance.
SLOPES = ((0.0, 0.0, 0.08), (1.2, 0.45, 0.84), (0.5, 3.0, 0.08))
# What a line misses, as a share of the predicted effects' spread, and its chance.
MISFITS = ((0.15, 0.6), (0.5, 0.35), (3.0, 0.05))
# The average effect is left to the data: its prior is this many times what they show, with its error.
LEVEL_WIDTH = 30.0


@dataclass(frozen=True, eq=False)
class Curve:
    """A few functions of the predicted effect, linear between knots. The first is 1."""

    knots: Floats
    values: Floats

    def at(self, effects: Floats) -> Floats:
        """One row a customer. Beyond the knots only the line goes on."""
        _, line, *bends = self.values
        slope = (line[-1] - line[0]) / (self.knots[-1] - self.knots[0] or 1.0)
        bent = [np.interp(effects, self.knots, bend) for bend in bends]
        return np.array([np.ones(len(effects)), line[0] + slope * (effects - self.knots[0]), *bent]).T


@dataclass(frozen=True, eq=False)
class Posterior:
    """Coefficients of the curve, for the total over the horizon unless named otherwise."""

    curve: Curve
    draws: Floats
    foreseeable: Flags
    """The draws without a payback or late start that has yet to begin."""
    so_far: Floats
    """The mean for the observed periods."""
    if_it_goes_on: Floats
    """The mean, given that the effect has not ended."""
    later: Floats
    """Draws of the average effect in each period still to come."""
    stretch: float
    """The total over the observed part, for a customer's usual course."""

    @property
    def mean(self) -> Floats:
        return np.asarray(self.draws.mean(axis=0))


def posterior(
    data: PeriodScores, effects: Floats, inflation: float, offer_periods: int | None, share_seen: float
) -> Posterior:
    """`effects` are held-out predictions, of which `share_seen` should show in the observed periods."""
    periods, horizon = data.scores.shape[1], len(data.usual)
    seen = _edges(0, periods)
    edges, blocks = np.r_[seen[:-1], _edges(periods, horizon)], len(seen) - 1
    curve, spread = _curve(effects), effects.std() * share_seen
    basis = curve.at(effects)
    # Quiet customers speak for noisy ones only as far as the effect does not differ between them.
    basis = np.column_stack([basis, _unit(_less(data.baseline, basis))])
    terms, shown = basis.shape[1], len(curve.values)
    mapping, measured, noise = _regressions(
        data, np.add.reduceat(data.scores, seen[:-1], axis=1), basis, inflation
    )

    prior = courses(data.usual, edges, blocks, offer_periods)
    shape = prior.mean[:, :, None] * prior.mean[:, None, :]
    first = slice(blocks)
    level = np.hypot(np.abs(measured[first]).sum(), np.sqrt(noise[first, first].sum()))
    # Where the predictions do not say, an effect is expected to grow with the baseline, give or take as much.
    proportional = data.baseline @ basis / len(basis)
    average = level * np.r_[1.0, np.zeros(terms - 2), proportional[-1]]
    means, covariances, chances = [], [], []
    for (slope, doubt, chance), (misfit, weight) in product(SLOPES, MISFITS):
        missed = misfit * np.hypot(slope, doubt) * spread
        centre = slope * spread * (np.arange(terms) == 1)
        sizes = np.diag(np.array([0, doubt * spread, *[missed] * (terms - 2)]) ** 2)
        sizes += np.outer(average, average) + level**2 * np.outer(proportional, proportional)
        means.append(np.kron(centre, prior.mean))
        covariances.append(
            np.kron(sizes + LEVEL_WIDTH**2 * np.outer(average, average), shape)
            + np.kron(sizes + np.diag(centre**2), prior.spread)
        )
        chances.append(chance * weight * prior.chance)
    observing = np.kron(mapping, np.eye(blocks, len(edges) - 1))
    each = np.eye(terms)[:shown]
    is_seen = np.arange(len(edges) - 1) < blocks
    wanted = np.vstack(
        [
            np.kron(each, np.ones(len(is_seen))),
            np.kron(each, is_seen),
            np.kron(each[0], np.eye(len(is_seen))[blocks:]),
        ]
    )
    weights, mean, covariance = _update(
        np.concatenate(chances), np.vstack(means), np.vstack(covariances), observing, measured, noise, wanted
    )
    picked = np.searchsorted(np.cumsum(weights), (np.arange(DRAWS) + 0.5) / DRAWS)
    draws = _draws(picked, mean, covariance)
    draws, so_far = draws - draws.mean(axis=0) + weights @ mean, weights @ mean[:, shown : 2 * shown]
    goes_on = np.tile(prior.goes_on, len(chances))
    to_come = weights @ mean[:, :shown] - so_far
    block = np.searchsorted(edges, np.arange(periods, horizon), "right") - 1
    within = data.usual[periods:] / np.add.reduceat(data.usual, edges[:-1])[block]
    return Posterior(
        curve,
        draws[:, :shown],
        np.tile(prior.foreseeable, len(chances))[picked],
        so_far,
        so_far + to_come / (weights @ goes_on + 1e-300),
        draws[:, 2 * shown + block - blocks] * within,
        float(weights @ np.tile(prior.mean.sum(axis=1), len(chances))),
    )


def _edges(start: int, end: int) -> Ints:
    return np.unique(np.linspace(start, end, MAX_BLOCKS + 1).astype(int))


def _curve(effects: Floats) -> Curve:
    """The constant, the line, and two bends that owe nothing to them. All have unit variance, or none."""
    places = np.linspace(0, 1, KNOTS)
    knots, first = np.unique(np.quantile(effects, places), return_index=True)
    values: Floats = np.ones((1, len(knots)))
    for shape in (knots, places[first], np.abs(places[first] - 0.5)):
        basis = np.array([np.interp(effects, knots, each) for each in (*values, shape)])
        gram = basis @ basis.T / len(effects)
        left = gram[-1, -1] - gram[-1, :-1] @ gram[-1, :-1]
        scale = 1 / np.sqrt(left) if left > 1e-10 * gram[-1, -1] else 0.0
        values = np.vstack([values, scale * (shape - gram[-1, :-1] @ values)])
    return Curve(knots, values)


def _less(values: Floats, orthonormal: Floats) -> Floats:
    return np.asarray(values - orthonormal @ (values @ orthonormal / len(values)))


def _unit(values: Floats) -> Floats:
    return values / values.std() if values.std() > 1e-9 else 0 * values


def _regressions(
    data: PeriodScores, scores: Floats, basis: Floats, inflation: float
) -> tuple[Floats, Floats, Floats]:
    """Weighted moments of each block: how they follow from the coefficients, their values and their noise."""
    count, terms = basis.shape
    information = basis.T @ (basis * data.weight[:, None]) / count
    root = np.linalg.cholesky(information + 1e-9 * np.eye(terms))
    whitened = basis @ np.linalg.inv(root).T
    weighted = whitened * data.weight[:, None] / count
    measured = weighted.T @ scores
    errors = scores - whitened @ measured
    step = -(-count // NOISE_ROWS)
    influence = np.sqrt(step) * (weighted[::step, :, None] * errors[::step, None, :]).reshape(
        -1, measured.size
    )
    # Only what depends on the predictions shares noise with their training.
    widening = np.r_[1.0, np.full(terms - 1, inflation)] * data.design_effect(
        weighted * errors.sum(axis=1)[:, None]
    )
    scale = np.repeat(widening, scores.shape[1])
    noise = influence.T @ influence * np.outer(scale, scale)
    floor = 1e-4 * noise.diagonal().mean() + 1e-18 * np.mean(measured**2) + 1e-100
    return root.T, measured.ravel(), noise + floor * np.eye(len(noise))


def _update(
    chance: Floats,
    mean: Floats,
    covariance: Floats,
    observing: Floats,
    measured: Floats,
    noise: Floats,
    wanted: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Condition a mixture of normals on linear measurements: its weights, and the moments of `wanted`."""
    spread = observing @ covariance @ observing.T + noise
    shared, gap = observing @ covariance @ wanted.T, measured - mean @ observing.T
    solved = np.linalg.solve(spread, np.concatenate([gap[:, :, None], shared], axis=2))
    evidence = np.log(chance) - (np.sum(gap * solved[:, :, 0], axis=1) + np.linalg.slogdet(spread)[1]) / 2
    weights, moved = np.exp(evidence - evidence.max()), shared.mT @ solved
    return (
        weights / weights.sum(),
        mean @ wanted.T + moved[:, :, 0],
        wanted @ covariance @ wanted.T - moved[:, :, 1:],
    )


def _draws(picked: Ints, mean: Floats, covariance: Floats) -> Floats:
    """The same random numbers every time, so that a small change of input is a small change of chance."""
    used, pick = np.unique(picked, return_inverse=True)
    sizes, axes = np.linalg.eigh(covariance[used])
    roots = axes * np.sqrt(sizes.clip(0))[:, None, :] @ axes.mT
    normal = np.random.default_rng(0).standard_normal((DRAWS, mean.shape[1], 1))
    return np.asarray(mean[picked] + (roots[pick] @ normal)[:, :, 0])
