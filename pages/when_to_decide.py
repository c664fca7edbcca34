import streamlit as st

from surrogate_core.ui.gates import open_page, require_results, shown_analysis
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.past import show_track_record
from surrogate_core.ui.views.sweep import choose_sweep, show_accuracy, show_course, show_sweep, show_timing
from surrogate_core.ui.views.withheld import stop_without_verdict

workspace = open_page(
    "When to decide",
    "Whether to wait, and what deciding earlier (a smaller T0) would have earned.",
)
results = require_results(workspace)
project = as_project(workspace, results)
stop_without_verdict(project)
analysis = shown_analysis(results, project)
show_timing(project)
show_track_record(results, analysis, project.test_economics)
if analysis.horizon > 1:
    show_course(results, project, analysis)
if analysis.dr_scores.periods_used < 2:
    st.info(
        "The outcome was measured only once, so there are no earlier decision times to compare.",
        icon=":material/info:",
    )
    st.stop()
t0s = choose_sweep(workspace, results, analysis.experiment.period_noun)
with st.container():
    show_endings(workspace.jobs, Work.SWEEP, Work.ACCURACY)
show_sweep(results, project)
show_accuracy(workspace, results, analysis, t0s)
