from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.inference.paired import PAIRED_INFLATION
from surrogate_core.inference.scores import EffectScores
from surrogate_core.policy.allocate import Limits
from surrogate_core.policy.rival import priority_of, rival_to
from surrogate_core.report.rival import rival_warning

MONEY = sc.Economics(order_value=30, margin=0.4, cost=8)
ROWS = 600
LEVEL = np.arange(ROWS) % 3


def read(name, values, order=None, timing=(), outcome="outcome", **roles):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"treatment": np.arange(ROWS) // 3 % 2, "age": rng.random(ROWS), name: values})
    table[outcome] = rng.poisson(2, ROWS)
    design = sc.DesignChoices(rule_order=order, timing=timing, cluster="none", waves="none")
    roles = sc.Roles(current_rule=name, outcomes=(outcome,), **roles)
    return sc.read_campaign(table, choices=sc.Choices(roles, design=design)).experiment


def by_level(*labels):
    return np.array(labels, dtype=object)[LEVEL]


@pytest.mark.parametrize(
    ("name", "values", "order"),
    [
        ("uplift_score", np.linspace(0, 0.5, ROWS) - LEVEL, None),
        ("decile", by_level("01", "02", "10"), "lowest-first"),
        ("churn_risk", by_level("90%", "35%", "n/a"), "highest-first"),
        ("balance", by_level(-1.5, -20, None), "highest-first"),
        ("last_order", by_level("2024-03-01", "2024-01-15", "2023-12-31"), "highest-first"),
        ("tier", by_level("Gold", "Silver", "Bronze"), "gold > Silver"),
        ("tier", by_level("None", "Silver", "Gold"), "None > Silver > Gold"),
    ],
)
def test_a_score_is_read_in_its_order_with_blanks_last(name, values, order):
    priority = priority_of(read(name, values, order).current_rule)
    assert all(priority[at == LEVEL].min() > priority[at + 1 == LEVEL].max() for at in (0, 1))


@pytest.mark.parametrize(
    ("name", "values", "outcome", "first_choice"),
    [
        ("rank", np.arange(ROWS) + 1, "outcome", "highest-first"),
        ("current_rule", np.arange(ROWS) + 1, "outcome", "highest-first"),
        ("score", LEVEL + 1, "outcome", "highest-first"),
        ("churn_score", np.linspace(0, 1, ROWS), "outcome", "highest-first"),
        ("uplift", np.linspace(-1, 1, ROWS), "complaints", "highest-first"),
        ("suppressed", LEVEL == 0, "outcome", "highest-first"),
        ("not_targeted", LEVEL == 0, "outcome", "highest-first"),
        ("ineligible", LEVEL == 0, "outcome", "highest-first"),
        ("band", by_level("10k+", "500-999", "1k-5k"), "outcome", "500-999 > 1k-5k > 10k+"),
        ("grade", by_level("B", "A-", "A+"), "outcome", "A+ > A- > B"),
        ("value", by_level("Low", "High", "Medium"), "outcome", "High > Medium > Low"),
    ],
)
def test_an_order_in_doubt_is_asked_for(name, values, outcome, first_choice):
    with pytest.raises(sc.AmbiguityError) as asked:
        read(name, values, outcome=outcome)
    assert (asked.value.option, asked.value.choices[0]) == ("current-rule-order", first_choice)
    one, other = (read(name, values, each, outcome=outcome).current_rule for each in asked.value.choices)
    assert np.corrcoef(one, other)[0, 1] == pytest.approx(-1)


def test_yes_and_no_stay_a_rule_and_may_be_a_covariate_too():
    experiment = read("mailed_today", by_level("Y", "N", ""), covariates=("age", "mailed_today"))
    assert experiment.current_rule.tolist() == (LEVEL == 0).tolist()
    assert "mailed_today" in experiment.covariates


@pytest.mark.parametrize(
    ("labels", "order"), [(("send", "skip", ""), "send > skip"), (("VIP", "Loyal", "Lost"), "VIP")]
)
def test_labels_that_split_in_two_are_a_rule(labels, order):
    assert read("action", by_level(*labels), order).current_rule.tolist() == (LEVEL == 0).tolist()


def test_unusable_rivals_are_refused():
    with pytest.raises(sc.InputError, match="in the order in which"):
        read("rfm", by_level("Champions", "Loyal", "Lost"))
    with pytest.raises(sc.InputError, match="has no 'Glod'"):
        read("tier", by_level("Gold", "Silver", "Bronze"), "Glod > Silver")
    refreshed = np.random.default_rng(1).random(ROWS) + np.arange(ROWS) // 3 % 2 / 2
    with pytest.raises(sc.AmbiguityError, match="differs between the arms"):
        read("score", refreshed)
    with pytest.raises(sc.InputError, match="measured after the start"):
        read("score", refreshed, timing=("score=after",))


