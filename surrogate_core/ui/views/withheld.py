"""What stands in place of the results where the arms cannot be compared."""

import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.ui import messages, pages
from surrogate_core.ui.views.findings import show_checks
from surrogate_core.ui.views.verdict import show_verdict


def stop_without_verdict(project: Project) -> None:
    if not project.finished_analysis().withheld:
        return
    show_verdict(project)
    messages.paragraph(
        "No effect or profit is shown, since the gap between the groups may not be the offer's."
    )
    pages.DATA.link("Load another export, or correct how this one was read")
    show_checks(project, failed_only=True)
    st.stop()
