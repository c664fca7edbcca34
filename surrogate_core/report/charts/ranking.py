"""How well one method orders the customers."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.inference.scores import SIGNALLED
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import NOT_ESTIMABLE, bounds, counted, number, percent, with_interval
from surrogate_core.report.names import benefit_unit, method_name, outcome_noun
from surrogate_core.report.style import GREY, TRUTH, Look, look_of, translucent

FIFTHS = ("Q1 (top)", "Q2", "Q3", "Q4", "Q5 (bottom)")
SHARE_AXIS = "Share of customers, from the top of the ranking"


def gates_chart(analysis: Analysis, method: Method | None = None) -> Chart:
    so_far = analysis.dr_scores.periods_used if analysis.dr_scores.projected else None
    gates, title = (
        analysis.gates(method, so_far),
        _so_far("GATEs: the effect by fifth of the ranking", analysis),
    )
    if analysis.only_signals_moved:
        gates = analysis.gates(method, metric=SIGNALLED).drop(columns="predicted")
    return fifths_chart(
        title, gates_sentence(analysis, method, gates, False), analysis, method, gates, "Measured"
    )


def _so_far(title: str, analysis: Analysis) -> str:
    if analysis.only_signals_moved:
        return f"{title} (as the signals foretell)"
    seen = counted(analysis.dr_scores.periods_used, analysis.experiment.period_noun)
    return f"{title} (first {seen})" if analysis.dr_scores.projected else title


def fifths_figure(analysis: Analysis) -> go.Figure:
    figure = drawing.new_figure("Fifth of customers, by predicted effect", drawing.effect_axis(analysis))
    return figure.update_xaxes(drawing.category_axis(FIFTHS, 4), tickangle=0).update_yaxes(rangemode="tozero")


def fifths_chart(
    title: str,
    sentence: str,
    analysis: Analysis,
    method: Method | None,
    gates: pd.DataFrame,
    measured: str | None = None,
    bars: str = "Expected",
) -> Chart:
    """`measured` names the dots; by default, for what the whole horizon's total is."""
    colour, figure = look_of(analysis.result(method).method).colour, fifths_figure(analysis)
    actual, places, table = (
        drawing.band_in(gates, "actual"),
        np.arange(len(FIFTHS)),
        pd.DataFrame({"Fifth": FIFTHS}),
    )
    measured = measured or ("Measured" if analysis.evaluated_on == "observed" else "Projected")
    if "predicted" in gates:
        figure.add_bar(
            x=(places - 0.17).tolist(),
            y=gates["predicted"].tolist(),
            width=0.3,
            name=bars,
            marker={"color": translucent(colour, 0.3), "line": {"color": colour, "width": 1}},
            **drawing.hover((f"{bars}, {fifth}" for fifth in FIFTHS), gates["predicted"]),
        )
        table[bars] = gates["predicted"]
    drawing.add_dots(figure, places + 0.1, actual, f"{measured}, with 95% range", Look(colour), FIFTHS)
    table = table.assign(**drawing.band_columns(measured, actual))
    if "true" in gates:
        drawing.add_dots(figure, places + 0.26, gates["true"], "True (simulated)", TRUTH, FIFTHS)
        table["True"] = gates["true"]
    for place in places[~gates["estimable"]]:
        figure.add_annotation(
            x=place + 0.16, y=0.5, yref="paper", text=NOT_ESTIMABLE, textangle=-90, showarrow=False
        )
    table = table.assign(
        Treated=gates["treated"].round().astype(int), Control=gates["control"].round().astype(int)
    )
    return Chart(title, sentence, figure, table)


def gates_sentence(analysis: Analysis, method: Method | None, gates: pd.DataFrame, whole: bool = True) -> str:
    """`whole` says that the GATEs are of the horizon's total, and not of its first periods."""
    how = "projected" if whole and analysis.evaluated_on == "projected" else "measured"
    actual = drawing.band_in(gates, "actual")
    top, bottom = actual[0], actual[-1]
    if not np.ptp(analysis.result(method).priorities):
        return "The model gives every customer the same priority, so the fifths do not differ."
    how = "the signals foretell" if analysis.only_signals_moved and how == "measured" else how
    if not (top.estimable and bottom.estimable):
        return "The top or bottom fifth lacks treated or control customers, so the two cannot be compared."
    better, worse = (each * analysis.experiment.direction for each in (top, bottom))
    if better.low > worse.high:
        meaning = "so the ranking separates those who respond more from those who respond less"
    elif better.high < worse.low:
        meaning = "so the list is in the wrong order"
    else:
        meaning = "but their ranges overlap, so this chart alone does not show that they differ"
    return (
        f"As {how}, the offer changes {outcome_noun(analysis.experiment)} per customer by "
        f"{with_interval(top, 'in the top fifth')} and by {with_interval(bottom, 'in the bottom fifth')}, "
        f"{meaning}."
    )


def toc_figure(analysis: Analysis) -> go.Figure:
    figure = drawing.new_figure(
        SHARE_AXIS, f"{benefit_unit(analysis.experiment).capitalize()} per customer, above average"
    )
    return figure.update_xaxes(tickformat=".0%", range=[0, 1])


def share_labels(shares: pd.Series) -> list[str]:
    return [f"top {percent(share)}" for share in shares]


def toc_chart(analysis: Analysis, method: Method | None = None) -> Chart:
    title, analysis = _so_far("TOC curve: how far the top of the ranking leads", analysis), analysis.so_far
    method, toc = analysis.result(method).method, analysis.toc(method)
    band, shares, labels = drawing.band_in(toc, "toc"), toc["share"], share_labels(toc["share"])
    figure, look = toc_figure(analysis), look_of(method)
    drawing.add_line(figure, shares, band, method_name(method), look, labels)
    table = pd.DataFrame({"Share": shares, **drawing.band_columns("TOC", band)})
    if "oracle" in toc:
        drawing.add_line(figure, shares, toc["true"], "Its true curve", Look(GREY, "dot"), labels)
        drawing.add_line(figure, shares, toc["oracle"], "Best possible", TRUTH, labels)
        table = table.assign(**{"True": toc["true"], "Best possible": toc["oracle"]})

    autoc = analysis.autoc(method)
    if autoc.excludes_zero:
        meaning = f"The ranking is {'better' if autoc.low > 0 else 'worse'} than a random order"
    else:
        meaning = "The data does not show that the ranking beats a random order"
    area = "the measured area under this curve (AUTOC)"
    sentence = f"{meaning}: {area} is {number(autoc.estimate)} ({bounds(autoc)})"
    if (of_oracle := analysis.share_of_oracle(method)) is not None:
        sentence += f", and its true area is {percent(of_oracle)} of the best possible"
    return Chart(title, f"{sentence}.", figure, table)
