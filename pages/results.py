import streamlit as st

from surrogate_core.presentation import charts
from surrogate_core.presentation.formatting import counted, with_interval
from surrogate_core.presentation.names import TERMS, method_name, outcome_unit
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import show_chart, side_by_side
from surrogate_core.ui.gates import require_results
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.verdict import show_doubts, show_headline, show_verdict

st.title("Results", anchor=False)
workspace = current_workspace()
results = require_results(workspace)
analysis, memo = results.analysis, results.memo

top = st.container()
economics = type_economics(workspace, analysis.experiment)
with top:
    show_verdict(analysis, economics)
    show_doubts(analysis)
show_headline(analysis, economics)
show_chart(memo(charts.projection_chart, analysis, economics), TERMS["projected"].help)
side_by_side(
    (memo(charts.gates_chart, analysis), TERMS["gates"].help),
    (memo(charts.toc_chart, analysis), f"{TERMS['toc'].help} AUTOC: {TERMS['autoc'].help}"),
)
show_chart(memo(charts.policy_chart, analysis, economics), TERMS["held_out"].help)
with st.container(key="average-effect"):
    messages.caption(
        f"On average, treatment changes {outcome_unit(analysis.experiment.in_money)} per customer over "
        f"{counted(analysis.horizon, 'period')} by {with_interval(analysis.ate())}; the plain "
        f"difference between the groups is {with_interval(analysis.difference_in_means())}. "
        f"Both are {analysis.evaluated_on}. Method: {method_name(analysis.methods[0])}, T0 = {analysis.t0}."
    )

st.header("Who responds, and why", anchor=False)
side_by_side(
    (memo(charts.drivers_chart, analysis), TERMS["covariates"].help),
    (memo(charts.profile_chart, analysis), "The highest and lowest quintiles of predicted effect."),
)
show_chart(memo(charts.rule_chart, analysis, economics), "For a CRM that cannot take a list.")
show_chart(memo(charts.blend_chart, analysis), TERMS["t0"].help)
with st.container(horizontal=True):
    pages.WHAT_IF.link("Try other margins and costs")
    pages.AUDIENCE.link("Download the audience and the report")
