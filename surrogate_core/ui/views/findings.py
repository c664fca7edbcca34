"""One check, with its chart and advice."""

import streamlit as st

from surrogate_core.domain.finding import Finding
from surrogate_core.report.charts import Chart
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.names import LEVEL_NAMES
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_figure

BADGES = {
    "problem": ("red", "error"),
    "warning": ("orange", "warning"),
    "ok": ("green", "check"),
    "skipped": ("gray", "remove"),
}


def show_finding(finding: Finding, chart: Chart | None) -> None:
    colour, icon = BADGES[finding.level]
    badge = f":{colour}-badge[:material/{icon}: {LEVEL_NAMES[finding.level]}]"
    with st.container(border=True, gap="xsmall", height="stretch"):
        st.subheader(f"{markdown_text(finding.title)} {badge}", anchor=False)
        if chart is None:
            messages.paragraph(finding.message)
        else:
            show_figure(chart)
        if finding.advice:
            st.markdown(f"**What to do:** {markdown_text(finding.advice)}")
