import streamlit as st

from surrogate_core.report import charts
from surrogate_core.report.assumptions import method_note
from surrogate_core.report.charts.offers import allocation_chart, for_offer
from surrogate_core.report.names import TERMS, paper_view
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import once_at_rest, show_chart, side_by_side
from surrogate_core.ui.gates import require_results, shown_analysis
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.past import offer_switch
from surrogate_core.ui.views.rival import show_rival
from surrogate_core.ui.views.segments import show_segments
from surrogate_core.ui.views.verdict import has_money_to_show, show_doubts, show_headline, show_verdict
from surrogate_core.ui.views.waiting import say_which_list
from surrogate_core.ui.views.withheld import stop_without_verdict

st.title("Results", anchor=False)
workspace = current_workspace()
results = require_results(workspace)
memo = results.memo
messages.caption(results.dataset.title)

offer_switch(workspace)
stop_without_verdict(as_project(workspace, results))
decision = st.container()
type_economics(
    workspace, results.analysis.experiment.basis, unfinished=results.analysis.evaluated_on == "projected"
)
project = as_project(workspace, results)
analysis = whole = shown_analysis(results, project)
economics, priced = project.test_economics, has_money_to_show(project)
noun = analysis.experiment.period_noun
with decision:
    show_verdict(project, workspace)
    show_doubts(project)
    show_headline(project, workspace, with_effect=True)

if analysis.evaluated_on == "projected":
    st.header("What is still to come", anchor=False)
    for label, own in zip(analysis.experiment.offers or [""], analysis.by_offer, strict=True):
        course = memo(charts.course_chart, own, project.plan.timing.until)
        show_chart(for_offer(course, label), TERMS["projected"].help)
    if priced:
        show_chart(memo(charts.projection_chart, analysis, economics), TERMS["projected"].help)
    for finding in analysis.findings:
        if finding.code == "signals":
            show_chart(charts.evidence_chart(finding), "Signals are early actions, such as visits.")

st.header("The evidence", anchor=False)
say_which_list(project.plan)
if analysis.offers:
    show_chart(allocation_chart(analysis, project.plan))
    if priced:
        show_chart(memo(charts.policy_chart, analysis, economics), TERMS["held_out"].help)
    show_rival(project, memo)
    show_segments(workspace, results)
    # The rest is of one offer, whose money is not the campaign's.
    analysis, priced = choose_offer(analysis), False
side_by_side(
    (memo(charts.gates_chart, analysis), TERMS["gates"].help),
    (memo(charts.toc_chart, analysis), f"{TERMS['toc'].help} AUTOC: {TERMS['autoc'].help}"),
)
if priced:
    show_chart(memo(charts.policy_chart, analysis, economics), TERMS["held_out"].help)

if not results.analysis.offers:
    show_rival(project, memo)
    show_segments(workspace, results)

st.header("Who responds, and why", anchor=False)
side_by_side(
    (memo(charts.drivers_chart, analysis), TERMS["covariates"].help),
    (memo(charts.profile_chart, analysis), "The highest and lowest quintiles of predicted effect."),
)
rule = st.container()

st.header("How the list was made", anchor=False)
show_chart(memo(charts.gates_comparison_chart, analysis), paper_view("figure 4"))
show_chart(memo(charts.blend_chart, analysis), TERMS["t0"].per(noun).help)
picked = whole.experiment.offers[whole.by_offer.index(analysis)] if whole.offers else None
messages.caption("For the offer picked above. " * bool(picked) + method_note(whole, picked))
with st.container(horizontal=True):
    pages.COMPARE.link("Compare methods, as the paper does")
    pages.WHAT_IF.link("Try other margins and costs")
    pages.SEND.link("Download the audience and the report")
if has_money_to_show(project):
    with rule:
        show_chart(once_at_rest(memo, charts.rule_chart, whole, economics), "For a CRM that takes no list.")
