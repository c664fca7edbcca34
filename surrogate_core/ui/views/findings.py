"""The checks, each with its chart and advice."""

import streamlit as st

from surrogate_core.domain.finding import Finding
from surrogate_core.project.project import Project
from surrogate_core.report.charts import evidence_chart
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.names import LEVEL_NAMES
from surrogate_core.report.units import shown_findings
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_figure
from surrogate_core.ui.views.layout import fold

BADGES = {
    "problem": ("red", "error"),
    "warning": ("orange", "warning"),
    "ok": ("green", "check"),
    "skipped": ("gray", "remove"),
}


def badge(finding: Finding) -> str:
    colour, icon = BADGES[finding.level]
    return f":{colour}-badge[:material/{icon}: {LEVEL_NAMES[finding.level]}]"


def doubts(project: Project) -> list[Finding]:
    """Every check that casts doubt, problems first."""
    failed = (finding for finding in shown_findings(project) if finding.flagged)
    return sorted(failed, key=lambda finding: finding.level != "problem")


def show_checks(project: Project, failed_only: bool = False) -> None:
    """With `failed_only`, the others are folded."""
    findings = shown_findings(project)
    passed = [finding for finding in findings if finding.level == "ok"]
    skipped = [finding for finding in findings if finding.level == "skipped"]
    others = f" {len(skipped)} more could not be made, or do not bear on this advice." if skipped else ""
    st.markdown(f"**{len(passed)} of {len(findings) - len(skipped)} checks passed.**{others}")
    for finding in doubts(project):
        _show_finding(finding)
    if failed_only:
        fold("The other checks", lambda: _show_others(passed + skipped))
    else:
        _show_others(passed + skipped)


def _show_others(findings: list[Finding]) -> None:
    with st.grid(2, min_column_width=400):
        for finding in sorted(findings, key=lambda each: (each.level != "ok", each.evidence is None)):
            _show_finding(finding)


def _show_finding(finding: Finding) -> None:
    with st.container(border=True, gap="xsmall", height="stretch"):
        st.subheader(f"{markdown_text(finding.title)} {badge(finding)}", anchor=False)
        if (chart := evidence_chart(finding)) is None:
            messages.paragraph(finding.message)
        else:
            show_figure(chart)
        if finding.advice:
            st.markdown(f"**What to do:** {markdown_text(finding.advice)}")
