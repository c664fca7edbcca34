import errno
import gc
import os
import runpy
import stat
import time
import weakref
from dataclasses import fields, is_dataclass, replace
from threading import Event

import pytest

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project import store
from surrogate_core.project.formats import schema
from surrogate_core.project.formats.archive import open_project, project_bytes
from surrogate_core.project.project import Pin
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.summary import summary_json
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.frames import experiment_frame
from surrogate_core.ui.state import keeping, stored, upkeep
from surrogate_core.ui.state.fitting import start_analysis, start_sweep
from surrogate_core.ui.state.grading import start_audit
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.loading import apply_changes, start_reading, start_upload
from surrogate_core.ui.state.projects import as_project, restore, whole_project
from surrogate_core.ui.state.side_files import start_scoring
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.visits import VISITS, Visit
from surrogate_core.ui.state.workspace import Results, Whom, Workspace
from tests.saving.test_saving import assert_same

MINE, THEIRS = "a" * 64, "b" * 64
TABLE, OTHER = (
    experiment_frame(replace(simulate(customers=size, horizon=3, seed=seed).experiment, true_effect=None))
    for seed, size in enumerate([300, 200])
)


def file(name, table=TABLE):
    return NamedBytes(name, csv_bytes(table))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SURROGATE_STORE", str(tmp_path))
    yield tmp_path / "campaigns"
    keeping.flush()
    keeping.IN_MEMORY.clear()


@pytest.fixture
def kept():
    return keeping.begin(MINE)


@pytest.fixture
def do(kept, finish):
    def act(action, *arguments):
        action(kept.workspace, *arguments)
        finish(kept.workspace.jobs)
        assert kept.workspace.jobs.endings == {}
        save(kept)

    return act


@pytest.fixture
def worked(kept, do):
    """With results, a sweep and two scored lists, of which the first is in use."""
    workspace = kept.workspace
    do(start_reading, Upload(file("test.csv")))
    workspace.edit(economics=Economics(30, 0.4, 1), holdout=0.2)
    do(start_analysis)
    results = workspace.results
    do(start_sweep, results, Settings(), [2, 3])
    for name, rows in [("spring.csv", 40), ("autumn.csv", 300)]:
        do(start_scoring, results, file(name, TABLE[:rows]), results.dataset.campaign.choices)
    results.whom = Whom.FILE
    results.use(results.lists[0])
    workspace.edit(files=replace(workspace.description.files, score="spring.csv"))
    return workspace


def save(kept):
    kept.save()
    keeping.flush()


