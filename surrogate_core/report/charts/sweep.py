"""Results against T0, and what waiting one more period is worth."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.timing import (
    decided_then,
    had_hindsight,
    lead_of_point,
    sweep_table,
    when_to_decide,
    worth_of_waiting,
)
from surrogate_core.domain.settings import LONG_TERM, Method
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Project
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.comparison import autoc_axis
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.formatting import counted, joined, with_interval
from surrogate_core.report.headline import amount, gain_name, period_noun, ranged
from surrogate_core.report.names import TERMS, method_name
from surrogate_core.report.style import HIGHLIGHT, Look, look_of
from surrogate_core.report.timing import differs_from_test, total_with_lead


def timing_chart(project: Project) -> Chart | None:
    """Return what the list chosen at each T0 earns, up to today's own; None before a T0 is tried."""
    analysis, economics, plan = project.finished_analysis(), project.test_economics, project.plan
    now, seen, noun = analysis.decide(economics), analysis.dr_scores.periods_used, period_noun(plan)
    totals, until = {}, {}
    for point in sorted(project.sweep, key=lambda point: point.t0):
        method = analysis.methods[0] if analysis.methods[0] in point.methods else point.methods[0]
        if point.t0 < seen and method.imputation != LONG_TERM and not had_hindsight(point):
            totals[point.t0] = total_with_lead(now, lead_of_point(point, economics, method).estimate)
            until[point.t0] = decided_then(point, economics, method).timing.until
    if not totals:
        return None
    final, unit = now.today.profit, 1 if plan.in_money else abs(plan.value) or 1
    totals[seen], heights = final.estimate, [each / unit for each in (*totals.values(), final.estimate)]
    measure = drawing.profit_axis(now) if plan.in_money else gain_name(plan)
    figure = drawing.new_figure(f"{noun.capitalize()} of the decision (T0)", measure)
    figure.update_xaxes(drawing.period_axis(seen)).update_yaxes(rangemode="tozero")
    look, labels = look_of(analysis.methods[0]), [f"{noun} {t0}" for t0 in totals]
    drawing.add_line(figure, [*totals], heights, "The list chosen then", look, labels, markers=True)
    today = drawing.band_of([final], 1 / unit)
    drawing.add_dots(figure, [seen], today, "Today's list", Look(look.colour, marker="diamond"), labels[-1:])
    timing = when_to_decide(analysis, project.sweep, economics)
    for t0 in (seen, *([timing.period] if timing and timing.leads else [])):
        text, side = plotly_text(amount(plan, totals[t0])), "right" if t0 == seen else "left"
        figure.add_annotation(
            x=t0, y=totals[t0] / unit, text=text, showarrow=False, xanchor=side, yanchor="top", borderpad=6
        )
        if t0 < seen:
            figure.add_vline(t0, line={"color": HIGHLIGHT, "dash": "dash"}, opacity=1)
    sentence = (
        "Each list is chosen from what was known then, and valued by all that is known now. Today's brings "
        f"{amount(plan, final.estimate)} ({ranged(plan, final)})"
    )
    if differs_from_test(project):
        sentence += " on the test's customers, with no one held out or left out, so Results differs."
    else:
        sentence += ", as on Results."
    table = pd.DataFrame({"T0": [*totals], gain_name(plan): heights})
    title = drawing.labelled(f"What deciding after each {noun} earns", analysis)
    return Chart(title, sentence + _advice_then(until, noun), figure, table)


