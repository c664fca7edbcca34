"""The advice, its headline figures, and the checks that cast doubt on it."""

import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.report.answer import answer
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import bounds, counted, number
from surrogate_core.report.headline import Figure, figures, gain_name, period_noun
from surrogate_core.report.names import TERMS, TODAYS_LIST, outcome_noun
from surrogate_core.report.season import season_note
from surrogate_core.ui import messages
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.findings import badge, doubts
from surrogate_core.ui.views.waiting import choose_level, choose_to_decide

FEWEST_TILES = 3


def show_verdict(project: Project, workspace: Workspace | None = None) -> None:
    """Show the advice. With a `workspace`, the visitor can decide now against the advice to wait."""
    verdict, said = project.plan.verdict, answer(project.finished_analysis(), project.plan)
    settled = st.info if verdict.best_guess == "treat_none" else st.success
    box = st.error if verdict.withheld else settled if said.firm else st.warning
    with st.container(key="verdict", gap="xsmall"):
        box(f"#### {markdown_text(said.sentence)}")
        messages.bullets(said.cautions)
        if said.reasons:
            with st.expander("Why this advice", type="compact"):
                messages.bullets(said.reasons)
    if workspace is not None and verdict.waits:
        choose_to_decide(workspace)


def show_headline(project: Project, workspace: Workspace, with_effect: bool = False) -> None:
    """Recipients, profit, cost and any lead over the team's own rule. Other figures are folded."""
    plan, analysis = project.plan, project.finished_analysis()
    every, first = figures(plan), ("Recipients", TODAYS_LIST, gain_name(plan), "Lead over")
    shown = [each for each in every if each.label == "Cost" or each.label.startswith(first)]
    folded = [each for each in every if each not in shown]
    if with_effect and len(shown) < FEWEST_TILES and not (analysis.withheld or analysis.offers):
        effect, label = analysis.average_effect(), f"Average effect, {outcome_noun(analysis.experiment)}"
        shown.append(Figure(label, number(effect.estimate), bounds(effect), TERMS["ate"].help))
    _show_tiles(shown)
    if assumed := money_assumed(plan):
        messages.caption(assumed)
    if folded:
        with st.expander("More figures", type="compact"):
            _show_tiles(folded)
    if not analysis.withheld and (season := season_note(plan.basis, project.economics)):
        messages.note(season)
        choose_level(workspace, period_noun(plan))


def _show_tiles(shown: list[Figure]) -> None:
    with st.grid(2 if len(shown) == 4 else FEWEST_TILES, min_column_width=150, border=True):
        for figure in shown:
            with st.container(gap="xxsmall"):
                st.metric(figure.label, markdown_text(figure.value), help=figure.help or None)
                messages.caption(figure.detail)


def has_money_to_show(project: Project) -> bool:
    return project.plan.in_money and project.plan.verdict.withheld is None


def show_doubts(project: Project) -> None:
    """One line that names the failed checks. It unfolds to what they found, and a problem starts open."""
    # What withholds the advice already stands in its place.
    if not (findings := [finding for finding in doubts(project) if not finding.withholds]):
        return
    titles = "; ".join(markdown_text(finding.title) for finding in findings)
    label = f"{badge(findings[0])} **{counted(len(findings), 'check')} to look at:** {titles}"
    with st.expander(label, expanded=findings[0].level == "problem"):
        messages.bullets(f"{each.title}. {each.message} {each.advice}".strip() for each in findings)
