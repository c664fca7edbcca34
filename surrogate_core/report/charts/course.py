"""The average effect period by period, and its projection."""

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import number, with_interval
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.style import NEUTRAL, look_of


def course_chart(analysis: Analysis) -> Chart | None:
    if analysis.horizon == 1 or analysis.withheld:
        return None
    course, seen = analysis.course(), analysis.dr_scores.periods_used
    axis, noun = drawing.effect_axis(analysis), analysis.experiment.period_noun
    figure = drawing.new_figure(noun.capitalize(), axis)
    figure.update_xaxes(drawing.period_axis(analysis.horizon)).update_yaxes(rangemode="tozero")
    for name, look in [("measured", look_of(analysis.methods[0])), ("projected", NEUTRAL)]:
        if len(rows := course[course["source"] == name]):
            labels = [f"{noun} {period}" for period in rows["period"]]
            band = drawing.band_in(rows, "effect")
            drawing.add_line(figure, rows["period"], band, name.capitalize(), look, labels, markers=True)
    unit = f"in {outcome_noun(analysis.experiment)} per customer"
    sentence = f"The measured effects add up to {with_interval(analysis.dr_scores.effect.mean(), unit)}."
    if seen < analysis.horizon:
        later = number(course["effect"].iloc[seen:].sum())
        sentence += f" Another {later} is projected for the time after {noun} {seen}."
    columns = drawing.band_columns(axis, drawing.band_in(course, "effect"))
    table = pd.DataFrame({noun.capitalize(): course["period"], "Source": course["source"], **columns})
    return Chart(f"The effect, {noun} by {noun}", sentence, figure, table)
