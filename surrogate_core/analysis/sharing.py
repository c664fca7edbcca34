"""Let several offers share who responds. Each borrows from the test of any offer, as from a campaign."""

from dataclasses import replace

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.results import MethodResult
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.offer import UNKNOWN_OFFER
from surrogate_core.domain.settings import Method
from surrogate_core.inference.borrowing import Borrowed
from surrogate_core.inference.lessons import VARIATIONS, Grid, Lesson, Lessons
from surrogate_core.inference.moments import Moments, extended
from surrogate_core.inference.updating import updated

# The chance that an offer moves the same customers as the others, by any amount.
ALIKE = 0.5
# A mean below this share of its predictions' size sets no scale. One above moves it by this factor at most.
NEAR_ZERO, FURTHEST = 0.1, 3.0


def with_shared_ranking(analysis: Analysis) -> Analysis:
    """Return the analysis with the default method's ranking for each offer blended with that for any."""
    if not analysis.offers or Method() not in analysis.methods:
        return analysis
    place, whole = analysis.methods.index(Method()), analysis.result(Method())
    if not np.ptp(whole.predictions):
        return analysis
    moments = Moments.of(
        analysis.periods, whole.predictions, whole.window, whole.instability, whole.signal_share
    )
    lessons, offers = _lessons(analysis, moments), []
    for at, (offer, own) in enumerate(zip(analysis.offers, analysis.by_offer, strict=True)):
        results, rows = list(offer.results), analysis.experiment.compared(at)
        results[place] = _blended(own, rows, results[place], lessons, whole.predictions)
        offers.append(replace(offer, results=tuple(results)))
    return replace(analysis, offers=tuple(offers))


def _lessons(analysis: Analysis, moments: Moments) -> Lessons:
    terms = len(moments.baseline)
    found = updated(moments, analysis.prior, UNKNOWN_OFFER, np.eye(terms * (len(moments.edges) - 1)))
    mean, closest = found.whole.mean.reshape(terms, -1)[:2], np.arange(len(VARIATIONS)) == 0
    lesson = Lesson({}, ALIKE, mean, np.outer(mean, mean), closest * 1.0)
    return Lessons(Grid(moments.edges, moments.usual), (lesson,), 0.0, 1 - ALIKE)


def _blended(
    own: Analysis, rows: Flags, result: MethodResult, lessons: Lessons, whole: Floats
) -> MethodResult:
    """Return a result with blended predictions. Its scores stay its own, and so strictly held out."""
    terms = extended(np.ones((len(whole), 1)), whole[:, None])
    level, unsignalled, alone = np.ones(own.horizon), np.array([[1, np.inf]]), result.predictions
    borrowed = Borrowed(lessons, terms, level, unsignalled, alone, result.instability, np.ones(1))
    weights, _ = borrowed.among(rows).weighed(
        own.periods, result.window, result.signal_share, own.prior, own.fold[:0]
    )
    borrowed = replace(borrowed, weights=np.r_[max(weights[0], 0.0), weights[1:]])
    # The offer's own customers are part of the whole, so only the ranking is kept, at the offer's own level.
    scale = _scale(alone, blended := borrowed.predictions())
    shared = float(scale * weights[-1] / whole.std())
    return replace(result, predictions=scale * blended, instability=borrowed.instability_left, shared=shared)


def _scale(own: Floats, blended: Floats) -> float:
    """Return the ratio of the means or, as far as those are near 0 or opposed, of the sizes."""
    sizes = np.sqrt([np.mean(own**2), np.mean(blended**2)]) + 1e-300
    one, other = own.mean() / sizes[0], blended.mean() / sizes[1]
    ratio = (one * other + NEAR_ZERO**2) / (other**2 + NEAR_ZERO**2)
    return float(sizes[0] / sizes[1] * np.clip(ratio, 1 / FURTHEST, FURTHEST))
