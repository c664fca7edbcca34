"""The posterior of the true effect at each predicted one: the only effect that is listed, priced or promised.

Each block of periods gives a regression of held-out DR scores on the predictions. The prior's courses tie
the blocks together, so that quiet early periods inform the total and observed periods inform later ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import Z95, share_beyond_chance, z_for_best_of
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import MAX_BLOCKS, Moments, Regression, block_edges
from surrogate_core.inference.prior import EffectPrior
from surrogate_core.inference.scores import EffectScores

DRAWS = 4000
# The predicted average comes from the same customers, so its prior spans at least so many standard errors.
LEVEL_ERRORS = 3.0
# In standard errors: how far the average effect, and each other term, may lie from the measured scores.
AVERAGE_GAP, OTHER_GAP = 2.5, 4.0


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """Draws of the true effect as a function of the prediction: linear between knots, and flat beyond."""

    knots: Floats
    basis: Floats
    """One row a term, one column a knot. The first term is the constant."""
    coefficients: Floats
    """One row a draw, one column a term."""

    @property
    def mean(self) -> Floats:
        """The posterior mean at each knot."""
        return np.asarray(self.coefficients.mean(axis=0) @ self.basis)

    @property
    def average(self) -> Floats:
        """Draws of the average effect among the test's customers."""
        return self.coefficients[:, 0]

    def positions(self, predictions: Floats) -> Floats:
        """Return each prediction's place among the knots, with a fraction between two of them."""
        return np.asarray(np.interp(predictions, self.knots, np.arange(len(self.knots))))

    def at(self, positions: Floats) -> Floats:
        """Return the posterior mean effect of customers at these `positions`."""
        below, mean = positions.astype(np.intp), self.mean
        return np.asarray(mean[below] + (positions - below) * np.diff(mean, append=0)[below])

    def total(self, positions: Floats, weights: Floats) -> Floats:
        """Return draws of the weighted sum of the effects of customers at these `positions`."""
        below, size = positions.astype(np.intp), len(self.knots)
        upper = np.bincount(below, weights * (positions - below), size)
        at_knots = np.bincount(below, weights, size) - upper + np.r_[0, upper[:-1]]
        return np.asarray(self.coefficients @ (self.basis @ at_knots))


@dataclass(frozen=True, eq=False)
class EffectPosterior:
    """One offer's effect on the total over the horizon, and the parts of that total."""

    total: EffectCurve
    so_far: EffectCurve
    """The effect within the observed periods."""
    as_indexed: EffectCurve
    """The total effect if the surrogate index's forecast is right."""
    unfaded: EffectCurve
    """The total effect if the lift so far goes on to the horizon."""
    later: Floats
    """Draws of the average effect in each period still to come."""

    def projected(self, so_far: EffectScores) -> EffectScores:
        """Return DR scores carried to the horizon, for judging rankings and segments before it.

        Who responds is as measured. Only the average and the growth of differences come from the posterior.
        """
        total, seen = self.total.coefficients, self.so_far.coefficients
        growth = ((total * seen).sum(axis=1) / ((seen**2).sum(axis=1) + 1e-300)).clip(1)
        usual = float(np.median(growth))
        differences = so_far.less(so_far.values.mean())
        return replace(
            differences.times(usual).less(-total[:, 0].mean()),
            directions=np.array([np.ones(len(so_far.values)), differences.values]),
            deviations=np.column_stack([total[:, 0] - total[:, 0].mean(), growth - usual]),
        )


def posteriors(
    offers: Sequence[Moments],
    correlation: Floats | None,
    prior: EffectPrior,
    offer_periods: int | None = None,
    worth: Floats | None = None,
) -> tuple[EffectPosterior, ...]:
    """Return each offer's posterior. The draws are fixed, so that a chance moves only with the data.

    `correlation` ties the draws of several offers, term by term. `worth` weighs each period in the totals.
    """
    rng, terms = np.random.default_rng(0), len(offers[0].basis)
    normal = rng.standard_normal((2 * terms + MAX_BLOCKS + 1, DRAWS, len(offers)))
    if correlation is not None:
        sizes, axes = np.linalg.eigh(correlation)
        normal[:terms] = normal[:terms] @ (axes * np.sqrt(sizes.clip(0))[:, None, :] @ axes.mT)
    # The offer that looks best may have been lucky, and no prior ties the offers together.
    normal[0] *= z_for_best_of(len(offers)) / Z95
    return tuple(
        _posterior(moments, prior, offer_periods, worth, own, (rng.permutation(DRAWS) + 0.5) / DRAWS)
        for moments, own in zip(offers, normal.T, strict=True)
    )


