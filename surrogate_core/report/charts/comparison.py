"""Methods side by side, on the same customers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.ranking import share_labels, toc_figure
from surrogate_core.report.formatting import joined, number, with_interval
from surrogate_core.report.headline import cash_style
from surrogate_core.report.names import (
    IMPUTATION_NAMES,
    TERMS,
    benefit_unit,
    learner_term,
    method_name,
)
from surrogate_core.report.style import IMPUTATION_COLOURS, TRUTH, look_of

MOST_CURVES = 6
NO_WINNER_YET = (
    "No method is named best until the horizon is observed, because each would be judged against a "
    "forecast much like its own."
)
STRICTER = (
    ' The more methods you compare, the wider a gap must be to count as "clearly behind", because some trail '
    "by luck alone."
)


def autoc_axis(analysis: Analysis) -> str:
    return f"AUTOC ({benefit_unit(analysis.experiment)} per customer)"


EXPECTED_AND_MEASURED = (
    "These are expected figures. The gaps that the test measured are noisier, and can differ."
)


def comparison_charts(analysis: Analysis, economics: Economics) -> tuple[Chart, Chart]:
    """AUTOC, then the gain from targeting."""
    rows, advice, count = analysis.compare(economics), analysis.decide(economics), len(analysis.fold)
    names = {
        TERMS["imputation"].label: [IMPUTATION_NAMES[name].label for name in rows["imputation"]],
        TERMS["learner"].label: [learner_term(name).label for name in rows["learner"]],
    }
    autoc_table = pd.DataFrame(
        names
        | drawing.band_columns("AUTOC", drawing.band_in(rows, "autoc"))
        | drawing.band_columns("Lead over the first", drawing.band_in(rows, "autoc_lead"))
        | drawing.band_columns("Qini", drawing.band_in(rows, "qini"))
    )
    leaders = analysis.leading_group()
    leads = rows.assign(leads=[method in leaders for method in analysis.methods])
    if len(leaders) < len(rows):
        autoc_table.insert(2, "Standing", np.where(leads["leads"], "Leading group", "Behind"))
    if rows["share_of_oracle"].notna().any():
        autoc_table["Share of best possible"] = rows["share_of_oracle"]
    profit_table = pd.DataFrame(
        names
        | drawing.band_columns("Expected lead", drawing.band_in(rows, "profit_gain", count))
        | drawing.band_columns("Measured lead over the first", drawing.band_in(rows, "profit_lead", count))
        | {"Share on the list": rows["list_share"], "Share of profit added": rows["improvement"]}
    )
    return (
        Chart(
            drawing.labelled("Measured ranking quality (AUTOC) by method", analysis),
            _standing_sentence(analysis, leaders),
            _grid(leads, "autoc", 1, autoc_axis(analysis)),
            autoc_table,
        ),
        Chart(
            drawing.labelled("Lead over having no list, by method", analysis),
            f"{_profit_sentence(rows, advice)} {EXPECTED_AND_MEASURED}",
            _grid(rows, "profit_gain", count, drawing.profit_axis(advice, "Lead")),
            profit_table,
        ),
    )


def _grid(rows: pd.DataFrame, measure: str, factor: float, axis: str) -> go.Figure:
    """One row a learner and one colour an imputation. With a single learner, one row an imputation."""
    grouped = rows["learner"].nunique() > 1
    part, term = ("learner", learner_term) if grouped else ("imputation", IMPUTATION_NAMES.__getitem__)
    places, shown = pd.factorize(rows[part])
    imputations = list(dict.fromkeys(rows["imputation"]))
    figure = drawing.rows_figure([term(name).label for name in shown], axis)
    if grouped:
        height = 150 + len(shown) * (24 + 12 * len(imputations))
        figure.update_layout(height=height, showlegend=True, margin_t=drawing.LEGEND_ROOM)
    for order, imputation in enumerate(imputations):
        own = rows[among := (rows["imputation"] == imputation).to_numpy()]
        shift = grouped * 0.72 * (order - (len(imputations) - 1) / 2) / len(imputations)
        band, colour = drawing.band_in(own, measure, factor), IMPUTATION_COLOURS[imputation]
        symbols = np.where(own.get("leads", [True] * len(own)), "circle", "circle-open")
        figure.add_scatter(
            x=band.estimate.tolist(),
            y=(places[among] + shift).tolist(),
            name=IMPUTATION_NAMES[imputation].label,
            mode="markers",
            marker={"color": colour, "symbol": symbols.tolist(), "size": 10},
            error_x=drawing.whiskers(band, colour),
            **drawing.hover((method_name(Method(imputation, name)) for name in own["learner"]), band),
        )
    return figure


def _standing_sentence(analysis: Analysis, leaders: Sequence[Method]) -> str:
    if len(analysis.methods) == 1:
        return f"Only one method has results; its AUTOC is {with_interval(analysis.autoc())}."
    if analysis.evaluated_on == "projected":
        return NO_WINNER_YET
    if len(leaders) == 1:
        return (
            f"{method_name(leaders[0])} ranks customers clearly better than every other method, with an "
            f"AUTOC of {with_interval(analysis.autoc(leaders[0]))}."
        )
    stricter = STRICTER * (len(analysis.methods) > 2)
    high, low = (number(analysis.autoc(leaders[place]).estimate) for place in (0, -1))
    if not (behind := [method for method in analysis.methods if method not in leaders]):
        return (
            f"The test cannot tell these methods apart: AUTOC runs from {low} to {high}, and the highest "
            f"({method_name(leaders[0])}) may owe its place to chance.{stricter}"
        )
    return (
        f"{len(leaders)} of {len(analysis.methods)} methods lead, with AUTOCs from {low} to {high} that the "
        f"test cannot tell apart. Clearly behind, with hollow marks: {_listed(behind, analysis)}.{stricter}"
    )


def _listed(methods: Sequence[Method], analysis: Analysis) -> str:
    """By imputation, so that dozens of methods fit a sentence."""
    parts = []
    for imputation in dict.fromkeys(method.imputation for method in methods):
        fitted = [method for method in analysis.methods if method.imputation == imputation]
        own, others = (
            [learner_term(each.learner).label for each in fitted if (each in methods) == among]
            for among in (True, False)
        )
        learners = joined(own)
        if len(own) > len(others) + 1:
            learners = "every learner" + f" but {joined(others)}" * bool(others)
        parts.append(f"{IMPUTATION_NAMES[imputation].label} with {learners}")
    return "; ".join(parts)


def _profit_sentence(rows: pd.DataFrame, advice: Advice) -> str:
    gains = drawing.band_in(rows, "profit_gain")
    if len(rows) == 1:
        return f"Only one method has results; its lead is {drawing.in_total(advice, gains[0])}."
    low, high = (
        cash_style(advice)(len(advice.target) * float(end(gains.estimate))) for end in (np.min, np.max)
    )
    return (
        f"Leads run from {low} to {high}, with the whole 95% range above zero for "
        f"{np.count_nonzero(gains.low > 0)} of {len(rows)} methods; the highest is flattered by chance."
    )


def toc_comparison_chart(analysis: Analysis, methods: Sequence[Method] = ()) -> Chart:
    """By default, the first learner with each imputation; or, if there is one imputation, its learners."""
    own = [method for method in analysis.methods if method.learner == analysis.methods[0].learner]
    methods = methods or (own if len(own) > 1 else analysis.methods[:MOST_CURVES])
    figure, table = toc_figure(analysis).update_layout(height=440), pd.DataFrame()
    for method in methods:
        toc, name = analysis.toc(method), method_name(method)
        band, labels = drawing.band_in(toc, "toc"), share_labels(toc["share"])
        shade = 0.12 if len(methods) <= 2 else 0
        drawing.add_line(figure, toc["share"], band, name, look_of(method), labels, shade=shade)
        table = table.assign(Share=toc["share"], **drawing.band_columns(name, band))
    if "oracle" in toc:
        drawing.add_line(figure, toc["share"], toc["oracle"], TERMS["oracle"].label, TRUTH, labels)
        table[TERMS["oracle"].label] = toc["oracle"]
    above = sum(analysis.autoc(method).low > 0 for method in methods)
    sentence = (
        f"A higher curve puts stronger responders first; the area under it is clearly above a random order's "
        f"for {above} of the {len(methods)} shown"
    )
    sentence += " (noise can lift a measured curve above the best possible)." if "oracle" in toc else "."
    return Chart(drawing.labelled("TOC curves by method", analysis), sentence, figure, table)
