"""The evidence behind the advice, one tab at a time."""

from dataclasses import dataclass

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.rival import has_rival
from surrogate_core.project.project import Project
from surrogate_core.report import charts
from surrogate_core.report.assumptions import method_note
from surrogate_core.report.charts.offers import allocation_chart, for_offer
from surrogate_core.report.charts.rival import rival_charts
from surrogate_core.report.names import TERMS, paper_view
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import CHART_WIDTH, in_pairs, once_at_rest, show_chart, show_tabs, side_by_side
from surrogate_core.ui.gates import shown_analysis
from surrogate_core.ui.state.workspace import Memo, Results, Workspace
from surrogate_core.ui.views.findings import show_checks
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.segments import show_segments
from surrogate_core.ui.views.verdict import has_money_to_show
from surrogate_core.ui.views.waiting import say_which_list


def show_evidence(workspace: Workspace, results: Results, project: Project) -> None:
    analysis = shown_analysis(results, project)
    tabs = _Tabs(project, analysis, results.memo)
    say_which_list(project.plan)
    show_tabs(
        "evidence",
        {
            "Does the ranking work?": tabs.ranking,
            "Who responds": tabs.responders,
            "Still to come": tabs.to_come if analysis.evaluated_on == "projected" else None,
            "Alternatives": tabs.alternatives if has_money_to_show(project) or has_rival(analysis) else None,
            "Your segments": lambda: show_segments(workspace, results),
            "Checks": lambda: show_checks(project),
            "How the list was made": tabs.making,
        },
    )


@dataclass(frozen=True)
class _Tabs:
    project: Project
    analysis: Analysis
    memo: Memo

    def ranking(self) -> None:
        own = choose_offer(self.analysis)
        with st.grid(2, min_column_width=CHART_WIDTH):
            show_chart(self.memo(charts.gates_chart, own), meaning=TERMS["gates"].help)
            show_chart(self.memo(charts.toc_chart, own), meaning=f"{TERMS['toc'].help} {TERMS['autoc'].help}")

    def responders(self) -> None:
        show_chart(allocation_chart(self.analysis, self.project.plan))
        own = choose_offer(self.analysis)
        side_by_side(
            (self.memo(charts.drivers_chart, own), TERMS["covariates"].help),
            (self.memo(charts.profile_chart, own), "The highest and lowest fifths by predicted effect."),
        )
        if has_money_to_show(self.project):
            rule = once_at_rest(self.memo, charts.rule_chart, self.analysis, self.project.test_economics)
            show_chart(rule, "For a CRM that takes no list.")

    def to_come(self) -> None:
        analysis, plan = self.analysis, self.project.plan
        if not opens_with_course(self.project):
            for label, own in zip(analysis.experiment.offers or [""], analysis.by_offer, strict=True):
                show_chart(for_offer(self.memo(charts.course_chart, own, plan.timing.until), label))
        if has_money_to_show(self.project):
            show_chart(self.memo(charts.projection_chart, analysis, self.project.test_economics))
        for finding in analysis.findings:
            if finding.code == "signals":
                show_chart(charts.evidence_chart(finding), "Signals are early actions, such as visits.")
        messages.caption(TERMS["projected"].help)

    def alternatives(self) -> None:
        both = self.analysis, self.project.test_economics
        if has_money_to_show(self.project):
            show_chart(self.memo(charts.policy_chart, *both), TERMS["held_out"].help)
        in_pairs(self.memo(rival_charts, *both), "Both are measured on the same held-out customers.")

    def making(self) -> None:
        whole, own = self.analysis, choose_offer(self.analysis)
        picked = whole.experiment.offers[whole.by_offer.index(own)] if whole.offers else None
        messages.paragraph(method_note(whole, picked))
        show_chart(self.memo(charts.gates_comparison_chart, own), paper_view("figure 4"))
        show_chart(self.memo(charts.blend_chart, own), TERMS["t0"].per(own.experiment.period_noun).help)
        pages.METHOD.link("Choose or compare methods")


def opens_with_course(project: Project) -> bool:
    """While the advice is to wait, the picture beside it shows what is not known yet."""
    return project.plan.on_hold and not project.plan.basis.offers
