"""The parts that every chart is built from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.inference.intervals import Band, Interval
from surrogate_core.policy.advice import Advice
from surrogate_core.report.escaping import plotly_text
from surrogate_core.report.formatting import bounds, money, number, with_interval
from surrogate_core.report.headline import cash_style
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.style import GREY, Look, translucent

# The toolbar's logo and cloud button lead to other sites.
PLOTLY_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]], "responsive": True}
HEIGHT = 360
# For one line of legend. Plotly adds room for more, but can lose it when the window is resized.
LEGEND_ROOM = 34
LONGEST_LABEL = 36
# Characters on one line of a label: beside a row, and under a column.
ROW_LINE, SHORT_LINE = 20, 11
# And of an axis title, so that it fits a phone: of most charts, and beside rows' labels.
TITLE_LINE, ROWS_TITLE_LINE = 38, 30
CLEAR = "rgba(0,0,0,0)"
HOVER = "%{hovertext}<extra></extra>"


@dataclass(frozen=True, eq=False)
class Chart:
    """The title, sentence and table are plain text that may quote users' text. The figure is escaped."""

    title: str
    sentence: str
    figure: go.Figure
    table: pd.DataFrame


def labelled(title: str, analysis: Analysis) -> str:
    """Return a title that says if its figures are projected, and then does not call them measured."""
    if analysis.evaluated_on == "observed":
        return title
    title = title.removeprefix("Measured ")
    return f"{title[0].upper()}{title[1:]} (projected)"


def effect_axis(analysis: Analysis) -> str:
    return f"Change in {outcome_noun(analysis.experiment)} per customer"


def band_in(table: pd.DataFrame, name: str, factor: float = 1.0) -> Band:
    """The intervals that `Band.columns` or `Interval.columns` put in a table."""
    prefix = f"{name}_" if f"{name}_low" in table else ""
    return Band(
        *(table[column].to_numpy(float) * factor for column in (name, f"{prefix}low", f"{prefix}high"))
    )


def band_of(intervals: Iterable[Interval], factor: float = 1.0) -> Band:
    return Band(*np.array([(each.estimate, each.low, each.high) for each in intervals]).T * factor)


def band_columns(name: str, band: Band) -> dict[str, Any]:
    return {name: band.estimate, f"{name}, low": band.low, f"{name}, high": band.high}


def new_figure(x_title: str, y_title: str, height: int = HEIGHT) -> go.Figure:
    axis = {
        "automargin": True,
        "gridcolor": translucent(GREY, 0.18),
        "zerolinecolor": translucent(GREY, 0.7),
        "exponentformat": "none",
        "separatethousands": True,
        "ticklabelstandoff": 6,
    }
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 24, "t": LEGEND_ROOM, "b": 10},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.02,
            "yanchor": "bottom",
            "traceorder": "normal",
            "itemwidth": 34,
        },
        "hovermode": "closest",
        "xaxis": axis | {"title": _axis_title(x_title, TITLE_LINE), "zeroline": False},
        "yaxis": axis | {"title": _axis_title(y_title, TITLE_LINE)},
    }
    return go.Figure(layout=layout)


def _axis_title(text: str, width: int) -> dict[str, Any]:
    """On lines of about equal length."""
    even = ceil(len(text) / max(ceil(len(text) / width), 1))
    lines = wrap(text, min(even + 5, width), break_long_words=False, break_on_hyphens=False)
    return {"text": "<br>".join(map(plotly_text, lines)), "standoff": 12, "font": {"size": 13}}


