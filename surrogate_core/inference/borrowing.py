"""Let a test borrow from other campaigns, as far as its own results agree with theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.offer import UNKNOWN_OFFER, Offer
from surrogate_core.inference.lessons import USUAL_SIZES, VARIATIONS, Lesson, Lessons, middles, varied
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import BASELINE, Moments, terms_of
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.prior import EffectPrior, LearnedPrior
from surrogate_core.inference.prior_mixture import usual_by_block
from surrogate_core.inference.updating import updated

# How far the constant, the test's own line, its two bends and any other term take part in a shift.
OWN_SHIFTS, OTHER_SHIFTS = (0.3, 1.0, 0.2, 0.2), 0.4
# The size of an effect on early signals is that of the effect on the outcome, give or take this much.
SIGNAL_SLACK = 0.2
# The observed periods tell a kind from a dud once its effect so far lies so many standard errors from none.
TELLING = 2.5


@dataclass(frozen=True, eq=False)
class Borrowed:
    """What one method takes from other campaigns. Arrays by customer follow the experiment's rows."""

    lessons: Lessons
    terms: Floats
    """The lessons' terms, with one row a customer."""
    level: Floats
    """For each period, the test's usual outcome over that of the other campaigns."""
    signalled: Floats
    """One row a kind: the test's effect on early signals as a multiple of the kind's, and its error."""
    own: Floats
    """The held-out predictions of the test's own model."""
    instability: float
    """That of `own`."""
    weights: Floats
    """Those of `own` and of each term in the predictions."""

    def among(self, rows: Flags) -> "Borrowed":
        return replace(self, terms=self.terms[rows], own=self.own[rows])

    def predictions(self, weights: Floats | None = None) -> Floats:
        weights = self.weights if weights is None else weights
        return np.asarray(weights[0] * self.own + self.terms @ weights[1:])

    @property
    def instability_left(self) -> float:
        """The share of the predictions' variance that is noise from the test's own training."""
        own_share = self.weights[0] ** 2 * self.own.var() / (self.predictions().var() + 1e-300)
        return self.instability * min(1.0, float(own_share))

    def moments(self, data: PeriodScores, window: int, signal_share: float) -> Moments:
        """Return the test's moments with the prior that it borrows, read along the `predictions`."""
        moments, terms = self._unranked(data, window, signal_share)
        return moments.ranked_by(data, terms, self.predictions(), self.instability_left)

    def weighed(
        self, data: PeriodScores, window: int, signal_share: float, prior: EffectPrior, fold: Ints
    ) -> tuple[Floats, dict[int, Floats]]:
        """Return the `weights` that the whole test gives, and for each fold those that the others give."""
        moments, terms = self._unranked(data, window, signal_share)
        columns = np.c_[self.own / (self.own.std() or 1.0), self.terms]
        reading = np.linalg.lstsq(columns.T @ columns, columns.T @ terms, rcond=1e-9)[0]
        totals = np.kron(np.eye(terms.shape[1]), np.ones(len(moments.edges) - 1))

        def weights(evidence: Moments) -> Floats:
            found = updated(evidence, prior, UNKNOWN_OFFER, totals)
            weights = reading @ found.alike.mean
            # For a new kind of offer the ranking is the test's own, whichever way its slope points.
            weights[0] += max(found.new.mean[1], found.new.weights.sum() * evidence.spread)
            weights[0] /= self.own.std() or 1.0
            return np.asarray(weights)

        return weights(moments), {
            int(label): weights(moments.without(data, terms, fold == label, self.instability))
            for label in np.unique(fold)
        }

    def _unranked(self, data: PeriodScores, window: int, signal_share: float) -> tuple[Moments, Floats]:
        further = self.terms[:, 1:]
        moments = Moments.of(data, self.own, window, self.instability, signal_share, further)
        terms, lessons, edges = terms_of(data, self.own, further)[2], self.lessons, moments.edges
        by_term = terms.T @ self.terms / len(terms)
        by_block = usual_by_block(self.level, edges) @ lessons.grid.spreading[: edges[-1]]
        shifts = np.r_[OWN_SHIFTS, np.full(terms.shape[1] - BASELINE, OTHER_SHIFTS)]
        kinds = [
            _expected(lesson, by_term, by_block, middles(edges), shifts, *signalled)
            for lesson, signalled in zip(lessons.kinds, self.signalled, strict=True)
        ]
        record = 0.0
        if lessons.record is not None:
            record = float(np.interp(moments.periods, lessons.grid.edges[1:], lessons.record))
        kind = np.repeat(np.arange(len(kinds)), len(VARIATIONS))
        learned = LearnedPrior(
            NormalMixture.of(kinds), kind, lessons.dud, lessons.novelty, record, lessons.fits
        )
        return replace(moments, learned=learned), terms


