import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import IMPUTATIONS, Settings
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.report import charts
from surrogate_core.report.charts.rival import rival_methods_chart
from surrogate_core.report.formatting import counted, joined
from surrogate_core.report.names import (
    IMPUTATION_NAMES,
    LEARNER_NAMES,
    TERMS,
    learner_term,
    method_name,
    paper_view,
)
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_chart, side_by_side
from surrogate_core.ui.gates import open_page, require_results, shown_analysis, start_button
from surrogate_core.ui.state.fitting import start_analysis, start_comparison
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.verdict import has_money_to_show
from surrogate_core.ui.views.waiting import say_which_list
from surrogate_core.ui.views.withheld import stop_without_verdict

ALL_METHODS = len(Settings("all", "all").methods)

workspace = open_page(
    "Compare methods", "Each imputation with each CATE learner, judged on the same customers."
)
results = require_results(workspace)
project = as_project(workspace, results)
stop_without_verdict(project)
analysis = shown_analysis(results, project)
with st.container(horizontal=True, vertical_alignment="center"):
    running = Work.ANALYSIS in workspace.jobs.running
    few = analysis.horizon > 1 and len(analysis.settings.imputation) < len(IMPUTATIONS)
    if few and len(analysis.settings.learner_names) < len(LEARNER_NAMES):
        explanation = (
            "With the same CATE learners. It is quicker than every method, and gives the GATE curves."
        )
        if st.button("Add every imputation", help=explanation, icon=":material/add:", disabled=running):
            settings = workspace.settings
            workspace.change_settings(settings.with_imputations((settings.methods[0].imputation, "all")))
            start_analysis(workspace)
            st.rerun()
    if len(analysis.settings.methods) < ALL_METHODS:
        label = f"Run all {ALL_METHODS} methods"
        start_button(label, lambda: start_comparison(workspace), key="all", disabled=running)
    messages.caption(
        f"Results for {counted(len(analysis.methods), 'method')}. The verdict stays with "
        f"{method_name(analysis.methods[0])}; the Model page can change that."
        + " Each also learns from the past campaigns, which brings them closer."
        * bool(analysis.library)
    )
with st.expander("What the names mean"):
    for column, kind, terms in zip(
        st.columns(2), ["imputation", "learner"], [IMPUTATION_NAMES, LEARNER_NAMES], strict=True
    ):
        lines = [f"- **{term.glossed}.** {term.help}" for term in terms.values()]
        column.markdown("\n".join([f"**{TERMS[kind].glossed}**", *lines]))
if analysis.failures:
    with st.container(border=True, key="failures"):
        st.subheader(f"{counted(len(analysis.failures), 'method')} could not run", anchor=False)
        for reason in dict.fromkeys(failure.reason for failure in analysis.failures):
            names = [method_name(each.method) for each in analysis.failures if each.reason == reason]
            messages.paragraph(reason)
            messages.caption(joined(names))


def show_ranking(analysis: Analysis, economics: Economics) -> None:
    learners = list(dict.fromkeys(method.learner for method in analysis.methods))
    learner = learners[0]
    if len(learners) > 1:
        label = f"{TERMS['learner'].label} for the GATEs"
        learner = st.selectbox(label, learners, 0, lambda name: learner_term(name).glossed, width=320)
    show_chart(results.memo(charts.gates_comparison_chart, analysis, learner), paper_view("figure 4"))
    short_and_long = results.memo(charts.short_and_long_charts, analysis, learner)
    side_by_side(*((chart, paper_view("figure 1")) for chart in short_and_long))
    show_chart(results.memo(charts.comparison_charts, analysis, economics)[0], TERMS["autoc"].help)


economics = project.test_economics
say_which_list(project.plan)
if not analysis.offers:
    show_ranking(analysis, economics)
if has_money_to_show(project):
    show_chart(results.memo(charts.improvement_chart, analysis, economics), paper_view("Table 2"))
    show_chart(results.memo(charts.comparison_charts, analysis, economics)[1], TERMS["profit_gain"].help)
show_chart(results.memo(rival_methods_chart, analysis, economics))
if analysis.offers:
    analysis = choose_offer(analysis)
    show_ranking(analysis, NO_COSTS)
if len(analysis.methods) > 1:
    chosen = st.multiselect(
        "Curves to draw", analysis.methods, format_func=method_name, placeholder="Choose other methods"
    )
    show_chart(results.memo(charts.toc_comparison_chart, analysis, tuple(chosen)), TERMS["toc"].help)
