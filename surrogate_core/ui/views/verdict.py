"""The verdict, its headline figures, and the checks that cast doubt on it."""

import streamlit as st

from surrogate_core.domain.finding import Finding
from surrogate_core.project.project import Project
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import bounds, counted, number
from surrogate_core.report.headline import Figure, figures, period_noun
from surrogate_core.report.names import LEVEL_NAMES, TERMS, outcome_noun
from surrogate_core.report.past import past_sentences
from surrogate_core.report.season import season_note
from surrogate_core.report.units import shown_findings
from surrogate_core.report.verdict import describe_plan
from surrogate_core.ui import messages, pages
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.waiting import choose_level, choose_to_decide

TILES_A_ROW = 3


def show_verdict(project: Project, workspace: Workspace | None = None) -> None:
    """Show the verdict. With a `workspace`, the visitor can decide now against the advice to wait."""
    plan = project.plan
    text = describe_plan(project.finished_analysis(), plan)
    verdict, rival = plan.verdict, plan.decision.rival
    box = st.info if verdict.best_guess == "treat_none" else st.success
    unsettled = verdict.waits or not verdict.is_firm or plan.decision.advice_by_length
    if unsettled or (rival and rival.standing == "trails"):
        box = st.warning
    with st.container(key="verdict", gap="xsmall"):
        (st.error if plan.verdict.withheld else box)(f"#### {markdown_text(text.sentence)}")
        messages.bullets([*past_sentences(project.finished_analysis(), project.test_economics), *text.notes])
    if workspace is not None and verdict.waits:
        choose_to_decide(workspace)


def show_headline(project: Project, workspace: Workspace, with_effect: bool = False) -> None:
    shown, analysis = figures(project.plan), project.finished_analysis()
    if with_effect and len(shown) < TILES_A_ROW and not (analysis.withheld or analysis.offers):
        effect, label = analysis.average_effect(), f"Average effect, {outcome_noun(analysis.experiment)}"
        shown.append(Figure(label, number(effect.estimate), bounds(effect), TERMS["ate"].help))
    with st.grid(TILES_A_ROW, min_column_width=150, border=True):
        for figure in shown:
            with st.container(gap="xxsmall"):
                st.metric(figure.label, markdown_text(figure.value), help=figure.help or None)
                messages.caption(figure.detail)
    if assumed := money_assumed(project.plan):
        messages.caption(assumed)
    if not analysis.withheld and (season := season_note(project.plan.basis, project.economics)):
        messages.note(season)
        choose_level(workspace, period_noun(project.plan))


def has_money_to_show(project: Project) -> bool:
    return project.plan.in_money and project.plan.verdict.withheld is None


def doubts(project: Project) -> list[Finding]:
    """Every check that casts doubt, problems first."""
    failed = (finding for finding in shown_findings(project) if finding.flagged)
    return sorted(failed, key=lambda finding: finding.level != "problem")


def show_doubts(project: Project) -> None:
    # What withholds the verdict already stands in its place.
    if not (findings := [finding for finding in doubts(project) if not finding.withholds]):
        return
    lines = [
        f"- **{LEVEL_NAMES[finding.level]}: {markdown_text(finding.title)}.** "
        + markdown_text(finding.message)
        for finding in findings
    ]
    box = st.error if findings[0].level == "problem" else st.warning
    box("\n".join(lines), title=f"{counted(len(findings), 'check')} to look at")
    pages.CHECKS.link("See the checks and what to do about them")
