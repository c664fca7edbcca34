"""The shortcuts for wide and large data, against known truths and slow references."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.estimation.folds import shuffled_order
from surrogate_core.estimation.learners import recommended
from surrogate_core.estimation.learners.binned_forest import BinnedForest
from surrogate_core.estimation.learners.forests import ForestPlan
from surrogate_core.estimation.learners.shapes import SEGMENT_CUTS, Shapes
from surrogate_core.estimation.models import ridge
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.models.layout import cuts_below
from surrogate_core.estimation.models.ordering import by_content
from tests.sending.terms import compare_terms


def campaign(count, width, effect, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(count, width))).add_prefix("x")
    treated, truth = rng.random(count) < 0.5, np.asarray(effect(x))
    outcome = rng.normal(20 + 3 * x["x0"] + x["x1"] + treated * truth)
    ids = np.arange(count).astype(str).astype(object)
    return sc.Experiment(ids, x, treated, outcome[:, None], coupons_used=treated * 1.0), truth


def test_among_many_covariates_one_that_only_moves_the_effect_is_found(monkeypatch):
    experiment, truth = campaign(1000, 400, lambda x: x["x333"] + (x["x77"] > 0))
    compare_terms(monkeypatch, experiment.covariates)
    widths, tuned = [], ridge._tuned
    monkeypatch.setattr(ridge, "_tuned", lambda *given: widths.append(len(given[0])) or tuned(*given))
    assert np.corrcoef(sc.fit(experiment).predict(experiment.covariates).effect, truth)[0, 1] > 0.93
    assert max(widths) <= 310


def test_screening_sees_no_held_out_outcome():
    experiment, _ = campaign(400, 130, lambda x: np.zeros(len(x)))
    history = sc.History(experiment.covariates, experiment.outcomes)
    before = sc.analyze(experiment, history, checks=False)
    held, pull = np.arange(400) == experiment.covariates["x99"].argmax(), 10
    changed = replace(experiment, outcomes=experiment.outcomes + pull * held[:, None])
    after = sc.analyze(changed, history, checks=False)
    assert before.result().scores[held] == after.result().scores[held]


def test_trees_on_a_part_of_a_large_test_still_add_to_the_shapes(monkeypatch):
    experiment, truth = campaign(12_000, 3, lambda x: np.sin(5 * x["x2"]))
    compare_terms(monkeypatch, experiment.covariates)

    def accuracy(most):
        monkeypatch.setattr(recommended, "MAX_SEARCHED_ROWS", most)
        return np.corrcoef(sc.fit(experiment).predict(experiment.covariates).effect, truth)[0, 1]

    assert accuracy(6000) > accuracy(1000) + 0.02


def test_cells_expand_to_every_segment():
    frame = campaign(300, 2, lambda x: x["x0"])[0].covariates.assign(x2=np.arange(300) % 2 * 1.0)
    profiles = Profiles(Encoder(frame).encode(frame), np.ones(300))
    shapes = replace(Shapes.of_single_inputs(profiles), paired=(2, 0, 1))
    ranks, expected = profiles.features.ranks.T, []
    cuts = [[0] if binary else SEGMENT_CUTS for binary in profiles.features.binary]
    for pair in combinations(shapes.paired, 2):
        one, other = ([(ranks[at] > cut) == up for up in (True, False) for cut in cuts[at]] for at in pair)
        expected += [ranks[pair[0]] * ranks[pair[1]], *(a & b for a in one for b in other)]
    found = shapes.expansion() @ np.vstack([np.ones(300), shapes.columns(profiles)])
    assert len(found) == 1 + len(shapes.prior())
    assert np.allclose(found[-len(expected) :], expected)


def test_a_customers_outcome_has_no_part_in_their_out_of_bag_prediction():
    rng = np.random.default_rng(0)
    values, noise = rng.normal(size=(900, 3)), rng.normal(size=900)
    forest = BinnedForest.fit(values, noise, np.ones(900), 0)
    error = 900**-0.5
    assert np.corrcoef(forest.predict(values), noise)[0, 1] > 4 * error
    assert np.corrcoef(forest.out_of_bag(values), noise)[0, 1] < 2 * error


@pytest.mark.parametrize("values", [np.zeros((40, 1)), np.arange(8.0)[:, None]], ids=["constant", "few"])
def test_a_forest_that_finds_no_split_predicts_the_level(values):
    forest = ForestPlan(len(values), True, 0).of_effects(values, np.full(len(values), 3.0))
    assert forest.predict(values) == pytest.approx(3)
    assert forest.out_of_bag(values) == pytest.approx(3)


def test_customers_are_sorted_by_content_with_gaps_last():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice([0.0, -0.0, 1, np.nan], (500, 10))).add_prefix("x")
    ties = rng.permutation(500)
    expected = np.lexsort([ties, *frame[by_content(frame)].to_numpy().T[::-1]])[
        np.random.default_rng(3).permutation(500)
    ]
    assert np.array_equal(shuffled_order(frame, [ties], 3), expected)


@pytest.mark.parametrize("count", [0, 1, 7, 8, 300])
def test_values_fall_between_the_same_cuts_as_in_numpy(count):
    rng = np.random.default_rng(count)
    cuts = np.sort(rng.normal(size=count).round(1))
    values = np.r_[rng.normal(size=40_000).round(1), np.nan, np.inf, -np.inf]
    for each in (values, values.astype(np.float32), values[:0]):
        assert np.array_equal(cuts_below(cuts, each), np.searchsorted(cuts, each))
