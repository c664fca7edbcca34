from dataclasses import replace

import streamlit as st

from surrogate_core.project.config import FILE_NAME, description_bytes
from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.project import CONTAINS_CUSTOMER_DATA
from surrogate_core.ui.gates import open_page, require_results
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.screening import screened
from surrogate_core.ui.state.workspace import Whom
from surrogate_core.ui.views.audience import choose_holdout, choose_recipients, choose_whom, show_audience
from surrogate_core.ui.views.model import offer_model
from surrogate_core.ui.views.verdict import show_doubts, show_verdict

workspace = open_page("Send", "A list for your CRM, a report for your team, and your work to keep.")
results = require_results(workspace)

with st.container(border=True):
    st.subheader("Audience", anchor=False)
    verdict = st.container()
    show_doubts(as_project(workspace, results))
    choose_whom(workspace, results)
    choose_holdout(workspace, as_project(workspace, results).key)
    sendable = choose_recipients(workspace, results)
    project = sendable or as_project(workspace, results)
    with verdict:
        show_verdict(project, workspace)
    if sendable and (results.whom is Whom.TEST or results.chosen_list is not None):
        show_audience(workspace, project)


def report() -> str:
    from surrogate_core.report.report import render_report

    return render_report(project)


left, middle, right = st.columns(3, border=True)
with left:
    st.subheader("Report", anchor=False)
    st.markdown(
        "One file that opens offline and prints: verdict, charts, checks and settings. No customer rows."
    )
    st.download_button(
        "Download the report",
        report,
        "report.html",
        "text/html",
        on_click="ignore",
        icon=":material/article:",
    )
with middle:
    st.subheader("Model", anchor=False)
    st.markdown("For the command line or another computer; Sends makes its own. No customer rows.")
    offer_model(workspace, results, project)
with right:
    sends = workspace.sends
    st.subheader("Project", anchor=False)
    st.markdown(f"Reopens on the Data page with its results and sends. {CONTAINS_CUSTOMER_DATA}")
    st.download_button(
        "Save the project",
        lambda: project_bytes(replace(screened(workspace, project), sends=sends)),
        "project.zip",
        "application/zip",
        on_click="ignore",
        icon=":material/save:",
    )
    if not project.description.settings.is_custom:
        st.download_button(
            f"Settings only ({FILE_NAME})",
            lambda: description_bytes(project.description),
            FILE_NAME,
            "application/toml",
            help="Repeats this run on the Data page, or with `surrogate analyze --config`. No customer rows.",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
