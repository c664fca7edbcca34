import streamlit as st

from surrogate_core.report.charts import evidence_chart
from surrogate_core.report.units import shown_findings
from surrogate_core.ui.gates import open_page, require_results
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.findings import show_finding
from surrogate_core.ui.views.verdict import doubts

workspace = open_page("Checks", "Whether the test and the forecast can bear the weight of the verdict.")
results = require_results(workspace)
project = as_project(workspace, results)
findings = shown_findings(project)
passed = [finding for finding in findings if finding.level == "ok"]
skipped = [finding for finding in findings if finding.level == "skipped"]
others = f" {len(skipped)} more could not be made, or do not bear on this verdict." if skipped else ""
st.markdown(f"**{len(passed)} of {len(findings) - len(skipped)} checks passed.**{others}")
for finding in doubts(project):
    show_finding(finding, results.memo(evidence_chart, finding))
with st.grid(2, min_column_width=400):
    for finding in sorted(passed + skipped, key=lambda each: (each.level != "ok", each.evidence is None)):
        show_finding(finding, results.memo(evidence_chart, finding))
