from dataclasses import replace

from surrogate_core.report.offer_kind import QUESTION
from surrogate_core.ui import pages
from surrogate_core.ui.state.projects import restore
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.delivery import INCLUDE
from tests.presentation.cases import waiting_case
from tests.ui.test_pages import labelled, opened, words

DECIDE_NOW = "Decide now, with today's best list"


def waiting(**money):
    workspace, project = Workspace(), waiting_case()
    restore(workspace, replace(project, economics=replace(project.economics, **money)))
    workspace.just_opened = False
    return workspace


def test_there_is_no_file_to_send_until_the_visitor_decides_now():
    app = opened(pages.SEND, waiting())
    for now in (False, True, False):
        labelled(app.toggle, DECIDE_NOW).set_value(now).run()
        assert ("not for sending" in words(app)) == now != ("no list to download" in words(app))
        assert not {"Record this send", "Download the recipients"} & {
            each.label for each in [*app.button, *app.get("download_button")]
        }
    labelled(app.toggle, DECIDE_NOW).set_value(True)
    labelled(app.checkbox, INCLUDE["running-test"]).check().run()
    labelled(app.button, "Record this send").click().run()
    assert "Download the recipients" in [each.label for each in app.get("download_button")]


def test_not_knowing_the_offer_can_be_chosen_again():
    workspace = waiting(offer_periods=3)
    app = opened(pages.RESULTS, workspace)
    assert workspace.economics.offer == (3, None)
    for answer, offer in [("short", (3, "short")), ("unknown", (None, None))]:
        labelled(app.selectbox, QUESTION).set_value(answer).run()
        assert workspace.economics.offer == offer


def test_a_length_that_prices_a_discount_outlasts_the_answer():
    workspace = waiting(offer_periods=2, offer_kind="stock-up", discount=0.1)
    labelled(opened(pages.RESULTS, workspace).selectbox, QUESTION).set_value("unknown").run()
    assert workspace.economics.offer == (2, None)
