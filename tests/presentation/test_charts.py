import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from surrogate_core.analysis.timing import sweep_table
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.economics import Economics
from surrogate_core.project.auditing import Audit
from surrogate_core.report import charts
from surrogate_core.report.formatting import money
from surrogate_core.report.methods import method_answer
from surrogate_core.report.names import VERDICT_NAMES
from surrogate_core.report.style import look_of
from surrogate_core.report.tables import readable
from tests.presentation.cases import HTML, MONEY, bare_case, clear_case, every_chart, projected_case


def leaves(node):
    if isinstance(node, dict | list):
        return [leaf for part in (node.values() if isinstance(node, dict) else node) for leaf in leaves(part)]
    return [node]


def with_priority(analysis, priority):
    return replace(analysis, results=(replace(analysis.results[0], priorities=priority),))


@pytest.mark.parametrize(
    ("case", "economics"),
    [
        (clear_case, MONEY),
        (clear_case, Economics(1, margin=0, cost=1e6, max_share=0)),
        (projected_case, replace(MONEY, budget=900, discount=0.1)),
        (bare_case, Economics()),
    ],
)
def test_every_chart_is_a_summary_with_one_sentence_and_no_live_text(case, economics):
    for chart in every_chart(replace(case(), economics=economics)):
        assert chart.sentence.endswith(".")
        assert not re.search(r"\b(nan|inf|None)\b", chart.sentence), chart.sentence
        assert 0 < len(readable(chart.table)) <= 150
        assert chart.figure.layout.xaxis.title.text
        for trace in chart.figure.data:
            assert len(trace.x) <= 150
            assert not any(isinstance(place, str) for place in (*trace.x, *trace.y))
        for text in leaves(json.loads(chart.figure.to_json())):
            assert not re.search(r"<(?!br>|/?extra>)|\$", str(text)), text


def test_hostile_names_reach_the_charts_that_the_test_above_checks():
    analysis = clear_case().analysis
    for chart in (charts.drivers_chart(analysis), charts.profile_chart(analysis)):
        assert HTML in chart.sentence
        assert any(tick.startswith("&lt;img") for tick in chart.figure.layout.yaxis.ticktext)
    assert "is 00123" in charts.rule_chart(analysis, MONEY).sentence


def test_quintiles_stay_in_the_predicted_order():
    analysis = clear_case().analysis
    upside_down = with_priority(analysis, -analysis.result().priorities)
    chart = charts.gates_chart(upside_down)
    predicted, actual, true = chart.figure.data
    assert actual.y[0] < actual.y[-1]
    for trace, column in [(predicted, "predicted"), (actual, "actual"), (true, "true")]:
        assert trace.y == pytest.approx(upside_down.gates()[column].tolist())
    assert "wrong order" in chart.sentence
    assert "worse than a random order" in charts.toc_chart(upside_down).sentence


def test_a_quintile_that_lacks_an_arm_is_marked():
    analysis = clear_case().analysis
    chart = charts.gates_chart(
        with_priority(analysis, analysis.experiment.treated + analysis.tie_break / 1e5)
    )
    assert [note.text for note in chart.figure.layout.annotations] == ["not estimable"] * 4
    assert "cannot be compared" in chart.sentence
    assert readable(chart.table)["Measured (95% range)"][0] == "not estimable"


def test_an_interval_that_covers_zero_makes_no_claim():
    analysis = bare_case().analysis
    assert "does not show" in charts.toc_chart(analysis).sentence
    unclear = Interval(0.5, -0.1, 1.1)
    audit = Audit(100, 0, 0.5, False, unclear, unclear, unclear, None, None)
    assert charts.audit_chart(audit, analysis.experiment).sentence.startswith("The data cannot tell")


def test_policies_are_totals():
    analysis = clear_case().analysis
    chart, policies = charts.policy_chart(analysis, MONEY), analysis.profit(MONEY)
    assert chart.table["Send to"].iloc[-1] == "Current rule, as measured"
    assert np.allclose(chart.table["Profit"], 2000 * policies["gain"])
    assert np.allclose(chart.table["Earned per customer (the paper's formula)"], policies["paper_profit"])
    assert f"by {money(2000 * analysis.verdict(MONEY).list_gain.estimate)} (95%" in chart.sentence


