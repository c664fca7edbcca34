"""The small chart behind a check."""

from itertools import cycle

import pandas as pd

from surrogate_core.domain.finding import Finding
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.style import GREY, SERIES

MOST_TICKS = 13
ARM_LOOKS = dict(zip(["Treated", "Control", "History"], SERIES, strict=True))


def evidence_chart(finding: Finding) -> Chart | None:
    """None for a finding without evidence. The sentence is the finding's message."""
    if (evidence := finding.evidence) is None or not evidence.points:
        return None
    points = pd.DataFrame(evidence.points).astype({"low": float, "high": float})
    looks = ARM_LOOKS if set(points["series"]) <= set(ARM_LOOKS) else {}
    if looks and evidence.kind == "bars":
        # A histogram by arm: its empty bins would only add height.
        points = points[points.groupby("label")["value"].transform("any")]
    labels, series = list(dict.fromkeys(points["label"])), list(dict.fromkeys(points["series"]))
    bars = evidence.kind == "bars"
    if bars:
        figure = drawing.rows_figure(labels, evidence.value_axis).update_yaxes(
            title_text=plotly_text(evidence.label_axis)
        )
    else:
        figure, ticks = (
            drawing.new_figure(evidence.label_axis, evidence.value_axis),
            drawing.category_axis(labels),
        )
        every = -(-len(labels) // MOST_TICKS)
        figure.update_xaxes(ticks, tickvals=ticks["tickvals"][::every], ticktext=ticks["ticktext"][::every])
        figure.update_yaxes(rangemode="tozero")
    for name, spare in zip(series, cycle(SERIES)):
        look = looks.get(name, spare)
        own = points[points["series"] == name]
        places, band = [labels.index(label) for label in own["label"]], drawing.band_in(own, "value")
        if bars:
            figure.add_bar(
                x=band.estimate.tolist(),
                y=places,
                orientation="h",
                name=plotly_text(name),
                marker_color=[ARM_LOOKS.get(label, look).colour for label in own["label"]],
                error_x=drawing.whiskers(band, GREY) if own["low"].notna().any() else None,
                **drawing.hover((f"{name}, {label}" for label in own["label"]), band),
            )
        else:
            drawing.add_line(figure, places, band, name, look, own["label"], markers=len(labels) <= 30)
    if evidence.guide is not None:
        add_guide = figure.add_vline if bars else figure.add_hline
        add_guide(evidence.guide, line={"color": GREY, "dash": "dash", "width": 1.5}, opacity=1)
    figure.update_layout(showlegend=len(series) > 1, bargap=0.35)
    table = pd.DataFrame(
        {
            "Series": points["series"],
            evidence.label_axis: points["label"].astype(
                int if all(map(str.isdecimal, labels)) and not bars else str
            ),
            **drawing.band_columns(evidence.value_axis, drawing.band_in(points, "value")),
        }
    )
    return Chart(finding.title, finding.message, figure, table.dropna(axis=1, how="all"))
