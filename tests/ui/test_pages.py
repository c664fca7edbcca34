import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from surrogate_core.analysis.execution import Runner
from surrogate_core.analysis.run import score_customers
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.finding import Finding
from surrogate_core.domain.locations import app_folder
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import ScoredList
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.report import render_report
from surrogate_core.simulation.campaigns import simulate_customers
from surrogate_core.simulation.frames import experiment_frame
from surrogate_core.simulation.samples import SAMPLES
from surrogate_core.ui import pages
from surrogate_core.ui.server import SHELL
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.keeping import Kept
from surrogate_core.ui.state.loading import start_reading, start_sample, start_simulation
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.visits import Visit
from surrogate_core.ui.state.workspace import Dataset, Results, Whom, Workspace

NEED_RESULTS = [pages.RESULTS, pages.WHAT_IF, pages.SEND]


def opened(page, workspace, **tabs):
    app = AppTest.from_file(str(SHELL), default_timeout=300)
    app.session_state["visit"] = Visit(Kept(workspace))
    app.run().switch_page(str(app_folder() / "pages" / f"{page.name}.py"))
    for key, label in tabs.items():
        app.session_state[key] = label
    assert not app.run().exception
    assert app.title[0].value == page.title
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def words(app):
    kinds = (app.markdown, app.subheader, app.caption, app.success, app.info, app.warning, app.error)
    return " ".join(element.value for kind in kinds for element in kind).replace("\\", "")


def test_the_first_page_loads_no_heavy_library():
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
from surrogate_core.ui.state import jobs
jobs.warm_up_soon = lambda: None
app = AppTest.from_file({str(SHELL)!r}, default_timeout=300).run()
heavy = ("sklearn", "scipy.stats", "econml", "duckdb")
print(app.title[0].value, [name for name in heavy if name in sys.modules])
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=app_folder(), capture_output=True, text=True)
    assert run.stdout.strip() == "Surrogate Targeting []", run.stderr


@pytest.mark.parametrize("page", NEED_RESULTS, ids=lambda page: page.name)
def test_a_page_without_results_offers_the_next_step(page, loaded):
    assert "Try it on a sample" in [button.label for button in opened(page, Workspace()).button]
    assert "Run the analysis" in [button.label for button in opened(page, loaded()).button]


@pytest.mark.slow
def test_every_page_says_when_the_settings_have_moved_on(analysed):
    workspace = analysed()
    workspace.edit(settings=Settings(seed=1))
    for page in (pages.METHOD, *NEED_RESULTS):
        assert "The settings have changed" in words(opened(page, workspace))


def test_changing_the_economics_fits_nothing_and_carries_to_other_pages(analysed, monkeypatch):
    workspace = analysed()
    monkeypatch.setattr(Runner, "run", None)
    app = opened(pages.WHAT_IF, workspace)
    assert workspace.economics == Economics(30, 0.4, 5)
    labelled(app.slider, "Margin").set_value(7.0)
    labelled(app.slider, "Largest share to send to").set_value(20.0)
    labelled(app.toggle, "Limit the budget").set_value(True).run()
    labelled(app.slider, "Budget").set_value(200.0).run()
    expected = Economics(30, 0.07, 5, budget=200, max_share=0.2)
    assert not app.exception
    assert (workspace.economics, workspace.jobs.running) == (expected, {})
    audience = workspace.results.analysis.targets(expected)["target"].sum()
    for page in (pages.WHAT_IF, pages.RESULTS, pages.SEND):
        assert f"end to {audience:,} " in words(opened(page, workspace))
    assert workspace.economics == expected
    labelled(app.button, "Reset").click().run()
    assert workspace.economics == Economics(30, 0.4, 5)


def test_every_page_spreads_a_budget_over_the_customers_scored(analysed):
    workspace = analysed()
    results = workspace.results
    workspace.edit(economics=Economics(30, 0.4, 5, budget=1500))
    others, _ = simulate_customers("paper", 3000, seed=1)
    [scored] = score_customers(results.analysis.experiment, results.analysis.history, others).values()
    results.lists, results.whom = (ScoredList(others, scored, "others.csv", ()),), Whom.FILE
    # 1,500 pays for 300 customers: a tenth of those scored, but half of the test.
    for page in (pages.RESULTS, pages.WHAT_IF, pages.SEND):
        shown = words(opened(page, workspace))
        assert "end to 300 " in shown and "of the 3,000 customers scored" in shown


def test_looking_at_pages_changes_no_setting(analysed):
    workspace = analysed()
    settings = Settings(("myopic", "single"), ("x", "s"), 2, 8, "trees", 6, "honest", 9)
    economics = Economics(19.99, 1 / 3, 0.015, 0.125, 2, 1234.5, 0.333, "positive-effect")
    workspace.edit(settings=settings, economics=economics)
    for page in (pages.METHOD, pages.RESULTS, pages.WHAT_IF, pages.SEND):
        opened(page, workspace)
        assert (workspace.settings, workspace.economics) == (settings, economics), page.name


def test_a_stated_unit_replaces_periods_on_every_page_and_in_the_report(analysed):
    workspace = analysed()
    workspace.edit(economics=replace(workspace.economics, period_unit="month"))
    for page in (pages.METHOD, *NEED_RESULTS):
        app = opened(page, workspace)
        shown = words(app) + " ".join(chart.proto.spec for chart in app.get("plotly_chart"))
        assert "period" not in shown.lower().replace("one period is a month", ""), page.name
    assert "Retention, by month" in words(opened(pages.DATA, workspace))
    assert "margin 40%; cost per recipient 5" in words(opened(pages.SEND, workspace)).replace("\u2060", "")
    report = render_report(as_project(workspace, workspace.results))
    assert "period" not in report[report.index("<main>") : report.index("<h2>Settings")].lower()


