import streamlit as st

from surrogate_core.report.charts import course_chart
from surrogate_core.report.names import TERMS
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import open_page, require_results, shown_analysis
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.sweep import choose_sweep, show_accuracy, show_sweep, show_timing
from surrogate_core.ui.views.withheld import stop_without_verdict

workspace = open_page(
    "When to decide",
    "What deciding earlier (a smaller T0) would have earned, and what waiting adds.",
)
results = require_results(workspace)
project = as_project(workspace, results)
stop_without_verdict(project)
if results.analysis.dr_scores.periods_used < 2:
    st.info(
        "The outcome was measured only once, so there are no decision times to compare.",
        icon=":material/info:",
    )
    st.stop()
analysis = shown_analysis(results, project)
answer = st.container()
t0s = choose_sweep(workspace, results, analysis.experiment.period_noun)
with st.container():
    show_endings(workspace.jobs, Work.SWEEP, Work.ACCURACY)
show_sweep(results, project)
show_accuracy(workspace, results, analysis, t0s)
show_chart(results.memo(course_chart, choose_offer(analysis)), TERMS["ate"].help)
with answer:
    show_timing(project)
