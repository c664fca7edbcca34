"""Learn a `Library` from finished campaigns: sort them into kinds, fit who responds, and measure each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.model import CateModel
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Encoder, Features
from surrogate_core.estimation.past_models import fit_forecasters, fit_responders, with_baseline
from surrogate_core.estimation.past_scores import PastCampaign, levelled
from surrogate_core.estimation.programs.compiling import compiled_with_baseline
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.kinds import kinds_of
from surrogate_core.inference.lessons import Grid, PastResult, learn_lessons
from surrogate_core.inference.moments import extended
from surrogate_core.inference.replay import record_of, replay
from surrogate_core.inference.scores import EffectScores

# Blocks grow in length, since a running test is compared with the first of them.
BLOCKS = 14
# The kinds after these share the last one's models.
MOST_MODELS = 3
# The models learn from so many customers in all. More are measured.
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
    campaigns, rows = [PastCampaign.of(each, encoder, dates) for each in past], TAUGHT_ROWS // len(past)
    forecasters = fit_forecasters(campaigns, horizon, rows)
    campaigns, usual = levelled([with_baseline(each, forecasters) for each in campaigns], horizon)
    shared = min(each.outcomes.shape[1] for each in campaigns)
    grid = Grid(
        np.unique(np.r_[0, np.geomspace(1, horizon, BLOCKS).round(), depth, shared]).astype(int), usual
    )
    kinds, courses = _kinds(campaigns, shared)
    groups = np.minimum(kinds, MOST_MODELS - 1)
    fits = [
        fit_responders(
            [campaigns[place] for place in np.flatnonzero(groups == group)], forecasters, usual, rows
        )
        for group in range(groups.max() + 1)
    ]
    cate = CateModel(tuple(each.baseline for each in forecasters), sum((each.models for each in fits), ()))
    mixing = _orthonormal(_columns(cate, cate.profiles(test.take(slice(TAUGHT_ROWS)))))

    results, finals, starts = [], [], np.cumsum([2, *(len(each.models) for each in fits)])
    for each, kind, course, group in zip(campaigns, kinds, courses, groups, strict=True):
        columns = _columns(cate, each.units.profiles)
        columns[:, starts[group] : starts[group + 1]] = fits[group].held_out[each.name]
        terms, scores = columns @ mixing, each.scores(each.outcomes, grid.edges)
        signals = {
            name: each.regression(each.scores(np.nan_to_num(values), grid.edges), terms)
            for name, values in each.signals.items()
        }
        results.append(PastResult(each.name, int(kind), int(course), each.regression(scores, terms), signals))
        finals.append(_final(each, scores, terms, grid))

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
    names, longest = tuple(each.name for each in campaigns), max(each.outcomes.shape[1] for each in campaigns)
    return Library(names, levels, program, mixing, lessons, replays, longest)


def _columns(cate: CateModel, profiles: Profiles) -> Floats:
    return np.c_[np.ones(len(profiles)), profiles.baseline, cate.predict(profiles).scores]


def _orthonormal(columns: Floats) -> Floats:
    """Return the matrix that makes the columns orthonormal in turn, less those that add little."""
    scale = np.sqrt(np.mean(columns**2, axis=0)) + 1e-300
    terms = extended(columns[:, :1], columns[:, 1:] / scale[1:], least=0.01)
    kept = terms.any(axis=0)
    mixing = np.zeros((len(scale), kept.sum()))
    mixing[kept] = np.linalg.lstsq((columns / scale)[:, kept], terms[:, kept])[0]
    return np.asarray(mixing / scale[:, None])


def _final(campaign: PastCampaign, scores: Floats, terms: Floats, grid: Grid) -> tuple[Floats, Interval]:
    """Return what turns coefficients into a campaign's average effect, and that as measured."""
    level = campaign.level @ grid.spreading[: len(campaign.level), : scores.shape[1]]
    averaging = np.kron(terms.mean(axis=0), np.pad(level, (0, len(grid.edges) - 1 - len(level))))
    return averaging, EffectScores(scores @ level, cluster=campaign.cluster).mean()


def _kinds(campaigns: Sequence[PastCampaign], shared: int) -> tuple[Ints, Ints]:
    """Return each campaign's kind: by who responded in the `shared` periods and when, and by when alone."""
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
