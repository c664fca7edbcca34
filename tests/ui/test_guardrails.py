from unittest.mock import Mock

from surrogate_core.policy.economics import Economics, Guardrail
from surrogate_core.report.charts import guardrails
from surrogate_core.report.formatting import money
from surrogate_core.simulation.flash_sale import GUARDRAIL, flash_sale
from surrogate_core.ui import pages
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.workspace import Dataset, Workspace
from tests.ui.test_pages import labelled, opened, words


def field(app, start):
    return next(each for each in app.number_input if each.label.startswith(start))


def test_a_cost_and_a_limit_are_typed_carried_between_pages_and_cleared(finish, monkeypatch):
    workspace = Workspace()
    workspace.load(Dataset(flash_sale(8000), "sale"), Economics(40, 0.3, 2))
    start_analysis(workspace)
    finish(workspace.jobs)
    assert "A guardrail rises" in words(opened(pages.RESULTS, workspace, evidence="Checks"))
    app = opened(pages.RESULTS, workspace)
    assert "A guardrail rises" in words(app) and workspace.economics.guardrails == ()
    field(app, "Cost per event").set_value(30).run()
    field(app, "Limit on extra").set_value(15).run()
    assert "the profit is net of that" in words(app) and "A guardrail rises" not in words(app)

    traded = Mock(wraps=guardrails.trade_off)
    monkeypatch.setattr(guardrails, "trade_off", traded)
    assert "Who is spared" not in words(opened(pages.WHAT_IF, workspace)) and not traded.called
    for _ in range(2):
        app = opened(pages.WHAT_IF, workspace, **{"fold-Trade profit against a guardrail": True})
    assert workspace.economics.guardrails == (Guardrail(GUARDRAIL, 30, 15),) and traded.call_count == 1
    assert "Who is spared" in words(app) and "Your limit is 15" in words(app)
    field(app, "Limit on extra").set_value(None).run()
    assert not app.exception and workspace.economics.guardrails == (Guardrail(GUARDRAIL, 30),)

    charge = money(as_project(workspace, workspace.results).plan.guardrails[0].charge)
    app = labelled(opened(pages.SEND, workspace).button, "Record this send").click().run()
    assert f"and {charge} for extra guardrail events" in words(app) and f"charged at {charge}" in words(app)
