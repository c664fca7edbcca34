import weakref
from dataclasses import replace

from surrogate_core.readers.orders import log
from surrogate_core.simulation.samples import CDNOW_CHOICES, cdnow_files
from surrogate_core.ui.state import uploads
from surrogate_core.ui.state.projects import as_project


def test_an_uploaded_log_is_freed_before_its_lines_are_merged(monkeypatch):
    tables, alive, open_file, merge_lines = {}, [], uploads.open_file, log.merge_lines

    def opening(file, *rest):
        tables[file] = weakref.ref(table := open_file(file, *rest))
        return table

    def merging(*arguments):
        alive.append(tables["orders"]() is not None)
        return merge_lines(*arguments)

    monkeypatch.setattr(uploads, "open_file", opening)
    monkeypatch.setattr(log, "merge_lines", merging)
    orders, groups = cdnow_files()
    attempt = uploads.attempt_reading(uploads.Upload(groups, None, orders, CDNOW_CHOICES), lambda *_: None)
    assert attempt.campaign is not None
    assert alive == [False]


def test_pages_share_a_project_until_a_part_changes(analysed):
    workspace = analysed()
    first = as_project(workspace, workspace.results)
    assert as_project(workspace, workspace.results) is first
    workspace.edit(economics=replace(workspace.economics, cost=6))
    assert as_project(workspace, workspace.results).economics.cost == 6
    workspace.results.sweep.points[2] = first.analysis
    assert len(as_project(workspace, workspace.results).sweep) == 1
    assert (first.economics.cost, first.sweep) == (5, ())
