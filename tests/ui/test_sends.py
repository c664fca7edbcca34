"""Sends and plans belong to their campaign, and nothing about them changes by itself."""

from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import recipients
from surrogate_core.project.formats.archive import open_project, project_bytes
from surrogate_core.project.origin import fingerprint
from surrogate_core.project.sends import Send
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.project.store import Store
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.formatting import money
from surrogate_core.ui import pages
from surrogate_core.ui.state.audience_files import as_send, uploaded_audience
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.loading import apply_changes, start_reading
from surrogate_core.ui.state.projects import restore, whole_project
from surrogate_core.ui.state.sending import correct_day, record_send
from surrogate_core.ui.state.stored import WORKSPACE
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.audience import NEWER
from surrogate_core.ui.views.downloads import ALL_SCORES
from tests.sending.shop import START, Shop
from tests.ui.conftest import wait
from tests.ui.test_pages import labelled, opened, words

SHOP, MONEY = Shop(2000, 1000), Economics(margin=0.5, cost=8)


def file(name, table):
    return NamedBytes(name, csv_bytes(table))


def orders(weeks):
    return file(f"week{weeks}.csv", SHOP.orders(weeks))


def read(workspace, weeks, groups=SHOP.groups):
    start_reading(workspace, Upload(file("spring.csv", groups.assign(start_date=START)), None, orders(weeks)))
    wait(workspace.jobs)


def press(app, workspace, label):
    labelled(app.button, label).click().run()
    wait(workspace.jobs)
    assert not app.run().exception and not app.error


def choose_from(app, source):
    return labelled(app.get("button_group"), "Choose the recipients from").set_value(source).run()


def downloads(app):
    return [each.label for each in app.get("download_button")]


def restarted(workspace, folder):
    Store(folder).slot("owner", "campaign").save("", "", WORKSPACE.write(workspace))
    return WORKSPACE.read(Store(folder).slot("owner", "campaign").load())


@cache
def previewed():
    workspace = Workspace()
    read(workspace, 6)
    workspace.edit(economics=MONEY, holdout=0.3, settings=Settings(horizon=6))
    start_analysis(workspace)
    wait(workspace.jobs)
    workspace.entered["file-newer-orders"] = orders(6)
    app = choose_from(opened(pages.SEND, workspace), NEWER)
    labelled(app.number_input, "Budget").set_value(1600.0).run()
    press(app, workspace, "Preview the recipients")
    return workspace


@pytest.fixture
def sent(tmp_path):
    """The preview is recorded after a restart."""
    workspace = restarted(previewed(), tmp_path)
    app = opened(pages.SEND, workspace)
    assert "Ready to send to 200 customers" in words(app)
    assert not {"Download the recipients", "As a workbook", ALL_SCORES} & {*downloads(app)}
    press(app, workspace, "Record this send")
    assert downloads(app)[:2] == ["Download the recipients", "Download the report"]
    return workspace


def test_a_send_has_its_own_money_and_a_grade_its_own_again(sent):
    [send] = sent.sends
    assert send.table.equals(previewed().preview.table) and send.origin.spent == 1600
    sent.entered |= {"file-later-orders": orders(13), "file-newer-orders": orders(7)}
    app = opened(pages.SEND, sent)
    press(app, sent, "Preview the recipients")
    preview = sent.preview
    press(app, sent, "Grade the sends")
    earned = sent.sends[0].grade.earned.estimate
    assert f"Your graded send earned {money(earned)} " in words(app)
    assert f"against a promise of {money(send.origin.promised)}" in words(app)
    labelled(app.toggle, "Grade one send again, or with other money").set_value(True).run()
    [each for each in app.number_input if each.label == "Cost per recipient"][-1].set_value(9.0).run()
    press(app, sent, "Grade this send")
    assert sent.sends[0].grade.earned.estimate == pytest.approx(earned - send.recipients)
    assert "Graded with other money" in words(app) and "Record this send" in [
        each.label for each in app.button
    ]
    assert (sent.description.economics, sent.send_terms.economics) == (MONEY, replace(MONEY, budget=1600))
    assert (sent.sends[0].record, sent.preview) == (send.record, preview)

    press(app, sent, "Record this send")
    assert [each.grade is None for each in sent.sends] == [False, True]
    restore(later := Workspace(), open_project(NamedBytes("project.zip", project_bytes(whole_project(sent)))))
    later.just_opened = False
    assert later.sends[0].grade == sent.sends[0].grade
    assert labelled(opened(pages.SEND, later).number_input, "Budget").value == 1600
    correct_day(later, later.sends[0], "2025-04-15")
    assert (later.sends[0].day, later.sends[0].grade) == ("2025-04-15", None)


