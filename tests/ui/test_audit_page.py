import pandas as pd

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED
from surrogate_core.policy.economics import Economics
from surrogate_core.project.formats.origin import with_origin
from surrogate_core.project.origin import Origin
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.simulation.offers import simulate_offers
from surrogate_core.ui import pages
from surrogate_core.ui.state import side_files
from surrogate_core.ui.state.workspace import Dataset, Workspace
from tests.ui.test_pages import labelled, opened, words


def test_typed_costs_follow_their_labels_into_an_audience_with_another_order(monkeypatch):
    drawn, _ = simulate_offers({"call": ("additive", 1), "mail": ("additive", 1)}, 300)
    workspace, started = Workspace(), []
    workspace.load(Dataset(Campaign(drawn.experiment), "test"), Economics(cost=(20, 3)))
    origin = Origin(6, 0, Economics(cost=(2, 15)), UNDECIDED, False, offers=("mail", "call"))
    record = with_origin(pd.DataFrame(), origin).attrs["origin"].encode()
    for key in ("audience", "record", "newer-orders"):
        workspace.entered[f"file-{key}"] = NamedBytes(key, record)
    monkeypatch.setattr(side_files, "start_rollout_audit", lambda *given: started.append(given[-1]))
    app = opened(pages.AUDIT, workspace)
    assert "cost per treated customer 2 for 'mail' and 15 for 'call'" in words(app)
    labelled(app.segmented_control, "Grade it on").set_value("Newer orders")
    labelled(app.toggle, "Enter other money than it was chosen with").set_value(True).run()
    labelled(app.button, "Grade the decision").click().run()
    assert [each.cost for each in started] == [(3, 20)]
