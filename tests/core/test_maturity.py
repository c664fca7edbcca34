"""Deciding before the horizon, and auditing after it."""

from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.estimation.imputation.forecast import Forecaster

pytestmark = pytest.mark.slow

DATA = sc.simulate("one-segment", customers=12_000, strength=1.5, seed=4)
EARLY = replace(DATA.experiment, outcomes=DATA.experiment.outcomes[:, :3])
MONEY = sc.Economics(1, cost=1, decide_now=True)


@pytest.fixture(scope="module")
def projected():
    return sc.analyze(EARLY, DATA.history, sc.Settings(["recommended", "myopic", "long-term"]))


def test_an_unfinished_experiment_gives_a_range_around_the_truth(projected):
    scores, truth = projected.dr_scores.effect, EARLY.true_effect.mean()
    assert (projected.evaluated_on, projected.horizon) == ("projected", 10)
    so_far = sc.analyze(EARLY, settings=sc.Settings("myopic")).ate()
    assert scores.mean().estimate == pytest.approx(so_far.estimate, abs=0.03)
    assert scores.mean().estimate < truth < projected.posterior().as_indexed.average.max()
    assert projected.ate().low < truth < projected.ate().high


def test_projection_names_no_winner_and_refuses_long_term(projected):
    assert projected.clear_winner() is None
    assert [each.method.imputation for each in projected.failures] == ["long-term"]
    assert "not observed yet" in projected.failures[0].reason


def test_the_reversing_effect_cancels_the_gain(projected):
    decision = projected.decide(MONEY)
    verdict = decision.verdict
    so_far = projected.dr_scores.effect.less(MONEY.cost).mean(decision.target / decision.target.mean())
    assert verdict.best_guess == "target"
    assert so_far.low < -verdict.projection.reversing_effect < so_far.high


def test_partly_matured_data_finds_an_effect_that_only_later_periods_show():
    data = sc.simulate("late-effect", customers=30_000, strength=3)
    seen = np.random.default_rng(0).integers(2, 14, 30_000)
    outcomes = np.where(np.arange(10) < seen[:, None], data.experiment.outcomes, np.nan)
    analysis = sc.analyze(
        replace(data.experiment, outcomes=outcomes), data.history, sc.Settings(["recommended", "long-term"])
    )
    truth, ate = data.experiment.true_effect.mean(), analysis.ate()
    assert analysis.evaluated_on == "observed"
    assert 0.7 * truth < ate.low < truth < ate.high
    for method in analysis.methods:
        assert analysis.effects(method).mean() == pytest.approx(truth, rel=0.25)
        assert analysis.share_of_oracle(method) > 0.8


def test_audit_grades_an_earlier_list_against_the_truth(projected):
    audience = projected.targets(MONEY)
    graded = sc.audit(DATA.experiment, audience.iloc[::-1], MONEY, DATA.history)
    true_gain = np.mean((DATA.experiment.true_effect - 1) * audience["target"])
    assert graded.grade == "paid_off"
    assert graded.over_none.low < true_gain < graded.over_none.high
    assert (
        sc.audit(DATA.experiment, audience.assign(target=1 - audience["target"]), MONEY, DATA.history).grade
        == "lost"
    )
    with pytest.raises(sc.InputError, match="3 of 10 periods"):
        sc.audit(EARLY, audience, MONEY, DATA.history)


def test_audit_of_a_rollout_uses_its_holdout(projected):
    audience, experiment = projected.targets(MONEY), DATA.experiment
    target = audience["target"].to_numpy() == 1
    audience = audience.assign(treatment=target & experiment.treated, propensity=0.5 * target)
    delivered = target & experiment.treated & (np.arange(len(target)) % 50 > 0)
    graded = sc.audit(replace(experiment, treated=delivered), audience, MONEY, DATA.history)
    assert (graded.rollout, graded.customers, graded.over_all) == (True, target.sum(), None)
    assert graded.actual_effect.low < experiment.true_effect[target].mean() < graded.actual_effect.high


def test_staggered_starts_forecast_each_period_once_for_all_folds(monkeypatch):
    data = sc.simulate("one-segment", customers=600, history_customers=300, horizon=30)
    seen = np.random.default_rng(0).integers(5, 31, (600, 1))
    experiment = replace(
        data.experiment, outcomes=np.where(np.arange(30) < seen, data.experiment.outcomes, np.nan)
    )
    periods, future = [], Forecaster.future

    def counted(self, profiles, early):
        periods.append(early.shape[1])
        return future(self, profiles, early)

    monkeypatch.setattr(Forecaster, "future", counted)
    sc.analyze(experiment, data.history, checks=False)
    assert len(periods) == len(set(periods)) > 20
