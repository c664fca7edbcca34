import streamlit as st

from surrogate_core.report.charts import audit_chart
from surrogate_core.report.charts.audit import audit_notes
from surrogate_core.report.formatting import counted
from surrogate_core.ui import messages, pages
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import open_page, start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.side_files import start_audit
from surrogate_core.ui.views.economics import type_economics

workspace = open_page("Audit", "Once the long term has happened, see whether an earlier decision paid off.")
dataset = workspace.dataset

left, right = st.columns(2, border=True)
with left:
    st.subheader("1. The matured outcomes", anchor=False)
    st.markdown(
        "For a list of the test's customers: the same test, with its later periods. "
        "For any other list: the rollout and its holdout."
    )
    if dataset is None:
        pages.DATA.link("Load them on the Data page")
    else:
        messages.caption(
            f"Loaded: {dataset.title}, {counted(dataset.campaign.experiment.periods, 'period')}."
        )
        pages.DATA.link("Load other data")
with right:
    st.subheader("2. The earlier audience", anchor=False)
    file = ask_for_file("Audience file", "file-audience", "targets.csv, as it was downloaded.")
if dataset is None:
    st.stop()

experiment = dataset.campaign.experiment
with st.container(border=True):
    st.subheader("3. What it earned and cost", anchor=False)
    economics = type_economics(workspace, experiment, with_limits=False)


def start() -> None:
    if dataset is not None and file is not None:
        start_audit(workspace, dataset, file)


start_button("Grade the decision", start, key="audit", disabled=file is None)
with st.container():
    show_endings(workspace.jobs, Work.AUDIT)
if (graded := workspace.graded) is not None:
    if graded.economics != economics:
        messages.warning("The money figures have changed since this grade. Grade the decision again.")
    show_chart(audit_chart(graded.audit, experiment))
    scope = f"{graded.file_name} is graded over {counted(graded.horizon, 'period')}."
    messages.bullets([scope, *audit_notes(graded.audit, experiment)])
