"""The campaign's model as a file."""

import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.sending import start_model, terms_of
from surrogate_core.ui.state.workspace import Results, Workspace


def offer_model(workspace: Workspace, results: Results, project: Project) -> None:
    if (kept := results.model) is not None and kept.terms == terms_of(project):
        st.download_button(
            "Download the model",
            kept.file.data,
            kept.file.name,
            on_click="ignore",
            icon=":material/download:",
        )
    elif st.button("Save the model", icon=":material/save:"):
        start_model(workspace, results, project)
        st.rerun()
    show_endings(workspace.jobs, Work.MODEL)
