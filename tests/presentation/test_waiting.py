import json
import re
from dataclasses import replace

import numpy as np
import pytest

import surrogate_core as sc
from surrogate_core.analysis.segments import segment_effects
from surrogate_core.analysis.timing import decided_then
from surrogate_core.cli import main
from surrogate_core.policy.waiting import Waiting
from surrogate_core.project.project import Pin
from surrogate_core.report import charts
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.formatting import money
from surrogate_core.report.headline import figures
from surrogate_core.report.offer_kind import projection_note
from surrogate_core.report.season import season_note
from surrogate_core.report.summary import summary_json
from surrogate_core.report.tables import pins_table
from surrogate_core.report.timing import describe_timing
from surrogate_core.report.verdict import describe_plan
from tests.presentation.cases import waiting_case


def with_money(project, **changes):
    return replace(project, economics=replace(project.economics, **changes))


def words_of(project):
    return describe_plan(project.finished_analysis(), project.plan)


def test_the_headline_names_the_week_the_risk_and_todays_list():
    project = waiting_case()
    plan, text = project.plan, words_of(project)
    assert text.sentence.startswith(f"Wait, and come back after week {plan.timing.until}.")
    for figure in (plan.timing.risk * 1500, plan.today.profit.low, plan.today.profit.high):
        assert money(figure) in text.sentence
    assert text.notes[0].startswith("What kind of offer is it? Answering may settle this sooner.")
    assert [each.value for each in figures(plan)[:2]] == ["On hold", f"{plan.today.recipients.sum():,}"]
    assert describe_timing(project).label == text.label


def test_deciding_now_gives_the_list_and_keeps_the_advice():
    held, now = waiting_case(), with_money(waiting_case(), decide_now=True)
    assert f"Waiting until after week {held.plan.timing.until} was advised" in words_of(now).sentence
    assert "(clear" not in str(words_of(now))
    before, after = (json.loads(summary_json(each)) for each in (held, now))
    assert before["timing"]["advice"] == after["timing"]["advice"] == "wait"
    assert (before["profit"]["estimate"], after["timing"]["today"]) == (0, None)
    assert before["timing"]["today"]["profit"] == after["profit"]
    assert before["timing"]["today"]["recipients"] == len(now.recipients()) > len(held.recipients()) == 0


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        (Waiting("wait", 5, 1.0, 2.0, True), "It is too early to tell: in 2 weeks, there is no clear change"),
        (Waiting(too_early=True), "No effect shows"),
    ],
)
def test_a_test_in_which_nothing_has_moved_says_so(timing, words):
    project = replace(waiting_case())
    vars(project.plan)["timing"] = timing
    assert words in " ".join([words_of(project).sentence, *words_of(project).cautions])
    assert "narrow" not in str(words_of(project))


def test_what_ifs_and_the_report_show_todays_list():
    held = replace(waiting_case(), pins=(Pin("As now", waiting_case().economics),))
    analysis, now = held.analysis, with_money(held, decide_now=True)
    assert pins_table(held)["Today's best list"][0] == pins_table(now)["Recipients"][0] > 0
    assert sensitivity_chart(held).table.equals(sensitivity_chart(now).table)
    assert segment_effects(analysis, "x1", held.economics)["targeted"].any()
    page = sc.render_report(held)
    assert "The kind of offer is not known." in page and "what may follow" in page
    assert not re.search(r"\(clear\b|clearly the best", page[page.index("<main>") : page.index("</main>")])


@pytest.mark.parametrize(
    ("kind", "ruled_out"),
    [
        (None, ""),
        ("stock-up", "an effect that builds and one that has not begun."),
        ("retention", "a payback."),
    ],
)
def test_the_note_says_what_the_answer_rules_out(kind, ruled_out):
    plan = with_money(waiting_case(), offer_kind=kind).plan
    assert projection_note(plan).partition("rules out ")[2] == ruled_out


def test_the_course_ends_at_the_average_effect_and_marks_the_decision():
    analysis = waiting_case().analysis
    course = analysis.course().set_index(["source", "period"])
    assert list(course.loc["expected", 10]) == pytest.approx(list(vars(analysis.average_effect()).values()))
    assert course.loc["measured", 2]["effect"] == pytest.approx(analysis.dr_scores.effect.mean().estimate)
    assert [charts.course_chart(analysis, until).figure.layout.shapes[0].x0 for until in (None, 5)] == [2, 5]


def test_the_sweep_says_when_waiting_was_advised():
    project = waiting_case()
    points = list(sc.sweep_t0(project.analysis, [1]))
    until = decided_then(points[0], project.economics, sc.Method()).timing.until
    _, profit = charts.sweep_charts(points, project.economics)
    assert list(profit.table["Advice then"]) == [f"Wait until after week {until}" if until else "Decide"]


def test_a_peak_is_named_with_the_level_of_the_money():
    plan = waiting_case().plan
    basis = replace(plan.basis, season=(2.0, 2.5, 1.0, 0.5))
    note = season_note(basis, plan.economics)
    assert "2 to 2.5 times the normal level in weeks 1 to 2 and 0.5 times the normal level in week 4" in note
    assert "for normal weeks" in note
    assert "like those tested" in season_note(basis, replace(plan.economics, level="tested"))
    assert season_note(replace(basis, season=()), plan.economics) is None


def test_a_saved_model_holds_its_list_and_the_audit_says_so(tmp_path, monkeypatch, capsys):
    project = waiting_case()
    monkeypatch.chdir(tmp_path)
    sc.save_model(project, "model.zip")
    experiment = project.campaign.experiment
    experiment.covariates.assign(customer_id=np.arange(1500)).to_csv("new.csv", index=False)
    score = ["score", "--model", "model.zip", "--customers", "new.csv", "--out"]
    assert main([*score, "held"]) == 0
    printed = capsys.readouterr().out
    assert "Wait, and come back after week" in printed and "--decide-now" in printed
    assert main([*score, "now", "--decide-now"]) == 0
    assert "was advised" in capsys.readouterr().out
    held, now = (json.loads((tmp_path / name / "scoring.json").read_text()) for name in ("held", "now"))
    assert held["timing"]["today"]["recipients"] == now["audience"]["targeted"] > held["audience"]["targeted"]
    with pytest.raises(sc.InputError, match="was on hold"):
        sc.read_audience("held/targets.csv")
    with pytest.raises(sc.InputError, match="was on hold"):
        sc.audit(experiment, project.audience(), project.economics)