def sweep_charts(
    points: Sequence[Analysis],
    economics: Economics,
    method: Method | None = None,
    reference: Analysis | None = None,
) -> tuple[Chart, Chart]:
    """AUTOC, then profit. The sentences are about `method`, by default the first that depends on T0.

    Long-term methods, in the points or in `reference`, are drawn as level lines.
    """
    points = sorted(points, key=lambda point: point.t0)
    rows = sweep_table(points, economics)
    if reference is not None and not (rows["imputation"] == LONG_TERM).any():
        level = sweep_table([reference], economics)
        level = level[(level["imputation"] == LONG_TERM) & level["learner"].isin(rows["learner"])]
        rows = pd.concat([rows, *(level.assign(t0=point.t0) for point in points)], ignore_index=True)
    # A blanket policy's lead over itself is rounding noise, which the axis would magnify.
    rows = rows.round(dict.fromkeys(rows.filter(like="profit_gain"), 12))
    method = method or min(points[0].methods, key=lambda each: each.imputation == LONG_TERM)
    steps = worth_of_waiting(points, method)
    names = [method_name(Method(*pair)) for pair in rows[["imputation", "learner"]].to_numpy()]
    period = economics.period_noun(points[0].experiment.basis)

    is_own = (rows["imputation"] == method.imputation) & (rows["learner"] == method.learner)
    own, priced = rows[is_own], economics.is_entered(points[0].experiment.basis)
    until = {
        point.t0: decided_then(point, economics, method).timing.until
        for point in points
        if method in point.methods
    }
    advice = {t0: f"Wait until after {period} {end}" if end else "Decide" for t0, end in until.items()}
    waited = own[own["t0"].map(until).notna()]

    def chart(title: str, measure: str, factor: float, axis: str, sentence: str) -> Chart:
        columns = drawing.band_columns(axis, drawing.band_in(rows, measure, factor))
        table = pd.DataFrame({"Method": names, "T0": rows["t0"], **columns})
        table["Advice then"] = rows["t0"].map(advice).where(is_own)
        figure = _figure(rows, measure, factor, axis, period)
        if len(waited):
            figure.add_scatter(
                x=waited["t0"].tolist(),
                y=(waited[measure] * factor).tolist(),
                name="The advice then was to wait",
                mode="markers",
                marker={"symbol": "circle-open", "size": 18, "color": HIGHLIGHT, "line": {"width": 2}},
                hoverinfo="skip",
            )
        return Chart(drawing.labelled(title, points[0]), sentence, figure, table)

    then, last = _advice_then(until, period), points[-1].decide(economics)
    return (
        chart(
            f"Measured ranking quality by {period}s waited (T0)",
            "autoc",
            1,
            autoc_axis(points[0]),
            _waiting(steps, method, period) + then * (not priced),
        ),
        chart(
            f"Lead of the best list after each {period}",
            "profit_gain",
            len(last.target),
            drawing.profit_axis(last, "Lead"),
            _leads(own, method, period, last) + then,
        ),
    )


def _advice_then(until: dict[int, int | None], period: str) -> str:
    if not (waits := [str(t0) for t0, end in until.items() if end]):
        return " At no T0 shown would the advice have been to wait."
    return (
        f" After {period}{'s' * (len(waits) > 1)} {joined(waits)}, the advice at the time would have been to "
        "wait. The chart shows, with hindsight, what deciding anyway would have brought."
    )


def _leads(rows: pd.DataFrame, method: Method, period: str, decision: Decision) -> str:
    leads = drawing.band_in(rows, "profit_gain")
    if not (leads.low.any() or leads.high.any()):
        return f"With {method_name(method)}, every T0 chose to send to all or to none, so none has a lead."
    ends = [
        f"{drawing.in_total(decision, leads[at])} after {counted(rows['t0'].iloc[at], period)}"
        for at in dict.fromkeys([0, len(rows) - 1])
    ]
    return (
        f"With {method_name(method)}, the list beats the better of sending to all or to none of the test's "
        f"customers by {', and by '.join(ends)}."
    )


def _figure(rows: pd.DataFrame, measure: str, factor: float, axis: str, period: str) -> go.Figure:
    figure = drawing.new_figure(TERMS["t0"].per(period).glossed, axis, 420)
    figure.update_xaxes(drawing.period_axis(rows["t0"].max())).update_yaxes(rangemode="tozero")
    methods = rows.groupby(["imputation", "learner"], sort=False)
    for _, own in methods:
        method = Method(own["imputation"].iloc[0], own["learner"].iloc[0])
        look, level = look_of(method), method.imputation == LONG_TERM
        drawing.add_line(
            figure,
            own["t0"],
            drawing.band_in(own, measure, factor),
            method_name(method),
            Look(look.colour, "dash", look.marker) if level and look.dash == "solid" else look,
            [f"T0 = {t0}" for t0 in own["t0"]],
            markers=not level,
            shade=0 if level else 0.2 / len(methods),
            outline=len(methods) > 2,
        )
    return figure


def _waiting(steps: pd.DataFrame, method: Method, period: str) -> str:
    if steps.empty:
        return "A second T0 is needed to say what waiting is worth."
    changes = drawing.band_in(steps, "autoc")
    clear = [place for place in range(len(steps)) if changes[place].low > 0]
    place = clear[-1] if clear else int(changes.estimate.argmax())
    step = f"from {period} {steps['from_t0'].iloc[place]} to {steps['to_t0'].iloc[place]}"
    opening, change = f"With {method_name(method)},", with_interval(changes[place])
    if not clear:
        return f"{opening} no extra wait clearly raises AUTOC: the best step, {step}, changes it by {change}."
    rest = "; no later step clearly adds more" if place < len(steps) - 1 else ""
    return f"{opening} waiting {step} raises AUTOC by {change}{rest}."
