"""What must not change a result, and what must not reach a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

DATA = sc.simulate("category", customers=700, history_customers=800, seed=1)
ECONOMICS = sc.Economics(1, cost=0.4, max_share=0.3)
SEVERAL = sc.Settings(["recommended", "separate"], ["recommended", "causal-forest"])


def test_row_and_column_order_change_no_metric():
    rng = np.random.default_rng(0)
    rows, past = rng.permutation(700), rng.permutation(800)
    old, history = DATA.experiment, DATA.history
    experiment = sc.Experiment(
        old.ids[rows],
        old.covariates.iloc[rows, ::-1].reset_index(drop=True),
        old.treated[rows],
        old.outcomes[rows],
        true_effect=old.true_effect[rows],
    )
    history = sc.History(history.covariates.iloc[past].reset_index(drop=True), history.outcomes[past])
    one, other = sc.analyze(old, DATA.history, SEVERAL), sc.analyze(experiment, history, SEVERAL)
    for table in (lambda each: each.compare(ECONOMICS), lambda each: each.gates(), lambda each: each.toc()):
        pd.testing.assert_frame_equal(table(one), table(other), rtol=1e-6)
    pd.testing.assert_frame_equal(
        one.targets(ECONOMICS).iloc[rows].reset_index(drop=True), other.targets(ECONOMICS)
    )
    assert one.findings == other.findings


@pytest.mark.parametrize(
    ("history", "settings"),
    [(DATA.history, sc.Settings(learner="all")), (None, sc.Settings("all"))],
    ids=["every learner", "every imputation, without history"],
)
@pytest.mark.slow
def test_held_out_outcomes_never_reach_the_model_that_scores_them(history, settings):
    before = sc.analyze(DATA.experiment, history, settings, checks=False)
    # The default method deals the folds several times, so no two customers are always held out together.
    held = np.arange(700) == 17
    outcomes = DATA.experiment.outcomes.copy()
    outcomes[held] = np.random.default_rng(0).poisson(9, outcomes[held].shape)
    after = sc.analyze(replace(DATA.experiment, outcomes=outcomes), history, settings, checks=False)
    assert not before.failures
    for one, other in zip(before.results, after.results, strict=True):
        assert one.scores[held] == other.scores[held] and one.priorities[held] == other.priorities[held]
        assert not np.array_equal(one.scores[~held], other.scores[~held])


def test_a_method_is_the_same_alone_and_among_others():
    method = sc.Method("separate", "causal-forest")
    alone = sc.analyze(DATA.experiment, DATA.history, sc.Settings(method.imputation, method.learner))
    assert np.array_equal(alone.effects(), sc.analyze(DATA.experiment, DATA.history, SEVERAL).effects(method))


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_the_unit_of_the_outcome_only_rescales_effects(unit):
    plain = sc.analyze(DATA.experiment, DATA.history)
    scaled = sc.analyze(
        *(replace(each, outcomes=each.outcomes * unit) for each in (DATA.experiment, DATA.history))
    )
    assert scaled.effects() / unit == pytest.approx(plain.effects(), abs=1e-3)
    assert scaled.ate().low / unit == pytest.approx(plain.ate().low, abs=1e-4)


def test_more_splits_do_not_shrink_the_interval():
    intervals = [
        sc.analyze(DATA.experiment, DATA.history, sc.Settings(t0=3, splits=splits)).autoc()
        for splits in (4, 40)
    ]
    few, many = (each.high - each.low for each in intervals)
    assert many > 0.8 * few
