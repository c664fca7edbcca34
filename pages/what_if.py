import streamlit as st

from surrogate_core.report.charts import action_map_chart, break_even_chart, profit_curve_chart
from surrogate_core.report.charts.offers import allocation_chart
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.names import TERMS
from surrogate_core.ui.figures import once_at_rest, show_chart
from surrogate_core.ui.gates import open_page, require_results
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.economics import slide_economics
from surrogate_core.ui.views.guardrails import show_spared, show_trades
from surrogate_core.ui.views.scenarios import pin_form, show_pins
from surrogate_core.ui.views.verdict import has_money_to_show, show_doubts, show_headline, show_verdict
from surrogate_core.ui.views.waiting import say_which_list
from surrogate_core.ui.views.withheld import stop_without_verdict

workspace = open_page(
    "What-if",
    "Nothing is refitted. The figures set here also apply to the results and the audience.",
)
results = require_results(workspace)
analysis, memo = results.analysis, results.memo

stop_without_verdict(as_project(workspace, results))
controls, outcome = st.columns([1, 2.6])
with controls, st.container(border=True):
    slide_economics(workspace, results)
    st.button("Reset", on_click=workspace.reset_economics, type="tertiary")
    pin_form(workspace)
project = as_project(workspace, results)
economics = project.test_economics
with outcome:
    show_verdict(project)
    show_headline(project, workspace)
    say_which_list(project.plan)
    show_trades(workspace, project)
    show_spared(project)
    show_chart(allocation_chart(analysis, project.plan))
    if has_money_to_show(project):
        show_chart(memo(profit_curve_chart, analysis, economics))
    show_doubts(project)
with st.container():
    show_pins(workspace, project)
if has_money_to_show(project):
    show_chart(memo(break_even_chart, analysis, economics), TERMS["break_even"].help)
    sensitivity = st.container()
    show_chart(once_at_rest(memo, action_map_chart, analysis, economics))
    with sensitivity:
        show_chart(sensitivity_chart(project))
