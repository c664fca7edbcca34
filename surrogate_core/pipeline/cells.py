"""The work done on one training fold. A `Fold` holds no outcome of the customers that it scores."""

import logging
from dataclasses import dataclass

import numpy as np

from surrogate_core.arrays import Flags, Floats
from surrogate_core.errors import MethodError, SurrogateError
from surrogate_core.imputation.blend import Blend, blend_windows
from surrogate_core.imputation.forecast import Forecaster, look_ahead
from surrogate_core.imputation.maturity import long_term
from surrogate_core.imputation.panel import Panel
from surrogate_core.imputation.proxies import proxy
from surrogate_core.learners.forests import ForestPlan
from surrogate_core.learners.lesson import Lesson
from surrogate_core.learners.paper import LEARNERS
from surrogate_core.learners.recommended import recommended
from surrogate_core.models.centring import Profiles, Trial
from surrogate_core.models.features import Features
from surrogate_core.pipeline.calibration import calibrate
from surrogate_core.settings import RECOMMENDED, Settings

MIN_TRAINING_ARM = 10


@dataclass(frozen=True, eq=False)
class Fold:
    panel: Panel
    treated: Flags
    propensity: Floats
    others: Features


@dataclass(frozen=True, eq=False)
class Briefing:
    """What all methods of a fold share. Its arrays cover the customers in `ready`."""

    ready: Flags
    """Training customers observed for long enough."""
    baseline: Floats
    others_baseline: Floats
    blend: Blend
    first_guess: Floats
    long_term: Floats


@dataclass(frozen=True, eq=False)
class Cell:
    """One method's scores for one fold's other customers."""

    score: Floats
    effect: Floats


@dataclass(frozen=True)
class Refusal:
    reason: str


def brief(fold: Fold, forecaster: Forecaster | None, t0s: tuple[int, ...], depth: int, seed: int) -> Briefing:
    outlook = look_ahead(fold.panel, fold.treated, forecaster, seed)
    ready = fold.panel.seen_through(t0s[-1])
    if not ready.all():
        outlook = outlook.take(ready)
    trial = Trial(outlook.profiles, fold.treated[ready], fold.propensity[ready])
    blend = blend_windows(outlook, trial, t0s)
    return Briefing(
        ready,
        outlook.profiles.baseline,
        outlook.profile(fold.others).baseline,
        blend,
        outlook.so_far(blend.t0) + outlook.future(blend.t0) / 2,
        long_term(outlook, trial.treated, depth).halfway,
    )


def impute(
    name: str, t0: int, panel: Panel, treated: Flags, history: Panel | None, settings: Settings
) -> Floats | Refusal:
    try:
        return proxy(name, t0, panel, treated, history, settings)
    except Exception as error:
        return _refusal(error)


def fit_cells(
    fold: Fold,
    briefing: Briefing,
    imputation: str,
    outcome: Floats | None,
    learners: list[str],
    settings: Settings,
) -> list[Cell | Refusal]:
    """`outcome` is the proxy where a history has already given it."""
    try:
        lesson, first_guess, total = _lesson(fold, briefing, imputation, outcome, settings)
    except Exception as error:
        return [_refusal(error)] * len(learners)
    others = Profiles(fold.others, briefing.others_baseline)
    cells: list[Cell | Refusal] = []
    for name in learners:
        rerank = imputation == name == RECOMMENDED and settings.t0 == "auto"
        try:
            scores = LEARNERS.get(name, recommended)(lesson, others)
            effect = calibrate(lesson, scores, first_guess, total, others, rerank)
            if not np.isfinite(effect).all():
                raise MethodError("The learner gave an effect that is not a finite number.")
            cells.append(Cell(effect if rerank else scores.others, effect))
        except Exception as error:
            cells.append(_refusal(error))
    return cells


def _lesson(
    fold: Fold, briefing: Briefing, imputation: str, outcome: Floats | None, settings: Settings
) -> tuple[Lesson, Floats, Floats]:
    ready = briefing.ready
    if imputation == RECOMMENDED:
        outcome = briefing.blend.proxy
    elif outcome is None:
        outcome = proxy(imputation, briefing.blend.t0, fold.panel, fold.treated, None, settings)[ready]
    else:
        outcome = outcome[ready]
    profiles = Profiles(fold.panel.features.take(ready), briefing.baseline)
    trial = Trial(profiles, fold.treated[ready], fold.propensity[ready])
    first_guess, total = briefing.first_guess, briefing.long_term
    if imputation == "long-term":
        matured = ~np.isnan(outcome)
        trial, outcome = trial.take(matured), outcome[matured]
        first_guess = total = outcome
    if min(trial.treated.sum(), (~trial.treated).sum()) < MIN_TRAINING_ARM:
        raise MethodError("Too few customers of one arm have been observed for long enough.")
    plan = ForestPlan(len(trial), settings.forests == "auto", settings.seed)
    return Lesson(trial, outcome, plan), first_guess, total


def _refusal(error: Exception) -> Refusal:
    """Whatever stops one method, a library's own error included, must leave the others standing."""
    if isinstance(error, SurrogateError):
        return Refusal(str(error))
    logging.getLogger(__name__).debug("A method failed", exc_info=error)
    return Refusal(f"The fit failed ({type(error).__name__}: {error}).")
