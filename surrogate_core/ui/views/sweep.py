"""The controls and charts of the T0 sweep."""

from dataclasses import replace

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.timing import decided_then, had_hindsight
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Project
from surrogate_core.report.charts import Chart, accuracy_chart, course_chart, sweep_charts
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import joined
from surrogate_core.report.names import IMPUTATION_NAMES, TERMS, method_name, paper_view
from surrogate_core.report.timing import describe_timing
from surrogate_core.report.units import analysis_in
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.state.fitting import start_accuracy, start_sweep
from surrogate_core.ui.state.workspace import Results, Workspace
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.verdict import has_money_to_show

USUAL_LAST_T0 = 6
MOST_POINTS = 12


def choose_sweep(workspace: Workspace, results: Results, noun: str) -> range:
    """The T0s that the controls show."""
    analysis = results.analysis
    headline, most = analysis.methods[0], analysis.dr_scores.periods_used
    # Two at first: the recommended blend chooses among the periods it has, so it alone shows no turn.
    fitted_first = list(dict.fromkeys(method.imputation for method in analysis.methods))[:2]
    swept = [method.imputation for method in results.sweep.methods] or fitted_first
    t0, imputation = (TERMS[name].per(noun) for name in ("t0", "imputation"))
    tried = results.sweep.points or (1, USUAL_LAST_T0)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="medium"):
        first, last = st.slider(
            t0.glossed,
            1,
            most,
            (min(tried), min(most, max(tried))),
            key=f"t0s-{most}-{workspace.revision}",
            help=f"{t0.help} A wide range is tried at {MOST_POINTS} points at most.",
            persist_state="session",
        )
        imputations = st.multiselect(
            "Imputations (long-term estimates)",
            [name for name in IMPUTATION_NAMES if name != LONG_TERM],
            [name for name in swept if name != LONG_TERM] or [RECOMMENDED],
            lambda name: IMPUTATION_NAMES[name].label,
            key=f"swept-{workspace.revision}",
            help=imputation.help,
            wrap=True,
        )
        t0s = range(first, last + 1, -(-(last - first + 1) // MOST_POINTS))
        reference = [LONG_TERM] if analysis.evaluated_on == "observed" else []

        def start() -> None:
            settings = analysis.settings.only(headline).with_imputations(imputations + reference)
            start_sweep(workspace, results, settings, t0s)

        start_button("Try each T0", start, key="sweep", disabled=not imputations)
    if points := results.sweep.points:
        fitted = set(swept) - {LONG_TERM}
        if set(points) != set(t0s) or set(imputations) != fitted:
            st.info(
                f"The charts show T0 = {joined([str(t0) for t0 in sorted(points)])}, as last tried. "
                "Choose **Try each T0** "
                "to bring them in line with these controls.",
                icon=":material/sync_problem:",
            )
    return t0s


def show_accuracy(workspace: Workspace, results: Results, analysis: Analysis, t0s: range) -> None:
    known = results.accuracy
    if known is not None:
        show_chart(accuracy_chart(known, analysis), paper_view("Table App-2"))
    asked = known is not None and set(known["t0"]) == set(t0s)
    if not asked and st.button("Show each proxy's accuracy by T0", icon=":material/grid_on:"):
        start_accuracy(workspace, results, t0s)
        st.rerun()


def show_sweep(results: Results, project: Project) -> None:
    if not (points := project.sweep):
        st.markdown(
            "Deciding early saves time and avoids later noise; waiting shows more of the "
            "effect. Choose **Try each T0** to see where the balance lies for this campaign."
        )
        return
    if any(map(had_hindsight, points)):
        st.warning(
            "These saved points set their thresholds with later results, which flatters them. Try "
            "each T0 again."
        )
    ranking, profit = results.memo(sweep_charts, points, project.test_economics)
    if has_money_to_show(project):
        show_chart(
            profit,
            "Each audience is chosen from what was known then, and valued by all that is observed now.",
        )
    show_chart(ranking, TERMS["autoc"].help)
    failures = dict.fromkeys(failure for point in points for failure in point.failures)
    messages.bullets(
        f"{method_name(each.method)} could not run at every T0. {each.reason}" for each in failures
    )


def show_course(results: Results, project: Project, analysis: Analysis) -> None:
    """Show the effect's course: as it stands, or as it looked at a T0 that was tried."""
    noun, own = analysis.experiment.period_noun, choose_offer(analysis)
    earlier = {
        f"After {noun} {point.t0}": point
        for point in project.sweep
        if point.known_then is not None and point.methods[0].imputation != LONG_TERM
    }
    times = [*earlier, "Today"]
    when = st.segmented_control("As it looked", times, default="Today", required=True) if earlier else "Today"
    if when in earlier:
        place = analysis.by_offer.index(own)
        chart = results.memo(_course_then, earlier[when], project.test_economics, place)
    else:
        chart = results.memo(course_chart, own, project.plan.timing.until)
    show_chart(chart, TERMS["ate"].help)


def _course_then(point: Analysis, economics: Economics, place: int) -> Chart | None:
    then = analysis_in(economics.period_unit, point.as_known_then.knowing(economics.offer))
    chart = course_chart(then.by_offer[place], decided_then(point, economics, point.methods[0]).timing.until)
    return chart and replace(chart, title=f"{chart.title}, after {then.experiment.period_noun} {point.t0}")


def show_timing(project: Project) -> None:
    if (text := describe_timing(project)) is not None:
        with st.container(key="timing", gap="xsmall"):
            (st.warning if text.label.startswith("Wait") else st.success)(
                f"#### {markdown_text(text.sentence)}"
            )
            messages.bullets(text.notes)
