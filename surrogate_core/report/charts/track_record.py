"""Past campaigns, each replayed as if it were running and only the others had finished."""

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import counted
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.past import IF_ALIKE, by_period, leans_on_past, record_sentence
from surrogate_core.report.style import GREY, SERIES, Look

MEANING = (
    "Each was replayed with only the others to learn from, and with today's customers and money. At stake is "
    "what waiting to its end earns above the worse of sending to everyone and to no one. Right means "
    "earning 80% of that."
)


def usual_period(record: pd.DataFrame, analysis: Analysis) -> int:
    """Return the replayed period nearest to today's, or for a finished test to its T0."""
    today = analysis.dr_scores.periods_used if analysis.dr_scores.projected else analysis.t0
    return int(min(record["period"], key=lambda period: abs(period - today)))


def record_charts(record: pd.DataFrame, analysis: Analysis, period: int) -> tuple[Chart, Chart]:
    """Return how deciding at each period would have done, and the projections made at `period`."""
    return _earnings(record, analysis, period), _projections(record, analysis, period)


def _earnings(record: pd.DataFrame, analysis: Analysis, period: int) -> Chart:
    rows, noun = by_period(record), analysis.experiment.period_noun
    shares = {
        "Right, % of campaigns": 100 * rows["right"] / rows["campaigns"],
        "Earned, % of the stake": 100 * rows["earned"],
    }
    figure = drawing.new_figure(f"{noun.capitalize()} of the decision", "Per cent")
    figure.update_xaxes(drawing.period_axis(rows.index.max())).update_yaxes(rangemode="tozero")
    labels = [f"{noun} {each}" for each in rows.index]
    for (name, values), look in zip(shares.items(), SERIES[1::-1], strict=True):
        drawing.add_line(figure, rows.index, values, name, look, labels, markers=True)
    counts = {noun.capitalize(): rows.index, "Campaigns": rows["campaigns"], "Right": rows["right"]}
    table = pd.DataFrame(counts | shares).reset_index(drop=True)
    caveat = IF_ALIKE if leans_on_past(analysis) else "This test does not run like them."
    sentence = f"{record_sentence(record, period, noun)} {caveat} {MEANING}"
    return Chart("Deciding early in your past campaigns", sentence, figure, table)


def _projections(record: pd.DataFrame, analysis: Analysis, period: int) -> Chart:
    rows, when = record[record["period"] == period], f"{analysis.experiment.period_noun} {period}"
    projected, final = (drawing.band_in(rows, name) for name in ("projected", "final"))
    unit = f"{outcome_noun(analysis.experiment)} per customer"
    titles = f"Final effect, in {unit}", f"Effect as projected at {when}"
    figure = drawing.new_figure(*titles)
    ends = [min(0, final.low.min()), max(0, final.high.max())]
    drawing.add_line(figure, ends, ends, "Exactly right", Look(GREY, "dash"), ["from", "to"])
    ran = rows["campaign"].map(record.groupby("campaign")["period"].max())
    short = " (" + ran.astype(str) + f" {analysis.experiment.period_noun}s)"
    names = rows["campaign"] + short.where(ran < analysis.horizon, "")
    drawing.add_dots(figure, final.estimate, projected, "Past campaign", SERIES[0], names)
    figure.data[-1].error_x = drawing.whiskers(final, SERIES[0].colour) | {"thickness": 1}
    held = int(((projected.low <= final.estimate) & (final.estimate <= projected.high)).sum())
    sentence = (
        f"The range projected at {when} held the final effect in {held} of {counted(len(rows), 'campaign')}. "
        "A dot above the diagonal was projected too high. The bars are 95% ranges of both."
    )
    columns = drawing.band_columns(titles[1], projected) | drawing.band_columns(titles[0], final)
    table = pd.DataFrame({"Campaign": names.to_numpy(), **columns})
    return Chart("Projected against final effects", sentence, figure, table)