@pytest.mark.parametrize("changes", [{}, {"budget": 900}, {"cost": 0.01}, {"cost": 900}])
def test_the_picture_beside_the_advice_agrees_with_its_figures(changes):
    plan = replace(clear_case(), economics=replace(MONEY, currency="EUR", **changes), holdout=0.2).plan
    chart = charts.choices_chart(plan)
    listed, blanket, nobody, rule = chart.table["Profit over no campaign"]
    advised = {"target": listed, "treat_all": blanket, "treat_none": nobody}[plan.verdict.best_guess]
    assert advised == pytest.approx(plan.profit.estimate) and nobody == 0
    assert advised - max(blanket, 0) == pytest.approx(plan.lead.estimate, rel=0.02, abs=1)
    assert advised - rule == pytest.approx(plan.decision.rival.total_lead.estimate)
    assert chart.figure.data[0].text == (f"{money(listed)} EUR",)


def test_the_chosen_point_is_the_audience():
    analysis = clear_case().analysis
    point = charts.profit_curve_chart(analysis, MONEY).figure.data[-1]
    assert point.x[0] == pytest.approx(analysis.targets(MONEY)["target"].mean())
    assert point.y[0] == pytest.approx(analysis.plan(MONEY).profit.estimate)


@pytest.mark.parametrize(
    "economics", [Economics(40, 0.37, 11.3), Economics(40, 1, 0.01), Economics(40, 0.93, 900)]
)
def test_one_cell_of_the_map_is_todays_verdict(economics):
    analysis = clear_case().analysis
    table = charts.action_map_chart(analysis, economics).table
    own = table[(table["Margin"] == economics.margin) & (table["Cost"] == economics.cost)]
    assert own["Advice"].tolist() == [VERDICT_NAMES[analysis.verdict(economics).verdict]]
    assert table["Cost"].min() == 0


def test_the_leading_group_and_those_behind_are_named():
    assert (
        "until the horizon is observed"
        in charts.comparison_charts(projected_case().analysis, MONEY)[0].sentence
    )
    analysis = clear_case().analysis
    good = analysis.result()
    twin = replace(good, method=Method("separate", "t"))
    bad = replace(good, method=Method("long-term", "s"), priorities=1 - good.priorities)

    def compared(*results):
        return charts.comparison_charts(replace(analysis, results=results), MONEY)[0]

    assert compared(bad, twin).sentence.startswith("Separate imputation + T-learner ranks customers clearly")
    assert "cannot tell these methods apart" in compared(good, twin).sentence
    chart = compared(bad, good, twin)
    leading, behind = chart.sentence.split("Clearly behind")
    assert leading.startswith("2 of 3 methods lead")
    assert ": Long-term outcome with S-learner. The more methods you compare, the wider" in behind
    assert chart.table["Standing"].tolist() == ["Behind", "Leading group", "Leading group"]

    for results, words in [
        ((good,), "the Automatic method. Its ranking of customers for this offer is clearly better"),
        ((bad, twin), "its lead is clear. The one in use is clearly worse."),
        ((twin, bad), "its lead is clear. The list comes from it."),
        ((good, twin), "its lead may be luck"),
    ]:
        said = method_answer(replace(analysis, results=results), of_one_offer=True)
        assert words in said and len(said.split()) <= 30
    assert "can be named best until all 5" in method_answer(projected_case().analysis)


def test_the_sweep_draws_the_long_term_level_and_prices_the_wait():
    project = clear_case()
    early_only = [replace(point, results=point.results[:1]) for point in project.sweep[::-1]]
    ranking, profit = charts.sweep_charts(early_only, MONEY, reference=project.analysis)
    [level] = (each for each in ranking.figure.data if each.line.color == look_of(Method("long-term")).colour)
    assert level.y == pytest.approx([project.analysis.autoc(Method("long-term")).estimate] * 2)
    assert "from period 1 to 2" in ranking.sentence
    for lead in sweep_table(early_only, MONEY)["profit_gain"]:
        assert f"{money(len(project.plan.target) * lead)} (95% range" in profit.sentence


def test_presenting_and_saving_import_no_model_library():
    script = (
        "import sys, surrogate_core.report.report, surrogate_core.project.steps, surrogate_core.cli.options;"
        "print([name for name in ('sklearn', 'scipy.stats', 'econml', 'streamlit') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
