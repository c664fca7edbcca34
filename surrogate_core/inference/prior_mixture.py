"""The prior of a test's regression coefficients, block by block, as a mixture of normals."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.offer import ONGOING, RETENTION, SHORT, STOCK_UP, Offer
from surrogate_core.inference.courses import Lift, lifts
from surrogate_core.inference.intervals import Z95, share_beyond_chance
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import BASELINE, Moments, Regression
from surrogate_core.inference.prior import EffectPrior

# The predicted average comes from the same customers, so its prior spans at least so many standard errors.
LEVEL_ERRORS = 3.0
# The lift to come may be so many times that which has clearly shown, as one standard deviation.
GROWTH = 8.0
# The chance that there is no effect but what signals foretell, once they foretell well over this lift.
WHOLE_STORY, MATERIAL_LIFT = 0.5, 0.05


def prior_mixture(data: Moments, prior: EffectPrior, edges: Ints, offer: Offer) -> NormalMixture:
    """Return the prior of each term's coefficient in each block: a size times a course."""
    blocks, courses = usual_by_block(data.usual, edges), lifts(prior, data.usual, offer)
    unseen = _unseen(data, courses)
    # Neither the index nor the signals have ever seen a payback, so they cannot speak against one.
    paid_back = [each for each in courses if each.paid_back]
    others = [each for each in courses if not each.paid_back and each not in unseen]
    # Nor can the index foretell an offer that is known to act still.
    acts_still = (offer.periods or 0) > data.periods or offer.kind in (ONGOING, RETENTION)
    indexed = prior.as_indexed * (data.periods < len(data.usual) and not acts_still)
    parts = [
        _begun(data, prior, blocks, others, indexed),
        *(_not_begun(data, prior, blocks, each) for each in unseen),
    ]
    mixture = NormalMixture.of(parts)
    if data.signalled is not None:
        added = _signalled(data, data.signalled, prior, blocks, offer)
        # The larger the lift that signals foretell, the likelier it is that they tell the whole story.
        foretold = np.linalg.norm(data.signalled.measured[:2]) / data.usual[data.periods :].sum()
        alone = WHOLE_STORY * foretold**2 / (foretold**2 + (MATERIAL_LIFT * data.unit) ** 2 + 1e-300)
        mixture = NormalMixture.of(
            [
                replace(mixture, weights=mixture.weights * (1 - alone)).plus(added),
                replace(added, weights=added.weights * alone * mixture.weights.sum()),
            ]
        )
    return NormalMixture.of([mixture, _begun(data, prior, blocks, paid_back, 0.0)]) if paid_back else mixture


def late_turn(data: Moments, prior: EffectPrior, edges: Ints, offer: Offer) -> NormalMixture:
    """Return what a further effect may add that has not begun. No observed period bears on it."""
    blocks = usual_by_block(data.usual, edges)
    parts = [_not_begun(data, prior, blocks, each) for each in _unseen(data, lifts(prior, data.usual, offer))]
    chance = prior.late_turn * len(parts) / len(prior.late_starts)
    size = len(blocks) * len(data.baseline)
    covariances = np.zeros((2, size, size))
    covariances[1] = sum(each.covariances[0] / len(parts) for each in parts)
    kept = slice(1 + bool(chance))
    return NormalMixture(np.array([1 - chance, chance])[kept], np.zeros((2, size))[kept], covariances[kept])


def usual_by_block(usual: Floats, edges: Ints) -> Floats:
    """Return the usual outcome by block and period. Times a lift, it gives each block's effect."""
    period = np.arange(len(usual))
    return ((edges[:-1, None] <= period) & (period < edges[1:, None])) * usual


def _unseen(data: Moments, courses: list[Lift]) -> list[Lift]:
    seen = slice(data.periods)
    return [each for each in courses if not (each.mean[seen].any() or each.covariance[seen].any())]


def _begun(
    data: Moments, prior: EffectPrior, blocks: Floats, courses: list[Lift], indexed: float
) -> NormalMixture:
    """Return the prior of effects that have begun, whose size the predictions tell."""
    chance, mean, spread, reach = _scaled(data, prior, blocks, courses, indexed)
    terms, error = len(data.baseline), data.error
    level = np.hypot(np.abs(np.split(data.quiet.measured, terms)[0]).sum(), error)
    # Where the predictions do not say, an effect is expected to grow with the baseline, give or take as much.
    term = np.eye(terms)
    average = term[0] + data.baseline[BASELINE] * term[BASELINE]
    by_baseline = np.outer(data.baseline, data.baseline)
    by_level, shape = np.outer(average, average), mean[:, :, None] * mean[:, None, :]
    shared = level**2 * (np.kron(by_baseline, shape) + np.kron(by_level + by_baseline, spread))
    reach, parts = reach[:, None], []
    for trust in prior.trusts:
        slope = trust.slope * data.spread * term[1]
        sizes = np.diag(np.array([0, trust.slope_sd, *[trust.bend_sd] * (terms - 2)]) * data.spread) ** 2
        varying = reach[:, None] ** 2 * (np.kron(sizes, shape) + np.kron(sizes + np.diag(slope**2), spread))
        level_sd = np.hypot(trust.level_sd * np.hypot(data.centre * reach, error), LEVEL_ERRORS * error)
        covariances = shared + varying + level_sd[:, None] ** 2 * np.kron(by_level, shape)
        means = reach * np.kron(data.centre * term[0] + slope, mean)
        parts.append(NormalMixture(trust.chance * chance, means, covariances))
    return _within_reason(data, prior, blocks, NormalMixture.of(parts))


