"""What the held-out periods say of the true effect at each predicted one.

Each block of periods gives a regression of the scores on the predicted effect, weighted by noise. A prior
over time courses ties the blocks together, so that quiet early periods inform the total.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.time_courses import Courses, courses

DRAWS = 4000
MAX_BLOCKS = 6
KNOTS = 33
# What is still to come is multiplied by at most this, to show it unfaded.
MOST_FADING = 6.0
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
    """The draws without a payback that has yet to begin."""
    so_far: Floats
    """The mean for the observed periods."""
    if_it_goes_on: Floats
    """The mean, were what is still to come not expected to fade."""
    later: Floats
    """Draws of the average effect in each period still to come."""
    stretch: float
    """The total over the observed part, for a customer's usual course."""

    @property
    def mean(self) -> Floats:
        return np.asarray(self.draws.mean(axis=0))


@dataclass(frozen=True, eq=False)
class Moments:
    """All that a posterior takes from the customers. It is the same for every length of the offer."""

    curve: Curve
    mapping: Floats
    measured: Floats
    noise: Floats
    usual: Floats
    periods: int
    spread: float
    """Of the predicted effects."""
    baseline: Floats
    """The baseline's own coefficients."""

    @classmethod
    def of(cls, data: PeriodScores, effects: Floats, inflation: float) -> "Moments":
        periods, curve = data.scores.shape[1], _curve(effects)
        basis = curve.at(effects)
        # Quiet customers speak for noisy ones only as far as the effect does not differ between them.
        basis = np.column_stack([basis, _unit(_less(data.baseline, basis))])
        by_block = np.add.reduceat(data.scores, _edges(0, periods)[:-1], axis=1)
        mapping, measured, noise = _regressions(data, by_block, basis, inflation)
        baseline = data.baseline @ basis / len(basis)
        return cls(curve, mapping, measured, noise, data.usual, periods, effects.std(), baseline)


def posterior(data: Moments, offer_periods: int | None, forecast: float) -> Posterior:
    """The predicted effects hold half of `forecast`: the index's later effect over the seen."""
    periods, horizon, curve = data.periods, len(data.usual), data.curve
    seen = _edges(0, periods)
    edges, blocks = np.r_[seen[:-1], _edges(periods, horizon)], len(seen) - 1
    over_time = courses(data.usual, edges, blocks, offer_periods, forecast)
    level = np.hypot(np.abs(data.measured[:blocks]).sum(), np.sqrt(data.noise[:blocks, :blocks].sum()))
    prior = _prior(over_time, level, data.spread / (1 + forecast / 2), data.baseline)
    shown, block = len(curve.values), np.eye(len(edges) - 1)
    term = np.eye(len(data.baseline))[:shown]
    # The total, its observed part, and the average effect in each block to come.
    wanted = np.vstack(
        [
            np.kron(term, block.sum(axis=0)),
            np.kron(term, block[:blocks].sum(axis=0)),
            np.kron(term[0], block[blocks:]),
        ]
    )
    found = prior.given(np.kron(data.mapping, block[:blocks]), data.measured, data.noise, wanted)
    draws, component = found.draws(DRAWS)
    total, so_far = found.mean[:shown], found.mean[shown : 2 * shown]

    course = found.weights.reshape(-1, len(over_time.chance)).sum(axis=0) @ over_time.mean
    stretch = float(course.sum() / max(course[:blocks].sum(), 1e-9))
    unfaded = data.usual[periods:].sum() / data.usual[:periods].sum()
    later = np.searchsorted(edges, np.arange(periods, horizon), "right") - 1
    within = data.usual[periods:] / np.add.reduceat(data.usual, edges[:-1])[later]
    return Posterior(
        curve,
        draws[:, :shown],
        over_time.foreseeable[component % len(over_time.chance)],
        so_far,
        so_far + (total - so_far) * np.clip(unfaded / max(stretch - 1, 1e-9), 1, MOST_FADING),
        draws[:, 2 * shown + later - blocks] * within,
        stretch,
    )


def _prior(over_time: Courses, level: float, spread: float, baseline: Floats) -> NormalMixture:
    """Over each term's coefficient in each block."""
    terms, shape = len(baseline), over_time.mean[:, :, None] * over_time.mean[:, None, :]
    # Where the predictions do not say, an effect is expected to grow with the baseline, give or take as much.
    average = level * np.r_[1.0, np.zeros(terms - 2), baseline[-1]]
    weights, means, covariances = [], [], []
    for (slope, doubt, chance), (misfit, weight) in product(SLOPES, MISFITS):
        missed = misfit * np.hypot(slope, doubt) * spread
        centre = slope * spread * (np.arange(terms) == 1)
        sizes = np.diag(np.array([0, doubt * spread, *[missed] * (terms - 2)]) ** 2)
        sizes += np.outer(average, average) + level**2 * np.outer(baseline, baseline)
        weights.append(chance * weight * over_time.chance)
        means.append(np.kron(centre, over_time.mean))
        covariances.append(
            np.kron(sizes + LEVEL_WIDTH**2 * np.outer(average, average), shape)
            + np.kron(sizes + np.diag(centre**2), over_time.spread)
        )
    return NormalMixture(np.concatenate(weights), np.vstack(means), np.vstack(covariances))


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
    # Noise read from a small arm would discount just those blocks that hold its big buyers.
    pooled = (errors.T * data.pooling).T
    influence = np.sqrt(step) * (weighted[::step, :, None] * pooled[::step, None, :]).reshape(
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
