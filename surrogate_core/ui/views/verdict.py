"""The verdict, its headline figures, and the checks that cast doubt on it."""

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.finding import Finding
from surrogate_core.policy.economics import Economics
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import THOUSAND, counted, money, number, percent
from surrogate_core.report.names import LEVEL_NAMES, TERMS, outcome_unit
from surrogate_core.report.verdict import describe_verdict
from surrogate_core.ui import messages, pages


def show_verdict(analysis: Analysis, economics: Economics) -> None:
    text, verdict = describe_verdict(analysis, economics), analysis.verdict(economics)
    box = {"treat_none": st.info, "inconclusive": st.warning}.get(verdict.verdict, st.success)
    with st.container(key="verdict", gap="xsmall"):
        box(f"#### {markdown_text(text.sentence)}")
        messages.bullets(text.notes)
        say_if_free(economics)


def say_if_free(economics: Economics) -> None:
    if not (economics.cost or economics.discount):
        messages.note("No cost is entered, so the campaign counts as free. Enter your margin and costs.")


def show_headline(analysis: Analysis, economics: Economics, with_effect: bool = False) -> None:
    decision = analysis.decide(economics)
    audience, gain = decision.audience, decision.verdict.gain * THOUSAND
    projected = ", projected" if analysis.evaluated_on == "projected" else ""
    figures = [
        (
            "Audience",
            f"{audience.sum():,}",
            f"{percent(audience.mean())} of {len(audience):,} customers",
            "The customers of the test whom the verdict would treat.",
        ),
        (
            f"Gain per 1,000{projected}",
            money(gain.estimate),
            f"95%: {money(gain.low)} to {money(gain.high)}",
            "Extra profit per 1,000 customers, treated or not, over the best alternative. "
            + TERMS["interval"].help,
        ),
        (
            "Campaign cost",
            money(decision.policy.overrun * float(decision.policy.cost[audience].sum())),
            "for this audience",
            "Flat costs and discounts.",
        ),
    ]
    if with_effect:
        effect, unit = analysis.ate(), outcome_unit(analysis.experiment)
        detail = f"95%: {number(effect.low)} to {number(effect.high)}"
        figures.append((f"Average effect, {unit}", number(effect.estimate), detail, TERMS["ate"].help))
    with st.grid(len(figures), min_column_width=150, border=True):
        for label, value, detail, explanation in figures:
            st.metric(label, value, help=explanation, delta_description=detail)


def doubts(analysis: Analysis) -> list[Finding]:
    """Every check that casts doubt, problems first."""
    failed = (finding for finding in analysis.findings if finding.flagged)
    return sorted(failed, key=lambda finding: finding.level != "problem")


def show_doubts(analysis: Analysis) -> None:
    # What withholds the verdict already stands in its place.
    if not (findings := [finding for finding in doubts(analysis) if not finding.withholds]):
        return
    lines = [
        f"- **{LEVEL_NAMES[finding.level]}: {markdown_text(finding.title)}.** "
        + markdown_text(finding.message)
        for finding in findings
    ]
    box = st.error if findings[0].level == "problem" else st.warning
    box("\n".join(lines), title=f"{counted(len(findings), 'check')} to look at")
    pages.CHECKS.link("See the checks and what to do about them")