def _posterior(
    data: Moments,
    prior: EffectPrior,
    offer_periods: int | None,
    worth: Floats | None,
    normal: Floats,
    quantile: Floats,
) -> EffectPosterior:
    periods, horizon, shown = data.periods, len(data.usual), len(data.basis)
    edges = np.union1d(block_edges(0, periods), block_edges(periods, horizon))
    block, seen = np.eye(len(edges) - 1), edges[1:] <= periods
    valued = data.usual * (1.0 if worth is None else worth)
    sizes = np.add.reduceat(data.usual, edges[:-1])
    value, term = np.add.reduceat(valued, edges[:-1]) / sizes, np.eye(len(data.baseline))[:shown]
    # The total, its observed part, and the average effect in each block to come.
    wanted = np.vstack([np.kron(term, value), np.kron(term, value * seen), np.kron(term[0], block[~seen])])
    found = _prior_mixture(data, prior, edges, offer_periods).given(
        np.kron(data.quiet.mapping, block[seen]), data.quiet.measured, data.quiet.noise, wanted
    )
    total, so_far, later = np.hsplit(found.draws(normal[:, : len(wanted)], quantile), [shown, 2 * shown])
    to_come = valued[periods:].sum() / valued[:periods].sum()
    # A prior that is wrong would be sure of itself, so some draws follow the measured scores instead.
    measured, distrusted = (
        _measured_draws(data.plain, value[seen], normal[:, :shown]),
        np.arange(DRAWS) < prior.distrust * DRAWS,
    )
    unforeseen = prior.unforeseen * to_come * normal[:, -1:] * measured
    gap = measured.mean(axis=0) - so_far.mean(axis=0)
    # Weights and the prior can bias the estimate, so it closes a gap that chance cannot explain.
    allowed = np.where(np.arange(shown), OTHER_GAP, AVERAGE_GAP)
    gap *= share_beyond_chance(gap, allowed * measured.std(axis=0))
    total, so_far = (
        each + gap + (doubt := distrusted[:, None] * change) - doubt.mean(axis=0)
        for each, change in [(total, measured - so_far - gap + unforeseen), (so_far, measured - so_far - gap)]
    )

    later_block = np.searchsorted(edges, np.arange(periods, horizon), "right") - 1
    later_worth = valued[periods:].sum() / (data.usual[periods:].sum() or 1.0)
    forecast = data.forecast_ratio * so_far
    forecast[:, 0] += data.forecast_effect - forecast[:, 0].mean()
    readings = total, so_far, so_far + later_worth * forecast, so_far * (1 + to_come)
    whole, observed, as_indexed, unfaded = (EffectCurve(data.knots, data.basis, each) for each in readings)
    by_period = later[:, later_block - seen.sum()] * data.usual[periods:] / sizes[later_block]
    # What the distrusted draws add to the total is spread over the periods to come.
    added = (total - so_far)[:, 0] - later @ value[~seen]
    by_period += np.outer(added, data.usual[periods:] / (valued[periods:].sum() or 1.0))
    return EffectPosterior(whole, observed, as_indexed, unfaded, by_period)


def _measured_draws(plain: Regression, value: Floats, normal: Floats) -> Floats:
    """Return draws of the observed total's coefficients under a flat prior."""
    summing = np.kron(np.eye(len(plain.mapping)), value)
    noise = summing @ plain.noise @ summing.T
    return np.asarray(summing @ plain.measured + (normal - normal.mean(axis=0)) @ np.linalg.cholesky(noise).T)


def _prior_mixture(
    data: Moments, prior: EffectPrior, edges: Ints, offer_periods: int | None
) -> NormalMixture:
    """Return the prior of each term's coefficient in each block: a size times a course."""
    chance, mean, spread, reach = _courses(data, prior, edges, offer_periods)
    terms, quiet = len(data.baseline), data.quiet
    blocks = len(quiet.measured) // terms
    error = np.sqrt(quiet.noise[:blocks, :blocks].sum())
    level = np.hypot(np.abs(quiet.measured[:blocks]).sum(), error)
    # Where the predictions do not say, an effect is expected to grow with the baseline, give or take as much.
    term = np.eye(terms)
    average, by_baseline = term[0] + data.baseline[-1] * term[-1], np.outer(data.baseline, data.baseline)
    by_level, shape = np.outer(average, average), mean[:, :, None] * mean[:, None, :]
    shared = level**2 * (np.kron(by_baseline, shape) + np.kron(by_level + by_baseline, spread))
    reach = reach[:, None]
    weights, means, covariances = [], [], []
    for trust in prior.trusts:
        slope = trust.slope * data.spread * term[1]
        sizes = np.diag(np.array([0, trust.slope_sd, *[trust.bend_sd] * (terms - 2)]) * data.spread) ** 2
        varying = reach[:, None] ** 2 * (np.kron(sizes, shape) + np.kron(sizes + np.diag(slope**2), spread))
        level_sd = np.hypot(trust.level_sd * np.hypot(data.centre * reach, error), LEVEL_ERRORS * error)
        weights.append(trust.chance * chance)
        means.append(reach * np.kron(data.centre * term[0] + slope, mean))
        covariances.append(shared + varying + level_sd[:, None] ** 2 * np.kron(by_level, shape))
    return NormalMixture(np.concatenate(weights), np.vstack(means), np.vstack(covariances))


def _courses(
    data: Moments, prior: EffectPrior, edges: Ints, offer_periods: int | None
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each course's chance, mean and covariance by block, scaled to move the observed total by 1.

    Last comes how many times that total exceeds the total of the predictions' window.
    """
    period = np.arange(len(data.usual))
    blocks = ((edges[:-1, None] <= period) & (period < edges[1:, None])) * data.usual
    seen, sizes = edges[1:] <= data.periods, blocks.sum(axis=1)
    later = data.forecast_ratio * sizes * ~seen / (sizes[~seen].sum() or 1.0)
    # The index has never seen the offer, so it cannot foretell one that is known to act still.
    indexed = prior.as_indexed * (not seen.all() and (offer_periods or 0) <= data.periods)
    onward = np.diag(seen * 1.0) + prior.index_share * np.outer(later, seen)
    found = []
    for chance, lift, covariance in prior.lifts(len(period), offer_periods):
        typical = data.usual * np.hypot(lift, np.sqrt(covariance.diagonal()))
        size = typical[: data.periods].sum()
        mean, spread = blocks @ lift / size, blocks @ covariance @ blocks.T / size**2
        reach = size / typical[: data.window].sum()
        found.append((chance * (1 - indexed), mean, spread, reach))
        if indexed:
            spread = onward @ spread @ onward.T + prior.index_share_sd**2 * np.outer(later, later)
            found.append((chance * indexed, onward @ mean, spread, reach))
    chances, means, spreads, reaches = map(np.array, zip(*found, strict=True))
    return chances, means, spreads, reaches
