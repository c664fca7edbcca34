"""When to decide: the answer, and the controls and charts of the T0 sweep."""

from dataclasses import replace

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.timing import decided_then, had_hindsight
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Project
from surrogate_core.report.charts import Chart, accuracy_chart, course_chart, sweep_charts
from surrogate_core.report.charts.sweep import timing_chart
from surrogate_core.report.formatting import joined
from surrogate_core.report.headline import span
from surrogate_core.report.names import IMPUTATION_NAMES, TERMS, method_name, paper_view
from surrogate_core.report.timing import describe_timing
from surrogate_core.report.units import analysis_in
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import shown_analysis, start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.drawn import once
from surrogate_core.ui.state.fitting import start_accuracy, start_sweep
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.workspace import Results, Workspace
from surrogate_core.ui.views.layout import fold, show_answer
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.past import show_track_record
from surrogate_core.ui.views.verdict import has_money_to_show

USUAL_LAST_T0 = 6
MOST_POINTS = 12


def try_times(workspace: Workspace, results: Results) -> None:
    project = as_project(workspace, results)
    analysis, text = shown_analysis(results, project), once(describe_timing, project)
    can_sweep = analysis.dr_scores.periods_used > 1
    if text is not None:
        show_answer(text.sentence, "warning" if text.label.startswith("Wait") else "success")
    elif can_sweep:
        ran = f"This test has run its {span(project.plan)}, so you can act now."
        show_answer(f"{ran} Choose Try each T0 to see how early you could have known.", "info")
    else:
        show_answer("The outcome was measured only once, so there is no earlier time to compare.", "info")
    outcome = st.container()
    if can_sweep:
        controls, outcome = st.columns([1, 2.6])
        with controls:
            t0s = _choose_sweep(workspace, results, analysis.experiment.period_noun)
            show_endings(workspace.jobs, Work.SWEEP, Work.ACCURACY)
    with outcome:
        if any(map(had_hindsight, project.sweep)):
            st.warning("The saved T0s were judged with later results, which flatters them. Try them again.")
        failures = dict.fromkeys(failure for point in project.sweep for failure in point.failures)
        messages.bullets(
            f"{method_name(each.method)} could not run at every T0. {each.reason}" for each in failures
        )
        show_chart(chart := once(timing_chart, project))
        if chart is None and analysis.horizon > 1:
            _show_course(results, project, analysis)
        messages.bullets(text.notes if text else ())
        if chart is not None:
            fold("How the effect builds up", lambda: _show_course(results, project, analysis))
        if project.sweep:
            fold("Each imputation by T0: profit and AUTOC", lambda: _show_sweep(results, project))
        if analysis.library is not None:
            economics = project.test_economics
            fold("Deciding early in past campaigns", lambda: show_track_record(results, analysis, economics))
        if can_sweep:
            fold("How accurate each imputation is", lambda: _show_accuracy(workspace, results, analysis, t0s))


def _choose_sweep(workspace: Workspace, results: Results, noun: str) -> range:
    """The T0s that the controls show."""
    analysis = results.analysis
    headline, most = analysis.methods[0], analysis.dr_scores.periods_used
    # Two at first: the recommended blend chooses among the periods it has, so it alone shows no turn.
    fitted_first = list(dict.fromkeys(method.imputation for method in analysis.methods))[:2]
    swept = [method.imputation for method in results.sweep.methods] or fitted_first
    t0, imputation = (TERMS[name].per(noun) for name in ("t0", "imputation"))
    tried = results.sweep.points or (1, USUAL_LAST_T0)
    with st.container(border=True):
        first, last = st.slider(
            t0.glossed,
            1,
            most,
            (min(tried), min(most, max(tried))),
            key=f"t0s-{most}-{workspace.revision}",
            help=f"{t0.help} A wide range is tried at {MOST_POINTS} points at most.",
            persist_state="session",
        )
        st.caption(f"T0 is how many {noun}s of results are used to choose the list.")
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
                ""
                "Choose **Try each T0** to update them.",
                icon=":material/sync_problem:",
            )
    return t0s


def _show_accuracy(workspace: Workspace, results: Results, analysis: Analysis, t0s: range) -> None:
    known = results.accuracy
    if known is not None:
        show_chart(accuracy_chart(known, analysis), paper_view("Table App-2"))
    asked = known is not None and set(known["t0"]) == set(t0s)
    if not asked and st.button("Measure it for each T0", icon=":material/grid_on:"):
        start_accuracy(workspace, results, t0s)
        st.rerun()


def _show_sweep(results: Results, project: Project) -> None:
    ranking, profit = results.memo(sweep_charts, project.sweep, project.test_economics)
    if has_money_to_show(project):
        show_chart(
            profit, "Each list is chosen from what was known then, and valued by all that is known now."
        )
    show_chart(ranking, TERMS["autoc"].help)


def _show_course(results: Results, project: Project, analysis: Analysis) -> None:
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