def _expected(
    lesson: Lesson,
    by_term: Floats,
    by_block: Floats,
    times: Floats,
    shifts: Floats,
    size: float,
    error: float,
) -> NormalMixture:
    """Return a kind's prior on a test's terms and blocks, given the `size` of its effect on signals."""
    (usual, prior_sd), weights, sizes = USUAL_SIZES, lesson.chance * lesson.variations, None
    if np.isfinite(error):
        spread = np.sqrt(prior_sd**2 + error**2 + SIGNAL_SLACK**2)
        share = (prior_sd / spread) ** 2
        sizes = np.array([usual + share * (size - usual), prior_sd * np.sqrt(1 - share)])
        # Any other offer may leave the signals alone, or move them by any amount.
        otherwise = np.logaddexp(
            _log_density(size, np.hypot(error, 0.05)), _log_density(size - 0.5, np.hypot(error, 1))
        )
        weights = weights * 2 * np.exp(_log_density(size - usual, spread) - otherwise)
    both = np.kron(by_term, by_block)
    found = varied(
        by_term @ lesson.mean @ by_block.T, both @ lesson.covariance @ both.T, times, shifts, sizes
    )
    return replace(found, weights=weights + 1e-100)


def _log_density(gap: Floats | float, sd: Floats) -> Floats:
    return np.asarray(-((gap / sd) ** 2) / 2 - np.log(sd))


@dataclass(frozen=True)
class Reliance:
    """How far a test's advice rests on past campaigns."""

    share: float
    """The share of the test's own squared error in the total effect that they take away."""
    agreement: float
    """The chance that the test runs like one of them."""
    weights: Mapping[str, float]
    """Each campaign's part of that chance, by name."""
    untested: bool
    """Whether the test cannot yet be told from a dud, so that the advice assumes it to go on as they did."""


def reliance(data: Moments, borrowed: Borrowed, prior: EffectPrior, offer: Offer) -> Reliance:
    """Return how far the posterior from `borrowed.moments` rests on the other campaigns."""
    assert data.learned is not None and data.readout is not None
    totals = np.kron(data.readout[:2], np.ones(len(data.edges) - 1))
    update, before = updated(data, prior, offer, totals), data.learned.alike
    found, alone = update.alike, update.new.weighing(1)
    agreement, by_kind = float(found.weights.sum()), np.bincount(data.learned.kind, found.weights)
    helped = found.weighing(1)
    error_alone = np.trace(alone.covariance) + np.sum((alone.mean - helped.mean) ** 2)
    share = agreement * max(0.0, 1 - np.trace(helped.covariance) / (error_alone + 1e-300))
    weights = {
        name: float(weight * part)
        for weight, lesson in zip(by_kind, borrowed.lessons.kinds, strict=True)
        for name, part in lesson.members.items()
    }
    seen = np.kron(data.quiet.mapping, np.eye(len(data.edges) - 1)[data.edges[1:] <= data.periods])
    expected = seen @ replace(before, weights=found.weights).weighing(1).mean
    telling = expected @ np.linalg.solve(data.quiet.noise, expected) > TELLING**2
    untested = agreement > 0.5 and not telling and data.periods < len(data.usual)
    return Reliance(float(share), agreement, weights, bool(untested))
