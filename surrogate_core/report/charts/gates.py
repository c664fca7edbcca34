"""GATEs compared: across outcomes (the paper's figure 4), and short term beside long term (figure 1)."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import LONG_TERM, Method
from surrogate_core.inference.ranking import group_means
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.ranking import FIFTHS, fifths_chart, fifths_figure, gates_sentence
from surrogate_core.report.formatting import counted, joined, number, percent
from surrogate_core.report.names import IMPUTATION_NAMES, learner_term, method_name
from surrogate_core.report.style import IMPUTATION_COLOURS, Look

MARKERS = dict(
    zip(IMPUTATION_NAMES, ["circle", "square", "diamond", "cross", "triangle-up", "x"], strict=True)
)
# Of the room between two fifths, so that intervals do not hide each other.
SPREAD = 0.4


def gates_comparison_chart(analysis: Analysis, learner: str | None = None) -> Chart | None:
    """One curve for each outcome that the learner was fitted to, by default the verdict's. None for one."""
    learner = learner or analysis.methods[0].learner
    methods = [method for method in analysis.methods if method.learner == learner]
    if len(methods) < 2:
        return None
    figure, tables, drops = fifths_figure(analysis).update_layout(height=440), [], {}
    for order, method in enumerate(methods):
        gates, name = analysis.gates(method), IMPUTATION_NAMES[method.imputation].label
        band, waits = drawing.band_in(gates, "actual"), method.imputation == LONG_TERM
        look = Look(
            IMPUTATION_COLOURS[method.imputation], "dash" if waits else "solid", MARKERS[method.imputation]
        )
        places = np.arange(len(FIFTHS)) + SPREAD * ((order + 0.5) / len(methods) - 0.5)
        drawing.add_line(figure, places, band, name, look, FIFTHS, markers=True, shade=0)
        figure.update_traces(error_y=drawing.whiskers(band, look.colour) | {"thickness": 1}, selector=-1)
        truth = {"True": gates["true"]} if "true" in gates else {}
        tables.append(
            pd.DataFrame({"Outcome": name, "Fifth": FIFTHS, **drawing.band_columns("GATE", band), **truth})
        )
        drops[method] = analysis.experiment.direction * (band.estimate[0] - band.estimate[-1])
    sentence = (
        "A steeper curve is a better ranking. The top fifth's lead over the bottom fifth is "
        f"{_contrast(drops, partial(number, digits=2))}; where ranges overlap, the order may be chance."
    )
    if shares := {each: share for each in methods if (share := analysis.share_of_oracle(each)) is not None}:
        sentence += f" In truth, the share of the best possible ranking is {_contrast(shares, percent)}."
    title = drawing.labelled(
        f"Measured GATEs by the outcome learned from ({learner_term(learner).label})", analysis
    )
    return Chart(title, sentence, figure, pd.concat(tables, ignore_index=True))


def _contrast(values: dict[Method, float], style: Callable[[float], str]) -> str:
    """Such as: 1.6 to 1.7 with an early proxy and 1.1 after waiting for the long term."""
    parts = []
    for waits, words in [(False, "with an early proxy"), (True, "after waiting for the long term")]:
        if own := [value for method, value in values.items() if (method.imputation == LONG_TERM) == waits]:
            parts.append(f"{' to '.join(dict.fromkeys(map(style, (min(own), max(own)))))} {words}")
    return joined(parts)


def short_and_long_charts(analysis: Analysis, learner: str | None = None) -> tuple[Chart, ...]:
    """GATEs of the total up to T0, then of the whole horizon's. There are none if T0 is the horizon.

    Each side shows the model that learned that very total, if both were fitted, and else one list on both.
    """
    if analysis.t0 >= analysis.horizon:
        return ()
    learner = learner or analysis.methods[0].learner
    short, long = Method("myopic", learner), Method(LONG_TERM, learner)
    if not (own := {short, long} <= set(analysis.methods)):
        short = long = next(method for method in analysis.methods if method.learner == learner)
    noun = analysis.experiment.period_noun
    titles = (
        f"Short-term GATEs: the first {counted(analysis.t0, noun)}",
        drawing.labelled(f"Long-term GATEs: all {counted(analysis.horizon, noun)}", analysis),
    )
    charts = []
    for title, method, periods in zip(titles, (short, long), (analysis.t0, None), strict=True):
        gates, result = analysis.gates(method, periods).drop(columns="predicted"), analysis.result(method)
        # Raw, since the posterior would hide the overconfidence that this view is for.
        if own and learner != "dr-policy":
            raw = analysis.experiment.direction * result.scores
            gates["predicted"] = group_means(raw, result.ranking.quintiles())[0]
        sentence = f"Ranked by {method_name(method)}. {gates_sentence(analysis, method, gates, not periods)}"
        measured = "Measured" if periods else None
        charts.append(
            fifths_chart(title, sentence, analysis, method, gates, measured, "The model's raw score")
        )
    # On one scale, so that the noise of the long term shows.
    ends = pd.concat(chart.table for chart in charts).drop(columns=["Fifth", "Treated", "Control"])
    low, high = min(float(ends.min().min()), 0.0), max(float(ends.max().max()), 0.0)
    for chart in charts:
        chart.figure.update_yaxes(range=[low - 0.05 * (high - low), high + 0.05 * (high - low)])
    return tuple(charts)
