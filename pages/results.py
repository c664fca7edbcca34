import streamlit as st

from surrogate_core.report import charts
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import require_results, shown_analysis
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.evidence import opens_with_course, show_evidence
from surrogate_core.ui.views.past import offer_switch
from surrogate_core.ui.views.verdict import show_doubts, show_headline, show_verdict
from surrogate_core.ui.views.withheld import stop_without_verdict

workspace = current_workspace()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Results", anchor=False, width="content")
results = require_results(workspace)
with heading:
    messages.caption(results.dataset.title)
    offer_switch(workspace)
stop_without_verdict(as_project(workspace, results))

advice, beside = st.container(), st.grid(2, min_column_width=420)
numbers, picture = beside.container(), beside.container()
unfinished = results.analysis.evaluated_on == "projected"
type_economics(workspace, results.analysis.experiment.basis, unfinished=unfinished)
project = as_project(workspace, results)
with advice:
    show_verdict(project, workspace)
    show_doubts(project)
with numbers:
    show_headline(project, workspace, with_effect=True)
with picture:
    if opens_with_course(project):
        analysis = shown_analysis(results, project)
        show_chart(results.memo(charts.course_chart, analysis, project.plan.timing.until))
    else:
        show_chart(charts.choices_chart(project.plan))

st.header("The evidence", anchor=False)
show_evidence(workspace, results, project)
with st.container(horizontal=True):
    pages.WHAT_IF.link("Try other margins, costs and T0s")
    pages.SEND.link("Download the recipients and the report")
