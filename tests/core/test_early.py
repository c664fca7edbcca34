"""The early call: signals, the range of a projection, the advice to wait, and peaks."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from benchmarks.courses import shop
from benchmarks.launches import launch
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.courses import lifts
from surrogate_core.policy.allocate import Limits, allocate
from surrogate_core.policy.waiting import SAMPLED, Sample

launched, shopped = cache(launch), cache(shop)


def at(test, week, signals=False, **options):
    own = test.experiment
    early = replace(own, outcomes=own.outcomes[:, :week], signals=own.signals if signals else {})
    return sc.analyze(early, test.history, **{"checks": False} | options)


@cache
def week_3(name, signals=False):
    test = launched(name, 20_000 if name == "free trial" else 8000, 0)
    return test, at(test, 3, signals, checks=signals)


def earned(test, decision):
    return test.gains[decision.today.target].sum() / test.gains.clip(0).sum()


def test_signals_find_who_responds_before_anyone_is_billed():
    test, analysis = week_3("free trial", signals=True)
    decision = analysis.decide(test.economics)
    assert earned(test, decision) > 0.85 and not decision.timing.too_early
    assert decision.today.profit.low < test.gains[decision.today.target].sum() < decision.today.profit.high
    assert analysis.only_signals_moved and analysis.so_far.autoc().low > 1
    [finding] = (each for each in analysis.findings if each.code == "signals")
    assert [point.label for point in finding.evidence.points] == ["activated", "visits"]
    # Activation explains 0.46² * 0.25 / (0.26 * 0.74) = 27% of who pays, and who pays 80% of the revenue.
    assert finding.evidence.points[0].value == pytest.approx(22, abs=4)


def test_without_them_it_is_too_early_and_no_one_is_sent_the_offer():
    test, analysis = week_3("free trial")
    decision = analysis.decide(test.economics)
    assert decision.timing.too_early and decision.timing.advice == "wait" and decision.timing.until >= 5
    assert not analysis.targets(test.economics)["target"].any()
    assert analysis.average_effect().high > test.experiment.true_effect.mean()


@pytest.mark.parametrize("imputation", ["separate", "single"])
def test_the_papers_imputations_use_signals_up_to_t0_only(imputation):
    test = launched("free trial", 3000, 1)

    def scores(t0, experiment=test.experiment):
        settings = sc.Settings(imputation, "r-lasso", t0=t0)
        return sc.analyze(experiment, test.history, settings, checks=False).result().scores

    # Activation is known after week 3.
    signals = test.experiment.signals
    flipped = replace(test.experiment, signals=signals | {"activated": signals["activated"][::-1]})
    assert np.array_equal(scores(2), scores(2, flipped))
    assert np.corrcoef(scores(3), test.gains)[0, 1] > 0.6


def test_with_a_fixed_t0_later_signals_change_no_effect():
    test = shopped("interest first", 3000, 0)
    visits = test.experiment.signals["visits"].copy()
    visits[:, 3:] = visits[::-1, 3:]
    other = replace(test, experiment=replace(test.experiment, signals={"visits": visits}))
    assert np.array_equal(
        *(at(each, 6, True, settings=sc.Settings(t0=3)).effects() for each in (test, other))
    )


def test_no_list_is_released_on_signals_alone():
    test = launched("free trial", 6000, 2)
    assert at(test, 4, True).decide(test.economics).on_hold


def test_useless_signals_leave_the_list_alone():
    test, plain = week_3("coupon")
    rng = np.random.default_rng(0)
    noise = [{"visits": rng.poisson(2, (len(each), 3)) * 1.0} for each in (test.experiment, test.history)]
    # The offer even moves them.
    noise[0]["visits"] += (
        test.experiment.treated[:, None] * test.experiment.covariates[["has_app"]].to_numpy()
    )
    noisy = replace(
        test,
        experiment=replace(test.experiment, signals=noise[0]),
        history=replace(test.history, signals=noise[1]),
    )
    one, other = (earned(test, each.decide(test.answer)) for each in (plain, at(noisy, 3, True)))
    assert other == pytest.approx(one, abs=0.02)


def test_a_signal_that_outcomes_do_not_follow_gives_way():
    test = shopped("visits only", 20_000, 0)
    early, late = at(test, 3, True), at(test, 15, True, checks=True)
    assert early.decide(test.economics).timing.advice == "wait"
    assert late.average_effect().low < 0 < late.average_effect().high
    assert late.result().signal_share < 0.5 < early.result().signal_share
    assert [each.level for each in late.findings if each.code == "signals"] == ["warning"]
    assert test.gains[late.decide(test.economics).today.target].sum() > 0.1 * test.gains.sum()


def test_a_signal_that_the_history_lacks_is_named():
    test = launched("free trial", 3000, 1)
    with pytest.raises(sc.InputError, match="lacks the signal 'visits'"):
        sc.analyze(test.experiment, replace(test.history, signals={}))


@pytest.mark.parametrize("name", ["coupon", "sale"])
def test_a_lift_that_may_be_paid_back_is_waited_out(name):
    test, analysis = week_3(name)
    decision = analysis.decide(test.economics)
    assert decision.timing.advice == "wait" and 3 < decision.timing.until <= 8
    assert decision.verdict.verdict == "inconclusive" and decision.profit.estimate == 0
    assert decision.today.profit.low < test.gains[decision.today.target].sum() < decision.today.profit.high
    forced = analysis.decide(replace(test.economics, decide_now=True))
    assert forced.timing == decision.timing and np.array_equal(forced.target, decision.policy.treated)


def test_an_answer_that_rules_out_a_payback_settles_the_coupon():
    test, analysis = week_3("coupon")
    decision = analysis.decide(test.answer)
    assert decision.timing.advice == "decide" and decision.profit.low > 0 and earned(test, decision) > 0.85


def test_the_sale_is_dropped_once_its_payback_shows():
    test = launched("sale", 8000, 0)
    assert test.gains[at(test, 7).decide(test.economics).today.target].sum() > 0.1 * test.gains.sum()


def test_no_wait_is_asked_for_where_it_cannot_help():
    test, analysis = week_3("coupon")
    assert analysis.decide(replace(test.economics, cost=500)).timing.advice == "decide"
    tiny = shopped("nothing", 60, 0)
    assert at(tiny, 3).decide(tiny.economics).timing.advice == "decide"
    finished = sc.analyze(tiny.experiment, tiny.history, sc.Settings(t0=2), checks=False)
    assert not finished.decide(tiny.economics).on_hold


def test_a_saved_model_waits_as_its_analysis_does(tmp_path):
    test, analysis = week_3("coupon")
    project = sc.Project(
        sc.Campaign(analysis.experiment, test.history), economics=test.economics, analysis=analysis
    )
    sc.save_project(project, tmp_path / "project.zip")
    assert sc.open_project(tmp_path / "project.zip").plan.timing == project.plan.timing
    sc.save_model(project, tmp_path / "model.zip")
    customers, model = (
        test.experiment.covariates.assign(customer_id=test.experiment.ids),
        sc.open_model(tmp_path / "model.zip"),
    )
    assert not model.score(customers).audience["target"].any()
    now, anyone = replace(test.economics, decide_now=True), sc.Delivery(include=("running-test", "unlike"))
    assert not model.score(customers, economics=now).audience["target"].any()
    sent = model.score(customers, economics=now, delivery=anyone).audience["target"]
    scored = model.predict(customers)
    assert sent.any() and np.array_equal(sent, analysis.plan(test.economics, None, scored).today.target)


@pytest.mark.parametrize("periods", [1, 2, 5])
def test_a_payback_takes_back_its_share_of_the_gain_however_sales_fade(periods):
    usual = 0.9 ** np.arange(40)
    courses = lifts(sc.EffectPrior(), usual, Offer(periods))
    assert sum(each.chance for each in courses) == pytest.approx(1)
    kept = [each.mean @ usual / usual[:periods].sum() for each in courses if each.paid_back]
    assert kept == pytest.approx([0.25] * 6)
    assert not any(each.paid_back for each in lifts(sc.EffectPrior(), usual, Offer(periods, "short")))


@pytest.mark.parametrize(("budget", "cap"), [(None, 1), (None, 0.2), (40, 1), (40, 0.1)])
def test_each_futures_list_keeps_the_limits_as_the_real_one_does(budget, cap):
    rng = np.random.default_rng(0)
    gains, costs = rng.normal(0, 1, (5, 1, SAMPLED)), rng.uniform(0.5, 2, (1, SAMPLED))
    taken = Sample(*[costs] * 5, budget, cap).best_list(gains)
    for own, chances in zip(gains, taken, strict=True):
        listed = allocate(own.T, costs.T, Limits(budget, cap, np.arange(SAMPLED))).treated
        assert np.array_equal(chances[0] == 1, listed)


class TestPeaks:
    """Half of the customers order 60% more for two weeks. Baskets are `level` times the usual."""

    def analyze(self, level, past_level=(1,), weeks=3):
        rng, count = np.random.default_rng(0), 6000
        traits, treated = pd.DataFrame({"keen": rng.integers(0, 2, count) * 1.0}), rng.random(count) < 0.5

        def revenue(lift, baskets):
            return rng.poisson(0.5 * (1 + lift), (count, 10)) * 50 * np.r_[baskets, np.ones(10)][:10]

        lift = 0.6 * treated[:, None] * traits.to_numpy() * (np.arange(10) < 2)
        ids = np.arange(count).astype(str).astype(object)
        experiment = sc.Experiment(ids, traits, treated, revenue(lift, level)[:, :weeks], True)
        return sc.analyze(experiment, sc.History(traits, revenue(0, past_level)), checks=False)

    @pytest.mark.parametrize(
        ("level", "weeks"), [((2, 2, 2), 3), ((2, 2), 3), ((2, 2), 10), ((0.5, 0.5), 10)]
    )
    def test_money_is_for_normal_weeks(self, level, weeks):
        money = sc.Economics(margin=0.5, discount=0.05, offer_periods=2, offer_kind="short", decide_now=True)
        money = replace(money, amounts="before-discount")
        usual, peak = self.analyze((1,), weeks=weeks), self.analyze(level, weeks=weeks)
        assert not usual.basis.season
        assert peak.basis.season == pytest.approx(np.r_[level, np.ones(10)][:weeks], rel=0.08)
        normal, tested = (peak.decide(replace(money, level=each)).profit for each in ("normal", "tested"))
        assert normal.estimate == pytest.approx(usual.decide(money).profit.estimate, rel=0.12)
        assert tested.estimate == pytest.approx(level[0] * normal.estimate, rel=0.2)

    def test_a_peak_in_the_history_or_a_smaller_business_raises_nothing(self):
        assert not self.analyze((1,), past_level=(1, 3)).basis.season
        assert not self.analyze((0.5, 0.5, 0.5)).basis.season
