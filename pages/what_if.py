from surrogate_core.ui.figures import show_tabs
from surrogate_core.ui.gates import open_page, require_results
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.scenarios import try_money
from surrogate_core.ui.views.sweep import try_times
from surrogate_core.ui.views.withheld import stop_without_verdict

workspace = open_page("What-if", "Try other money, or see how early you could decide.")
results = require_results(workspace)
stop_without_verdict(as_project(workspace, results))
show_tabs(
    "what-if",
    {
        "Other margins and costs": lambda: try_money(workspace, results),
        "When to decide (T0)": lambda: try_times(workspace, results),
    },
)
