"""Each figure has one meaning, wherever it is shown."""

import html
import json
import re
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate_core as sc
from surrogate_core.project.project import Pin
from surrogate_core.report import charts
from surrogate_core.report.assumptions import assumptions
from surrogate_core.report.formatting import money
from surrogate_core.report.headline import figures
from surrogate_core.report.scoring import sending_advice
from surrogate_core.report.summary import summary_json
from surrogate_core.report.tables import pins_table
from tests.presentation.cases import MONEY, clear_case, projected_case


@cache
def case():
    data = sc.simulate("one-segment", customers=1500, history_customers=500, horizon=4, strength=3)
    others, _ = sc.simulate_customers("one-segment", 2500)
    project = sc.Project(
        sc.Campaign(data.experiment, data.history), analysis=sc.analyze(data.experiment, data.history)
    )
    return project, sc.fit(data.experiment, data.history).predict(others)


ECONOMICS = st.builds(
    sc.Economics,
    order_value=st.floats(20, 80),
    margin=st.floats(0.2, 0.9),
    cost=st.floats(0.5, 25),
    discount=st.sampled_from([0, 0.1]),
    offer_periods=st.sampled_from([None, 2]),
    budget=st.sampled_from([None, 3000]),
    max_share=st.sampled_from([1, 0.3]),
)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(ECONOMICS, st.booleans(), st.sampled_from([0, 0.2]))
def test_sentence_tiles_tables_report_and_summary_agree(economics, others, holdout):
    base, scored = case()
    project = replace(
        base,
        economics=economics,
        scored=scored if others else None,
        holdout=holdout,
        pins=(Pin("Now", economics),),
    )
    summary, page, table = (
        json.loads(summary_json(project)),
        html.unescape(sc.render_report(project)),
        project.audience(),
    )
    tiles, [pin] = (
        {each.label: each for each in figures(project.plan)},
        pins_table(project).to_dict("records"),
    )
    sent, profit, cost = (
        table["treatment" if holdout else "target"].sum(),
        summary["profit"],
        summary["audience"]["cost"],
    )

    assert summary["sentence"] in page and all(
        f"<strong>{each.value}</strong>" in page for each in tiles.values()
    )
    assert (pin["Recipients"], pin["Cost"], pin["Profit"]) == (sent, cost, profit["estimate"])
    assert summary["audience"]["targeted"] - summary["audience"]["held_out"] == sent
    assert tiles["Recipients"].value == f"{sent:,}" and cost <= (economics.budget or cost) + 1e-6
    assert profit["estimate"] == pytest.approx(economics.margin * summary["extra_revenue"] - cost)
    assert profit["low"] <= profit["estimate"] <= profit["high"] and profit["estimate"] >= 0
    if sent:
        assert (tiles["Profit"].value, tiles["Cost"].value) == (money(profit["estimate"]), money(cost))
        assert all(
            words in summary["sentence"]
            for words in (f"{sent:,} of", tiles["Profit"].value, tiles["Profit"].detail)
        )
    if sent and not others and not holdout and summary["best_guess"] == "target":
        listed = charts.policy_chart(project.analysis, economics).table.iloc[0]
        shown = [listed[f"Profit{end}"] for end in ("", ", low", ", high")]
        assert shown == pytest.approx(list(profit.values()))


def test_nothing_is_called_profit_until_money_is_entered():
    for project in (case()[0], replace(projected_case(), economics=sc.Economics(order_value=40), pins=())):
        page, summary = sc.render_report(project), json.loads(summary_json(project))
        shown = re.sub(r"<script.*?</script>|<style.*?</style>", "", page, flags=re.S)
        assert "profit" not in shown.lower()
        assert summary["profit"] is None and "purchases" in summary["sentence"]


def test_the_currency_the_offer_and_the_horizon_are_named():
    economics = sc.Economics(40, 0.3, 5, currency="€", offer_name="Spring <b>coupon", period_unit="week")
    project = replace(case()[0], economics=economics)
    sentence = json.loads(summary_json(project))["sentence"]
    assert re.search(r"with Spring <b>coupon: .* a profit of €[\d,]+ within 4 weeks", sentence)
    assert "<b>coupon" not in sc.render_report(project)


def test_an_empty_list_is_not_said_to_be_sent():
    base, _ = case()
    advice = [
        sending_advice(replace(base, economics=sc.Economics(1, cost=cost)).audience(), "it")
        for cost in (0, 1e6)
    ]
    assert advice == ["Send to everyone in it.", "There is no one to send to, so it lists no one."]


def test_the_gain_from_choosing_follows_from_the_figures_beside_it():
    plan = clear_case().analysis.plan(sc.Economics(40, 0.625, 2))
    tile = figures(plan)[5]
    for_all = plan.verdict.all_over_none.estimate * len(plan.target)
    assert (tile.label, tile.value) == ("Gain from choosing", money(plan.profit.estimate - for_all))
    assert f"{for_all:,.0f}" in tile.detail
    assert "margin of 62.5%" in " ".join(assumptions(clear_case().analysis, plan))


def test_the_long_term_outcome_has_one_lead_on_every_page():
    project, waiting = clear_case(), sc.Method("long-term")
    compared = project.analysis.compare(MONEY).set_index("imputation").at["long-term", "profit_gain"]
    swept = sc.sweep_table(project.sweep, MONEY).query("imputation == 'long-term'")["profit_gain"]
    assert [*swept, compared] == pytest.approx(
        [project.analysis.verdict(MONEY, waiting).list_gain.estimate] * (len(swept) + 1)
    )


def test_the_surrogacy_finding_passes_only_where_its_band_holds_zero():
    for seed in range(6):
        data = sc.simulate("paper", customers=3000, history_customers=500, horizon=5, seed=seed)
        findings = sc.analyze(data.experiment, data.history, sc.Settings(t0=2, splits=4)).findings
        [found] = (each for each in findings if each.code == "surrogacy")
        [point] = (each for each in found.evidence.points if each.label == "2")
        assert ("Chance can explain" in found.message) == (point.low <= 0 <= point.high)
