"""The T0 sweep decides with the periods it has, and says when to decide."""

from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.analysis.timing import had_hindsight, when_to_decide, worth_of_waiting
from surrogate_core.report.timing import describe_timing
from surrogate_core.report.verdict import describe_plan
from surrogate_core.simulation.offers import simulate_offers

DATA = sc.simulate("paper", customers=3000, history_customers=1000, horizon=6)
MONEY = sc.Economics(1, cost=1.3)


def first(experiment, periods):
    return replace(experiment, outcomes=experiment.outcomes[:, :periods])


@pytest.fixture(scope="module")
def swept():
    analysis = sc.analyze(DATA.experiment, DATA.history)
    return analysis, list(sc.sweep_t0(analysis, [2, 4, 6]))


def test_a_point_is_the_decision_of_a_user_who_had_only_those_periods(swept):
    analysis, points = swept
    audience = sc.analyze(first(DATA.experiment, 2), DATA.history).decide(MONEY).today.target
    net = points[0].effects() - 1.3
    table = sc.sweep_table(points, MONEY)
    assert table["list_share"][0] == audience.mean()
    assert table["profit_gain"][0] == pytest.approx(np.mean(net * audience) - max(net.mean(), 0))
    assert table["list_share"][2] == analysis.targets(MONEY)["target"].mean()
    assert table["profit_gain"][2] == pytest.approx(analysis.verdict(MONEY).list_gain.estimate)
    assert worth_of_waiting(points, sc.Method())["autoc"].to_numpy() == pytest.approx(np.diff(table["autoc"]))


def test_without_a_history_the_treated_show_no_later_period():
    later = DATA.experiment.outcomes.copy()
    later[DATA.experiment.treated, 2:] = 0
    points = [
        next(sc.sweep_t0(sc.analyze(each, checks=False), [2]))
        for each in (DATA.experiment, replace(DATA.experiment, outcomes=later))
    ]
    one, other = (sc.sweep_table([point], MONEY).iloc[0] for point in points)
    assert one["list_share"] == other["list_share"] > 0
    assert one["profit_gain"] > 0 > other["profit_gain"]


def test_an_effect_that_shows_early_can_be_decided_early(swept, tmp_path):
    analysis, points = swept
    project = sc.Project(
        sc.Campaign(DATA.experiment, DATA.history), analysis.settings, MONEY, analysis, tuple(points)
    )
    assert describe_timing(project).label == "Decide at period 2"
    sc.save_project(project, tmp_path / "saved.zip")
    assert sc.sweep_table(sc.open_project(tmp_path / "saved.zip").sweep, MONEY).equals(
        sc.sweep_table(points, MONEY)
    )


def test_the_sweep_of_a_running_test_ends_at_its_own_advice():
    early = sc.analyze(first(DATA.experiment, 3), DATA.history)
    lasting = replace(MONEY, offer_periods=6)
    swept = sc.sweep_table(list(sc.sweep_t0(early, [3])), lasting)["profit_gain"][0]
    assert swept == pytest.approx(early.verdict(lasting).gain.estimate, rel=0.5)


@pytest.mark.slow
def test_an_early_decision_on_a_lift_that_is_paid_back_shows_its_loss():
    data = sc.simulate("pull-forward", customers=16_000)
    analysis, money = sc.analyze(data.experiment, data.history), sc.Economics(1, cost=0.2)
    points = list(sc.sweep_t0(analysis, [3]))
    row = sc.sweep_table(points, money).iloc[0]
    true = np.mean((data.experiment.true_effect - 0.2) * points[0].as_known_then.decide(money).today.target)
    assert row["profit_gain"] == pytest.approx(true, rel=0.35) and row["profit_gain_high"] < 0
    assert when_to_decide(analysis, points, money).advice == "wait"


def test_an_unfinished_test_asks_how_long_the_offer_acts_where_that_changes_the_advice():
    early = sc.analyze(first(DATA.experiment, 2), DATA.history, checks=False)
    money = sc.Economics(1, cost=1.5, decide_now=True)
    plan = early.plan(money)
    stated = [early.targets(replace(money, offer_periods=length))["target"].mean() for length in (1, 2, 6)]
    assert sorted(each.share for each in plan.decision.advice_by_length) == [min(stated), max(stated)]
    assert min(stated) + 0.1 < max(stated)
    assert describe_plan(early, plan).notes[0].startswith("What kind of offer is it?")
    for settled in (replace(money, offer_periods=2), sc.Economics(1, cost=100)):
        assert not early.plan(settled).decision.advice_by_length


def test_it_also_asks_where_only_the_choice_of_offer_hangs_on_the_length():
    data, _ = simulate_offers({"small": ("same-effect", 2), "large": ("same-effect", 4)}, 3000)
    early = sc.analyze(first(data.experiment, 2), data.history, checks=False)
    money = sc.Economics(1, cost=(0, 2), decide_now=True)
    plan = early.plan(money)
    one, other = plan.decision.advice_by_length
    for each in (one, other):
        sent = early.targets(replace(money, offer_periods=each.offer_periods))["offer"]
        assert each.share > 0.95 and each.offers["large"] == (sent == "large").mean()
    assert abs(one.offers["large"] - other.offers["large"]) > 0.1
    assert "with large" in describe_plan(early, plan).notes[0]


def test_a_point_with_only_the_long_term_total_had_no_hindsight():
    settings = sc.Settings("long-term", "r-lasso")
    (point,) = sc.sweep_t0(sc.analyze(DATA.experiment, DATA.history, settings, checks=False), [2])
    assert not had_hindsight(point)


def test_a_lift_that_is_mostly_paid_back_means_waiting():
    flat = sc.simulate("no-effect", customers=1500, history_customers=500, horizon=6)
    lift = np.outer(flat.experiment.treated, [2, 2, 0, -1.5, -1.5, 0])
    experiment = replace(flat.experiment, outcomes=flat.experiment.outcomes + 2 + lift, true_effect=None)
    history = replace(flat.history, outcomes=flat.history.outcomes + 2)
    timing = when_to_decide(sc.analyze(experiment, history), [], sc.Economics(1, cost=2))
    assert timing.advice == "wait" and timing.early_periods_mislead


def test_an_early_audience_that_loses_money_is_no_reason_to_decide_early(swept):
    analysis, points = swept
    for cost in np.linspace(4, 12, 9):
        money = sc.Economics(1, cost=cost)
        timing = when_to_decide(analysis, points, money)
        if timing.advice == "at_period":
            then, final = timing.leads
            assert then >= 0.85 * final - analysis.verdict(money).tie
