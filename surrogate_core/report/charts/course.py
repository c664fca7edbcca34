"""The effect so far, the range of what may follow, and the period of the decision."""

import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import counted, with_interval
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.style import GREY, HIGHLIGHT, Look, look_of


def course_chart(analysis: Analysis, until: int | None = None) -> Chart | None:
    """Return the cumulative effect. `until` is the period to come back after, if the advice is to wait."""
    if analysis.horizon == 1 or analysis.withheld:
        return None
    course, seen = analysis.course(), analysis.dr_scores.periods_used
    noun, running = analysis.experiment.period_noun, seen < analysis.horizon
    axis = f"{drawing.effect_axis(analysis)}, added up"
    figure = drawing.new_figure(noun.capitalize(), axis)
    figure.update_xaxes(drawing.period_axis(analysis.horizon)).update_yaxes(rangemode="tozero")
    expected = "Expected, with its range" if running else "Expected total"
    lines = {
        "measured": ("Measured", look_of(analysis.methods[0])),
        "expected": (expected, Look(GREY, "dash")),
    }
    ends = []
    for source, (name, look) in lines.items():
        rows = course[course["source"] == source]
        band, labels = drawing.band_in(rows, "effect"), [f"{noun} {period}" for period in rows["period"]]
        drawing.add_line(figure, rows["period"], band, name, look, labels, markers=source == "measured")
        ends.append(band[-1])
    unit = f"in {outcome_noun(analysis.experiment)} per customer"
    sentence = f"Over {counted(seen, noun)}, the measured effect adds up to {with_interval(ends[0], unit)}. "
    if running:
        sentence += f"By {noun} {analysis.horizon}, it is expected to be {with_interval(ends[1])}. "
        sentence += (
            f"The advice is to come back after {noun} {until}." if until else "The advice is not to wait."
        )
        _mark(
            figure,
            until or seen,
            analysis.horizon,
            f"Come back after {noun} {until}" if until else "Decide now",
        )
    else:
        sentence += f"With the noise weighed, the expected effect is {with_interval(ends[1])}."
    columns = drawing.band_columns(axis, drawing.band_in(course, "effect"))
    table = pd.DataFrame({noun.capitalize(): course["period"], "Source": course["source"], **columns})
    title = "The effect so far, and what may follow" if running else f"The effect, {noun} by {noun}"
    return Chart(title, sentence, figure, table)


def _mark(figure: go.Figure, period: int, horizon: int, text: str) -> None:
    figure.add_vline(
        period,
        line={"color": HIGHLIGHT, "dash": "dot", "width": 2},
        opacity=1,
        annotation_text=f" {text} ",
        annotation_position="bottom right" if period <= horizon / 2 else "bottom left",
    )
