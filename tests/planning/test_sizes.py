from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from benchmarks.planning import as_test, market, plan_on, poisson_rates
from surrogate_core.analysis.run import measure_experiment
from surrogate_core.planning.learning import LearningCurve, thinned
from surrogate_core.report.planning import advised_size, plan_sentence, plan_warnings

Z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)


def table(outcomes, name="period", **traits):
    periods = {f"{name}_{number + 1}": column for number, column in enumerate(outcomes.T)}
    return pd.DataFrame({"customer_id": np.arange(len(outcomes)), **traits, **periods})


def planned(frame, lift, **options):
    return sc.plan_experiment(sc.read_customer_base(frame), lift, **{"rehearse": False} | options)


@pytest.fixture(scope="module")
def counts():
    return planned(table(np.random.default_rng(0).poisson(0.5, (20_000, 4))), 0.3)


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_counts_follow_the_textbook_with_the_treated_arms_larger_variance(counts, share):
    plan = replace(counts, lift=0.2)
    assert plan.needed(share) == pytest.approx(Z**2 * (2.4 / share + 2 / (1 - share)) / 0.4**2, rel=0.04)


@pytest.mark.parametrize("share", [0.5, 0.2])
@pytest.mark.parametrize(
    ("earned", "outlook"), [(0.9, "and show whom to send the offer to"), (0.6, "whom to send to takes over")]
)
def test_the_advised_size_is_that_of_a_list_and_a_smaller_one_says_so(counts, share, earned, outlook):
    plan = replace(counts, learning=LearningCurve((1, 2), (0.5, earned), (0, 0)), share=share)
    advised = replace(plan, size=advised_size(plan))
    assert 1.4 * plan.needed(share) < advised.drawn <= 2 * plan.needed(share)
    assert outlook in plan_sentence(advised) and "learning whom to send to takes" in plan_sentence(plan)
    assert max(len(plan_sentence(each).split()) for each in (plan, advised)) <= 30


def test_a_small_control_group_needs_more_since_the_analysis_pools_its_noise(counts):
    own, pooled = (Z**2 * variance / 0.4**2 for variance in (2.4 / 0.9 + 2 / 0.1, 2.36 / 0.09))
    assert 1.04 * own < replace(counts, lift=0.2).needed(0.9) < pooled


@pytest.mark.parametrize(("name", "after"), [("converted", 0.39), ("churned", 0.21)])
def test_a_yes_or_no_outcome_follows_the_formula_for_two_proportions(name, after):
    frame = pd.DataFrame({"customer_id": range(10_000), name: np.arange(10_000) % 10 < 3}).astype(int)
    base = sc.read_customer_base(frame, choices=sc.Choices(sc.Roles(outcomes=(name,))))
    plan = sc.plan_experiment(base, 0.3)
    assert plan.customers == pytest.approx(2 * Z**2 * (0.21 + after * (1 - after)) / 0.09**2, rel=0.01)
    assert plan.customers_for_list is None


@pytest.mark.parametrize("name", ["poisson", "cdnow existing orders", "cdnow new revenue"])
def test_the_analysis_has_the_planned_standard_error(name):
    """Power follows from it; benchmarks/planning.py counts the rejections."""
    draw, rng, lift = market(name, 0.25), np.random.default_rng(0), 0.25
    # A sample may miss the largest buyers. That luck is the benchmark's to measure.
    traits, past, _ = market(name, lift, everyone=True)(20_000, rng)
    plan, history = plan_on(traits, past, name, lift, False), sc.History(traits, past)
    tests = [as_test(*draw(plan.customers, rng), 0.5) for _ in range(16)]
    found = [measure_experiment(test, history, sc.Settings())[0].effect.mean() for test in tests]
    error = np.mean([each.high - each.low for each in found]) / 2 / 1.96
    assert 0.75 < NormalDist().cdf(lift * past.sum(axis=1).mean() / error - 1.96) < 0.85


def test_covariates_shrink_the_test_but_one_that_holds_the_outcome_does_not():
    rng = np.random.default_rng(0)
    traits, rate = poisson_rates(4000, rng)
    outcomes = rng.poisson(rate)
    leak = outcomes.sum(axis=1) + rng.poisson(0.3, 4000)
    blind, adjusted = planned(table(outcomes), 0.1), planned(table(outcomes, size=traits["size"]), 0.1)
    assert adjusted.customers < 0.75 * blind.customers
    assert planned(table(outcomes, all_orders=leak), 0.1).customers == blind.customers


def test_a_dominant_account_is_left_out_as_in_the_analysis():
    spend = np.random.default_rng(0).gamma(1, 20, (2000, 3))
    plain, spend[7] = planned(table(spend, "revenue_week"), 0.1), 1e6
    assert planned(table(spend, "revenue_week"), 0.1).customers == pytest.approx(plain.customers, rel=0.02)


