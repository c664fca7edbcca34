import streamlit as st

from surrogate_core.presentation.charts import evidence_chart
from surrogate_core.presentation.names import LEVEL_NAMES
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_figure
from surrogate_core.ui.gates import open_page, require_results

BADGES = {"problem": ("red", "error"), "warning": ("orange", "warning"), "ok": ("green", "check")}

workspace = open_page("Checks", "Whether the test and the forecast can bear the weight of the verdict.")
results = require_results(workspace)
findings = sorted(results.analysis.findings, key=lambda finding: list(BADGES).index(finding.level))
passed = sum(finding.level == "ok" for finding in findings)
st.markdown(f"**{passed} of {len(findings)} checks passed.**")
for finding in findings:
    colour, icon = BADGES[finding.level]
    with st.container(border=True, gap="xsmall"):
        badge = f":{colour}-badge[:material/{icon}: {LEVEL_NAMES[finding.level]}]"
        st.subheader(f"{messages.as_markdown(finding.title)} {badge}", anchor=False)
        if (chart := results.memo(evidence_chart, finding)) is None:
            messages.paragraph(finding.message)
        else:
            show_figure(chart)
        if finding.advice:
            st.markdown(f"**What to do:** {messages.as_markdown(finding.advice)}")