def after_a_crash(kept):
    keeping.IN_MEMORY.clear()
    return keeping.reopen(MINE, kept.workspace.id)


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/*/*")}


def test_all_work_comes_back_and_can_go_on(kept, worked, do, finish):
    worked.pins = (Pin("Dear", Economics(30, 0.4, 9)),)
    do(
        start_audit,
        worked.dataset,
        "targets.csv",
        TABLE[["customer_id"]].assign(target=1),
        False,
        worked.economics,
    )
    back = after_a_crash(kept).workspace
    one, other = (as_project(each, each.results) for each in (worked, back))
    assert_same(one, other)
    assert_same(worked.graded, back.graded)
    assert summary_json(one) == summary_json(other)
    assert (back.description, back.results.chosen_list.source) == (worked.description, "spring.csv")

    apply_changes(back, {"control": "1"})
    finish(back.jobs)
    assert (back.dataset.campaign.experiment.treated == ~one.campaign.experiment.treated).all()
    assert back.id == worked.id
    assert ["spring.csv" in " ".join(back.notices), back.description.files.score] == [True, "spring.csv"]


def test_the_store_names_every_field_that_is_not_meant_to_be_forgotten(monkeypatch):
    left_out, record = set(), schema.record

    def watching(build, /, **keys):
        kind = {"_workspace": Workspace, "dict": Results}.get(build.__name__, build)
        if is_dataclass(kind):
            named = {entry.attribute or key for key, entry in keys.items()}
            left_out.update(f"{kind.__name__}.{each.name}" for each in fields(kind) if each.name not in named)
        return record(build, **keys)

    monkeypatch.setattr(schema, "record", watching)
    runpy.run_path(stored.__file__)
    assert left_out == {
        "Results.accuracy",
        "Results.latest",
        "Workspace.memo",
        *("Attempt.campaign", "Dataset.memo", "Results.dataset", "Results.memo", "Workspace.cache"),
        *("Workspace.just_opened", "Workspace.left_behind", "Workspace.resets", "Workspace.trials"),
    }


def test_an_upload_and_its_open_question_come_back(kept, do, finish):
    upload = file("odd.csv", TABLE.assign(treatment=TABLE["treatment"].map({0: "red", 1: "blue"})))
    kept.workspace.entered["file-experiment"] = upload
    save(kept)
    assert after_a_crash(kept).workspace.entered == {"file-experiment": upload}
    do(start_reading, Upload(upload))
    back = after_a_crash(kept).workspace
    attempt = back.stalled
    assert attempt.question.args == kept.workspace.stalled.question.args
    assert attempt.heads["experiment"].preview().equals(kept.workspace.stalled.heads["experiment"].preview())
    start_upload(
        back, replace(attempt.upload, choices=attempt.upload.choices.answer(attempt.question, "red"))
    )
    finish(back.jobs)
    assert back.dataset.campaign.experiment.n_treated == TABLE["treatment"].sum()


def test_a_change_of_money_rewrites_only_the_document_which_is_private(kept, worked, folder):
    save(kept)
    for cost, each in enumerate([kept, after_a_crash(kept)]):
        before = files_in(folder)
        each.workspace.edit(economics=Economics(30, 0.4, cost + 2))
        save(each)
        assert {path.name for path, _ in files_in(folder).items() ^ before.items()} == {"work.json"}
    assert not [path for path in [folder, *folder.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o077]
    assert MINE not in str(list(before))


def test_running_again_keeps_the_lists_and_says_what_it_drops(worked, do):
    earlier = worked.results
    worked.edit(settings=Settings("myopic"))
    do(start_analysis)
    results = worked.results
    assert (results.chosen_list.source, len(results.lists), results.notices) == ("spring.csv", 2, ())
    assert list(results.sweep.points) == [2, 3]
    assert (results.chosen_list.scored.effect != earlier.chosen_list.scored.effect).any()
    worked.edit(settings=Settings(seed=1))
    do(start_analysis)
    assert worked.results.sweep.points == {}
    assert "each T0 no longer apply" in worked.results.notices[0]


def test_a_project_keeps_every_list_and_the_whole_sweep(worked):
    reopened = Workspace()
    restore(reopened, open_project(NamedBytes("project.zip", project_bytes(whole_project(worked)))))
    results = reopened.results
    assert [(each.source, len(each.customers)) for each in results.lists] == [
        ("autumn.csv", 300),
        ("spring.csv", 40),
    ]
    assert (results.chosen_list.source, [*results.sweep.points]) == ("spring.csv", [2, 3])


def test_a_correction_stays_in_its_campaign_and_keeps_its_name(worked, do):
    worked.rename(" Spring ")
    do(start_reading, Upload(file("corrected.csv", TABLE[:200])))
    assert [(each.name, each.stage) for each in keeping.listings(MINE)] == [
        ("Spring", "200 customers, not analysed yet")
    ]


@pytest.mark.parametrize("groups", [OTHER, TABLE[:200]], ids=["other groups", "the same groups"])
def test_another_test_begins_another_campaign_and_leaves_the_first_whole(kept, worked, do, groups):
    first, later = worked.id, file("later.csv", OTHER.assign(treatment=groups["treatment"]))
    worked.entered["file-experiment"] = later
    start_reading(worked, Upload(later))
    save(kept)
    do(lambda workspace: None)
    keeping.IN_MEMORY.clear()
    assert {each.name: each.stage for each in keeping.listings(MINE)} == {
        "test.csv": "300 customers, analysed",
        "later.csv": "200 customers, not analysed yet",
    }
    back = keeping.reopen(MINE, first).workspace
    assert (len(back.results.lists), back.entered, back.jobs.endings) == (2, {}, {})


def test_a_campaign_is_reached_only_by_its_own_browser(kept, do, folder):
    do(start_reading, Upload(file("test.csv")))
    id = kept.workspace.id
    for browser, asked in [(THEIRS, id), (None, id), (THEIRS, f"../{kept.slot.folder.parent.name}/{id}")]:
        assert keeping.listings(browser) == []
        with pytest.raises(InputError, match="not kept for this browser"):
            keeping.reopen(browser, asked)
        keeping.delete(browser, asked)
    assert after_a_crash(kept).workspace.dataset is not None
    keeping.delete(MINE, id)
    assert (keeping.listings(MINE), files_in(folder)) == ([], {})


@pytest.mark.parametrize("fault", ["store", "disk"])
def test_without_room_it_says_so_and_keeps_the_earlier_state(kept, do, folder, monkeypatch, fault):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(keeping, "RETRY_SECONDS", 0)
    do(start_reading, Upload(file("test.csv")))
    before = files_in(folder)
    with monkeypatch.context() as patch:
        if fault == "store":
            room = sum(path.stat().st_size for path in before) + 10_000
            patch.setattr(kept.slot, "store", replace(kept.slot.store, most_bytes=room))
        else:
            patch.setattr(os, "fsync", full)
        do(start_analysis)
        assert {"store": "are full", "disk": "No space left"}[fault] in kept.problem
        assert files_in(folder) == before
    save(kept)
    assert kept.problem is None
    assert after_a_crash(kept).workspace.results is not None


def test_only_unused_campaigns_expire_and_only_if_asked(kept, do, folder, monkeypatch):
    do(start_reading, Upload(file("old.csv")))
    old = kept.slot.folder
    do(start_reading, Upload(file("new.csv", OTHER)))
    (strange := folder / "notes" / "mine").mkdir(parents=True)
    for path, days in [(old, 181), (kept.slot.folder, 179), (strange, 999)]:
        os.utime(path, (time.time() - days * 86_400,) * 2)
    store.configured_store().remove_expired()
    assert old.exists()
    monkeypatch.setenv("SURROGATE_STORE_DAYS", "180")
    store.configured_store().remove_expired()
    assert [old.exists(), kept.slot.folder.exists(), strange.exists()] == [False, True, True]


def test_the_owner_takes_over_a_campaign_and_what_they_load_next_is_their_own(kept, do, finish):
    do(start_reading, Upload(file("first.csv")))
    id, owner = kept.workspace.id, store.configured_store().write_link("").removeprefix("#")
    taken = keeping.reopen(owner, id)
    assert (taken.workspace.title, kept.workspace.title) == ("first.csv", None)
    start_reading(taken.workspace, Upload(file("private.csv", OTHER)))
    finish(taken.workspace.jobs)
    taken.save()
    keeping.flush()
    names = [sorted(each.name for each in keeping.listings(who)) for who in (owner, MINE, THEIRS)]
    assert names == [["first.csv", "private.csv"], ["first.csv"], []]
    keeping.delete(owner, id)
    assert not keeping.listings(MINE)


@pytest.mark.parametrize("name", ["work.json", "[0-9a-f]" * 32])
def test_a_damaged_campaign_is_listed_so_that_it_can_be_deleted(kept, do, name):
    do(start_reading, Upload(file("test.csv")))
    for path in kept.slot.folder.glob(name):
        path.write_bytes(b"{")
    with pytest.raises(InputError, match="damaged"):
        after_a_crash(kept)
    assert len(keeping.listings(MINE)) == 1


def test_switched_off_nothing_is_written_and_a_reload_still_works(kept, do, tmp_path, monkeypatch):
    monkeypatch.setenv("SURROGATE_STORE", "off")
    monkeypatch.chdir(tmp_path)
    do(start_reading, Upload(file("test.csv")))
    assert keeping.reopen(MINE, kept.workspace.id) is kept
    assert list(tmp_path.iterdir()) == []


def test_two_dashboards_on_one_store_leave_a_whole_campaign(kept, do, finish):
    do(start_reading, Upload(file("test.csv")))
    other = after_a_crash(kept)
    apply_changes(other.workspace, {"control": "1"})
    finish(other.workspace.jobs)
    save(other)
    kept.workspace.edit(holdout=0.3)
    save(kept)
    assert_same(after_a_crash(kept).workspace.dataset.campaign, kept.workspace.dataset.campaign)


def test_work_that_finishes_after_the_tab_has_closed_is_stored_and_its_memory_freed(loaded, monkeypatch):
    class Runtime:
        def __init__(self):
            self.closed = []
            self.close_session = self.closed.append

        def is_active_session(self, session_id):
            return session_id == "here"

    runtime, go_on = Runtime(), Event()
    monkeypatch.setattr(upkeep.runtime, "get_instance", lambda: runtime)
    visits = {
        name: Visit(keeping.Kept(loaded(), MINE, last_seen=seen), last_seen=seen)
        for name, seen in [("here", -1e6), ("gone", -1e6), ("reconnecting", time.monotonic())]
    }
    VISITS.update(visits)
    keeping.IN_MEMORY.update(visit.kept for visit in visits.values())
    gone = visits["gone"].kept
    id, data = gone.workspace.id, weakref.ref(gone.workspace.dataset.campaign.experiment.outcomes)
    gone.workspace.jobs.start(
        Work.ANALYSIS, lambda _: [go_on.wait(300) / 4], lambda share: gone.workspace.edit(holdout=share)
    )
    save(gone)
    assert (
        "stopped with the dashboard"
        in stored.WORKSPACE.read(gone.slot.load()).jobs.endings[Work.ANALYSIS].message
    )

    upkeep.tend_unattended_work()
    go_on.set()
    gone.workspace.jobs.running[Work.ANALYSIS].wait(300)
    for _ in range(2):
        upkeep.tend_unattended_work()
        keeping.flush()
    gc.collect()
    assert (data(), runtime.closed) == (None, ["gone"])
    assert [name for name, visit in visits.items() if visit.kept.workspace.dataset] == [
        "here",
        "reconnecting",
    ]
    assert keeping.reopen(MINE, id).workspace.description.holdout == 0.25