def test_sends_stay_with_their_test_and_no_other_gets_their_model(sent):
    campaign, sends = sent.id, sent.sends
    sent.edit(settings=Settings(horizon=8))
    read(sent, 9)
    start_analysis(sent)
    wait(sent.jobs)
    assert (sent.id, sent.sends, sent.results) == (campaign, sends, None)
    assert "End the log on 2025-04-13" in sent.jobs.endings[Work.ANALYSIS].message
    assert "the model is that of an earlier send" in words(opened(pages.SEND, sent))

    sent.entered["file-model"] = NamedBytes("model.zip", sends[0].model)
    read(sent, 6, SHOP.groups.assign(group=SHOP.groups["group"].sample(frac=1, random_state=0).to_numpy()))
    assert (sent.sends, sent.left_behind[-1].sends) == ((), sends)
    assert "Preview the recipients" not in [each.label for each in opened(pages.SEND, sent).button]


def test_no_one_is_recorded_twice_until_the_earlier_send_is_deleted(sent):
    again = Send.of(sent.sends[0].audience, "2025-04-21")
    with pytest.raises(InputError, match="were sent to or held out on 2025-04-14"):
        record_send(sent, again, sent.send_terms)
    app = opened(pages.SEND, sent)
    next(each for each in app.checkbox if "never went out" in each.label).check().run()
    press(app, sent, "Delete this send")
    record_send(sent, again, sent.send_terms)
    assert sent.sends == (again,)


def test_opt_outs_and_the_crm_apply_on_both_pages_and_after_reopening(sent):
    gone = pd.Series(SHOP.ids[::2])
    sent.sends, sent.entered["file-skip-1"] = (), NamedBytes("gone.csv", "\n".join(gone.str.upper()).encode())
    app = opened(pages.SEND, sent)
    labelled(app.selectbox, "Your CRM").set_value("braze").run()
    press(app, sent, "Record this send")
    choose_from(app, "The test's customers")
    assert "Left out 500 customers on your opt" in words(app) and "on record as the send" in words(app)
    restore(later := Workspace(), open_project(NamedBytes("project.zip", project_bytes(whole_project(sent)))))
    later.just_opened, later.entered["file-newer-orders"] = False, orders(7)
    app = opened(pages.SEND, later)
    press(app, later, "Preview the recipients")
    press(app, later, "Record this send")
    ids = pd.concat(recipients(send.audience)["external_id"] for send in later.sends)
    assert len(later.sends) == 2 and ids.is_unique and not ids.isin(gone).any()


def test_files_become_a_send_as_does_the_last_download_of_release_0_2(sent):
    [send], document = sent.sends, WORKSPACE.write(sent)
    targets, record = file("targets.csv", send.table), NamedBytes("audience.json", send.record.encode())
    sent.sends = ()
    assert as_send(sent, uploaded_audience(sent, targets, record), None).origin == send.origin
    assert as_send(sent, uploaded_audience(sent, targets, None), send.day).ends == send.ends
    del document["sends"]
    document["entered"] = {"file-audience": vars(targets), f"record-{fingerprint(send.table)}": send.record}
    document["entered"]["file-model"] = {"name": "model.zip", "data": send.model}
    back = WORKSPACE.read(document)
    assert [(each.day, each.origin) for each in back.sends] == [(send.day, send.origin)]
    assert "The model is that in model.zip" in words(opened(pages.SEND, back))


def test_a_plan_outlasts_a_restart_and_gives_its_test_the_horizon_and_money(tmp_path):
    workspace = Workspace(entered={"file-plan-orders": orders(0), "plan-Horizon, in weeks": 4})
    app = opened(pages.PLAN, workspace)
    labelled(app.number_input, "Lift, %").set_value(40.0).run()
    press(app, workspace, "Plan the test")
    labelled(app.number_input, "Cost per recipient").set_value(3.0).run()
    back = restarted(workspace, tmp_path)
    assert words(opened(pages.PLAN, back)) == words(app)
    pd.testing.assert_frame_equal(groups := back.planned.plan.groups(), workspace.planned.plan.groups())

    read(back, 6)
    assert (back.settings.horizon, back.economics.cost) == (None, 0)
    read(back, 6, groups)
    assert (back.settings.horizon, back.economics.cost) == (4, 3)
    apply_changes(back, {"horizon": 5})
    wait(back.jobs)
    assert back.settings.horizon == 5
