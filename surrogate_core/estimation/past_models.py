"""Models of past campaigns taken together. No customer is scored by a model that saw them in any campaign."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Settings
from surrogate_core.estimation.fitting import Fold, Refusal, fit_models, fit_nuisances
from surrogate_core.estimation.folds import FOLDS
from surrogate_core.estimation.imputation.blend import candidate_t0s
from surrogate_core.estimation.imputation.forecast import Forecaster, SurrogateIndex
from surrogate_core.estimation.imputation.panel import INNER_GROUPS, Panel
from surrogate_core.estimation.model import CateModel, OfferModel
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.offers import among
from surrogate_core.estimation.past_scores import PastCampaign

# The total is noisy, so its model is kept only if held-out customers bear it out by this z-score.
CLEAR = 2.0


@dataclass(frozen=True, eq=False)
class Responders:
    """Who responded to some campaigns: on the recommended proxy and, if that misses some, on the total."""

    models: tuple[OfferModel, ...]
    held_out: dict[str, Floats]
    """By campaign, each model's held-out scores in a column."""


def fit_forecasters(campaigns: Sequence[PastCampaign], horizon: int, rows: int) -> list[Forecaster]:
    """Return a forecaster for each group of customers, from the controls of the other groups."""
    longest = max(campaigns, key=lambda each: each.outcomes.shape[1]).outcomes.mean(axis=0)
    fold = _stacked(campaigns, rows, np.pad(longest, (0, horizon - len(longest)), "edge"))
    group = _joined([each.who for each in campaigns], rows) % INNER_GROUPS
    return [Forecaster(fold.panel.take(~fold.treated & (group != label))) for label in range(INNER_GROUPS)]


def with_baseline(campaign: PastCampaign, forecasters: Sequence[Forecaster]) -> PastCampaign:
    features, baseline = campaign.units.profiles.features, np.empty(len(campaign.who))
    for label, forecaster in enumerate(forecasters):
        if (rows := campaign.who % INNER_GROUPS == label).any():
            baseline[rows] = forecaster.baseline.predict(features.take(rows))
    return replace(campaign, units=replace(campaign.units, profiles=Profiles(features, baseline)))


def fit_responders(
    campaigns: Sequence[PastCampaign], forecasters: Sequence[Forecaster], usual: Floats, rows: int
) -> Responders:
    """Fit the recommended learner to the first `rows` customers of each campaign, and again on folds."""
    fold, horizon, folds = _stacked(campaigns, rows, usual), len(usual), _folds(campaigns)
    group = _joined([each.who for each in campaigns], rows) % INNER_GROUPS
    baseline = _joined([each.units.profiles.baseline for each in campaigns], rows)
    groups = [(forecaster, group == label) for label, forecaster in enumerate(forecasters)]
    fold = replace(fold, index=SurrogateIndex(fold.panel, Profiles(fold.panel.features, baseline), groups))
    settings = Settings(t0=horizon)
    nuisances = fit_nuisances(fold, candidate_t0s(fold.panel.outcomes, horizon), horizon, settings)

    def fitted(taught: Flags) -> tuple[OfferModel, ...]:
        own, found = among(nuisances, taught), list[OfferModel]()
        for imputation in (RECOMMENDED, LONG_TERM):
            [model] = fit_models(fold, own, imputation, nuisances.long_term, [RECOMMENDED], settings, None)
            if isinstance(model, Refusal):
                raise MethodError(f"The past campaigns could not be learned from. {model.reason}")
            assert isinstance(model, CateModel)
            found += model.offers
        return tuple(found)

    held_out: dict[str, Floats] = {each.name: np.empty((len(each.who), 2)) for each in campaigns}
    for label in np.unique(np.concatenate(folds)):
        cate = CateModel((), fitted(_joined(folds, rows) != label))
        for each, own in zip(campaigns, folds, strict=True):
            if (held := own == label).any():
                held_out[each.name][held] = cate.predict(each.units.profiles.take(held)).scores
    kept = slice(2 if _clarity_of_last(campaigns, held_out) > CLEAR else 1)
    models = fitted(np.ones(len(group), bool))
    return Responders(models[kept], {name: scores[:, kept] for name, scores in held_out.items()})


def _clarity_of_last(campaigns: Sequence[PastCampaign], held_out: dict[str, Floats]) -> float:
    """Return the z-score of what the last model adds to the others in predicting the effect on the total."""
    gradient, information = 0.0, 0.0
    for each in campaigns:
        columns = np.c_[np.ones(len(each.who)), each.units.profiles.baseline, held_out[each.name]]
        scores = each.scores(each.outcomes, np.array([0, each.outcomes.shape[1]]))
        found = each.regression(scores, columns / (np.abs(columns).max(axis=0) + 1e-300))
        gradient += found.measured[-1] / found.noise[-1, -1]
        information += 1 / found.noise[-1, -1]
    return float(gradient / np.sqrt(information))


def _folds(campaigns: Sequence[PastCampaign]) -> list[Ints]:
    """Deal out whole campaigns, so that one must foretell another, but keep each customer in one fold."""
    seen, times = np.unique(np.concatenate([each.who for each in campaigns]), return_counts=True)
    by_customer = (np.isin(each.who, seen[times > 1]) | (len(campaigns) == 1) for each in campaigns)
    return [
        np.where(alone, each.who, place) % FOLDS
        for place, (each, alone) in enumerate(zip(campaigns, by_customer, strict=True))
    ]


def _joined(parts: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """Return the first `rows` of each campaign's array, shuffled together in a fixed order."""
    whole = np.concatenate([each[:rows] for each in parts])
    return np.asfortranarray(whole[np.random.default_rng(0).permutation(len(whole))])


def _stacked(campaigns: Sequence[PastCampaign], rows: int, filling: Floats) -> Fold:
    """Return the campaigns as one. Periods that one does not cover hold `filling`, times the baseline."""
    units = [each.units.take(slice(rows)) for each in campaigns]
    features = [each.profiles.features for each in units]
    columns: dict[str, Any] = {
        name: _joined([getattr(each, name) for each in features], rows)
        for name in ("values", "ranks", "codes")
    }
    outcomes = [
        np.c_[each.outcomes[:rows], np.outer(own.profiles.baseline, filling[each.outcomes.shape[1] :])]
        for each, own in zip(campaigns, units, strict=True)
    ]
    treated, chance = (
        _joined([getattr(each, name) for each in units], rows) for name in ("treated", "propensity")
    )
    return Fold(Panel(replace(features[0], **columns), _joined(outcomes, rows)), treated, chance)