def test_each_tab_shows_its_own_evidence_and_no_other(analysed):
    workspace = analysed()
    workspace.edit(economics=replace(workspace.economics, period_unit="month"))
    marks = {
        "Does the ranking work?": "A GATE (group average treatment effect) is",
        "Who responds": "Who is at the top",
        "Alternatives": "The list against the alternatives",
        "Checks": "checks passed",
        "How the list was made": "Why this T0 and blend",
    }
    for tab, mark in marks.items():
        shown = words(opened(pages.RESULTS, workspace, evidence=tab))
        assert [each for each in marks.values() if each in shown] == [mark]
        assert "period" not in shown.lower(), tab


def test_a_failed_check_is_named_beside_the_advice(analysed):
    workspace = analysed()
    analysis = workspace.results.analysis
    failed = Finding("surrogacy", "warning", "Early weeks mislead", "They do.")
    workspace.show(Results(workspace.dataset, replace(analysis, findings=(failed,))))
    app = opened(pages.RESULTS, workspace)
    labels = [each.label for each in (*app.expander, *app.status)]
    assert any("1 check to look at:** Early weeks mislead" in label for label in labels)


def test_every_imputation_is_added_for_the_verdicts_learner(analysed, finish):
    workspace = analysed()
    app = opened(pages.METHOD, workspace)
    labelled(app.button, "Add every imputation").click().run()
    finish(workspace.jobs)
    assert "Results for 6 methods" in words(app.run()) and "after waiting for the long term" in words(app)
    assert workspace.results.analysis.methods[0] == Settings().methods[0]


def test_an_unfinished_test_is_labelled_projected_and_a_failed_method_gives_its_reason(loaded, finish):
    workspace = loaded(observed_periods=3)
    workspace.edit(settings=Settings(("recommended", "long-term")))
    start_analysis(workspace)
    finish(workspace.jobs)
    workspace.edit_economics(replace(workspace.economics, decide_now=True))
    results = words(opened(pages.RESULTS, workspace, evidence="Still to come"))
    assert "Projected:" in results.replace("\u2060", "")
    assert "The range of the projection" in results
    comparison = words(opened(pages.METHOD, workspace))
    assert "1 method could not run" in comparison
    assert "The long-term total is not observed yet" in comparison.replace("\u2060", "")


def test_a_t0_past_the_data_gets_its_message_and_keeps_the_results(analysed, finish):
    workspace = analysed(observed_periods=3)
    workspace.edit(settings=replace(workspace.settings, t0=7))
    start_analysis(workspace)
    finish(workspace.jobs)
    shown = words(opened(pages.RESULTS, workspace, evidence="Who responds"))
    assert "T0 is 7" in shown
    assert "Who is at the top" in shown


def test_without_a_verdict_no_effect_is_shown_and_no_money_asked_for(loaded, finish):
    workspace = loaded()
    experiment = workspace.dataset.campaign.experiment
    lossy = experiment.take(np.flatnonzero(~experiment.treated | (np.arange(600) % 2 == 0)))
    lossy = replace(lossy, propensity=None, design=replace(lossy.design, planned_share=0.5))
    workspace.load(Dataset(Campaign(lossy, None), "lossy"), Economics(30, 0.4, 5))
    start_analysis(workspace)
    finish(workspace.jobs)
    for page in (pages.RESULTS, pages.WHAT_IF):
        app = opened(page, workspace)
        assert "This test cannot show whom" in words(app) and "95% range" not in words(app)
        assert not (app.number_input or app.slider or app.metric)


def test_a_samples_methods_leave_with_it_and_the_visitors_own_stay(loaded, finish):
    workspace, first = Workspace(), next(iter(SAMPLES.values()))
    campaign = loaded().dataset.campaign
    for own, expected in [(None, Settings()), (Settings(seed=3), Settings(seed=3))]:
        start_sample(workspace, first)
        finish(workspace.jobs)
        assert workspace.settings == first.settings != Settings()
        workspace.change_settings(own or workspace.settings)
        start_simulation(workspace, lambda: campaign)
        finish(workspace.jobs)
        assert workspace.settings == expected


def test_the_sample_is_planned_and_a_size_beyond_it_is_refused(monkeypatch):
    monkeypatch.setattr("surrogate_core.planning.learning.MOST_ROWS", 0)
    workspace = Workspace(entered={"plan-source": "Sample"})
    app = opened(pages.PLAN, workspace)
    labelled(app.button, "Plan the test").click().run()
    for job in list(workspace.jobs.running.values()):
        job.wait(300)
    assert re.search("customers for 10 weeks.* a lift of 10% in purchases", words(app.run()))
    assert not re.search(r"\bperiods?\b", words(app))
    for table in app.dataframe:
        assert table.value.select_dtypes("number").shape == table.value.shape
    labelled(app.number_input, "Customers to draw").set_value(6001).run()
    assert "only 6,000 customers" in words(app) and not app.exception


def test_a_stated_unit_gives_way_to_files_that_show_their_own(loaded, finish):
    workspace, table = Workspace(), experiment_frame(loaded().dataset.campaign.experiment)
    for prefix, expected in [("period_", "week"), ("period_", "week"), ("month_", None)]:
        text = table.to_csv(index=False).replace("period_", prefix)
        first = workspace.dataset is None
        start_reading(workspace, Upload(NamedBytes("test.csv", text.encode())))
        finish(workspace.jobs)
        if first:
            workspace.edit(economics=Economics(period_unit="week"))
        assert workspace.economics.period_unit == expected
