"""Fit methods on one set of training customers: a fold, or the whole experiment."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.errors import OUT_OF_MEMORY, MethodError, SurrogateError, lacks_memory
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Settings
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.imputation.blend import Blend, blend_windows
from surrogate_core.estimation.imputation.forecast import SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.maturity import long_term
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.imputation.proxies import proxy
from surrogate_core.estimation.imputation.signalled import credit
from surrogate_core.estimation.learners.custom import fit_custom
from surrogate_core.estimation.learners.forests import ForestPlan
from surrogate_core.estimation.learners.levels import with_level_effects
from surrogate_core.estimation.learners.paper import LEARNERS
from surrogate_core.estimation.learners.recommended import corrected, recommended
from surrogate_core.estimation.learners.training import Predictor, Sum, TrainingSet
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
    """The surrogate index fitted on the history, or None."""


@dataclass(frozen=True, eq=False)
class FoldNuisances:
    """What all methods of a fold share. Its arrays cover the customers in `ready`."""

    ready: Flags
    """Training customers observed for long enough."""
    baseline_models: tuple[Baseline, ...]
    baseline: Floats
    blend: Blend
    long_term: Floats
    """The total of the observed periods, plus what any later ones bring without treatment."""
    signalled: Floats | None
    """What early signals foretell of the rest of the horizon."""
    signal_share: float
    """The weight of the effect on that in the recommended imputation's predictions."""


@dataclass(frozen=True)
class Refusal:
    """Why a method has no result."""

    reason: str
    may_pass: bool = False
    """The cause, such as a lack of memory, need not lie in the data. It is not cached."""


def index_with_imputer(index: SurrogateIndex, t0s: tuple[int, ...], settings: Settings) -> SurrogateIndex:
    """Return the surrogate index whose forecasts after `t0s` come from the settings' imputer."""
    if settings.forecast_imputer == "linear":
        return index
    try:
        index = index.with_imputer(settings.imputer, t0s, settings.seed)
    except Exception as error:
        raise MethodError(f"The imputer could not forecast. {_refusal(error).reason}") from error
    if not all(np.isfinite(index.future(t0)[index.panel.seen_through(t0)]).all() for t0 in t0s):
        raise MethodError("The imputer predicted a value that is not a finite number.")
    return index


def fit_nuisances(fold: Fold, t0s: tuple[int, ...], depth: int, settings: Settings) -> FoldNuisances:
    index = fold.index or index_with_imputer(fit_index(fold.panel, fold.treated, None), t0s, settings)
    ready = fold.panel.seen_through(t0s[-1])
    if not ready.all():
        index = index.take(ready)
    units = Units(index.profiles, fold.treated[ready], fold.propensity[ready])
    blend = blend_windows(index, units, t0s)
    total = long_term(index, units.treated, depth).if_effect_stops
    baselines = tuple(model.baseline for model, _ in index.groups)
    # With a fixed T0, the signals foretell all that follows it.
    foretold = index.signalled(t0s[-1], depth if settings.t0 == "auto" else t0s[-1])
    share = 0.0 if foretold is None else credit(index, units, foretold, t0s[-1])
    return FoldNuisances(ready, baselines, index.profiles.baseline, blend, total, foretold, share)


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
        data, ratio = _training_set(fold, nuisances, imputation, outcome, settings)
        data, levels = with_level_effects(data)
    except Exception as error:
        return [_refusal(error)] * len(learners)

    def fit(name: str, data: TrainingSet) -> Predictor:
        if name in settings.custom_learners:
            return fit_custom(settings.custom_learners[name], data)
        return LEARNERS.get(name, recommended)(data)

    to_come = None
    if imputation == RECOMMENDED and nuisances.signalled is not None:
        to_come = replace(data, outcome=nuisances.signalled * nuisances.signal_share / ratio)
    results: list[CateModel | Predictions | Refusal] = []
    for name in learners:
        try:
            corrects = imputation == name == RECOMMENDED and settings.t0 == "auto"
            learner = corrected(data, nuisances.long_term / ratio) if corrects else fit(name, data)
            if to_come is not None:
                learner = Sum(learner, fit(name, to_come))
            model = CateModel(nuisances.baseline_models, (OfferModel(levels, learner, ratio),))
            results.append(model if held_out is None else model.predict(model.profiles(held_out)))
        except Exception as error:
            results.append(_refusal(error))
    return results


def _training_set(
    fold: Fold, nuisances: FoldNuisances, imputation: str, outcome: Floats | None, settings: Settings
) -> tuple[TrainingSet, float]:
    """The training customers with their proxy, and the ratio that turns its effects into the outcome's."""
    ready = nuisances.ready
    if imputation == RECOMMENDED:
        outcome = nuisances.blend.proxy
    elif outcome is None:
        outcome = proxy(imputation, nuisances.blend.t0, fold.panel, fold.treated, None, settings)[ready]
    else:
        outcome = outcome[ready]
    profiles = Profiles(fold.panel.features.take(ready), nuisances.baseline)
    units = Units(profiles, fold.treated[ready], fold.propensity[ready])
    if imputation == LONG_TERM:
        matured = ~np.isnan(outcome)
        units, outcome = units.take(matured), outcome[matured]
    if min(units.treated.sum(), (~units.treated).sum()) < MIN_TRAINING_ARM:
        raise MethodError("Too few customers of one arm have been observed for long enough.")
    plan = ForestPlan(len(units), settings.forests == "auto", settings.seed)
    data = TrainingSet(units, outcome, plan)
    if imputation == LONG_TERM:
        return data, 1.0
    window = nuisances.blend.median if imputation == RECOMMENDED else nuisances.blend.t0
    return data, _slope_on_proxy(data, fold.panel.outcomes[:, :window].sum(axis=1)[ready])


def _slope_on_proxy(data: TrainingSet, total: Floats) -> float:
    """The slope of the centred total on the centred proxy, or 1 where they do not rise together."""
    weighted = data.residual / data.units.profiles.baseline
    slope = float(weighted @ data.units.centre(total) / (weighted @ data.residual + 1e-300))
    return slope if slope > 0 else 1.0


def _refusal(error: Exception) -> Refusal:
    """Whatever stops one method, a library's own error included, must leave the others standing."""
    if lacks_memory(error):
        return Refusal(OUT_OF_MEMORY, may_pass=True)
    if isinstance(error, SurrogateError):
        return Refusal(str(error))
    logging.getLogger(__name__).debug("A method failed", exc_info=error)
    return Refusal(f"The fit failed ({type(error).__name__}: {error}).", may_pass=True)
