"""Add what other campaigns teach to a test's own held-out results, and to its model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.execution import Task
from surrogate_core.analysis.results import MethodResult
from surrogate_core.analysis.tasks import Fitter
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.past_learning import learn_library
from surrogate_core.estimation.past_scores import control_level, overall_level
from surrogate_core.estimation.programs.terms import ONE, Term, outputs_of, total
from surrogate_core.inference.borrowing import Borrowed
from surrogate_core.inference.intervals import mean_and_error
from surrogate_core.inference.lessons import Grid, Lesson
from surrogate_core.inference.ranking import percentiles

Past: TypeAlias = Sequence[Experiment] | Library
# A kind's effect on a signal is a yardstick once it lies so many standard errors from none.
CLEAR_SIGNAL = 4.0


def library_for(fitter: Fitter, past: Past) -> Library | None:
    """Return what the admitted `past` teaches of the fitter's test."""
    study, experiment = fitter.study, fitter.experiment
    horizon = study.panel.horizon
    if isinstance(past, Library):
        if horizon > past.horizon:
            raise InputError(
                f"The past campaigns were learned for a horizon of {past.horizon} {experiment.period_noun}s. "
                "Give them again for a longer one.",
                "past",
            )
        return past
    if not past:
        return None
    key = experiment.fingerprint, horizon, *((each.source, each.fingerprint) for each in past)
    call = learn_library, past, study.encoder, study.panel.features, experiment.dates, horizon, study.depth
    return fitter.run([Task(key, lambda: call)], "Learning from past campaigns", (0.1, 0.1))[0]


def with_library(analysis: Analysis, library: Library) -> Analysis:
    """Return the analysis with each method's ranking and prior drawn from the past campaigns too."""
    terms, baseline = library.terms(analysis.experiment.covariates)

    def results(own: Analysis, rows: np.ndarray, of_all: Sequence[MethodResult]) -> tuple[MethodResult, ...]:
        level = _level(own, baseline[rows], library.lessons.grid.usual)
        signalled = np.array(
            [_signalled(own, terms[rows], each, library.lessons.grid) for each in library.lessons.kinds]
        )
        return tuple(
            borrowing(
                own,
                rows,
                each,
                Borrowed(
                    library.lessons, terms, level, signalled, each.predictions, each.instability, np.ones(1)
                ),
                analysis.fold,
            )
            for each in of_all
        )

    offers = tuple(
        replace(each, results=results(own, analysis.experiment.compared(place), each.results))
        for place, (each, own) in enumerate(zip(analysis.offers, analysis.by_offer, strict=False))
    )
    whole = results(analysis, np.ones(len(terms), bool), analysis.results)
    return replace(analysis, results=whole, offers=offers, library=library)


def borrowing(
    own: Analysis, rows: np.ndarray, result: MethodResult, borrowed: Borrowed, fold: np.ndarray
) -> MethodResult:
    """Return a result for all customers with what it borrows, as weighed on the two arms in its `rows`."""
    weights, by_fold = borrowed.among(rows).weighed(
        own.periods, result.window, result.signal_share, own.prior, own.fold
    )
    borrowed, direction = replace(borrowed, weights=weights), own.experiment.direction
    scores, priorities = np.empty((2, len(fold)))
    for label, others in by_fold.items():
        held = fold == label
        scores[held] = direction * borrowed.among(held).predictions(others)
        priorities[held] = percentiles(scores[held])
    return replace(
        result,
        scores=scores,
        predictions=borrowed.predictions(),
        priorities=priorities,
        instability=borrowed.instability_left,
        borrowed=borrowed,
    )


def with_borrowed(own: Term, borrowed: Borrowed, library: Library) -> Term:
    """Return the blend of a test's `own` model, on the scale of its held-out predictions, with the past's."""
    scores, baseline, _ = outputs_of(library.program)
    return total(
        [own, ONE, *baseline, *scores], [borrowed.weights[0], *(library.mixing @ borrowed.weights[1:])]
    )


def _level(analysis: Analysis, baseline: Floats, usual: Floats) -> Floats:
    """Return, for each period, the test's usual outcome over that of the past campaigns."""
    experiment, scores = analysis.experiment, analysis.dr_scores
    seen, season = scores.periods_used, np.ones(scores.horizon)
    season[: len(scores.season)] = scores.season
    means, errors = control_level(experiment.outcomes[:, :seen], experiment.treated, baseline) / season[:seen]
    return season * overall_level(means, errors, usual)


def _signalled(analysis: Analysis, terms: Floats, lesson: Lesson, grid: Grid) -> tuple[float, float]:
    """Return the test's effect on its most telling signal as a multiple of a kind's, and its error."""
    experiment, scores, best = analysis.experiment, analysis.dr_scores, (1.0, np.inf)
    chance = scores.propensity
    for name in sorted(lesson.signals.keys() & experiment.signals.keys()) if scores.projected else ():
        effect, values = lesson.signals[name], experiment.signals[name]
        periods = min(values.shape[1], scores.periods_used, grid.edges[effect.shape[1]])
        shares = grid.spreading[:periods, : effect.shape[1]].sum(axis=0)
        expected, seen = terms @ effect @ shares, ~np.isnan(total := values[:, :periods].sum(axis=1))
        doubt = np.linalg.norm(lesson.signal_errors[name] * shares) * np.sqrt(len(effect))
        if (strength := np.mean(expected**2)) <= (CLEAR_SIGNAL * doubt) ** 2 / len(effect) or not seen.any():
            continue
        left = total[seen] - terms[seen] @ np.linalg.lstsq(terms[seen], total[seen])[0]
        moved = left * ((experiment.treated - chance) / (chance * (1 - chance)) * expected)[seen] / strength
        size, error = mean_and_error(moved, scores.effect.take(np.flatnonzero(seen)).cluster)
        best = min(
            best,
            (float(size[0]), float(np.hypot(error[0], doubt / np.sqrt(strength)))),
            key=lambda each: each[1],
        )
    return best
