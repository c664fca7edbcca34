"""Coloured grids: profit improvement by method (the paper's Table 2) and proxies' accuracy (Table App-2)."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import NOT_ESTIMABLE, counted
from surrogate_core.report.names import IMPUTATION_NAMES, TERMS, learner_term, method_name
from surrogate_core.report.style import GAIN, GREY, LOSS, translucent

# Translucent, so that the theme's own text colour reads on every cell.
DEEPEST = 0.6
SHADES = [[0, translucent(LOSS, DEEPEST)], [0.5, translucent(GREY, 0.08)], [1, translucent(GAIN, DEEPEST)]]
CLEAR_MARK = "*"
MEASURED = "As measured, %"


def improvement_chart(analysis: Analysis, economics: Economics) -> Chart | None:
    """None for one method, and where the better blanket policy earns nothing to improve on."""
    decisions = {method: analysis.decide(economics, method) for method in analysis.methods}
    known = {method: each for method, each in decisions.items() if each.improvement is not None}
    if len(known) < 2:
        return None
    band = drawing.band_of(
        each.verdict.list_gain * (each.share_of_blanket(1) or 0) for each in known.values()
    )
    clear = (band.low > 0) | (band.high < 0)
    cells = pd.DataFrame(
        {
            "row": [IMPUTATION_NAMES[method.imputation].label for method in known],
            "column": [learner_term(method.learner).label for method in known],
            "value": band.estimate,
            "text": [
                f"{share:z.1%}{CLEAR_MARK * bool(sure)}"
                for share, sure in zip(band.estimate, clear, strict=True)
            ],
            "hover": [
                f"{method_name(method)}<br>95% range {low:+z.1%} to {high:+z.1%}"
                for method, low, high in zip(known, band.low, band.high, strict=True)
            ],
        }
    )
    methods = list(known)
    worst, best = (
        f"{band.estimate[place]:+z.1%} ({method_name(methods[place])})"
        for place in (band.estimate.argmin(), band.estimate.argmax())
    )
    sentence = (
        "As in the paper, the base is all that customers earn without a list, including what "
        f"they buy anyway. The lists should change that by {worst} to {best}. A star marks an interval that "
        "excludes zero; the highest figure is flattered by chance."
    )
    table = pd.DataFrame(
        {
            TERMS["imputation"].label: cells["row"],
            TERMS["learner"].label: cells["column"],
            **drawing.band_columns(
                "Improvement, %", drawing.band_of(band[place] * 100 for place in cells.index)
            ),
        }
    )
    table[MEASURED] = measured = [100 * _as_measured(each) for each in known.values()]
    sentence += f" As measured, they run from {min(measured):+z.1f}% to {max(measured):+z.1f}%."
    title = drawing.labelled("Profit improvement by method", analysis)
    return Chart(title, sentence, _grid(cells, TERMS["learner"].glossed, zmid=0), table)


def _as_measured(decision: Decision) -> float:
    return decision.share_of_blanket(decision.measured_lead(decision.listed).estimate) or 0.0


def accuracy_chart(accuracy: pd.DataFrame, analysis: Analysis) -> Chart | None:
    """Of the table from `proxy_accuracy`. None if no proxy could be judged."""
    if (rows := accuracy.dropna()).empty:
        return None
    noun, names = (
        analysis.experiment.period_noun,
        [IMPUTATION_NAMES[name].label for name in rows["imputation"]],
    )
    cells = pd.DataFrame({"row": names, "column": rows["t0"].astype(str), "value": rows["correlation"]})
    cells = cells.assign(
        text=cells["value"].map("{:.2f}".format), hover=cells["row"] + ", T0 = " + cells["column"]
    )
    best = rows.groupby("t0")["correlation"].max()
    ends = " and ".join(f"{best[t0]:.2f} after {counted(t0, noun)}" for t0 in best.index[[0, -1]].unique())
    who = "held-out past customers" if rows["judged_on"].iloc[0] == "history" else "the test's customers"
    sentence = (
        f"For {who}, the closest proxy's correlation with the {analysis.horizon}-{noun} total is {ends}. A "
        "closer proxy need not rank better, since it also takes in more of the total's noise."
    )
    table = pd.DataFrame(
        {TERMS["imputation"].label: names, "T0": rows["t0"], "Correlation": rows["correlation"]}
    )
    figure = _grid(cells, TERMS["t0"].per(noun).glossed, zmin=-1, zmax=1)
    return Chart("Accuracy of each proxy, by T0", sentence, figure, table)


def _grid(cells: pd.DataFrame, column_title: str, **scale: Any) -> go.Figure:
    rows, columns = (list(dict.fromkeys(cells[side])) for side in ("row", "column"))
    grid = cells.set_index(["row", "column"]).reindex(pd.MultiIndex.from_product([rows, columns]))
    grid = grid.fillna({"text": "", "hover": NOT_ESTIMABLE})

    def laid_out(name: str) -> list[list[Any]]:
        return np.reshape(grid[name].to_numpy(object), (len(rows), -1)).tolist()

    figure = drawing.rows_figure(rows, column_title).update_layout(height=130 + 46 * len(rows), margin_r=0)
    figure.update_xaxes(drawing.category_axis(columns, drawing.SHORT_LINE), autotickangles=[0, 90], ticks="")
    figure.update_yaxes(ticktext=drawing.category_axis(rows, drawing.SHORT_LINE)["ticktext"], ticks="")
    return figure.add_heatmap(
        x=list(range(len(columns))),
        y=list(range(len(rows))),
        z=laid_out("value"),
        # The style sheets give this text the theme's colour, and shrink it on a phone.
        text=laid_out("text"),
        texttemplate="%{text}",
        textfont={"size": 14},
        hovertext=laid_out("hover"),
        hovertemplate=drawing.HOVER,
        colorscale=SHADES,
        showscale=False,
        xgap=2,
        ygap=2,
        **scale,
    )
