"""What stands in place of the results where the arms cannot be compared."""

import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.report.charts import evidence_chart
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.views.verdict import show_doubts, show_verdict


def stop_without_verdict(project: Project) -> None:
    analysis = project.finished_analysis()
    if not analysis.withheld:
        return
    show_verdict(project)
    messages.paragraph(
        "No effect or profit is shown, since the gap between the groups may not be the offer's."
    )
    pages.DATA.link("Load another export, or correct how this one was read")
    for finding in analysis.findings:
        if finding.withholds:
            show_chart(evidence_chart(finding))
    show_doubts(project)
    st.stop()
