from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate_core as sc
from surrogate_core.analysis import execution
from surrogate_core.estimation.models import ridge

MONEY = sc.Economics(order_value=30, margin=0.4, cost=8)


@pytest.fixture(scope="module")
def analysis():
    data = sc.simulate("one-segment", customers=8000, strength=1.5, seed=2)
    treated, outcomes = data.experiment.treated, data.experiment.outcomes
    coupons = treated * np.random.default_rng(0).binomial(outcomes[:, :3].sum(axis=1).astype(int), 0.5)
    rule = data.experiment.covariates["x1"].to_numpy() > 0
    return sc.analyze(replace(data.experiment, coupons_used=coupons * 1.0, current_rule=rule), data.history)


@pytest.mark.parametrize("economics", [MONEY, replace(MONEY, budget=5000, discount=0.1)])
def test_a_map_from_a_sample_is_that_of_all_customers(analysis, economics, monkeypatch):
    margins, costs = np.array([0.2, 0.4]), np.array([1.0, 8.0, 200.0])
    whole = analysis.decide(economics).action_map(margins, costs)
    monkeypatch.setattr("surrogate_core.policy.decision.WHAT_IF_CUSTOMERS", 4000)
    sampled = analysis.decide(economics).action_map(margins, costs)
    assert sampled["best_guess"].equals(whole["best_guess"]) and sampled.loc[4].equals(whole.loc[4])
    assert sampled["gain"].tolist() == pytest.approx(whole["gain"].tolist(), rel=0.02)
    assert not sampled.equals(whole)


def test_cost_decides_the_audience(analysis):
    effect = analysis.effects()
    assert analysis.verdict(MONEY).verdict == "target"
    assert np.array_equal(analysis.targets(MONEY)["target"], effect * 12 > 8)
    assert np.array_equal(analysis.targets(replace(MONEY, rule="positive-effect"))["target"], effect > 0)
    assert analysis.verdict(replace(MONEY, cost=900)).verdict == "treat_none"
    assert not analysis.targets(replace(MONEY, cost=900))["target"].any()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0, 1), st.floats(0, 70_000), st.floats(0, 20), st.sampled_from([0, 0.2]))
def test_cap_and_budget_always_hold(analysis, cap, budget, cost, discount):
    decision = analysis.decide(replace(MONEY, max_share=cap, budget=budget, cost=cost, discount=discount))
    assert decision.target.mean() <= cap + 1e-12
    assert decision.costs[:, 0][decision.target].sum() <= budget * (1 + 1e-6)


def test_a_cap_keeps_the_best_customers(analysis):
    truth, kept = analysis.experiment.true_effect, analysis.decide(replace(MONEY, max_share=0.1)).target
    assert kept.sum() == 800
    assert truth[kept].mean() > 1.3 * truth[analysis.decide(MONEY).target].mean()


def test_heavy_buyers_are_charged_for_their_own_coupons(analysis):
    experiment, cost = analysis.experiment, analysis.decide(sc.Economics(30, 0.4, discount=0.2)).costs[:, 0]
    heavy = experiment.covariates["x1"].to_numpy() > 0.5
    for group in (heavy, ~heavy):
        assert cost[group].mean() == pytest.approx(
            6 * experiment.coupons_used[group & experiment.treated].mean(), rel=0.1
        )


def test_equations_6_and_7_by_hand(analysis):
    economics, experiment = sc.Economics(30, 0.4, discount=0.15), analysis.experiment
    chosen, treated = analysis.decide(economics).listed.treated, experiment.treated
    value = np.mean((treated == chosen) / 0.5 * experiment.outcomes.sum(axis=1))
    coupons = chosen.mean() * analysis.decide(economics).costs[:, 0].mean() / 4.5
    assert coupons == pytest.approx(chosen.mean() * experiment.coupons_used[treated].mean(), rel=0.02)
    row = analysis.profit(economics).set_index("policy").loc["list"]
    assert row["policy_value"] == pytest.approx(value)
    assert row["paper_profit"] == pytest.approx(30 * 0.4 * value - 30 * 0.15 * coupons)


