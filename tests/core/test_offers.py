"""Several offers: the allocation against a linear program, and the mix against the known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

import surrogate_core as sc
from surrogate_core.checks.suite import design_checks
from surrogate_core.policy.knapsack import best_mix
from surrogate_core.simulation.offers import simulate_offers

OFFERS = {"mail": ("additive", 1.5), "voucher": ("two-channels", 1.5)}
COSTS = np.array([1.8, 2.0])


@pytest.fixture(scope="module")
def drawn():
    return simulate_offers(OFFERS, 3000)


@pytest.fixture(scope="module")
def analysis(drawn):
    return sc.analyze(drawn[0].experiment, drawn[0].history)


def by_linear_program(gains, costs, budget, most):
    count, offers = gains.shape
    one_each = sparse.kron(sparse.eye(count), np.ones((1, offers)))
    limits = sparse.vstack([one_each, costs.reshape(1, -1), np.ones((1, gains.size))])
    return -linprog(-gains.ravel(), limits, np.r_[np.ones(count), budget, most]).fun


@pytest.mark.parametrize("kind", ["own costs", "flat costs", "a free offer", "all alike"])
@pytest.mark.parametrize(
    ("budget", "most"), [(1e6, 400), (150, 400), (150, 90), (1e6, 90), (0, 400), (150, 0)]
)
def test_the_allocation_matches_a_linear_program(kind, budget, most):
    rng = np.random.default_rng(0)
    costs = np.broadcast_to([0.5 * (kind != "a free offer"), 1, 2, 4], (400, 4))
    costs = costs * rng.gamma(4, 0.25, (400, 4)) if kind == "own costs" else costs
    gains = np.sqrt(costs) + rng.normal(size=(400, 4)) * (kind != "all alike")
    offer = best_mix(gains, costs, budget, most, rng.permutation(400))
    chosen = np.flatnonzero(offer >= 0), offer[offer >= 0]
    assert costs[chosen].sum() <= budget + 1e-6 and len(chosen[0]) <= most
    # The program may split one customer between offers, and under a cap a second.
    best = by_linear_program(gains, costs, budget, most)
    assert best - 2 * gains.max() <= gains[chosen].sum() <= best + 1e-6


def test_the_mix_earns_more_than_any_offer_alone_and_says_how_much(drawn, analysis):
    gains = drawn[1] - COSTS
    plan = analysis.plan(sc.Economics(1, cost=COSTS))
    earned = plan.policy.of_offer(gains)[plan.recipients].sum()
    assert plan.verdict.chance_to_win > 0.9 and plan.profit.low < earned < plan.profit.high
    assert gains.clip(0).sum(axis=0).max() < earned <= gains.max(axis=1).clip(0).sum()
    single = max(each.of_offer(gains) @ each.treated for each in plan.decision.own_lists)
    lead = plan.decision.best_single[1] * len(gains)
    assert lead.low < earned - single < lead.high
    for place, label in enumerate(OFFERS):
        ate = analysis.offer(label).ate()
        assert ate.low < drawn[1][:, place].mean() < ate.high


def test_the_shared_control_cancels_between_offers(analysis):
    """With equal arms, one offer less another is as noisy as either alone, and their sum 1.7 times that."""
    mix = analysis.decide()
    mail, voucher = mix.blankets

    measured = [mix.measured(each).values for each in (mail, voucher)]
    for one, other in (measured, [mix.draws(mail), mix.draws(voucher)]):
        alone = np.mean([one.std(), other.std()])
        assert [np.std(one - other), np.std(one + other)] / alone == pytest.approx([1.1, 1.65], abs=0.15)
    assert measured[0].mean() == pytest.approx(analysis.offer("mail").ate().estimate, abs=0.01)


def test_no_model_that_scores_a_customer_saw_their_outcomes(drawn, analysis):
    experiment, held = drawn[0].experiment, np.arange(3000) == drawn[0].experiment.given(1).argmax()
    changed = replace(experiment, outcomes=experiment.outcomes + 3 * held[:, None])
    again = sc.analyze(changed, drawn[0].history, checks=False)
    for before, after in zip(analysis.offers, again.offers, strict=True):
        assert before.results[0].scores[held] == after.results[0].scores[held]
    assert not np.array_equal(after.results[0].scores[~held], before.results[0].scores[~held])


def test_limits_hold_and_a_blanket_policy_names_its_offer(analysis):
    plan = analysis.plan(sc.Economics(1, cost=COSTS, budget=1500, max_share=0.3))
    assert 1490 < COSTS[plan.policy.offer[plan.recipients]].sum() <= 1500 and plan.target.mean() <= 0.3
    assert plan.verdict.affordable_share < 0.3
    cheap = sc.Economics(1, cost=(0, 50))
    assert set(analysis.targets(cheap)["offer"]) == {"mail"}
    assert sc.describe_verdict(analysis, cheap).sentence.startswith("Treat everyone with 'mail'")
    assert analysis.verdict(sc.Economics(1, cost=(50, 60))).verdict == "treat_none"


def test_each_offer_is_priced_on_what_its_own_customers_redeem(drawn, analysis):
    experiment = drawn[0].experiment
    costs = analysis.decide(sc.Economics(10, discount=(0.1, 0.3), offer_periods=3)).costs
    bought = [experiment.outcomes[experiment.given(place), :3].sum(axis=1).mean() for place in (0, 1)]
    assert costs.mean(axis=0) == pytest.approx(np.multiply(bought, [1, 3]), rel=0.04)


def test_lower_is_better_and_a_projection(drawn):
    experiment = drawn[0].experiment
    early = replace(experiment, outcomes=experiment.outcomes[:, :4], lower_is_better=True)
    plan = sc.analyze(early, drawn[0].history, checks=False).plan(sc.Economics(1, cost=(0.1, 0.2))).today
    earned = plan.policy.of_offer(-drawn[1] - [0.1, 0.2])[plan.recipients].sum()
    assert plan.verdict.projection is not None and earned > 0 and plan.profit.low < earned < plan.profit.high
    # Only the voucher puts some customers off.
    assert np.mean(plan.policy.offer[plan.recipients] == 1) > 0.9


def test_the_sweep_the_rule_and_the_break_even_cost_serve_several_offers(drawn, analysis):
    money = sc.Economics(1, cost=COSTS)
    early = replace(drawn[0].experiment, outcomes=drawn[0].experiment.outcomes[:, :3])
    table = sc.sweep_table(list(sc.sweep_t0(analysis, [3, 10])), money)
    assert table["list_share"][0] == sc.analyze(early, drawn[0].history).decide(money).today.target.mean()
    assert table["profit_gain"][1] == pytest.approx(analysis.verdict(money).list_gain.estimate)
    rule = analysis.rule(money)
    assert {clause.offer for clause in rule.clauses} == set(OFFERS)
    assert 0.5 < rule.gain.estimate / analysis.verdict(money).list_gain.estimate <= 1
    for place, label in enumerate(OFFERS):
        everyone, listed = analysis.decide(money).break_even_cost(label)
        assert everyone.estimate == pytest.approx(analysis.average_effect(offer=label).estimate)
        assert listed.estimate > COSTS[place]


def test_what_holds_for_one_offer_only_is_refused(analysis):
    for attempt in (
        lambda: analysis.decide().break_even_cost("letter"),
        lambda: analysis.decide(sc.Economics(1, cost=(1, 2, 3))),
        lambda: analysis.decide(sc.Economics(rule="positive-effect")),
        lambda: analysis.offer("mail").decide(sc.Economics(1, cost=(1, 2))),
    ):
        with pytest.raises(sc.InputError, match="offer"):
            attempt()
    assert analysis.offer("voucher").rule(sc.Economics(1, cost=2)).conditions[0].covariate in ("x4", "x5")


@pytest.mark.parametrize("costs", [tuple(COSTS), (0.0, 50.0)])
def test_a_rival_rule_is_given_the_advised_offers(drawn, analysis, costs):
    rule = analysis.experiment.covariates["x2"].to_numpy() > 0
    ruled = replace(analysis, experiment=replace(analysis.experiment, current_rule=rule))
    plan = ruled.plan(sc.Economics(1, cost=costs))
    lead = np.mean(plan.policy.of_offer(drawn[1] - costs) * (plan.target * 1.0 - rule))
    assert plan.decision.rival.lead.low < lead < plan.decision.rival.lead.high


def table_of(arms, **columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"group": arms, "age": rng.integers(18, 80, len(arms)), "period_1": rng.poisson(2, len(arms))}
        | columns
    )


def read(table, **options):
    return sc.read_experiment(table, treatment="group", treated=["A", "B"], **options)


@pytest.mark.parametrize(
    ("sizes", "level"),
    [
        ((4000, 4000, 4000), "ok"),
        ((2400, 6000, 3600), "ok"),
        ((4000, 4300, 3700), "problem"),
        ((3700, 4000, 4000), "problem"),
    ],
)
def test_rows_lost_from_any_arm_withhold_the_verdict(sizes, level):
    experiment = read(table_of(np.repeat(["control", "A", "B"], sizes)))
    finding = design_checks(experiment, np.array([], int), True, 1)[1]
    assert (finding.level, finding.withholds) == (level, level == "problem")


@pytest.mark.parametrize("recorded", [(0.8, 0.8, 0.8), (0.4, 0.4, 0.4), (0.2, 0.4, 0.4)])
def test_a_recorded_chance_may_be_of_any_offer_of_each_or_of_the_own_arm(recorded):
    sizes = (400, 800, 800)
    experiment = read(
        table_of(np.repeat(["control", "A", "B"], sizes), propensity=np.repeat(recorded, sizes))
    )
    assert experiment.propensity == pytest.approx(0.8)
    assert experiment.with_offer(0).propensity == pytest.approx(2 / 3)


def test_waves_that_shift_between_offers_do_not_pass_for_an_effect():
    rng, wave = np.random.default_rng(1), np.repeat([1, 2], 1500)
    shares = [(0.3, 0.6, 0.1), (0.3, 0.1, 0.6)]
    arms = np.concatenate([rng.choice(["control", "A", "B"], 1500, p=each) for each in shares])
    experiment = read(table_of(arms, wave=wave, period_1=rng.poisson(3 * wave + (arms == "A"))))
    assert experiment.design.stratum_columns == ("wave",)
    mix = sc.analyze(experiment, checks=False).decide()
    lead = mix.measured(*mix.blankets).mean()
    assert lead.low < 1 < lead.high < 1.6


def test_columns_that_describe_the_offers_are_no_waves_groups_or_traits():
    place = np.arange(600) % 3
    named = {"campaign": ["spring", "spring", "summer"], "variant_id": [101, 102, 103], "size": [0, 10, 20]}
    columns = {name: np.array(values)[place] for name, values in named.items()}
    experiment = read(table_of(np.array(["control", "A", "B"])[place], **columns))
    assert experiment.design.stratum is None and experiment.design.cluster is None
    assert sc.analyze(experiment, checks=False).covariates_used == ("age",)


def test_whole_stores_widen_the_interval_of_the_mix():
    rng, store = np.random.default_rng(2), np.arange(3000) % 60
    arms = np.array(["control", "A", "B"])[store % 3]
    table = table_of(
        arms, store=store + 100, period_1=rng.poisson(rng.gamma(8, 0.5, 60)[store] + (arms == "A"))
    )
    widths = []
    for cluster in (None, "none"):
        experiment = read(table, design=sc.DesignChoices(cluster), covariates="age")
        gain = sc.analyze(experiment, checks=False).verdict().all_over_none
        widths.append(gain.high - gain.low)
    assert widths[0] > 3 * widths[1]
