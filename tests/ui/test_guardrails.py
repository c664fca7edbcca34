from surrogate_core.policy.economics import Economics, Guardrail
from surrogate_core.simulation.flash_sale import GUARDRAIL, flash_sale
from surrogate_core.ui import pages
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.workspace import Dataset, Workspace
from tests.ui.test_pages import opened, words


def field(app, start):
    return next(each for each in app.number_input if each.label.startswith(start))


def test_a_cost_and_a_limit_are_typed_carried_between_pages_and_cleared(finish):
    workspace = Workspace()
    workspace.load(Dataset(flash_sale(8000), "sale"), Economics(40, 0.3, 2))
    start_analysis(workspace)
    finish(workspace.jobs)
    assert "A guardrail rises" in words(opened(pages.CHECKS, workspace))
    app = opened(pages.RESULTS, workspace)
    assert "A guardrail rises" in words(app) and workspace.economics.guardrails == ()
    field(app, "Cost per event").set_value(30).run()
    field(app, "Limit on extra").set_value(15).run()
    assert "the profit is net of that" in words(app) and "A guardrail rises" not in words(app)

    app = opened(pages.WHAT_IF, workspace)
    assert workspace.economics.guardrails == (Guardrail(GUARDRAIL, 30, 15),)
    assert "Who is spared" in words(app) and "Your limit is 15" in words(app)
    field(app, "Limit on extra").set_value(None).run()
    assert not app.exception and workspace.economics.guardrails == (Guardrail(GUARDRAIL, 30),)