def rival_of(rule, audience, net, costs=None, budget=None):
    rows, scores = np.arange(len(net)), EffectScores(net)
    costs = np.zeros(len(net)) if costs is None else np.array(costs, float)

    def lead_over(theirs):
        return scores.mean(audience - theirs, PAIRED_INFLATION)

    limits = Limits(budget, 1.0, rows)
    return rival_to(rule, audience, costs, costs, scores, lead_over, limits, lambda _: True, rows % 5)


def test_a_rival_keeps_the_budget_and_ties_share_the_cut():
    given = np.array([0, 0, 0, 0, 1, 0], dtype=bool), np.ones(6), [1, 1, 2, 2, 4, 4], 4
    graded = rival_of(np.array([3, 3, 2, 2, np.nan, 1]), *given)
    assert graded.treated == pytest.approx([1, 1, 0.5, 0.5, 0, 0])
    rule = rival_of(np.arange(6) > 3, *given)
    assert (rule.cut, rule.treated.tolist()) == ("at_limit", [0, 0, 0, 0, 0.5, 0.5])


def test_a_score_is_not_tied_to_a_list_size_that_suits_it_badly():
    score = np.linspace(2, 3, 1000)
    rival = rival_of(score, score > 2.9, np.where(score > 2.4, 1.0, -1.0))
    assert (rival.cut, rival.standing, rival.lead.estimate) == ("own_best", "trails", pytest.approx(-0.5))


def test_an_equal_rival_is_seldom_beaten():
    rng, leads = np.random.default_rng(0), []
    for _ in range(200):
        truth = rng.normal(size=2000)
        ours, theirs = truth + rng.normal(size=(2, 2000))
        leads.append(rival_of(theirs, ours > 0, rng.normal(truth, 6)).lead)
    assert np.mean([lead.excludes_zero for lead in leads]) <= 0.05
    assert np.mean([lead.estimate for lead in leads]) <= 0


@pytest.fixture(scope="module")
def analysis():
    drawn = sc.simulate("one-segment", customers=3000, history_customers=800, horizon=5, strength=3, seed=1)
    return sc.analyze(drawn.experiment, drawn.history, checks=False)


def against(analysis, rule):
    return replace(analysis, experiment=replace(analysis.experiment, current_rule=rule))


def test_the_lead_is_measured_and_the_same_everywhere(analysis):
    truth = analysis.experiment.true_effect
    best = against(analysis, 12 * truth > 8)
    decision, table = best.decide(MONEY), best.profit(MONEY).set_index("policy")
    difference = decision.target * 1.0 - (12 * truth > 8)
    measured = np.mean(difference * (12 * analysis.dr_scores.effect.values - 8))
    assert decision.rival.lead.estimate == pytest.approx(measured)
    assert decision.rival.lead.low < np.mean(difference * (12 * truth - 8)) < decision.rival.lead.high
    assert table.at["current", "lead"] == pytest.approx(measured)
    assert sc.compare_rival(best, MONEY).at[0, "profit_lead"] == pytest.approx(measured)


def test_the_headline_says_who_wins(analysis):
    truth, listed = analysis.experiment.true_effect, analysis.decide(MONEY).target
    turned = sc.describe_verdict(against(analysis, -truth), MONEY)
    assert "The list beats your score" in turned.sentence and "right end" in turned.cautions[-1]
    assert "is the same as your current" in sc.describe_verdict(against(analysis, listed), MONEY).sentence
    blind = replace(analysis.result(), predictions=analysis.result().predictions[::-1])
    worse = sc.describe_verdict(against(replace(analysis, results=(blind,)), truth), MONEY)
    assert "trails your score, so keep to that" in worse.sentence.split(":")[0]
    beaten = against(replace(analysis, results=(blind,)), truth)
    assert "not those of your score" in rival_warning(beaten.plan(MONEY))
    assert rival_warning(against(analysis, -truth).plan(MONEY)) is None
    assert "your" not in sc.describe_verdict(analysis, MONEY).sentence


def test_with_several_offers_the_rival_gets_the_best_and_segments_show_each():
    rng, count = np.random.default_rng(0), 4500
    arm, app = rng.choice(["control", "push", "letter"], count), rng.random(count) < 0.4
    lift = 2 * np.where(app, arm == "push", arm == "letter")
    table = pd.DataFrame(
        {"treatment": arm, "app": app, "current_rule": app, "outcome": rng.poisson(2 + lift)}
    )
    campaign = sc.read_campaign(table, choices=sc.Choices(arms=sc.Arms("control", ("letter", "push"))))
    several, money = sc.analyze(campaign.experiment, checks=False), sc.Economics(1, cost=(0.5, 1))
    rival = several.decide(money).rival
    assert (rival.offer, rival.standing) == ("push", "beats")
    assert rival.lead.low < 0.6 * 1.5 < rival.lead.high
    rows, profit = sc.segment_effects(several, "app", money), [1.5, -0.5, -1, 1]
    assert ((rows["profit_low"] < profit) & (profit < rows["profit_high"])).all()
    assert rows["targeted"].tolist() == [1, 0, 0, 1]
