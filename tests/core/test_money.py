"""Each kind of offer, worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.domain.money import Recorded
from surrogate_core.policy.conditions import find_conditions, imitate, meeting

# A thousand customers of each row. The treated spend 45 on average and the controls 20.
TREATED = [[0, 0, 0], [10, 0, 20], [0, 50, 0], [40, 30, 30]]
CONTROL = [[0, 0, 0], [0, 0, 0], [0, 50, 0], [10, 0, 20]]


def tiny(scale=1.0, **changes):
    outcomes = np.repeat([*np.multiply(TREATED, scale), *CONTROL], 1000, axis=0)
    ids, treated = np.arange(8000).astype(str).astype(object), np.arange(8000) < 4000
    experiment = sc.Experiment(ids, pd.DataFrame(index=range(8000)), treated, outcomes, in_money=True)
    return sc.analyze(replace(experiment, **changes), checks=False)


def per_head(analysis, **money):
    """Cost, revenue and profit of treating everyone."""
    plan = analysis.plan(sc.Economics(**{"margin": 0.5, "amounts": "before-discount"} | money))
    assert plan.recipients.all()
    assert plan.profit.estimate == pytest.approx(plan.extra_revenue / 2 - plan.cost)
    return [
        pytest.approx(plan.cost / 8000, rel=0.005),
        pytest.approx(plan.extra_revenue / 8000, rel=0.005),
        pytest.approx(plan.profit.estimate / 8000, abs=0.0025 * plan.extra_revenue / 8000),
    ]


@pytest.mark.parametrize(
    ("offer", "cost"),
    [
        ({"cost": 2}, 2),
        # Three in four buy.
        ({"coupon_amount": 8}, 6),
        ({"coupon_amount": 8, "offer_periods": 1}, 4),
        ({"discount": 0.1, "order_value": 60}, 4.5),
        ({"discount": 0.1, "order_value": 60, "coupons_per_customer": 2}, 12),
        # The first two periods hold 10, 50 and 70.
        ({"discount": 0.2, "offer_periods": 2}, 6.5),
        ({"discount": 0.2, "offer_periods": 3, "cost": 1}, 10),
    ],
)
def test_only_those_who_buy_redeem(offer, cost):
    assert per_head(tiny(), **offer) == [cost, 25, 12.5 - cost]


def test_a_discount_that_revenue_already_lacks_counts_once():
    paid, offer = tiny(0.8), {"discount": 0.2, "offer_periods": 3}
    assert per_head(paid, **offer, amounts="after-discount") == [9, 25, 3.5]


@pytest.mark.parametrize("paid", [1, 0.8])
def test_the_size_of_orders_shows_whether_the_discount_is_already_off(paid):
    rng, treated = np.random.default_rng(0), np.arange(4000) < 2000
    at_list = (rng.random(4000) < np.where(treated, 0.6, 0.3)) * rng.lognormal(3, 0.5, 4000)
    table = pd.DataFrame({"treatment": treated * 1, "revenue": at_list * np.where(treated, paid, 1)})
    analysis = sc.analyze(sc.read_experiment(table, outcomes="revenue"), checks=False)
    plan = analysis.plan(sc.Economics(margin=0.8, discount=0.2, offer_periods=1))
    with_offer = at_list[treated].mean()
    without = paid * with_offer - analysis.average_effect().estimate
    assert plan.profit.estimate / 4000 == pytest.approx(
        0.8 * (with_offer - without) - 0.2 * with_offer, rel=0.01
    )


def test_recorded_discounts_replace_the_stated_one_and_the_controls_are_taken_off():
    money = Recorded(discounts=np.repeat([0, 4, 4, 12, 0, 0, 4, 0], 1000) * 1.0)
    for stated in ({}, {"discount": 0.3}):
        assert per_head(tiny(money=money), **stated) == [4, 25, 8.5]
    codes = np.repeat([0, 1, 0, 1, 0, 0, 0, 0], 1000) * 1.0
    assert per_head(tiny(coupons_used=codes), coupon_amount=6) == [3, 25, 9.5]


def test_a_log_prices_each_coupon_on_its_own_order():
    first = np.repeat([np.nan, 10, 50, 120, np.nan, np.nan, 50, 10], 1000)
    analysis = tiny(in_money=False, order_value=2.0, money=Recorded(first_order=first))
    assert per_head(analysis, discount=0.1) == [4.5, 50, 20.5]


def log_of_two_baskets():
    """The offer adds one order for everyone, and takes 30% off the first: 0.4 - 0.3 of a basket is left."""
    rng, treated = np.random.default_rng(0), np.arange(2000) % 2 == 0
    basket = rng.choice([20.0, 100.0], 2000, p=[0.75, 0.25])
    orders = 1 + treated + rng.poisson(0.1, 2000)
    return basket, sc.Experiment(
        np.arange(2000).astype(str).astype(object),
        pd.DataFrame({"basket": basket}),
        treated,
        orders[:, None] * 1.0,
        order_value=basket.mean(),
        money=Recorded(first_order=basket * (1 - 0.3 * treated), after_discount=True),
    )


def test_counted_orders_are_worth_each_customers_own_size():
    basket, experiment = log_of_two_baskets()
    analysis = sc.analyze(experiment, checks=False)
    plan = analysis.plan(sc.Economics(margin=0.4, discount=0.3, cost=5))
    large = basket == 100
    assert (plan.recipients == large).all()
    assert plan.cost == pytest.approx(35 * large.sum(), rel=0.02)
    assert plan.profit.estimate == pytest.approx(5 * large.sum(), abs=1.5 * large.sum())
    assert plan.extra_revenue == pytest.approx(100 * large.sum(), rel=0.04)
    assert 0.4 * plan.extra_revenue - plan.cost == pytest.approx(plan.profit.estimate)
    # Without money, an order is an order.
    assert analysis.plan(sc.Economics()).profit.estimate / basket.mean() == pytest.approx(2000, rel=0.03)


def test_a_rule_finds_a_small_list_that_no_single_condition_marks():
    traits = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (4000, 4)) * 1.0, columns=[*"abcd"])
    listed = ((traits[[*"abc"]] > 65).all(axis=1)).to_numpy()
    for rule in (imitate(traits, listed, ()), find_conditions(traits, np.where(listed, 5.0, -5.0), ())):
        chosen = meeting(rule, traits)
        assert (chosen & listed).sum() / (chosen | listed).sum() > 0.7


def test_later_money_is_worth_less():
    weights = 1.5 ** -np.array([0.5, 1.5, 2.5])
    revenue, cost = (
        np.subtract(TREATED, CONTROL).mean(axis=0) @ weights,
        0.1 * np.mean(TREATED, axis=0) @ weights,
    )
    offer = {"discount": 0.1, "offer_periods": 3, "yearly_rate": 0.5}
    assert per_head(tiny(period_length="year"), **offer) == [cost, revenue, revenue / 2 - cost]
    with pytest.raises(sc.InputError, match="length of a period"):
        tiny().plan(sc.Economics(**offer))


def test_margin_and_cost_may_be_each_customers_own():
    margin, cost = np.tile([0.2, 0.6], 4000), np.tile([1.0, 1.0, 9.0, 9.0], 2000)
    plan = tiny(money=Recorded(margin, cost)).plan()
    assert plan.target.tolist() == [True, True, False, True] * 2000
    assert (plan.cost, plan.profit.estimate) == pytest.approx((22_000, 2000 * (4 + 14 + 6)), rel=0.005)


def test_a_discount_on_revenue_needs_its_base():
    with pytest.raises(sc.InputError) as refused:
        tiny().plan(sc.Economics(discount=0.25))
    assert refused.value.options == ("order-value", "offer-periods")


def test_a_coupon_that_may_yet_be_used_is_charged():
    data = sc.simulate("sparse", customers=6000)
    early = replace(data.experiment, outcomes=data.experiment.outcomes[:, :2])
    total = data.experiment.outcomes[data.experiment.treated].sum(axis=1)
    analysis = sc.analyze(early, data.history, checks=False)
    cost = analysis.decide(sc.Economics(1, coupon_amount=1)).costs[:, 0]
    assert cost.mean() == pytest.approx(np.mean(total > 0), rel=0.05)
    cost = analysis.decide(sc.Economics(1, discount=0.5, offer_periods=10)).costs[:, 0]
    assert cost.mean() == pytest.approx(total.mean() / 2, rel=0.1)


@pytest.mark.parametrize("offer", [{"offer_periods": 3}, {"order_value": 30, "coupons_per_customer": 2.8}])
def test_a_budget_holds_where_the_dearest_customers_are_picked(offer):
    rng = np.random.default_rng(0)
    price, light = rng.choice([10, 30, 150], 12_000, p=[0.6, 0.3, 0.1]), rng.random(12_000) < 0.35
    treated = rng.random(12_000) < 0.5

    def churn(offered):
        return np.where(light, 0.16, 0.04)[:, None] * (
            1 - 0.65 * np.outer(light & offered, np.arange(12) < 3)
        )

    revenue = np.cumprod(rng.random((12_000, 12)) > churn(treated), axis=1) * price[:, None]
    table = pd.DataFrame(revenue).rename(columns=lambda t: f"revenue_{t + 1}")
    analysis = sc.analyze(
        sc.read_experiment(table.assign(treatment=treated * 1, price=price, light=light * 1)), checks=False
    )
    true_cost = 0.25 * price * np.cumprod(1 - churn(True), axis=1)[:, :3].sum(axis=1)
    economics = sc.Economics(margin=0.8, discount=0.25, budget=9000, **offer)
    sent = sc.audience_table(analysis, economics, holdout=0.3)["treatment"]
    assert true_cost @ sent == pytest.approx(9000, rel=0.1)


@pytest.mark.parametrize("budget", [None, 5000])
def test_a_dearer_offer_never_looks_better(budget):
    data = sc.simulate("one-segment", customers=6000)
    analysis = sc.analyze(data.experiment, data.history, checks=False)
    plans = [analysis.plan(sc.Economics(40, 0.3, cost, budget=budget)) for cost in np.arange(1.0, 60)]
    assert (np.diff([plan.profit.estimate for plan in plans]) <= 1e-6).all()
    guesses = [["treat_all", "target", "treat_none"].index(plan.verdict.best_guess) for plan in plans]
    assert guesses == sorted(guesses) and guesses[19] == 1
    rule = analysis.rule(sc.Economics(40, 0.3, 7, budget=5000))
    assert 0.6 < rule.share * rule.affordable / (5000 / 7 / 6000) <= 1 + 1e-9
