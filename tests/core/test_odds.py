"""The posterior behind the chance to win and the projections, on scores with a known truth."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.posterior import Moments, posterior

COUNT, PERIOD = 2000, np.arange(1, 11)
SHORT = PERIOD <= 3


def believed(rng, course, level, slope=0.0, noise=2.0, seen=10, offer_periods=None, forecast=0.0):
    """The effect in a period is `course` times a line in the prediction."""
    predicted = rng.normal(0, 1, COUNT)
    predicted -= predicted.mean()
    scores = np.outer(level + slope * predicted, course) + rng.normal(0, noise, (COUNT, 10))
    data = PeriodScores(scores[:, :seen], np.ones(10), np.zeros(COUNT), np.ones(COUNT))
    return posterior(Moments.of(data, predicted, 1.0), offer_periods, forecast)


@pytest.mark.parametrize(
    "course", [SHORT, np.ones(10), np.where(SHORT, 1, -2 * (PERIOD <= 7)), PERIOD > 6, np.sin(PERIOD)]
)
def test_enough_data_overrules_the_prior(course):
    found = believed(np.random.default_rng(0), course * 1.0, 0.5, 0.3, noise=0.05)
    assert found.mean[:2] == pytest.approx(np.array([0.5, 0.3]) * course.sum(), abs=0.04)


def test_early_periods_sharpen_the_total_without_overstating_it():
    rng = np.random.default_rng(1)
    draws = np.array([believed(rng, SHORT * 1.0, 0.3).draws[:, 0] for _ in range(40)])
    low, high = np.quantile(draws, [0.025, 0.975], axis=1)
    assert np.mean((low < 0.9) & (high > 0.9)) >= 0.9
    assert np.sqrt(np.mean((draws.mean(axis=1) - 0.9) ** 2)) < 2 * np.sqrt(10 / COUNT)


def test_predictions_that_are_noise_are_not_believed():
    rng = np.random.default_rng(2)
    chances = [np.mean(believed(rng, SHORT * 1.0, 0.3).draws[:, 1] > 0.01) for _ in range(100)]
    assert np.mean(np.array(chances) >= 0.9) <= 0.05


@pytest.mark.parametrize(
    ("course", "seen"), [(SHORT, 3), (np.ones(10), 3), (PERIOD / 5, 3), ((PERIOD - 5) / 4, 4)]
)
def test_a_projection_covers_effects_that_stop_last_grow_or_turn(course, seen):
    found = believed(np.random.default_rng(3), course * 1.0, 0.5, seen=seen)
    low, high = np.quantile(found.draws[found.foreseeable, 0], [0.005, 0.995])
    assert low < 0.5 * course.sum() < high


def test_a_projection_uses_how_long_the_offer_acts():
    ended, lasting = (
        believed(np.random.default_rng(4), np.ones(10), 0.5, seen=3, offer_periods=periods).mean[0]
        for periods in (3, 10)
    )
    assert 1.5 < ended < 3 < lasting == pytest.approx(5, rel=0.15)


@pytest.mark.parametrize("periods", [2, 10])
def test_advice_never_expects_a_loss_and_lies_within_its_range(periods):
    data = sc.simulate("wave", customers=1000, history_customers=500, observed_periods=periods)
    analysis, rng = sc.analyze(data.experiment, data.history, checks=False), np.random.default_rng(5)
    for cost, cap in zip(rng.uniform(0, 3, 40), rng.choice([0.2, 1], 40), strict=True):
        plan = analysis.plan(sc.Economics(cost=cost, max_share=cap))
        verdict = plan.verdict
        assert verdict.gain.low <= verdict.gain.estimate <= verdict.gain.high
        assert min(verdict.gain.estimate, verdict.expected_loss) >= 0
        assert cap < 1 or plan.profit.estimate >= 0
        if (ends := verdict.projection) is not None:
            readings = [ends.if_effect_stops.estimate, ends.if_effect_goes_on.estimate]
            assert min(readings) - 1e-9 <= verdict.gain.estimate <= max(readings) + 1e-9


def test_an_unfinished_test_leaves_room_for_a_payback():
    found = believed(np.random.default_rng(6), SHORT * 1.0, 2.0, seen=5, offer_periods=3)
    assert 0.02 < np.mean(found.draws[:, 0] < 0) < 0.1


def test_big_buyers_in_a_small_arm_are_not_discounted():
    rng, gaps = np.random.default_rng(7), []
    for _ in range(25):
        outcomes = (rng.random((1500, 6)) < 0.2) * rng.lognormal(3, 1.5, (1500, 6))
        ids, treated = np.arange(1500).astype(str).astype(object), rng.random(1500) < 0.85
        experiment = sc.Experiment(ids, pd.DataFrame(index=range(1500)), treated, outcomes, in_money=True)
        analysis = sc.analyze(experiment, settings=sc.Settings("long-term", "r-lasso"), checks=False)
        gaps.append(analysis.verdict().all_over_none.estimate - analysis.ate().estimate)
    assert abs(np.mean(gaps)) < 3 * np.std(gaps) / 5


def test_a_projection_heeds_the_index_unless_the_offer_still_acts():
    def total(forecast, periods):
        rng = np.random.default_rng(8)
        return believed(rng, np.ones(10), 0.5, seen=3, offer_periods=periods, forecast=forecast).mean[0]

    # Half the weight, on 0.6 of a forecast that is twice the 1.5 seen so far.
    assert total(2.0, 3) - total(0.0, 3) == pytest.approx(0.5 * 0.6 * 2 * 1.5, rel=0.25)
    assert total(2.0, 10) == pytest.approx(total(0.0, 10), rel=0.01)


def test_a_payback_that_has_begun_is_seen_after_any_length():
    course = np.select([PERIOD <= 4, PERIOD <= 8], [1.0, -1.0])
    found = believed(np.random.default_rng(9), course, 1.0, seen=5)
    assert found.mean[0] < 1.0 < found.so_far[0]


def test_an_effect_that_has_turned_is_projected_on_its_new_side():
    course = np.array([-4, -3.2, -2, -1, -0.2, 0.6, 1, 1, 1, 1])
    assert believed(np.random.default_rng(10), course, 0.5, seen=6).later.mean() > 0.2