def category_axis(labels: Sequence[str], line: int = LONGEST_LABEL) -> dict[str, Any]:
    """Categories sit at 0, 1, 2 and so on, so that no label is read as a number or merged with another."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [_wrapped(label, line) for label in labels],
        "range": [-0.5, len(labels) - 0.5],
        "showgrid": False,
        "zeroline": False,
    }


def _wrapped(label: str, line: int) -> str:
    """On two lines at most, broken between words."""
    first, *rest = wrap(label, line, break_long_words=False, break_on_hyphens=False) or [""]
    room = LONGEST_LABEL - len(first) - 1
    if not rest or room < 2:
        return plotly_text(label, LONGEST_LABEL)
    return f"{plotly_text(first)}<br>{plotly_text(' '.join(rest), room)}"


def period_axis(last: int) -> dict[str, Any]:
    return {"showgrid": False, "tickformat": "d", "dtick": 1 if last <= 15 else None}


def rows_figure(labels: Sequence[str], value_title: str) -> go.Figure:
    """One row a label, from the top down."""
    figure = new_figure("", "", 115 + max(len(labels), 2) * (44 if len(labels) <= 5 else 30))
    figure.update_xaxes(title=_axis_title(value_title, ROWS_TITLE_LINE))
    figure.update_yaxes(category_axis(labels, ROW_LINE) | {"range": [len(labels) - 0.5, -0.5]})
    return figure.update_xaxes(zeroline=True, rangemode="tozero").update_layout(showlegend=False, margin_t=16)


def interval_rows(
    labels: Sequence[str],
    band: Band,
    looks: Sequence[Look],
    value_title: str,
    style: Callable[[float], str] = money,
) -> go.Figure:
    """An amount of money with its interval on each row."""
    figure = rows_figure(labels, value_title).update_layout(height=105 + 48 * max(len(labels), 2))
    span = max(band.high.max(), 0) - min(band.low.min(), 0)
    for row, (label, look) in enumerate(zip(labels, looks, strict=True)):
        one, value = band_of([band[row]]), band[row].estimate
        # Near zero, the label steps aside from the zero line.
        side = "center" if abs(value) > 0.06 * span else "left" if value < 0 else "right"
        figure.add_scatter(
            x=one.estimate.tolist(),
            y=[row],
            mode="markers+text",
            text=[plotly_text(style(value))],
            textposition=f"top {side}",
            cliponaxis=False,
            marker={"color": look.colour, "symbol": look.marker, "size": 10},
            error_x=whiskers(one, look.colour),
            **hover([label], one),
        )
    return figure


def gains_chart(
    title: str,
    sentence: str,
    gains: dict[str, Interval],
    looks: Sequence[Look],
    measure: str,
    count: int,
    style: Callable[[float], str],
) -> Chart:
    """Gains per customer, shown as totals for so many customers."""
    band, name = band_of(gains.values(), count), f"{measure}, for {count:,} customers"
    table = pd.DataFrame({"Case": list(gains), **band_columns(name, band)})
    return Chart(title, sentence, interval_rows(list(gains), band, looks, name, style), table)


def in_total(among: Advice, gain: Interval) -> str:
    """A gain per customer as a total, such as: $1,200 (95% range $800 to $1,600)."""
    return with_interval(gain * len(among.target), style=cash_style(among))


def profit_axis(among: Advice, measure: str = "Profit") -> str:
    currency = among.economics.currency or among.basis.currency
    return f"{measure} for the test's {len(among.target):,} customers" + f" ({currency})" * bool(currency)


def whiskers(band: Band, colour: str) -> dict[str, Any]:
    return {
        "array": (band.high - band.estimate).tolist(),
        "arrayminus": (band.estimate - band.low).tolist(),
        "color": colour,
        "thickness": 2,
        "width": 0,
    }


def hover(labels: Iterable[str], values: Band | ArrayLike) -> dict[str, Any]:
    if isinstance(values, Band):
        intervals = [values[place] for place in range(len(values.estimate))]
        texts = [number(each.estimate) + f"<br>{bounds(each)}" * (each.high > each.low) for each in intervals]
    else:
        texts = [number(value) for value in np.asarray(values, dtype=float)]
    lines = [f"{plotly_text(label, 120)}: {text}" for label, text in zip(labels, texts, strict=True)]
    return {"hovertext": lines, "hovertemplate": HOVER}


def add_dots(
    figure: go.Figure, x: ArrayLike, values: Band | ArrayLike, name: str, look: Look, labels: Iterable[str]
) -> None:
    figure.add_scatter(
        x=np.asarray(x).tolist(),
        y=np.asarray(values.estimate if isinstance(values, Band) else values).tolist(),
        name=plotly_text(name),
        mode="markers",
        marker={"color": look.colour, "symbol": look.marker, "size": 10},
        error_y=whiskers(values, look.colour) if isinstance(values, Band) else None,
        **hover((f"{name}, {label}" for label in labels), values),
    )


def add_line(
    figure: go.Figure,
    x: ArrayLike,
    values: Band | ArrayLike,
    name: str,
    look: Look,
    labels: Iterable[str],
    *,
    markers: bool = False,
    shade: float = 0.2,
    outline: bool = False,
) -> None:
    """A line, with its interval shaded if it has one. `labels` name its points on hover."""
    places = np.asarray(x).tolist()
    if isinstance(values, Band) and shade:
        known = np.isfinite(values.low)
        edge = np.asarray(x)[known].tolist()
        figure.add_scatter(
            x=edge + edge[::-1],
            y=[*values.high[known].tolist(), *values.low[known][::-1].tolist()],
            mode="lines",
            fill="toself",
            fillcolor=translucent(look.colour, shade),
            line={"width": 1 if outline else 0, "color": translucent(look.colour, 0.45)},
            legendgroup=plotly_text(name),
            showlegend=False,
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=places,
        y=np.asarray(values.estimate if isinstance(values, Band) else values).tolist(),
        name=plotly_text(name),
        legendgroup=plotly_text(name),
        mode="lines+markers" if markers or len(places) == 1 else "lines",
        line={"color": look.colour, "dash": look.dash, "width": 2.2},
        marker={"symbol": look.marker, "size": 7},
        error_y=whiskers(values, look.colour) if isinstance(values, Band) and len(places) == 1 else None,
        **hover((f"{name}, {label}" for label in labels), values),
    )
