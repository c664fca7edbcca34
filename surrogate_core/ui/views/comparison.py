"""The methods that were run, side by side."""

from dataclasses import dataclass

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import IMPUTATIONS, Settings
from surrogate_core.policy.economics import NO_COSTS
from surrogate_core.project.project import Project
from surrogate_core.report import charts
from surrogate_core.report.charts.rival import rival_methods_chart
from surrogate_core.report.formatting import counted, joined
from surrogate_core.report.names import LEARNER_NAMES, TERMS, learner_term, method_name, paper_view
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_chart, show_tabs, side_by_side
from surrogate_core.ui.state.fitting import start_analysis, start_comparison
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Memo, Workspace
from surrogate_core.ui.views.verdict import has_money_to_show
from surrogate_core.ui.views.waiting import say_which_list

ALL_METHODS = len(Settings("all", "all").methods)


def show_standing(analysis: Analysis, memo: Memo) -> None:
    if len(analysis.methods) == 1:
        show_chart(memo(charts.toc_chart, analysis), meaning=f"{TERMS['toc'].help} {TERMS['autoc'].help}")
    else:
        show_chart(memo(charts.comparison_charts, analysis, NO_COSTS)[0], meaning=TERMS["autoc"].help)


def offer_more_methods(workspace: Workspace, horizon: int) -> None:
    settings, running = workspace.settings, Work.ANALYSIS in workspace.jobs.running
    few = len(settings.imputation) < len(IMPUTATIONS) and len(settings.learner_names) < len(LEARNER_NAMES)
    explanation = "With the same CATE learners. It is quicker than running every method."
    if horizon > 1 and few and st.button("Add every imputation", help=explanation, disabled=running):
        workspace.change_settings(settings.with_imputations((settings.methods[0].imputation, "all")))
        start_analysis(workspace)
        st.rerun()
    if len(settings.methods) < ALL_METHODS and st.button(f"Run all {ALL_METHODS} methods", disabled=running):
        start_comparison(workspace)
        st.rerun()


def show_failures(analysis: Analysis) -> None:
    if analysis.failures:
        with st.container(border=True, key="failures"):
            st.subheader(f"{counted(len(analysis.failures), 'method')} could not run", anchor=False)
            for reason in dict.fromkeys(failure.reason for failure in analysis.failures):
                names = [method_name(each.method) for each in analysis.failures if each.reason == reason]
                messages.paragraph(reason)
                messages.caption(joined(names))


@dataclass(frozen=True)
class Comparison:
    analysis: Analysis
    """Of one offer, if there are several."""
    project: Project | None
    """None while its money cannot be set against the outcome."""
    memo: Memo

    def show(self) -> None:
        analysis, project = self.analysis, self.project
        several = len(analysis.methods) > 1
        messages.caption(
            f"Results for {counted(len(analysis.methods), 'method')}"
            + (", judged on the same customers." if several else " so far. Add others to compare with it.")
            + " Each also learns from the past campaigns, which brings them closer." * bool(analysis.library)
        )
        show_tabs(
            "comparison",
            {
                "Effect by fifth (GATEs)": self._gates,
                "Lead of the top (TOC)": self._curves if several else None,
                "Profit": (lambda: self._profit(project)) if project and has_money_to_show(project) else None,
            },
        )

    def _gates(self) -> None:
        learners = list(dict.fromkeys(method.learner for method in self.analysis.methods))
        learner = learners[0]
        if len(learners) > 1:
            label = "GATEs of which learner?"
            learner = st.selectbox(label, learners, 0, lambda name: learner_term(name).glossed, width=320)
        messages.caption(TERMS["gates"].help)
        show_chart(self.memo(charts.gates_comparison_chart, self.analysis, learner), paper_view("figure 4"))
        short_and_long = self.memo(charts.short_and_long_charts, self.analysis, learner)
        side_by_side(*((chart, paper_view("figure 1")) for chart in short_and_long))

    def _curves(self) -> None:
        chosen = st.multiselect(
            "Curves to draw",
            self.analysis.methods,
            format_func=method_name,
            placeholder="Choose other methods",
        )
        show_chart(
            self.memo(charts.toc_comparison_chart, self.analysis, tuple(chosen)), meaning=TERMS["toc"].help
        )
        if self.project:
            show_chart(
                self.memo(rival_methods_chart, self.project.finished_analysis(), self.project.test_economics)
            )

    def _profit(self, project: Project) -> None:
        both = project.finished_analysis(), project.test_economics
        say_which_list(project.plan)
        show_chart(self.memo(charts.comparison_charts, *both)[1], meaning=TERMS["profit_gain"].help)
        show_chart(self.memo(charts.improvement_chart, *both), paper_view("Table 2"))
