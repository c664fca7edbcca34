import json
from dataclasses import replace
from html import unescape

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.trade_off import spared, trade_off, unguarded
from surrogate_core.project import steps
from surrogate_core.project.project import Pin, Project
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.assumptions import assumptions
from surrogate_core.report.charts.guardrails import guardrail_charts
from surrogate_core.report.guardrails import guardrail_notes
from surrogate_core.report.headline import figures
from surrogate_core.report.report import render_report
from surrogate_core.report.scoring import scoring_json, scoring_sentences
from surrogate_core.report.summary import summary_json
from surrogate_core.report.tables import money_words, pins_table, settings_table
from surrogate_core.simulation.flash_sale import GUARDRAIL, flash_sale

MONEY = sc.Economics(40, 0.3, 2)


@pytest.fixture(scope="module")
def project():
    campaign = flash_sale(12_000)
    unmoved = (np.random.default_rng(1).random(12_000) < 0.01) * 1.0
    metrics = {**campaign.experiment.metrics, "complaints": unmoved}
    experiment = replace(campaign.experiment, metrics=metrics, guardrails=(GUARDRAIL, "complaints"))
    return steps.fitted(Project(replace(campaign, experiment=experiment), economics=MONEY), None, None, None)


def under(project, **said):
    return replace(project, economics=replace(MONEY, guardrails=(sc.Guardrail(GUARDRAIL, **said),)))


def true_events(project, rows):
    opened = project.campaign.experiment.covariates["share_of_emails_opened"]
    return np.where(opened < 0.25, 0.038, 0.002)[rows].sum()


def test_a_raised_guardrail_is_told_and_an_unmoved_one_is_only_listed(project):
    summary, page = json.loads(summary_json(project)), unescape(render_report(project))
    raised, unmoved = summary["guardrails"]
    test = project.campaign.experiment
    assert (raised["name"], raised["raised"], unmoved["raised"]) == (GUARDRAIL, True, False)
    assert raised["rate"] == pytest.approx(test.metrics[GUARDRAIL][~test.treated].mean(), rel=0.02)
    assert raised["extra"]["low"] < true_events(project, project.plan.recipients) < raised["extra"]["high"]
    note = summary["verdict_notes"][0]
    assert f"This list would cause about {raised['extra']['estimate']:.0f} more" in note and note in page
    (finding,) = (each for each in summary["findings"] if each["code"] == "guardrail")
    assert finding["level"] == "warning" and page.count(finding["message"]) == 2
    assert "complaints" not in " ".join([finding["message"], *summary["verdict_notes"]])
    assert "Profit against extra 'unsubscribes'" in page and "against extra 'complaints'" not in page


@pytest.mark.parametrize("said", [{"cost": 0}, {"cost": 100}, {"limit": 0}, {"limit": 20}])
def test_a_cost_or_a_limit_ends_the_warning_and_is_stated(project, said):
    own, ((field, value),) = under(project, **said), said.items()
    assert "guardrail" not in [each.code for each in own.findings]
    label = f"{'Cost per event of' if field == 'cost' else 'Limit on extra'} 'unsubscribes'"
    assert dict(settings_table(own.analysis, own.economics).to_numpy())[label] == str(value)
    assert f"{label.lower()} {value}" in money_words(own.economics, ())
    pins = pins_table(replace(own, pins=(Pin("free", MONEY), Pin("guarded", own.economics))))
    assert pins[label].fillna(-1).tolist() == [-1, value]
    stated = assumptions(own.analysis, own.plan)
    assert GUARDRAIL in stated[0] and any("not projected" in each for each in stated)
    assert guardrail_charts(own)[0].table["Recipients"].iloc[-1] == project.plan.recipients.sum()


def test_the_headline_adds_up_with_a_price(project):
    shown = {each.label: each.value.replace(",", "") for each in figures(under(project, cost=100).plan)}
    costs = float(shown["Cost"]) + float(shown["Cost of extra events"])
    assert float(shown["Cost of extra events"]) > 100
    assert 0.3 * float(shown["Extra revenue"]) - costs == pytest.approx(float(shown["Profit"]), abs=2)


@pytest.mark.parametrize("sending", [{}, {"holdout": 0.2, "explore": 0.05}])
def test_each_point_of_the_trade_is_what_its_limit_gives(project, sending):
    project = replace(project, **sending)
    curve = trade_off(project.plan, GUARDRAIL, project.plan_for if sending else None)
    assert len(curve) > 5 and (curve["events"] <= curve["limit"]).all()
    for limit, count, profit in curve[["limit", "recipients", "profit"]].to_numpy()[[0, 3, -1]]:
        plan = under(project, limit=None if np.isinf(limit) else limit).plan
        assert (plan.recipients.sum(), plan.profit.estimate) == (count, pytest.approx(profit))
    with pytest.raises(InputError, match="no guardrail 'returns'"):
        trade_off(project.plan, "returns")


def test_the_spared_are_those_whom_the_offer_puts_off(project):
    own = under(project, limit=30)
    left, sent = spared(own.plan), own.plan.recipients
    assert np.array_equal(unguarded(own.plan).target, project.plan.target)
    assert true_events(own, left) / left.sum() > 2 * true_events(own, sent) / sent.sum()
    sentence = guardrail_charts(own)[-1].sentence
    assert f"spare {left.sum():,} customers" in sentence and "most in share_of_emails_opened" in sentence
    assert guardrail_charts(project)[-1] is None


def test_a_running_test_and_several_offers_have_their_own_words(project):
    reading, basis = project.plan.guardrails[0], project.plan.basis
    rises = sc.Interval(0.012, 0.01, 0.014), sc.Interval(0.001, 0, 0.002)
    reading = replace(reading, rate=0.007, rises=rises, extra=sc.Interval(157, 120, 195))
    assert guardrail_notes([reading], MONEY, replace(basis, offers=("a", "b")), True, True) == [
        "Per 100 customers, 'unsubscribes' goes from 0.70 with no offer to 1.9 with 'a' and 0.80 with 'b'. "
        "Today's best list would cause about 157 more (95% range 120 to 195) in the periods observed so "
        "far; later ones are not counted."
    ]


def test_a_saved_model_tells_of_its_guardrails(project):
    others = flash_sale(3000, seed=1).experiment.covariates.assign(customer_id=range(10**6, 10**6 + 3000))
    scoring = steps.model_of(under(project, cost=50)).score(NamedBytes("new.csv", others.to_csv().encode()))
    entry = json.loads(scoring_json(scoring))["guardrails"][0]
    assert entry["charge"] == pytest.approx(50 * entry["extra"]["estimate"])
    assert f"At 50.00 each they cost {entry['charge']:,.0f}" in " ".join(scoring_sentences(scoring))