def _within_reason(
    data: Moments, prior: EffectPrior, blocks: Floats, mixture: NormalMixture
) -> NormalMixture:
    """Keep the lift to come near those that offers have, or that this one has shown, lest noise grow."""
    if not (later := ~blocks[:, : data.periods].any(axis=1)).any():
        return mixture
    sums, errors = data.quiet.totals
    shown = (
        np.linalg.norm((sums * share_beyond_chance(sums, Z95 * errors))[:2])
        / data.usual[: data.periods].sum()
    )
    reach = (
        np.hypot(prior.late_lift_sd * data.unit, GROWTH * shown) * data.usual[data.periods :].sum() + 1e-50
    )
    terms = np.eye(len(data.baseline))
    bounded = mixture.given(np.kron(terms, later), 0 * sums, reach**2 * terms, np.eye(mixture.means.shape[1]))
    return replace(bounded, weights=mixture.weights)


def _scaled(
    data: Moments, prior: EffectPrior, blocks: Floats, courses: list[Lift], indexed: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each course's chance, mean and covariance by block, scaled to move the observed total by 1.

    Last comes how many times that total exceeds the total of the predictions' window. With the chance
    `indexed`, the surrogate index says what follows the observed periods.
    """
    seen, sizes = blocks[:, : data.periods].any(axis=1), blocks.sum(axis=1)
    later = data.forecast_ratio * sizes * ~seen / (sizes[~seen].sum() or 1.0)
    onward = np.diag(seen * 1.0) + prior.index_share * np.outer(later, seen)
    found = []
    for lift in courses:
        typical = data.usual * np.hypot(lift.mean, np.sqrt(lift.covariance.diagonal()))
        size = typical[: data.periods].sum()
        mean, spread = blocks @ lift.mean / size, blocks @ lift.covariance @ blocks.T / size**2
        reach = size / (typical[: data.window].sum() or size)
        # The index expects a lift to last, so it cannot speak for one that is over.
        share = indexed * bool(typical[data.periods - 1])
        found.append((lift.chance * (1 - share), mean, spread, reach))
        if share:
            spread = onward @ spread @ onward.T + prior.index_share_sd**2 * np.outer(later, later)
            found.append((lift.chance * share, onward @ mean, spread, reach))
    chances, means, spreads, reaches = map(np.array, zip(*found, strict=True))
    return chances, means, spreads, reaches


def _not_begun(data: Moments, prior: EffectPrior, blocks: Floats, lift: Lift) -> NormalMixture:
    """Return the prior of an effect that starts later, in either direction and in step with the baseline."""
    direction = np.eye(len(data.baseline))[0] + data.baseline
    by_block = blocks @ (np.outer(lift.mean, lift.mean) + lift.covariance) @ blocks.T
    covariance = (prior.late_lift_sd * data.unit) ** 2 * np.kron(np.outer(direction, direction), by_block)
    return NormalMixture(np.array([lift.chance]), np.zeros((1, len(covariance))), covariance[None])


def _signalled(
    data: Moments, signals: Regression, prior: EffectPrior, blocks: Floats, offer: Offer
) -> NormalMixture:
    """Return what the signals add: nothing, the lift that they foretell from some period on, or more."""
    effect = signals.measured * share_beyond_chance(signals.measured, np.sqrt(signals.noise.diagonal()))
    doubt = signals.noise + prior.signal_share_sd**2 * np.outer(effect, effect)
    period, at_once = np.arange(len(data.usual)), offer.kind in (SHORT, STOCK_UP)
    starts = np.floor(np.array([0.0] if at_once else prior.signal_lags) * len(period))
    builds = 0.0 if at_once else prior.signal_builds
    # Signals foretell what the offer has done to customers so far. It may go on doing it.
    shapes = np.vstack([0 * period, (period + 0.5) / data.periods, period >= starts[:, None]])
    by_block = shapes @ blocks.T / data.usual[data.periods :].sum()
    weights = prior.as_signalled * np.r_[builds, np.full(len(starts), (1 - builds) / len(starts))]
    covariances = np.kron(doubt, by_block[:, :, None] * by_block[:, None, :])
    return NormalMixture(np.r_[1 - prior.as_signalled, weights], np.kron(effect, by_block), covariances)
