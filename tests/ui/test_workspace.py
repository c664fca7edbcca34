from dataclasses import replace

import numpy as np
import pytest

from surrogate_core.analysis.run import analyze
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.formats.archive import save_project
from surrogate_core.project.steps import run
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.summary import summary_json
from surrogate_core.simulation.samples import cdnow_files
from surrogate_core.ui.loading.roles import settled_roles
from surrogate_core.ui.state.fitting import start_analysis, start_sweep
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.keeping import Kept
from surrogate_core.ui.state.loading import start_upload
from surrogate_core.ui.state.projects import as_project, restore
from surrogate_core.ui.state.uploads import Upload, attempt_reading
from surrogate_core.ui.state.visits import Visit
from surrogate_core.ui.state.workspace import Workspace

HEADER = "customer_id,treatment,age,current_rule,period_1,period_2"


def table(*rows, header=HEADER, name="test.csv"):
    return NamedBytes(name, "\n".join([header, *rows]).encode())


GOOD = table("a,1,30,1,1,0", "b,0,40,0,0,2", "c,1,50,0,3,1")


def test_the_dashboard_gives_the_results_of_the_api(analysed):
    analysis = analysed().results.analysis
    direct = analyze(analysis.experiment, analysis.history)
    np.testing.assert_array_equal(analysis.effects(), direct.effects())


def test_an_analysis_of_replaced_data_is_never_shown(loaded, finish):
    workspace = loaded()
    start_analysis(workspace)
    workspace.jobs.running[Work.ANALYSIS].wait(300)
    workspace.load(loaded("no-effect").dataset, Economics())
    finish(workspace.jobs)
    assert workspace.results is None


def test_a_swept_t0_is_not_fitted_again(analysed, finish, monkeypatch):
    workspace = analysed()
    results = workspace.results
    start_sweep(workspace, results, Settings(), [1, 2])
    finish(workspace.jobs)
    start_sweep(workspace, results, Settings("myopic"), [1])
    finish(workspace.jobs)
    assert [point.methods for point in results.sweep.points.values()] == [(Method("myopic"),)]
    monkeypatch.setattr(POOL, "submit", None)
    start_sweep(workspace, results, Settings(), [1, 2])
    finish(workspace.jobs)
    assert (list(results.sweep.points), workspace.jobs.endings) == ([1, 2], {})


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (Upload(table("a,1,30,1,1,0", "b,1,40,0,0,2")), "only one arm"),
        (Upload(table("a,1,30,1,1,0", "a,0,40,0,0,2")), "duplicate"),
        (Upload(table("a,1,30,1,1,many", "b,0,40,0,0,2")), "'many'"),
        (Upload(GOOD, table("x,1,1", header="customer_id,period_1,period_2")), "'age'"),
        (Upload(NamedBytes("empty.csv", b"")), "empty.csv"),
    ],
)
def test_bad_input_names_its_cause_and_keeps_what_was_loaded(loaded, finish, upload, cause):
    workspace = loaded()
    dataset = workspace.dataset
    start_upload(workspace, upload)
    finish(workspace.jobs)
    assert cause in workspace.stalled.problem
    assert workspace.dataset is dataset


@pytest.mark.parametrize(
    ("change", "traits", "has_rule"),
    [
        ({"current_rule": None}, ["age"], False),
        ({"covariates": ()}, [], True),
        ({"lifetime": "age"}, [], True),
        ({"current_rule": None, "covariates": ("current_rule",)}, ["current_rule"], False),
    ],
)
def test_a_role_that_was_taken_away_is_not_suggested_again(change, traits, has_rule):
    def read(roles):
        return attempt_reading(Upload(GOOD, choices=Choices(roles)), lambda share, step: None)

    suggested = read(Roles()).roles
    changed = settled_roles(suggested, replace(suggested, **change), HEADER.split(","))
    experiment = read(changed).campaign.experiment
    assert (list(experiment.covariates), experiment.current_rule is not None) == (traits, has_rule)


@pytest.mark.slow
def test_another_horizon_reads_the_log_again_so_that_the_description_repeats_the_run(
    finish, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    orders, groups = (file.data for file in cdnow_files())
    files = [
        NamedBytes("groups.csv", b"".join(groups.splitlines(True)[:1500])),
        NamedBytes("orders.csv", orders),
    ]
    for file in files:
        (tmp_path / file.name).write_bytes(file.data)
    workspace = Workspace()
    start_upload(workspace, Upload(files[0], None, files[1]))
    finish(workspace.jobs)
    workspace.edit(settings=Settings(horizon=8), economics=Economics(margin=0.3, cost=1))
    start_analysis(workspace)
    finish(workspace.jobs)
    project = as_project(workspace, workspace.results)
    assert project.description == workspace.description
    assert summary_json(run(workspace.description)) == summary_json(project)

    # A reopened project has no log to read again, so its description names the project.
    restore(workspace, project)
    workspace.edit(settings=Settings(horizon=6))
    start_analysis(workspace)
    finish(workspace.jobs)
    save_project(shorter := as_project(workspace, workspace.results), "project.zip")
    assert run(shorter.description).analysis.ate() == shorter.analysis.ate()


@pytest.mark.parametrize("editor_begins_first", [True, False])
def test_a_tab_follows_a_change_made_while_it_was_being_drawn(editor_begins_first):
    kept = Kept()
    editor, other = Visit(kept), Visit(kept)
    for tab in (editor, other) if editor_begins_first else (other, editor):
        tab.begin_page("Results")
    kept.workspace.edit(holdout=0.2)
    other.end_page()
    editor.end_page()
    assert other.outdated
    other.begin_page("Results")
    other.end_page()
    assert not other.outdated
