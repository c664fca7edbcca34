"""Learn a `Library` from finished campaigns: sort them into kinds, fit who responds, and measure each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Settings
from surrogate_core.estimation.fitting import Fold, fit_models, fit_nuisances
from surrogate_core.estimation.folds import FOLDS
from surrogate_core.estimation.imputation.blend import candidate_t0s
from surrogate_core.estimation.imputation.forecast import Forecaster, fit_index
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.model import CateModel, OfferModel
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Encoder, Features
from surrogate_core.estimation.offers import among
from surrogate_core.estimation.past_scores import PastCampaign, levelled
from surrogate_core.estimation.programs.compiling import compiled_with_baseline
from surrogate_core.inference.intervals import Z95, Interval, mean_and_error
from surrogate_core.inference.kinds import kinds_of
from surrogate_core.inference.lessons import Grid, PastResult, learn_lessons
from surrogate_core.inference.moments import extended
from surrogate_core.inference.replay import record_of, replay

# Blocks grow in length, since a running test is compared with the first of them.
BLOCKS = 14
# The kinds after these share the last one's models.
MOST_MODELS = 3
# The models of all kinds learn from so many customers in all. Every customer is measured.
TAUGHT_ROWS = 150_000
# Campaigns are compared along so many covariates, in blocks that end at these shares of the horizon.
COMPARED_COLUMNS, COMPARED_BLOCKS = 10, np.array([0, 0.12, 0.3, 0.55, 1])


def learn_library(
    past: Sequence[Experiment],
    encoder: Encoder,
    test: Features,
    dates: Sequence[str],
    horizon: int,
    depth: int,
) -> Library:
    """`past` must have the covariates of the running test, encoded as `test`. That has `depth` periods."""
    campaigns = [PastCampaign.of(each, encoder, dates) for each in past]
    forecaster = _forecaster(campaigns, horizon)
    campaigns, usual = levelled([_with_baseline(each, forecaster) for each in campaigns], horizon)
    ends = [depth, *(min(each.outcomes.shape[1] for each in campaigns),)]
    grid = Grid(np.unique(np.r_[0, np.geomspace(1, horizon, BLOCKS).round(), ends]).astype(int), usual)
    kinds, courses = _kinds(campaigns)
    groups = np.minimum(kinds, MOST_MODELS - 1)
    fits = [
        _models(
            [each for each, own in zip(campaigns, groups, strict=True) if own == group],
            forecaster,
            usual,
            TAUGHT_ROWS // len(campaigns),
        )
        for group in range(groups.max() + 1)
    ]
    cate = CateModel((forecaster.baseline,), tuple(model for whole, _ in fits for model in whole))

    def columns(profiles: Profiles) -> Floats:
        return np.c_[np.ones(len(profiles)), profiles.baseline, cate.predict(profiles).scores]

    own = columns(cate.profiles(test.take(slice(TAUGHT_ROWS))))
    scale = own.std(axis=0)
    scale = np.where(scale > 1e-6 * np.abs(own).max(axis=0), scale, np.inf)
    terms = extended(own[:, :1], (own[:, 1:] / scale[1:]).round(6))
    scale[0] = 1.0
    mixing = np.linalg.lstsq(own / scale, terms[:, terms.any(axis=0)], rcond=1e-5)[0] / scale[:, None]

    results, finals = [], []
    for each, kind, course, group in zip(campaigns, kinds, courses, groups, strict=True):
        held_out = columns(each.units.profiles)
        held_out[:, 2 + 2 * group : 4 + 2 * group] = fits[group][1][each.name]
        terms, scores = held_out @ mixing, each.scores(each.outcomes, grid.edges)
        signals = {
            name: each.regression(each.scores(np.nan_to_num(values), grid.edges), terms)
            for name, values in each.signals.items()
        }
        results.append(PastResult(each.name, int(kind), int(course), each.regression(scores, terms), signals))
        level = np.pad(each.level, (0, horizon - len(each.level))) @ grid.spreading
        level[scores.shape[1] :] = 0
        mean, error = (
            float(part[0]) for part in mean_and_error(scores @ level[: scores.shape[1]], each.cluster)
        )
        finals.append(
            (np.kron(terms.mean(axis=0), level), Interval(mean, mean - Z95 * error, mean + Z95 * error))
        )

    lessons = learn_lessons(results, grid)
    replays = tuple(
        replay(result, [each for each in results if each is not result], grid, *final)
        for result, final in zip(results, finals, strict=True)
        if len(results) > 1
    )
    if replays:
        lessons = replace(lessons, record=record_of(replays, len(grid.edges) - 1))
    program = compiled_with_baseline(encoder, cate)
    levels = {name: each for name, each in encoder.levels.items() if name in program.covariates}
    return Library(tuple(each.name for each in campaigns), levels, program, mixing, lessons, replays)


def _stacked(campaigns: Sequence[PastCampaign], rows: int, filling: Floats) -> tuple[Fold, Ints]:
    """Return the first `rows` of each campaign in one shuffled set, and each customer's campaign.

    Periods that a campaign does not cover hold `filling`, times the baseline.
    """
    units = [each.units.take(slice(rows)) for each in campaigns]
    place = np.concatenate([np.full(len(each), at) for at, each in enumerate(units)])
    order = np.random.default_rng(0).permutation(len(place))

    def joined(parts: list[np.ndarray]) -> np.ndarray:
        return np.asfortranarray(np.concatenate(parts)[order])

    features = [each.profiles.features for each in units]
    columns: dict[str, Any] = {
        name: joined([getattr(each, name) for each in features]) for name in ("values", "ranks", "codes")
    }
    outcomes = [
        np.c_[each.outcomes[:rows], np.outer(own.profiles.baseline, filling[each.outcomes.shape[1] :])]
        for each, own in zip(campaigns, units, strict=True)
    ]
    panel = Panel(replace(features[0], **columns), joined(outcomes))
    return Fold(panel, joined([e.treated for e in units]), joined([e.propensity for e in units])), place[
        order
    ]


def _forecaster(campaigns: Sequence[PastCampaign], horizon: int) -> Forecaster:
    longest = max(campaigns, key=lambda each: each.outcomes.shape[1]).outcomes.mean(axis=0)
    fold, _ = _stacked(
        campaigns, TAUGHT_ROWS // len(campaigns), np.pad(longest, (0, horizon - len(longest)), "edge")
    )
    return Forecaster(fold.panel.take(~fold.treated))


def _with_baseline(campaign: PastCampaign, forecaster: Forecaster) -> PastCampaign:
    features = campaign.units.profiles.features
    profiles = Profiles(features, forecaster.baseline.predict(features))
    return replace(campaign, units=replace(campaign.units, profiles=profiles))


def _kinds(campaigns: Sequence[PastCampaign]) -> tuple[Ints, Ints]:
    """Return each campaign's kind: by who responded and when, and then by when alone."""
    shared = min(each.outcomes.shape[1] for each in campaigns)
    edges = np.unique(np.ceil(COMPARED_BLOCKS * shared)).astype(int)
    scores = [each.scores(each.outcomes, edges) for each in campaigns]
    strength = 0.0
    for each, own in zip(campaigns, scores, strict=True):
        profiles = each.units.profiles
        moved = (own - own.mean(axis=0)) * (each.weight * np.sqrt(profiles.baseline))[:, None]
        ranks = profiles.features.ranks
        strength += np.sum((ranks.T @ moved) ** 2 / ((ranks**2).T @ moved**2 + 1e-300), axis=1)
    leading, patterns, precisions = np.argsort(-strength, kind="stable")[:COMPARED_COLUMNS], [], []
    for each, own in zip(campaigns, scores, strict=True):
        profiles = each.units.profiles
        lines = np.c_[np.ones(len(own)), profiles.features.ranks[:, leading]]
        found = each.regression(own, lines * profiles.baseline[:, None] ** 0.75)
        variances, axes = np.linalg.eigh(found.noise)
        patterns.append(axes / np.sqrt(variances) @ axes.T @ found.measured)
        precisions.append(1 / found.totals[1][0] ** 2)
    whole, precision = np.array(patterns), np.array(precisions)
    return kinds_of(whole, precision), kinds_of(whole[:, : len(edges) - 1], precision)


