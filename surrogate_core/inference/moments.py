"""The summary of a test from which its posterior follows: a regression for each block of periods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.intervals import Z95, mean_and_error, share_beyond_chance
from surrogate_core.inference.period_scores import LEVEL_FLOOR, NOISE_ROWS, PeriodScores
from surrogate_core.inference.prior import LearnedPrior

MAX_BLOCKS = 6
KNOTS = 33
# The place of the baseline among the terms.
BASELINE = 4
# The scores of so many customers are clipped. As a share that vanishes in a large test, and so does its bias.
CLIPPED = 60
# Weights and covariates cut a standard error to no less than this share, and clusters raise it no further.
EFFICIENCIES = (0.3, 10.0)


@dataclass(frozen=True, eq=False)
class Regression:
    """DR scores regressed on some terms, block by block. Vectors run term by term, then by block."""

    mapping: Floats
    """Times the terms' coefficients, this gives what `measured` estimates."""
    measured: Floats
    noise: Floats
    """The sampling covariance of `measured`."""

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """`measured` summed over the blocks, and the standard errors of those sums."""
        summing = np.kron(np.eye(len(self.mapping)), np.ones(len(self.measured) // len(self.mapping)))
        return summing @ self.measured, np.sqrt((summing @ self.noise @ summing.T).diagonal())

    @property
    def clarity(self) -> float:
        """The larger z-score of the effect: on average, or by rank."""
        return float(np.abs(np.divide(*self.totals))[:2].max())


@dataclass(frozen=True, eq=False)
class Moments:
    """One offer's DR scores, regressed on functions of the held-out predictions. It holds no customer's row.

    The terms are a constant, a line, two bends, the baseline, and what other campaigns' models add to those.
    """

    knots: Floats
    """Quantiles of the predictions."""
    basis: Floats
    """The first four terms at the knots, one a row. They are orthonormal over the test's customers."""
    quiet: Regression
    """With the largest scores clipped, and each customer weighted by their precision."""
    plain: Regression
    """With every customer as they are, and without the baseline."""
    baseline: Floats
    """The baseline's own coefficients on the terms."""
    usual: Floats
    """The usual size of the outcome in each period of the horizon."""
    periods: int
    """How many of those periods are observed."""
    centre: float
    spread: float
    """The mean and the standard deviation of the predictions."""
    window: int
    """The predictions are of the effect on the total of so many first periods."""
    forecast_ratio: float = 0.0
    """How far the surrogate index's forecast moves with the total so far."""
    forecast_effect: float = 0.0
    """The measured average effect on that forecast."""
    signalled: Regression | None = None
    """That of what early signals foretell of the periods to come, as one block."""
    unit: float = 0.0
    """The amount of the outcome that 1 stands for in `usual`."""
    later_errors: Floats | None = None
    """The standard error with which the effect of 1, 2, … further periods will be measured."""
    breaks: tuple[int, ...] = ()
    """Periods after which a block ends too, so that a peak's money can be told from the rest."""
    learned: LearnedPrior | None = None
    readout: Floats | None = None
    """Where other campaigns share in the ranking, `knots`, `basis` and `plain` are of that ranking, and the
    rest is of the test's own model. This turns coefficients on the terms into those on the `basis`."""

    @classmethod
    def of(
        cls,
        data: PeriodScores,
        predictions: Floats,
        window: int,
        instability: float,
        signal_share: float = 0.0,
        further: Floats | None = None,
    ) -> "Moments":
        """`instability` is the share of the predictions that is noise from training on the other folds.

        They also hold `signal_share` of the effect on what early signals foretell.
        """
        knots, shapes, terms = terms_of(data, predictions, further)
        periods, ratio, effect = data.scores.shape[1], 0.0, 0.0
        by_block = _by_block(data)
        if data.forecast is not None:
            so_far = by_block.sum(axis=1)
            ratio = max(0.0, float(data.forecast @ so_far / (so_far @ so_far + 1e-300)))
            effect = float(data.forecast.mean())
        # Folds that train on each other share noise.
        shared, quiet = np.sqrt(1 + instability), _quiet(data, by_block, terms, instability)
        centre, spread, signalled, later_errors = predictions.mean(), predictions.std(), None, None
        if data.signalled is not None:
            signalled = regression_of(data, data.signalled[:, None], np.ones(len(terms)), terms, shared)
            average, slope = signal_share * signalled.measured[:2]
            # Signals that rank well also rank the window's own effect, by as much as its size suggests.
            least = min(spread, abs(slope) * data.usual[:window].sum() / data.usual[periods:].sum())
            centre, spread = centre - average, max(spread - slope, least)
        if (plain := data.plain_errors) is not None:
            own = quiet.totals[1][0]
            later_errors = plain[1:] * (
                np.clip(own / plain[0], *EFFICIENCIES) if plain[0] and not _silent(data, by_block) else 1.0
            )
        return cls(
            knots,
            shapes,
            quiet,
            regression_of(data, by_block, np.ones(len(terms)), terms[:, :BASELINE], shared),
            data.baseline @ terms / len(terms),
            data.usual,
            periods,
            float(centre),
            float(spread),
            window,
            ratio,
            effect,
            signalled,
            data.unit,
            later_errors,
            data.breaks,
        )

    def ranked_by(
        self, data: PeriodScores, terms: Floats, predictions: Floats, instability: float
    ) -> "Moments":
        """Return these moments, whose `terms` are given, with the effect read along other predictions."""
        knots, basis = shapes_of(predictions)
        shown = at_knots(predictions, knots, basis)
        plain = regression_of(data, _by_block(data), np.ones(len(shown)), shown, np.sqrt(1 + instability))
        return replace(self, knots=knots, basis=basis, plain=plain, readout=shown.T @ terms / len(terms))

    def without(self, data: PeriodScores, terms: Floats, rows: Flags, instability: float) -> "Moments":
        """Return these moments, whose `terms` are given, as measured without some customers."""
        others = replace(data, weight=data.weight * ~rows)
        return replace(self, quiet=_quiet(others, _by_block(data), terms, instability))

    @property
    def edges(self) -> Ints:
        """The bounds of the blocks that are observed, and then of those to come."""
        return np.union1d(
            block_edges(0, self.periods, self.breaks), block_edges(self.periods, len(self.usual))
        )

    @property
    def error(self) -> float:
        """The standard error of the average effect so far."""
        return float(self.quiet.totals[1][0])

    @property
    def clarity(self) -> float:
        """The largest z-score of an effect so far, on the outcome or on the signals."""
        return max(each.clarity for each in filter(None, [self.quiet, self.signalled]))


def block_edges(start: int, end: int, breaks: Sequence[int] = ()) -> Ints:
    """Return the bounds of the blocks that these periods form."""
    return np.unique(np.r_[np.linspace(start, end, MAX_BLOCKS + 1), breaks].astype(int))


def terms_of(
    data: PeriodScores, predictions: Floats, further: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Return the knots, the basis, and each customer's terms, which are orthonormal."""
    knots, basis = shapes_of(predictions)
    # Quiet customers speak for noisy ones only as far as the effect does not differ between them.
    terms = extended(at_knots(predictions, knots, basis), data.baseline[:, None])
    return knots, basis, terms if further is None else extended(terms, further)


def extended(terms: Floats, columns: Floats, least: float = 1e-9) -> Floats:
    """Return orthonormal `terms` with one more for each column: what it adds, or zeros if under `least`."""
    for column in columns.T:
        rest = column - terms @ (column @ terms / len(terms))
        terms = np.column_stack([terms, rest / rest.std() if rest.std() > least else 0 * rest])
    return terms


def correlation_between(offers: Sequence[tuple[Moments, PeriodScores, Floats, Flags]], unit: Ints) -> Floats:
    """Return, for each term, the correlation of the offers' errors, which comes from their shared controls.

    Each offer comes with its scores and predictions, and its rows in the whole test. `unit` numbers the
    customers or clusters that were randomized.
    """
    influence = np.zeros((len(offers[0][0].basis), len(offers), unit.max() + 1))
    for place, (moments, data, predictions, rows) in enumerate(offers):
        total = data.scores.sum(axis=1)
        error = data.weight * (total - total.mean())
        for term, shape in enumerate(at_knots(predictions, moments.knots, moments.basis).T):
            influence[term, place] = np.bincount(unit[rows], error * shape, influence.shape[2])
    influence /= np.linalg.norm(influence, axis=2, keepdims=True) + 1e-300
    return np.where(np.eye(len(offers), dtype=bool), 1.0, influence @ influence.mT)


def _by_block(data: PeriodScores) -> Floats:
    return np.add.reduceat(data.scores, block_edges(0, data.scores.shape[1], data.breaks)[:-1], axis=1)


def _silent(data: PeriodScores, by_block: Floats) -> bool:
    return data.plain_errors is not None and bool(by_block.std() < 1e-6 * data.unit)


def _quiet(data: PeriodScores, by_block: Floats, terms: Floats, instability: float) -> Regression:
    # Unsteady folds say less of the whole test's model.
    quiet = regression_of(
        data, clipped(by_block, data.weight, data.pooling), data.weight, terms, 1 + 2 * instability
    )
    if not _silent(data, by_block):
        return quiet
    # Before anyone can buy, as in a free trial, an effect of exactly 0 says nothing of the lift.
    doubt = (LEVEL_FLOOR * data.unit) ** 2 * np.eye(len(quiet.noise))
    return replace(quiet, measured=0 * quiet.measured, noise=doubt)


def at_knots(predictions: Floats, knots: Floats, shapes: Floats) -> Floats:
    return np.array([np.interp(predictions, knots, shape) for shape in shapes]).T


def shapes_of(predictions: Floats) -> tuple[Floats, Floats]:
    """Return the knots and, at those, a constant, a line and two bends. Each has unit variance, or none."""
    places = np.linspace(0, 1, KNOTS)
    knots, first = np.unique(np.quantile(predictions, places), return_index=True)
    line = (knots - predictions.mean()) / (predictions.std() or 1.0)
    raw = np.array([np.ones(len(knots)), line, places[first], np.abs(places[first] - 0.5)])
    terms = at_knots(predictions, knots, raw)
    gram, mix = terms.T @ terms / len(terms), np.eye(len(raw))
    for term in range(1, len(raw)):
        mix[term] -= (mix[:term] @ gram[term]) @ mix[:term]
        left = mix[term] @ gram @ mix[term]
        mix[term] *= 1 / np.sqrt(left) if left > 1e-10 * gram[term, term] else 0.0
    return knots, mix @ raw


def clipped(scores: Floats, weight: Floats, pooling: Floats | float) -> Floats:
    """Return the scores with the largest drawn in. Their mean moves only as far as chance explains."""
    mean = scores.mean(axis=0)
    # Scores are larger in a small arm, whose big buyers must count as those of the other do.
    size = np.linalg.norm(scores - mean, axis=1) * pooling + 1e-300
    surprise, count = size * np.sqrt(weight), min(CLIPPED, len(scores) // 20 + 1)
    # Where few customers buy at all, theirs are the ordinary scores.
    limit = max(np.partition(surprise, -count)[-count], np.sqrt(np.mean(surprise**2)))
    kept = limit / np.maximum(limit, surprise)
    # Big buyers share in an effect, so all scores are scaled up by what clipping takes off their sizes.
    drawn_in = (mean + (scores - mean) * kept[:, None]) / np.average(kept, weights=size * weight)
    shift, error = mean_and_error((scores - drawn_in).sum(axis=1) * weight)
    restored = share_beyond_chance(shift, Z95 * error) * np.average(scores - drawn_in, 0, weight)
    return np.asarray(drawn_in + restored)


def regression_of(
    data: PeriodScores, scores: Floats, weight: Floats, terms: Floats, inflation: float
) -> Regression:
    count, width = terms.shape
    information = terms.T @ (terms * weight[:, None]) / count
    root = np.linalg.cholesky(information + 1e-9 * np.eye(width))
    whitened = terms @ np.linalg.inv(root).T
    weighted = whitened * weight[:, None] / count
    measured = weighted.T @ scores
    errors = scores - whitened @ measured
    step = -(-count // NOISE_ROWS)
    # Noise read from a small arm would discount just those blocks that hold its big buyers.
    pooled = (errors.T * data.pooling).T
    influence = np.sqrt(step) * (weighted[::step, :, None] * pooled[::step, None, :]).reshape(
        -1, measured.size
    )
    # Only what depends on the predictions shares noise with their training.
    own = (np.arange(width) > 0) & (np.arange(width) <= BASELINE)
    widening = np.where(own, inflation, 1.0) * data.design_effect(weighted * errors.sum(axis=1)[:, None])
    scale = np.repeat(widening, scores.shape[1])
    noise = influence.T @ influence * np.outer(scale, scale)
    floor = 1e-4 * noise.diagonal().mean() + 1e-18 * np.mean(measured**2) + 1e-100
    return Regression(root.T, measured.ravel(), noise + floor * np.eye(len(noise)))
