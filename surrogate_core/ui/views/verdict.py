"""The verdict, its headline figures, and the checks that cast doubt on it."""

import streamlit as st

from surrogate_core.analysis import Analysis
from surrogate_core.evaluation.economics import Economics
from surrogate_core.presentation.formatting import THOUSAND, money, percent
from surrogate_core.presentation.names import TERMS
from surrogate_core.presentation.verdict import describe_verdict
from surrogate_core.ui import messages, pages

PLACEHOLDERS = (
    "No cost is entered, so this verdict treats the campaign as free. Enter your margin and costs to get "
    "an audience that pays."
)


def show_verdict(analysis: Analysis, economics: Economics) -> None:
    text, verdict = describe_verdict(analysis, economics), analysis.verdict(economics)
    box, icon = {
        "target": (st.success, "target"),
        "treat_all": (st.success, "groups"),
        "treat_none": (st.info, "block"),
        "inconclusive": (st.warning, "help"),
    }[verdict.verdict]
    with st.container(key="verdict", gap="xsmall"):
        box(f"#### {messages.as_markdown(text.sentence)}", icon=f":material/{icon}:")
        messages.bullets(text.notes)
        if not (economics.cost or economics.discount):
            st.caption(PLACEHOLDERS)


def show_headline(analysis: Analysis, economics: Economics) -> None:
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
            money(float(decision.policy.cost[audience].sum())),
            "for this audience",
            "Flat costs and discounts.",
        ),
    ]
    with st.grid(len(figures), border=True, key="headline"):
        for label, value, detail, explanation in figures:
            st.metric(label, value, help=explanation, delta_description=detail)


def show_doubts(analysis: Analysis) -> None:
    """Every check that did not pass, problems first."""
    doubts = [finding for finding in analysis.findings if finding.level != "ok"]
    for finding in sorted(doubts, key=lambda finding: finding.level != "problem"):
        show = messages.error if finding.level == "problem" else messages.warning
        show(f"{finding.title}. {finding.message}")
    if doubts:
        pages.CHECKS.link("See the checks and what to do about them")
