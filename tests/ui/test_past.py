import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surrogate_core.analysis.track_record import track_record
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Description
from surrogate_core.project.formats.archive import open_project, project_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.charts.track_record import record_charts
from surrogate_core.report.headline import figures
from surrogate_core.report.past import past_sentences, record_sentence
from surrogate_core.report.report import render_report
from surrogate_core.report.summary import summary_json
from surrogate_core.simulation.frames import experiment_frame
from surrogate_core.simulation.series import finished_campaigns, running_test
from surrogate_core.ui import pages
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.drafts import SendRequest
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.past import on_offer, start_choosing, switch_past
from surrogate_core.ui.state.projects import as_project, restore, whole_project
from surrogate_core.ui.state.sending import start_preview
from surrogate_core.ui.state.workspace import Dataset, Workspace
from tests.ui.conftest import wait
from tests.ui.test_pages import labelled, opened, words

MONEY, BROWSER, OTHER_BROWSER = Economics(45, 0.3, 12), "a" * 64, "b" * 64
MARKUP = "<img src=x> *spring*.csv"
PAST = [each.take(np.arange(2500)) for each in finished_campaigns()[:3]]


def table(name, experiment):
    return NamedBytes(name, experiment_frame(experiment).to_csv(index=False).encode())


def holding(experiment, workspace=None):
    workspace = workspace or Workspace()
    workspace.load(Dataset(Campaign(experiment), experiment.source), MONEY)
    return workspace


def shown(workspace):
    return as_project(workspace, workspace.results)


@pytest.fixture(scope="module")
def fitted():
    """A test without a history, which has learned from two uploaded tables."""
    workspace = holding(running_test()[0].take(np.arange(2500)))
    start_choosing(workspace, [], [table(MARKUP, PAST[0]), table("autumn.csv", PAST[1])])
    wait(workspace.jobs)
    start_analysis(workspace)
    wait(workspace.jobs)
    assert not workspace.jobs.endings
    return workspace


@pytest.fixture
def workspace(fitted):
    return replace(fitted, results=replace(fitted.results))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("SURROGATE_STORE", str(tmp_path))
    yield
    keeping.IN_MEMORY.clear()


def keep(workspace, browser):
    keeping.Kept(workspace, browser).save()
    keeping.flush()


def test_the_record_adds_up_money_and_not_shares():
    record = pd.DataFrame({"period": 3, "earned": [9.0, 0.1], "stake": [9.0, 1.0], "right": [True, False]})
    assert record_sentence(record, 3, "week") == (
        "Deciding at week 3 would have been right in 1 of 2 past campaigns, "
        "and earned 91% of what was at stake, as estimated."
    )
    assert record_sentence(record.assign(stake=0.0), 3, "week").endswith("2 past campaigns.")


def test_page_report_and_summary_say_the_same_and_keep_names_as_text(workspace):
    project = shown(workspace)
    said = past_sentences(project.analysis, MONEY)
    assert MARKUP in said[0] and "assumes that after week 3" in said[1] and "of 2 past" in said[2]
    assert json.loads(summary_json(project))["past"]["sentences"] == said
    page = opened(pages.RESULTS, workspace)
    assert all(sentence in words(page) for sentence in said[1:])
    assert not any(MARKUP in each.value for each in page.markdown)
    report = render_report(project)
    assert said[2] in report and "<img src=x>" not in report and "Projected against final" in report


def test_the_chart_sets_each_projection_against_its_final_effect(workspace):
    analysis = workspace.results.analysis
    record = track_record(analysis, MONEY)
    dots, rows = record_charts(record, analysis, 2)[1].figure.data[-1], record[record["period"] == 2]
    assert (list(dots.x), list(dots.y)) == (list(rows["final"]), list(rows["projected"]))
    assert "<img" not in "".join(dots.hovertext)


def test_a_saved_project_keeps_what_was_learned_and_can_switch_it(workspace):
    before, reopened = shown(workspace), Workspace()
    assert before.description.files.past == () and before.files.past == (MARKUP, "autumn.csv")
    restore(reopened, open_project(NamedBytes("project.zip", project_bytes(whole_project(workspace)))))
    switch_past(reopened, False)
    wait(reopened.jobs)
    assert reopened.results.analysis.history is None and shown(reopened).campaign.notes == ()
    assert json.loads(summary_json(shown(reopened)))["past"] is None
    switch_past(reopened, True)
    wait(reopened.jobs)
    assert shown(reopened).plan.profit.estimate == pytest.approx(before.plan.profit.estimate)


def test_data_and_model_show_the_horizon_that_the_past_gives(workspace):
    assert "over 20 weeks" in words(opened(pages.DATA, workspace))
    opened(pages.METHOD, workspace)
    assert workspace.settings == workspace.results.analysis.settings


def test_the_next_send_uses_the_same_past_and_keeps_its_traits(workspace):
    test = workspace.dataset.campaign.experiment
    file = NamedBytes(
        "next.csv", test.covariates.assign(customer_id="N" + test.ids).to_csv(index=False).encode()
    )
    workspace.edit(economics=replace(MONEY, decide_now=True))
    terms = Description(economics=workspace.economics, explore=0.1)
    start_preview(workspace, SendRequest(None, file, None, (), terms, None, ()), UNDECIDED)
    wait(workspace.jobs)
    table = workspace.preview.table
    assert table["gain"][table["target"] == 1].sum() == pytest.approx(
        shown(workspace).plan.profit.estimate, rel=0.15
    )
    assert len(workspace.preview.traits) == (table["propensity"] == 0.1).sum() > 0


def test_past_campaigns_outlast_a_restart_and_a_newer_export_but_not_another_test(workspace, store):
    keep(workspace, BROWSER)
    again = keeping.reopen(BROWSER, workspace.id).workspace
    assert (
        again.past.made(again.results.analysis) and shown(again).plan.profit == shown(workspace).plan.profit
    )
    assert holding(running_test()[0], again).past.names == (MARKUP, "autumn.csv")
    assert holding(running_test(1)[0], again).past.names == ()


def test_only_a_browsers_own_campaigns_are_offered_and_a_refusal_changes_nothing(workspace, store):
    keep(holding(PAST[2]), BROWSER)
    keep(holding(PAST[0]), OTHER_BROWSER)
    keep(holding(replace(PAST[1].after(2, False), source="Too young")), BROWSER)
    workspace.results, before = None, workspace.past
    offered = on_offer(workspace, BROWSER)
    assert [*offered] == ["Summer 2023", "Too young", MARKUP, "autumn.csv"]
    start_choosing(workspace, [offered["Too young"]], [])
    wait(workspace.jobs)
    assert "Too young is unfinished" in workspace.jobs.endings[Work.PAST].message and workspace.past is before
    start_choosing(workspace, [offered["Summer 2023"], offered["autumn.csv"]], [])
    wait(workspace.jobs)
    assert (workspace.past.names, workspace.past.files) == (("Summer 2023", "autumn.csv"), ())


def test_those_explored_are_counted_apart_from_the_holdout(workspace):
    workspace.edit(holdout=0.1, economics=replace(MONEY, decide_now=True))
    page = opened(pages.SEND, workspace)
    labelled(page.slider, "Also send to others at random").set_value(10).run()
    rows = shown(workspace).audience().groupby(["target", "treatment"]).size()
    assert rows[0, 1] == pytest.approx(0.1 * rows[0].sum(), rel=0.25)
    detail = figures(shown(workspace).plan)[0].detail
    assert f"{rows[1, 0]} more held out; {rows[0, 1]} drawn at random" in detail
