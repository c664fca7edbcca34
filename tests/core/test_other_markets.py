"""Markets unlike the simulator's, each with a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import surrogate_core as sc
from surrogate_core.domain.offer import Offer

pytestmark = pytest.mark.slow


def covariates(rng, count):
    return pd.DataFrame(rng.normal(size=(count, 4)), columns=list("abcd"))


def experiment(traits, treated, outcomes, vouched=(), **roles):
    periods = pd.DataFrame(np.reshape(outcomes, (len(traits), -1))).rename(
        columns=lambda t: f"period_{t + 1}"
    )
    return sc.read_experiment(traits.assign(treatment=treated * 1, **roles).join(periods), covariates=vouched)


BASELINES = {
    "signed": lambda x: 2 * x.c + 2 * x.d,
    "positive": lambda x: 8 + 2 * x.c + 2 * x.d,
    "curved": lambda x: 3 * np.sin(2 * x.c) + x.d**2,
}


@pytest.mark.parametrize("baseline", BASELINES)
def test_an_additive_baseline_is_not_taken_for_an_effect(baseline):
    shares = []
    for rng in map(np.random.default_rng, range(3)):
        x, treated = covariates(rng, 2000), rng.random(2000) < 0.5
        effect = 0.3 + 0.3 * x.a
        outcome = BASELINES[baseline](x) + treated * effect + rng.normal(size=2000)
        analysis = sc.analyze(experiment(x, treated, outcome, true_effect=effect), checks=False)
        shares.append(analysis.share_of_oracle())
    assert np.mean(shares) > 0.8


def test_a_few_huge_accounts_do_not_drown_the_others():
    shares = []
    for rng in map(np.random.default_rng, range(3)):
        x, treated = covariates(rng, 3000), rng.random(3000) < 0.5
        x["d"] = np.exp(1.6 * x.d)
        effect = 0.1 * x.d * (x.a > 0)
        outcome = (x.d + treated * effect) * rng.gamma(60, 1 / 60, 3000)
        analysis = sc.analyze(experiment(x, treated, outcome, true_effect=effect), checks=False)
        shares.append(analysis.share_of_oracle())
    assert np.mean(shares) > 0.8


def test_a_small_control_arm_without_buyers_proves_nothing():
    rng = np.random.default_rng(0)
    x, treated = covariates(rng, 3000), np.arange(3000) >= 150
    analysis = sc.analyze(experiment(x, treated, treated * (rng.random(3000) < 0.01) * 1.0), checks=False)
    # At a rate of 1%, one control group of this size in five has no buyer.
    assert analysis.ate().low < 0 < analysis.ate().estimate
    assert analysis.verdict().verdict == "inconclusive"


def test_a_large_uneven_test_keeps_each_arms_own_variance():
    rng = np.random.default_rng(0)
    x, treated = covariates(rng, 10_000), np.arange(10_000) >= 2000
    outcome = rng.normal(10, np.where(treated, 2, 1))
    ate = sc.analyze(experiment(x, treated, outcome), checks=False).ate()
    assert ate.high - ate.estimate == pytest.approx(1.96 * np.sqrt(4 / 8000 + 1 / 2000), rel=0.12)


@pytest.mark.parametrize("count", [600, 1800])
def test_assignment_by_a_u_shaped_rule_is_seen_in_a_small_test(count):
    rng = np.random.default_rng(0)
    x = covariates(rng, count)
    treated = rng.random(count) < np.where(x.a.abs() > 1, 0.75, 0.35)
    analysis = sc.analyze(experiment(x, treated, 3 + x.a**2 + rng.normal(size=count), list(x)))
    assert analysis.ate().low < 0 < analysis.ate().high < analysis.difference_in_means().estimate
    assert "balance" in {finding.code for finding in analysis.findings if finding.flagged}


def test_late_starters_who_respond_more_are_not_filled_in_with_early_ones():
    rng = np.random.default_rng(0)
    x, treated = covariates(rng, 12_000), rng.random(12_000) < 0.5
    lift = 1.5 * expit(2 * x.a.to_numpy())
    outcomes = rng.poisson(0.5 * (1 + treated * lift)[:, None] * np.ones(8))
    seen = np.ceil(12 * expit(-x.a.to_numpy() + rng.normal(size=12_000)))
    partial = np.where(np.arange(8) < seen[:, None], outcomes, np.nan)
    assert sc.analyze(experiment(x, treated, partial), checks=False).ate().estimate == pytest.approx(
        4 * lift.mean(), rel=0.1
    )


def test_a_budget_holds_for_the_coupons_really_used():
    spent = []
    for rng in map(np.random.default_rng, range(6)):
        x, treated = covariates(rng, 4000), rng.random(4000) < 0.5
        use = 0.15 * np.exp(x.a / 2) + 0.5 * (x.b > 0.5)
        outcome = rng.poisson(2 * np.exp(x.a / 2) * (1 + 0.6 * treated * (x.c > 0)))
        analysis = sc.analyze(
            experiment(x, treated, outcome, coupons_used=treated * rng.poisson(use)), checks=False
        )
        audience = analysis.decide(sc.Economics(40, 0.3, cost=1, discount=0.3, budget=1000)).target
        spent.append((1 + 12 * use)[audience].sum())
    assert 850 < np.mean(spent) < 1050


class TestSubscriptionWithLastinglyLowerChurn:
    def analyze(self, periods):
        rng = np.random.default_rng(0)

        def subscribed(treated):
            return (rng.random((4000, 1)) < np.where(treated, 0.93, 0.87)[:, None] ** np.arange(12)) * 1.0

        treated = rng.random(4000) < 0.5
        early = experiment(covariates(rng, 4000), treated, subscribed(treated)[:, :periods])
        history = sc.History(covariates(rng, 4000), subscribed(np.zeros(4000, dtype=bool)))
        return sc.analyze(early, history, checks=False)

    def test_it_is_not_ruled_out_early(self):
        analysis = self.analyze(3)
        # The true effect is 2.06 periods.
        assert analysis.ate().low < 2.06 < analysis.ate().high
        verdict = analysis.verdict(sc.Economics(1, cost=1.5))
        assert (verdict.verdict, verdict.customers_needed) == ("inconclusive", None)
        assert analysis.verdict(sc.Economics(1, cost=1, offer_periods=12)).best_guess == "treat_all"
        listed = analysis.targets(sc.Economics(1, cost=1, offer_periods=12, decide_now=True))
        assert listed["effect"].mean() == pytest.approx(analysis.knowing(Offer(12)).ate().estimate, rel=0.3)
        assert analysis.verdict(sc.Economics(1, cost=6)).verdict == "treat_none"

    def test_nothing_is_said_before_anyone_could_leave(self):
        decision = self.analyze(1).decide(sc.Economics(1, cost=0.5))
        assert decision.timing.too_early and decision.timing.advice == "wait"
        assert not decision.today.target.any()