def test_each_policys_gain_covers_its_true_gain(analysis):
    net, table = 12 * analysis.experiment.true_effect - 8, analysis.profit(MONEY).set_index("policy")
    listed = analysis.decide(MONEY).listed.treated
    chances = {
        "list": listed,
        "all": 1,
        "none": 0,
        "random": listed.mean(),
        "current": analysis.experiment.current_rule,
    }
    for name, chance in chances.items():
        assert table.at[name, "gain_low"] <= np.mean(net * chance) <= table.at[name, "gain_high"]


def test_no_percentage_on_a_baseline_at_or_below_zero(analysis):
    assert analysis.decide(MONEY).improvement > 0
    assert analysis.decide(replace(MONEY, margin=0)).improvement is None


def test_break_even_cost_is_where_treating_all_gains_nothing(analysis):
    everyone, _ = analysis.decide(MONEY).break_even_cost()
    assert analysis.verdict(replace(MONEY, cost=everyone.estimate)).all_over_none.estimate == pytest.approx(
        0, abs=1e-9
    )


def test_the_explanation_finds_the_true_segment(analysis):
    rule = analysis.rule(MONEY)
    cuts = {each.covariate: each.value for each in rule.conditions if each.test == ">"}
    assert [cuts["x3"], cuts["x4"]] == pytest.approx([0, -0.5], abs=0.25)
    assert 0.8 < rule.share_of_gain < 1.2
    assert analysis.drivers()["covariate"][0] == analysis.profile()["covariate"][0] == "x3"


def test_changing_the_economics_fits_no_model(analysis, monkeypatch):
    monkeypatch.setattr(execution.Runner, "run", None)
    monkeypatch.setattr(ridge, "_tuned", None)
    sizes = set()
    for margin in (0.2, 0.8):
        economics = replace(MONEY, margin=margin, discount=0.1)
        decision = analysis.decide(economics)
        assert len(decision.curve()) and len(decision.policies()) and len(analysis.compare(economics))
        sizes.add(analysis.targets(economics)["target"].sum())
    assert len(sizes) == 2


def test_a_quintile_without_an_arm_is_not_estimable(analysis):
    top = analysis.result().priorities > 0.75
    experiment = replace(analysis.experiment, treated=analysis.experiment.treated | top)
    gates = replace(analysis, experiment=experiment).gates()
    assert gates["estimable"].tolist() == [False, True, True, True, True]
    assert gates.loc[0, ["actual", "low", "high"]].isna().all()


@pytest.mark.parametrize("wrong", [{"margin": 40}, {"cost": -1}, {"order_value": np.nan}, {"max_share": 2}])
def test_impossible_economics_are_refused(wrong):
    with pytest.raises(sc.InputError, match=next(iter(wrong)).replace("_", " ")):
        sc.Economics(**wrong)


def test_a_budget_for_other_customers_is_judged_per_head(analysis):
    customers, _ = sc.simulate_customers("one-segment", 40_000)
    [scored] = sc.score_customers(analysis.experiment, analysis.history, customers).values()
    economics = replace(MONEY, budget=8 * 4000)
    assert analysis.targets(economics, scored=scored)["target"].sum() == 4000
    assert analysis.plan(economics, scored=scored).verdict.list_share == 0.1


def test_a_date_is_explained_as_a_date(analysis):
    table = analysis.experiment.covariates.assign(treatment=analysis.experiment.treated * 1)
    table["signup"] = (np.datetime64("2024-06-15") + (table.pop("x3") * 30).to_numpy().astype(int)).astype(
        str
    )
    table["period_1"] = analysis.experiment.outcomes[:, :3].sum(axis=1)
    dated = sc.analyze(sc.read_experiment(table, covariates=["signup", "x1", "x4"]))
    assert "signup is after 2024-06-" in " ".join(map(str, dated.rule(sc.Economics(1, cost=0.5)).conditions))
    assert dated.drivers()["highest_where"][0].startswith("2024-0")
