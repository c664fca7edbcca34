"""The posterior behind all effects and projections, on scores with a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.posterior import posteriors

COUNT, PERIOD = 2000, np.arange(1, 11)
SHORT = PERIOD <= 3


def believed(rng, course, level, slope=0.0, noise=2.0, seen=10, offer_periods=None, forecast=0.0):
    """The effect in a period is `course` times a line in the prediction."""
    predicted = rng.normal(0, 1, COUNT)
    predicted -= predicted.mean()
    scores = np.outer(level + slope * predicted, course) + rng.normal(0, noise, (COUNT, 10))
    data = PeriodScores(scores[:, :seen], np.ones(10), np.zeros(COUNT), np.ones(COUNT), unit=5.0)
    moments = replace(Moments.of(data, level + (slope or 0.1) * predicted, 1, 1.0), forecast_ratio=forecast)
    return posteriors([moments], None, sc.EffectPrior(), Offer(offer_periods))[0]


@pytest.mark.parametrize(
    "course", [SHORT, np.ones(10), np.where(SHORT, 1, -2 * (PERIOD <= 7)), PERIOD > 6, np.sin(PERIOD)]
)
def test_enough_data_overrules_the_prior(course):
    found = believed(np.random.default_rng(0), course * 1.0, 0.5, 0.3, noise=0.05)
    assert found.total.coefficients.mean(axis=0)[:2] == pytest.approx(
        np.array([0.5, 0.3]) * course.sum(), abs=0.04
    )


def test_early_periods_sharpen_the_total_without_overstating_it():
    rng = np.random.default_rng(1)
    draws = np.array([believed(rng, SHORT * 1.0, 0.3).total.average for _ in range(40)])
    low, high = np.quantile(draws, [0.025, 0.975], axis=1)
    assert np.mean((low < 0.9) & (high > 0.9)) >= 0.9
    assert np.sqrt(np.mean((draws.mean(axis=1) - 0.9) ** 2)) < 2 * np.sqrt(10 / COUNT)


def test_a_list_from_predictions_that_are_noise_is_not_sure_to_win():
    rng, chances = np.random.default_rng(2), []
    for _ in range(100):
        average, slope = believed(rng, SHORT * 1.0, 0.3).total.coefficients.T[:2]
        # The upper half's lead over the better blanket policy, at a cost equal to the true effect.
        chances.append(np.mean(0.8 * slope > np.abs(average - 0.9)))
    assert np.mean(np.array(chances) >= 0.9) <= 0.05


@pytest.mark.parametrize(
    ("course", "seen"), [(SHORT, 3), (np.ones(10), 3), (PERIOD / 5, 3), ((PERIOD - 5) / 4, 4)]
)
def test_a_projection_covers_effects_that_stop_last_grow_or_turn(course, seen):
    found = believed(np.random.default_rng(3), course * 1.0, 0.5, seen=seen)
    low, high = np.quantile(found.total.average, [0.025, 0.975])
    assert low < 0.5 * course.sum() < high


def test_a_projection_uses_how_long_the_offer_acts():
    ended, lasting = (
        believed(
            np.random.default_rng(4), np.ones(10), 0.5, seen=3, offer_periods=periods
        ).total.average.mean()
        for periods in (3, 10)
    )
    # Of 1.5 so far, a payback is about as likely to take as a carryover is to add.
    assert 1 < ended < 2.5 < lasting == pytest.approx(5, rel=0.15)


@pytest.mark.parametrize("periods", [2, 10])
def test_advice_never_expects_a_loss_and_lies_within_its_range(periods):
    data = sc.simulate("wave", customers=1000, history_customers=500, observed_periods=periods)
    analysis, rng = sc.analyze(data.experiment, data.history, checks=False), np.random.default_rng(5)
    for cost, cap in zip(rng.uniform(0, 3, 40), rng.choice([0.2, 1], 40), strict=True):
        plan = analysis.plan(sc.Economics(1, cost=cost, max_share=cap))
        verdict = plan.verdict
        assert verdict.gain.low <= verdict.gain.estimate <= verdict.gain.high
        assert verdict.expected_loss >= 0 and verdict.gain.estimate >= 0
        assert cap < 1 or plan.profit.estimate >= 0
        assert (verdict.projection is None) == (periods == 10)


def test_an_unfinished_test_leaves_room_for_a_payback():
    found = believed(np.random.default_rng(6), SHORT * 1.0, 2.0, seen=5, offer_periods=3)
    assert 0.02 < np.mean(found.total.average < 0) < 0.15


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
        return believed(
            rng, np.ones(10), 0.5, seen=3, offer_periods=periods, forecast=forecast
        ).total.average.mean()

    # A weight of 0.4 where there is no payback (two times in three), on 0.6 of twice the 1.5 seen so far.
    assert total(2.0, 3) - total(0.0, 3) == pytest.approx(0.4 * 2 / 3 * 0.6 * 2 * 1.5, rel=0.25)
    assert total(2.0, 10) == pytest.approx(total(0.0, 10), rel=0.01)


def test_a_payback_that_has_begun_is_seen_after_any_length():
    course = np.select([PERIOD <= 4, PERIOD <= 8], [1.0, -1.0])
    found = believed(np.random.default_rng(9), course, 1.0, seen=5)
    assert found.total.average.mean() < 1.0 < found.so_far.average.mean()


def test_an_effect_that_has_turned_is_projected_on_its_new_side():
    course = np.array([-4, -3.2, -2, -1, -0.2, 0.6, 1, 1, 1, 1])
    # At least half of the last period's 0.3 is expected to stay.
    assert believed(np.random.default_rng(10), course, 0.5, seen=6).later.mean() > 0.15


def test_clipping_does_not_favour_an_arm_with_smaller_orders():
    rng, treated, gaps = np.random.default_rng(11), np.arange(4000) < 2000, []
    for _ in range(8):
        bought = (rng.random(4000) < 0.3 + 0.3 * treated) * rng.lognormal(3, 0.5, 4000) * (1 - 0.2 * treated)
        table = pd.DataFrame({"treatment": treated * 1, "revenue": bought})
        analysis = sc.analyze(sc.read_experiment(table, outcomes="revenue"), checks=False)
        measured = analysis.ate()
        gaps.append((analysis.average_effect().estimate - measured.estimate) / (measured.high - measured.low))
    # A quarter of a standard error.
    assert abs(np.mean(gaps)) < 1 / 16


def test_the_prior_is_an_argument():
    data = sc.simulate("paper", customers=2000, history_customers=500, observed_periods=2)

    def effect(**beliefs):
        others = dict.fromkeys(["as_indexed", "patternless", "any_length", "late_start", "late_turn"], 0)
        prior = sc.EffectPrior(courses=sc.EffectPrior().courses[:1], **others, **beliefs)
        analysis = sc.analyze(data.experiment, data.history, prior=prior, checks=False)
        return analysis.average_effect().estimate / analysis.posterior().so_far.average.mean()

    assert effect(whole_horizon=1) > 2.5
    assert effect(whole_horizon=0, usual_duration=0.2, duration_sd=0.01) == pytest.approx(1, abs=0.05)
    with pytest.raises(sc.InputError, match="from 0 to 1"):
        sc.EffectPrior(distrust=2)


def test_a_named_metric_is_measured_like_the_outcome():
    experiment = sc.simulate("one-segment", customers=4000, strength=3).experiment
    harmed = experiment.true_effect > experiment.true_effect.mean()
    complaints = np.random.default_rng(12).poisson(0.5 + experiment.treated * harmed) * 1.0
    analysis = sc.analyze(replace(experiment, metrics={"complaints": complaints}), checks=False)
    assert analysis.ate("complaints").low < harmed.mean() < analysis.ate("complaints").high
    assert analysis.gates(metric="complaints")["actual"][[0, 4]].tolist() == pytest.approx([1, 0], abs=0.25)
    with pytest.raises(sc.InputError, match="There are: complaints"):
        analysis.ate("returns")
