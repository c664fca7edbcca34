"""What is said of money in the data, of plainly named outcomes, and where there is no verdict."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.report import charts
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.names import aim, benefit_unit

TREATED = np.arange(800) % 2
REVENUE = 20.0 + 30 * TREATED + np.tile([-5, -5, 5, 5], 200)


def project_of(economics, roles=None, **columns):
    table = pd.DataFrame({"treatment": TREATED, "revenue": REVENUE} | columns)
    campaign = sc.read_campaign(table, None, sc.Choices(roles=sc.Roles(outcomes=("revenue",), **roles or {})))
    analysis = sc.analyze(campaign.experiment)
    return sc.Project(campaign, analysis.settings, economics, analysis)


def test_inputs_from_the_data_are_weighed_too():
    project = project_of(
        sc.Economics(amounts="before-discount", currency="€"),
        {"margin": "gm", "cost": "postage", "discount": "off"},
        gm=0.5,
        postage=2,
        off=4 * TREATED,
    )
    # Each of 800 customers brings 15 of margin, for 4 of discount and 2 of postage.
    table = sensitivity_chart(project).table
    assert list(table["Input"]) == ["Margin in the data", "Discount in the data", "Cost in the data"]
    assert list(table["20% higher"] / 800) == pytest.approx([12, 8.2, 8.6], rel=0.01)
    actions = charts.action_map_chart(project.analysis, project.economics)
    assert actions.sentence.startswith("At each customer's own margin") and "by €" in actions.sentence
    assert actions.table["Cost"].is_unique


def test_an_offer_that_is_not_priced_as_entered_says_so():
    coded = project_of(sc.Economics(margin=0.5), {"coupons_used": "used"}, used=TREATED)
    assert "count as free" in money_assumed(coded.plan)
    recorded = project_of(sc.Economics(margin=0.5, discount=0.3), {"discount": "off"}, off=4 * TREATED)
    assert "the data records, not the 30% entered" in money_assumed(recorded.plan)


def test_arms_that_cannot_be_compared_give_the_report_no_effect():
    lossy = (np.arange(8000) % 1000 < 424) * 1
    project = project_of(sc.Economics(margin=0.5), treatment=lossy, revenue=np.resize(REVENUE, 8000))
    page = sc.render_report(project)
    assert "No advice" in page
    assert not any(words in page for words in ("reatment changes", "This assumes", "effect by fifth of"))


@pytest.mark.parametrize(
    ("column", "values", "goal", "gain"),
    [
        ("churned", [0, 1], "to reduce churn", "churn avoided"),
        ("complaints", [0, 2], "to reduce complaints", "complaints avoided"),
        ("defaulted", [0, 1], "to reduce cases of 'defaulted'", "cases of 'defaulted' avoided"),
        ("converted", [0, 1], "to increase conversions", "conversions"),
        ("outcome", [0, 2], "to increase units of 'outcome'", "units of 'outcome'"),
    ],
)
def test_an_outcome_is_spoken_of_as_a_noun(column, values, goal, gain):
    table = pd.DataFrame({"treatment": TREATED, column: np.repeat(values, 400)})
    experiment = sc.read_experiment(table, outcomes=column)
    assert (aim(experiment), benefit_unit(experiment)) == (goal, gain)
    chart = charts.arm_charts(experiment)[0]
    assert chart.title.endswith("by group") and list(chart.table["Group"]) == ["Control", "Treated"]