def test_listed_customers_are_planned_for_as_those_like_them():
    rng = np.random.default_rng(0)
    rate = np.tile([0.1, 2.0], 3000)
    frame = table(rng.poisson(rate[:, None], (6000, 2)), visits_before=rate)
    listed = pd.DataFrame({"customer_id": range(7000, 9000), "visits_before": 0.1})
    plan = sc.plan_experiment(sc.read_customer_base(frame, customers=listed), 0.2, rehearse=False)
    assert plan.customers == pytest.approx(2 * Z**2 * 0.44 / 0.04**2, rel=0.12)
    assert set(plan.groups()["customer_id"]) == set(listed["customer_id"].astype(str))


def test_a_churning_log_is_planned_for_those_it_holds_today():
    """The customers of twelve weeks ago were younger, and bought 30% more."""
    rng = np.random.default_rng(0)
    first = rng.uniform(0, 280, 12_000)
    stay = rng.exponential(70, 12_000)
    who = np.repeat(np.arange(12_000), rng.poisson(0.03 * stay))
    who, day = np.r_[np.arange(12_000), who], np.r_[first, first[who] + rng.random(len(who)) * stay[who]]
    log = pd.DataFrame({"customer": who, "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day // 1, "D")})
    plan = sc.plan_experiment(sc.read_customer_base(orders=log[day < 280]), 0.1, rehearse=False)
    assert plan.noise.mean == pytest.approx(np.sum((day >= 280) & (day < 364)) / 12_000, rel=0.1)


def test_a_history_that_fades_is_no_guide_to_its_own_customers(counts):
    rng = np.random.default_rng(0)
    frame = table(rng.poisson(0.7 ** np.arange(6), (1000, 6)), visits_before=rng.poisson(2, 1000))
    fresh = sc.read_customer_base(frame, customers=frame[["customer_id", "visits_before"]])
    plans = planned(frame, 0.3), sc.plan_experiment(fresh, 0.3, rehearse=False), counts
    assert ["faded" in " ".join(plan_warnings(plan)) for plan in plans] == [True, False, False]


def test_subscribers_bring_more_only_by_staying():
    def paid(churn):
        return 20.0 * (np.random.default_rng(0).geometric(churn, (20_000, 1)) > np.arange(1, 13))

    frame, control, treated = table(paid(0.03), "revenue_month"), paid(0.03).sum(1), paid(0.02).sum(1)
    gain = treated.mean() - control.mean()
    by_hand = 2 * Z**2 * (control.var() + treated.var()) / gain**2
    assert planned(frame, gain / control.mean()).customers == pytest.approx(by_hand, rel=0.04)
    with pytest.raises(sc.InputError, match=f"would be {240 / control.mean() - 1:.1%}"):
        planned(frame, 0.3)


def test_the_cost_matches_a_sum_by_hand(counts):
    buyers = (counts.base.past.outcomes.sum(axis=1) > 0).mean()
    plan = replace(counts, economics=sc.Economics(order_value=50, margin=0.4, cost=1, coupon_amount=5))
    cost, gain = plan.cost(1000, 0.8), 0.3 * plan.noise.mean * 20 - 1 - 5 * buyers * 1.3
    assert cost.outlay == pytest.approx(800 * (1 + 5 * buyers))
    assert (cost.profit, cost.forgone) == pytest.approx((800 * gain, 200 * gain))
    assert replace(plan, lift=plan.break_even_lift).cost(1000, 0.8).profit == pytest.approx(0, abs=1e-6)


def test_thinning_gives_the_counts_of_a_lower_rate():
    rng = np.random.default_rng(0)
    fewer = thinned(rng.poisson(2.0, (40_000, 1)) * 30.0, np.full(40_000, 0.25), 30, rng) / 30
    assert (fewer.mean(), fewer.var()) == pytest.approx((1.5, 1.5), rel=0.03)


def test_the_groups_are_balanced_seeded_and_blind_to_row_order():
    rng = np.random.default_rng(0)
    traits, rate = poisson_rates(3000, rng)
    frame = table(rng.poisson(rate), size=traits["size"].round(3), noise=rng.random(3000))
    plan = planned(frame, 0.1, share=0.7, size=2000)
    groups = plan.groups()
    assert (len(groups), groups["treatment"].sum(), groups["customer_id"].is_unique) == (2000, 1400, True)
    by_stratum = groups.groupby(plan.population.strata[groups["customer_id"].astype(int)])["treatment"]
    assert (by_stratum.sum() - 0.7 * by_stratum.size()).abs().max() <= 1
    assert by_stratum.size().between(98, 102).all()

    def treated(each):
        return set(each.recipients()["customer_id"])

    assert treated(planned(frame[::-1], 0.1, share=0.7, size=2000)) == treated(plan)
    # Independent draws share 1,400 of 3,000.
    other = treated(replace(plan, settings=sc.Settings(seed=1)))
    assert len(other & treated(plan)) == pytest.approx(1400**2 / 3000, rel=0.08)