def _models(
    members: Sequence[PastCampaign], forecaster: Forecaster, usual: Floats, rows: int
) -> tuple[list[OfferModel], dict[str, Floats]]:
    """Return models of the effect on the recommended proxy and on the total, and held-out scores of both.

    A campaign is held out whole, so its scores show how far one campaign foretells another.
    """
    fold, campaign = _stacked(members, rows, usual)
    horizon = len(usual)
    fold = replace(fold, index=fit_index(fold.panel, fold.treated, forecaster))
    settings = Settings(t0=horizon)
    nuisances = fit_nuisances(fold, candidate_t0s(fold.panel.outcomes, horizon), horizon, settings)

    def fitted(taught: np.ndarray) -> list[OfferModel]:
        own, found = among(nuisances, taught), list[OfferModel]()
        for imputation in (RECOMMENDED, LONG_TERM):
            [model] = fit_models(fold, own, imputation, nuisances.long_term, [RECOMMENDED], settings, None)
            if not isinstance(model, CateModel):
                raise MethodError(f"The past campaigns could not be learned from. {vars(model)['reason']}")
            found += model.offers
        return found

    if len(members) == 1:
        folds = [np.arange(len(members[0].units)) % FOLDS]
        label = folds[0][np.random.default_rng(0).permutation(len(campaign))]
    else:
        folds = [np.full(len(each.units), place % FOLDS) for place, each in enumerate(members)]
        label = campaign.astype(int) % FOLDS
    held_out: dict[str, Floats] = {each.name: np.empty((len(each.units), 2)) for each in members}
    for number in np.unique(label):
        cate = CateModel((), tuple(fitted(label != number)))
        for each, own in zip(members, folds, strict=True):
            if (held := own == number).any():
                held_out[each.name][held] = cate.predict(each.units.profiles.take(held)).scores
    return fitted(np.ones(len(label), bool)), held_out
