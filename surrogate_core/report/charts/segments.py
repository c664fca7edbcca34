"""Measured effect and profit by the segments of one column."""

from dataclasses import replace

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.segments import segment_effects
from surrogate_core.domain.segments import Segments
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import counted, joined
from surrogate_core.report.names import TODAYS_LIST
from surrogate_core.report.style import ACCENT, Look

NAMED = 4
TARGETED = "Share in the audience"


def segment_charts(analysis: Analysis, segments: Segments, economics: Economics) -> tuple[Chart, ...]:
    """The effect, then the profit once money is entered. None where the verdict is withheld."""
    if analysis.withheld:
        return ()
    rows = segment_effects(analysis, segments, economics)
    named = rows.groupby("offer", sort=False) if analysis.offers else [("", rows)]
    renamed = {TARGETED: f"Share on {TODAYS_LIST.lower()}"} if analysis.decide(economics).on_hold else {}
    return tuple(
        replace(
            chart,
            title=f"{offer!s}: {chart.title}" if offer else chart.title,
            table=chart.table.rename(columns=renamed),
        )
        for offer, own in named
        for chart in _charts(analysis, segments, economics, own)
    )


def _charts(
    analysis: Analysis, segments: Segments, economics: Economics, rows: pd.DataFrame
) -> tuple[Chart, ...]:
    shown = rows[rows["estimable"]]
    if shown.empty:
        # Whole groups were randomized, and no segment has several in each arm.
        sentence = f"No segment of {segments.column!r} holds enough randomized groups of both arms."
        figure = drawing.rows_figure([], "")
        return (Chart(f"Effect by {segments.column}", sentence, figure, _table(rows, "effect")),)
    whole = f"all {len(shown)} segments" + " and all offers" * bool(analysis.offers)
    caveat = f" The ranges hold for {whole} together." * (len(shown) > 1)
    if small := len(rows) - len(shown):
        caveat += f" Too small to measure: {counted(small, 'segment')}."

    def chart(measure: str, sentence: str, axis: str) -> Chart:
        band, looks = drawing.band_in(shown, measure), [Look(ACCENT)] * len(shown)
        title = drawing.labelled(f"{measure.capitalize()} by {segments.column}", analysis)
        figure = drawing.interval_rows([*shown["segment"]], band, looks, axis)
        return Chart(title, sentence + caveat, figure, _table(rows, measure))

    better, worse = ("does more good than elsewhere", "does less good than elsewhere")
    ends = (worse, better) if analysis.experiment.lower_is_better else (better, worse)
    differing = (
        _claims(shown, "versus_rest", *ends) or "No segment clearly responds differently from the rest."
    )
    effect = chart("effect", differing, drawing.effect_axis(analysis))
    if not economics.is_entered(analysis.experiment.basis):
        return (effect,)
    paying = _claims(shown, "profit", "pays", "loses money") or "No segment clearly pays or loses money."
    return effect, chart("profit", paying, "Profit per treated customer")


def _claims(rows: pd.DataFrame, measure: str, above: str, below: str) -> str:
    claims = []
    for words, clear in [(above, rows[f"{measure}_low"] > 0), (below, rows[f"{measure}_high"] < 0)]:
        if labels := [repr(label) for label in rows["segment"][clear]]:
            more = [f"{len(labels) - NAMED} more"] * (len(labels) > NAMED)
            claims.append(f"{words} in {joined(labels[:NAMED] + more)}")
    return f"Treatment clearly {', and '.join(claims)}." if claims else ""


def _table(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Segment": rows["segment"],
            "Customers": rows["customers"],
            "Treated": rows["treated"],
            **drawing.band_columns(measure.capitalize(), drawing.band_in(rows, measure)),
            TARGETED: rows["targeted"],
        }
    )
