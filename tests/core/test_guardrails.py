"""Guardrails: lists against the known truth, and their allocation against a linear program."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import surrogate_core as sc
from benchmarks.guardrails import NAME, guarded_shop
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.harm import OVERRUN, load_weights
from surrogate_core.simulation.offers import simulate_offers

SETTINGS = sc.Settings(outliers="count")


@pytest.fixture(scope="module")
def shop():
    return guarded_shop("two traits at once", 20_000, 0)


@pytest.fixture(scope="module")
def analysis(shop):
    return sc.analyze(shop[0].experiment, shop[0].history, SETTINGS, checks=False)


def saying(economics, **said):
    return replace(economics, guardrails=(sc.Guardrail(NAME, **said),))


def test_an_overlooked_guardrail_is_reported_and_changes_no_list(shop, analysis):
    test, rise = shop
    advice = analysis.decide(test.economics)
    [reading] = advice.guardrails
    assert reading.is_overlooked and reading.extra.low < rise[advice.target].sum() < reading.extra.high
    plain = sc.analyze(replace(test.experiment, metrics={}, guardrails=()), test.history, SETTINGS)
    assert np.array_equal(plain.decide(test.economics).target, advice.target)


def test_a_price_spares_those_who_are_put_off_and_is_taken_from_the_profit(shop, analysis):
    test, rise = shop
    net = test.gains - 300 * rise
    free, priced = (analysis.decide(each) for each in (test.economics, saying(test.economics, cost=300)))
    assert net[priced.target].sum() > max(net[free.target].sum(), 0.7 * net.clip(0).sum())
    margins = 0.35 * priced.effect[priced.target].sum() - test.economics.cost * priced.target.sum()
    assert priced.profit.estimate == pytest.approx(margins - 300 * priced.guardrails[0].extra.estimate)
    assert not priced.guardrails[0].is_overlooked


@pytest.mark.parametrize("limit", [0, 30, 60])
def test_a_limit_is_kept_in_truth(shop, analysis, limit):
    test, rise = shop
    advice = analysis.decide(saying(test.economics, limit=limit))
    assert rise[advice.target].sum() <= OVERRUN * limit + 5
    assert advice.guardrails[0].extra.estimate <= limit + 1e-6 and (advice.target.any() or not limit)


@pytest.mark.parametrize("as_score", [False, True])
def test_the_teams_own_choice_is_held_to_the_same_limit(shop, analysis, as_score):
    test, rise = shop
    theirs = test.gains if as_score else test.gains > 0
    assert rise[test.gains > 0].sum() > 3 * 20
    against = replace(analysis, experiment=replace(analysis.experiment, current_rule=theirs))
    rival = against.decide(saying(test.economics, limit=20)).rival
    assert 0 < rise @ rival.treated <= OVERRUN * 20 + 5


def test_a_guardrail_that_is_not_moved_raises_no_warning_and_costs_little():
    test, _ = guarded_shop("not moved", 20_000, 0)
    analysis = sc.analyze(test.experiment, test.history, SETTINGS, checks=False)
    free, priced = (analysis.decide(each) for each in (test.economics, saying(test.economics, cost=300)))
    assert not free.guardrails[0].raised
    assert test.gains[priced.target].sum() > 0.97 * test.gains[free.target].sum()


def test_a_model_keeps_the_limit_among_other_customers(shop, analysis):
    (test, _), (new, rise) = shop, guarded_shop("two traits at once", 40_000, 1)
    model = sc.fit(test.experiment, test.history, SETTINGS)
    plan = analysis.plan(saying(test.economics, limit=100), scored=model.predict(new.experiment.covariates))
    assert 30 < rise[plan.recipients].sum() < 125


@pytest.mark.parametrize("budget", [None, 600])
def test_the_allocation_among_offers_matches_a_linear_program(budget):
    data, _ = simulate_offers({"mail": ("additive", 1.5), "voucher": ("two-channels", 1.5)}, 3000)
    experiment, rng = data.experiment, np.random.default_rng(0)
    rise = 0.15 * experiment.given(1) * (experiment.covariates.iloc[:, 0] > 0) + 0.04 * experiment.treated
    events = (rng.random(3000) < 0.01 + rise).to_numpy() * 1.0
    experiment = replace(experiment, metrics={NAME: events}, guardrails=(NAME,))
    analysis = sc.analyze(experiment, data.history, SETTINGS, checks=False)
    guard = analysis.decide(saying(sc.Economics(1, cost=1, budget=budget), limit=30)).guard
    gains, costs = rng.normal(0.5, 1, (3000, 2)), rng.uniform(0.5, 2, (3000, 2))
    policy, [harm] = guard.allocate(gains, costs), guard.harms
    earned = policy.of_offer(gains) @ policy.treated
    assert guard.loads(policy)[0] <= 30 and policy.of_offer(costs) @ policy.treated <= (budget or np.inf)

    # Any weights of the draws relax the limit to one linear row, so that the program bounds the best list.
    events, tried = [harm.events], policy
    for _ in range(4):
        events.append(harm.weighed(load_weights(harm.draws(tried))))
        rows = [sparse.kron(sparse.eye(3000), [[1, 1]]), costs.reshape(1, -1), np.reshape(events, (-1, 6000))]
        most = np.r_[np.ones(3000), budget or 1e9, np.full(len(events), 30)]
        found = linprog(
            -gains.ravel(), sparse.vstack(rows), most, bounds=np.c_[0 * gains.ravel(), gains.ravel() > 0]
        )
        shares = found.x.reshape(-1, 2)
        tried = Policy(shares.sum(axis=1) > 0.5, shares.argmax(axis=1))
    assert -0.98 * found.fun <= earned <= -found.fun + 1e-6
