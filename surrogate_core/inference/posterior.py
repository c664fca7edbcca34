"""The posterior of the true effect at each predicted one: the only effect that is listed, priced or promised.

Each block of periods gives a regression of held-out DR scores on the predictions. The prior's courses tie
the blocks together, so that quiet early periods inform the total and observed periods inform later ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.offer import UNKNOWN_OFFER, Offer
from surrogate_core.inference.intervals import Z95, share_beyond_chance, z_for_best_of
from surrogate_core.inference.moments import MAX_BLOCKS, Moments, Regression
from surrogate_core.inference.prior import EffectPrior
from surrogate_core.inference.scores import EffectScores
from surrogate_core.inference.updating import updated

DRAWS = 4000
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
    later_slope: Floats
    """The same for the effect's slope on the predictions."""
    foreseen: float = 0.0
    """From 0 to 1: how far other campaigns vouch for this projection, by their agreement and record."""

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
    offer: Offer = UNKNOWN_OFFER,
    worth: Floats | None = None,
) -> tuple[EffectPosterior, ...]:
    """Return each offer's posterior. The draws are fixed, so that a chance moves only with the data.

    `correlation` ties the draws of several offers, term by term. `worth` weighs each period in the totals.
    """
    rng, terms = np.random.default_rng(0), len(offers[0].basis)
    normal = rng.standard_normal((2 * terms + 2 * MAX_BLOCKS, DRAWS, len(offers)))
    if correlation is not None:
        sizes, axes = np.linalg.eigh(correlation)
        normal[:terms] = normal[:terms] @ (axes * np.sqrt(sizes.clip(0))[:, None, :] @ axes.mT)
    # The offer that looks best may have been lucky, and no prior ties the offers together.
    normal[0] *= z_for_best_of(len(offers)) / Z95
    return tuple(
        _posterior(moments, prior, offer, worth, own, (rng.permutation(DRAWS) + 0.5) / DRAWS)
        for moments, own in zip(offers, normal.T, strict=True)
    )


def _posterior(
    data: Moments,
    prior: EffectPrior,
    offer: Offer,
    worth: Floats | None,
    normal: Floats,
    quantile: Floats,
) -> EffectPosterior:
    periods, horizon, shown = data.periods, len(data.usual), len(data.basis)
    edges = data.edges
    block, seen = np.eye(len(edges) - 1), edges[1:] <= periods
    valued = data.usual * (1.0 if worth is None else worth)
    sizes = np.add.reduceat(data.usual, edges[:-1])
    value = np.add.reduceat(valued, edges[:-1]) / sizes
    term = np.eye(len(data.baseline))[:shown] if data.readout is None else data.readout
    # The total, its observed part, and the average effect and the slope in each block to come.
    wanted = np.vstack([np.kron(term, value), np.kron(term, value * seen), np.kron(term[:2], block[~seen])])
    found = updated(data, prior, offer, wanted)
    draws = found.whole.draws(normal[:, : len(wanted)], quantile)
    total, so_far, later = np.hsplit(draws, [shown, 2 * shown])
    to_come = valued[periods:].sum() / valued[:periods].sum()
    # A prior that is wrong would be sure of itself, so some draws follow the measured scores instead.
    measured, distrusted = (
        _measured_draws(data.plain, value[seen], normal[:, :shown]),
        np.arange(DRAWS) < prior.distrust * DRAWS,
    )
    gap = measured.mean(axis=0) - so_far.mean(axis=0)
    # Weights and the prior can bias the estimate, so it closes a gap that chance cannot explain.
    allowed = np.where(np.arange(shown), OTHER_GAP, AVERAGE_GAP)
    gap *= share_beyond_chance(gap, allowed * measured.std(axis=0))
    doubt = distrusted[:, None] * (measured - so_far - gap)
    total, so_far = (each + gap + doubt - doubt.mean(axis=0) for each in (total, so_far))

    later_block = np.searchsorted(edges, np.arange(periods, horizon), "right") - 1
    later_worth = valued[periods:].sum() / (data.usual[periods:].sum() or 1.0)
    forecast = data.forecast_ratio * so_far
    forecast[:, 0] += data.forecast_effect - forecast[:, 0].mean()
    if data.signalled is not None:
        # Signals and purchases foretell the same effect, so the one that has moved further speaks.
        foretold = term @ data.signalled.measured
        forecast = max(forecast, foretold + 0 * forecast, key=lambda each: np.linalg.norm(each.mean(axis=0)))
    readings = total, so_far, so_far + later_worth * forecast, so_far * (1 + to_come)
    whole, observed, as_indexed, unfaded = (EffectCurve(data.knots, data.basis, each) for each in readings)
    shares = data.usual[periods:] / sizes[later_block]
    average, slope = (each[:, later_block - seen.sum()] * shares for each in np.hsplit(later, 2))
    return EffectPosterior(whole, observed, as_indexed, unfaded, average, slope, found.foreseen)


def _measured_draws(plain: Regression, value: Floats, normal: Floats) -> Floats:
    """Return draws of the observed total's coefficients under a flat prior."""
    summing = np.kron(np.eye(len(plain.mapping)), value)
    noise = summing @ plain.noise @ summing.T
    return np.asarray(summing @ plain.measured + (normal - normal.mean(axis=0)) @ np.linalg.cholesky(noise).T)
