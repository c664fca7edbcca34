"""Results against T0, and what waiting one more period is worth."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.timing import decided_then, sweep_table, worth_of_waiting
from surrogate_core.domain.settings import LONG_TERM, Method
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.comparison import PROFIT_AXIS, autoc_axis
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import THOUSAND, counted, joined, per_thousand, with_interval
from surrogate_core.report.names import TERMS, method_name
from surrogate_core.report.style import HIGHLIGHT, Look, look_of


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

    then = _advice_then(until, period)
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
            THOUSAND,
            PROFIT_AXIS,
            _leads(own, method, period) + then,
        ),
    )


def _advice_then(until: dict[int, int | None], period: str) -> str:
    if not (waits := [str(t0) for t0, end in until.items() if end]):
        return " At no T0 shown would the advice have been to wait."
    return (
        f" After {period}{'s' * (len(waits) > 1)} {joined(waits)}, the advice would have been to wait. "
        "The chart shows what deciding anyway would have brought."
    )


def _leads(rows: pd.DataFrame, method: Method, period: str) -> str:
    leads, places = drawing.band_in(rows, "profit_gain"), dict.fromkeys([0, len(rows) - 1])
    if not (leads.low.any() or leads.high.any()):
        return f"With {method_name(method)}, every T0 chose the best blanket policy, so none has a lead."
    ends = [f"{per_thousand(leads[at])} after {counted(rows['t0'].iloc[at], period)}" for at in places]
    return f"With {method_name(method)}, the list leads by {', and by '.join(ends)}."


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
