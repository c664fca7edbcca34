"""Fit methods on one set of training customers: a fold, or the whole experiment."""

import logging
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.errors import OUT_OF_MEMORY, MethodError, SurrogateError, lacks_memory
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Settings
from surrogate_core.estimation.calibration import calibrate, first_guesses
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.imputation.blend import Blend, blend_windows
from surrogate_core.estimation.imputation.forecast import SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.maturity import long_term
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.imputation.proxies import proxy
from surrogate_core.estimation.learners.forests import ForestPlan
from surrogate_core.estimation.learners.levels import with_level_effects
from surrogate_core.estimation.learners.paper import LEARNERS
from surrogate_core.estimation.learners.recommended import recommended
from surrogate_core.estimation.learners.training import TrainingSet
from surrogate_core.estimation.model import CateModel, OfferModel
from surrogate_core.estimation.models.centring import Profiles, Units
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.results import Predictions

MIN_TRAINING_ARM = 10


@dataclass(frozen=True, eq=False)
class Fold:
    """Training customers only."""

    panel: Panel
    treated: Flags
    propensity: Floats
    index: SurrogateIndex | None = None
    """Where a history has given it."""


@dataclass(frozen=True, eq=False)
class FoldNuisances:
    """What all methods of a fold share. Its arrays cover the customers in `ready`."""

    ready: Flags
    """Training customers observed for long enough."""
    baseline_models: tuple[Baseline, ...]
    baseline: Floats
    blend: Blend
    guesses: Floats
    long_term: Floats


@dataclass(frozen=True)
class Refusal:
    """Why a method has no result."""

    reason: str
    may_pass: bool = False
    """The cause, such as a lack of memory, need not lie in the data. It is not cached."""


def fit_nuisances(fold: Fold, t0s: tuple[int, ...], depth: int, seed: int) -> FoldNuisances:
    index = fold.index or fit_index(fold.panel, fold.treated, None, seed)
    ready = fold.panel.seen_through(t0s[-1])
    if not ready.all():
        index = index.take(ready)
    units = Units(index.profiles, fold.treated[ready], fold.propensity[ready])
    blend = blend_windows(index, units, t0s)
    total = long_term(index, units.treated, depth).halfway
    return FoldNuisances(
        ready,
        tuple(model.baseline for model, _ in index.groups),
        index.profiles.baseline,
        blend,
        first_guesses(index.so_far(blend.median), index.future(blend.median), total, index.panel.horizon),
        total,
    )


def impute(
    name: str, t0: int, panel: Panel, treated: Flags, history: Panel | None, settings: Settings
) -> Floats | Refusal:
    try:
        return proxy(name, t0, panel, treated, history, settings)
    except Exception as error:
        return _refusal(error)


def fit_models(
    fold: Fold,
    nuisances: FoldNuisances,
    imputation: str,
    outcome: Floats | None,
    learners: list[str],
    settings: Settings,
    held_out: Features | None,
) -> list[CateModel | Predictions | Refusal]:
    """One model a learner. `outcome` is the proxy where a history has already given it.

    With `held_out`, each model's predictions for them come back instead, so that no forest leaves a worker.
    """
    try:
        data, guesses, total = _training_set(fold, nuisances, imputation, outcome, settings)
        data, levels = with_level_effects(data)
    except Exception as error:
        return [_refusal(error)] * len(learners)

    results: list[CateModel | Predictions | Refusal] = []
    for name in learners:
        rerank = imputation == name == RECOMMENDED and settings.t0 == "auto"
        try:
            fit = LEARNERS.get(name, recommended)(data)
            offer = OfferModel(levels, fit.predictor, calibrate(data, fit, guesses, total, rerank), rerank)
            model = CateModel(nuisances.baseline_models, (offer,))
            results.append(model if held_out is None else model.predict(model.profiles(held_out)))
        except Exception as error:
            results.append(_refusal(error))
    return results


def _training_set(
    fold: Fold, nuisances: FoldNuisances, imputation: str, outcome: Floats | None, settings: Settings
) -> tuple[TrainingSet, Floats, Floats]:
    ready = nuisances.ready
    if imputation == RECOMMENDED:
        outcome = nuisances.blend.proxy
    elif outcome is None:
        outcome = proxy(imputation, nuisances.blend.t0, fold.panel, fold.treated, None, settings)[ready]
    else:
        outcome = outcome[ready]
    profiles = Profiles(fold.panel.features.take(ready), nuisances.baseline)
    units = Units(profiles, fold.treated[ready], fold.propensity[ready])
    guesses, total = nuisances.guesses, nuisances.long_term
    if imputation == LONG_TERM:
        matured = ~np.isnan(outcome)
        units, outcome = units.take(matured), outcome[matured]
        guesses, total = outcome[:, None], outcome
    if min(units.treated.sum(), (~units.treated).sum()) < MIN_TRAINING_ARM:
        raise MethodError("Too few customers of one arm have been observed for long enough.")
    plan = ForestPlan(len(units), settings.forests == "auto", settings.seed)
    return TrainingSet(units, outcome, plan), guesses, total


def _refusal(error: Exception) -> Refusal:
    """Whatever stops one method, a library's own error included, must leave the others standing."""
    if lacks_memory(error):
        return Refusal(OUT_OF_MEMORY, may_pass=True)
    if isinstance(error, SurrogateError):
        return Refusal(str(error))
    logging.getLogger(__name__).debug("A method failed", exc_info=error)
    return Refusal(f"The fit failed ({type(error).__name__}: {error}).", may_pass=True)
