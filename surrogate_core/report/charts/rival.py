"""The list against the team's own rule or score."""

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.rival import autoc_over_rival, compare_rival, has_rival, rival_ranking, rival_toc
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Band
from surrogate_core.inference.ranking import Ranking
from surrogate_core.policy.allocate import with_offer
from surrogate_core.policy.decision import CURVE_POINTS
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.offers import for_offer
from surrogate_core.report.charts.ranking import SHARE_AXIS, share_labels, toc_figure
from surrogate_core.report.formatting import counted, with_interval
from surrogate_core.report.headline import rival_name
from surrogate_core.report.names import POLICY_NAMES, method_name
from surrogate_core.report.rival import rival_sentence
from surrogate_core.report.style import HIGHLIGHT, Look, look_of

RIVAL = Look(HIGHLIGHT, "dash", "diamond")


def rival_charts(analysis: Analysis, economics: Economics) -> tuple[Chart, ...]:
    """TOC curves, then profit curves once money is entered. None without a rival."""
    if has_rival(analysis) and analysis.offers:
        own = (
            (rival_charts(analysis.offer(label), NO_COSTS)[:1], label) for label in analysis.experiment.offers
        )
        return tuple(filter(None, (for_offer(chart, label) for [chart], label in own)))
    plan = analysis.plan(economics)
    if (rival := plan.decision.rival) is None:
        return ()
    name, lead = rival_name(rival), autoc_over_rival(analysis)
    looks = {POLICY_NAMES["list"]: look_of(analysis.methods[0]), name.capitalize(): RIVAL}

    def chart(title: str, sentence: str, shares: pd.Series, bands: list[Band], y_title: str = "") -> Chart:
        figure = drawing.new_figure(SHARE_AXIS, y_title) if y_title else toc_figure(analysis)
        table = pd.DataFrame({"Share": shares})
        for (label, look), band in zip(looks.items(), bands, strict=True):
            drawing.add_line(figure, shares, band, label, look, share_labels(shares), shade=0.12)
            table = table.assign(**drawing.band_columns(label, band))
        figure.update_xaxes(tickformat=".0%", range=[0, 1])
        return Chart(drawing.labelled(f"{title}: the list against {name}", analysis), sentence, figure, table)

    standing = "better" if lead.low > 0 else "worse" if lead.high < 0 else "neither clearly better nor worse"
    sentence = (
        f"The model ranks customers {standing} than {name}: its lead in AUTOC is {with_interval(lead)}."
    )
    tocs = analysis.toc(), rival_toc(analysis)
    ranked = chart("Ranking", sentence, tocs[0]["share"], [drawing.band_in(toc, "toc") for toc in tocs])
    if not plan.in_money:
        return (ranked,)
    everyone = with_offer(0, np.ones(len(plan.target)))
    shares, net = np.linspace(0, 1, CURVE_POINTS), plan.decision.measured(everyone).times(len(plan.target))

    def curve(ranking: Ranking, inflation: float) -> Band:
        return net.band(lambda scores, cluster: ranking.cumulative(scores, shares, cluster), inflation)

    bands = [curve(plan.decision.ranking, plan.decision.inflation), curve(rival_ranking(analysis), 1)]
    axis = drawing.profit_axis(plan, "Measured profit")
    return ranked, chart("Profit", rival_sentence(plan, rival), pd.Series(shares), bands, axis)


def rival_methods_chart(analysis: Analysis, economics: Economics) -> Chart | None:
    """None without a rival, or with one method."""
    if not has_rival(analysis) or len(analysis.methods) == 1:
        return None
    rows = compare_rival(analysis, economics)
    methods = [Method(*pair) for pair in zip(rows["imputation"], rows["learner"], strict=True)]
    names, autoc = [*map(method_name, methods)], drawing.band_in(rows, "autoc_lead")
    table = pd.DataFrame({"Method": names, **drawing.band_columns("Lead in AUTOC", autoc)})
    if economics.is_entered(analysis.experiment.basis):
        profit = drawing.band_in(rows, "profit_lead", len(analysis.fold))
        table = table.assign(**drawing.band_columns("Lead in profit", profit))
    sentence = (
        f"Of {counted(len(names), 'method')}, {(autoc.low > 0).sum()} rank clearly better than what you use "
        f"today and {(autoc.high < 0).sum()} clearly worse; the highest lead is flattered by chance."
    )
    figure = drawing.interval_rows(names, autoc, [*map(look_of, methods)], "Lead in AUTOC")
    return Chart(
        drawing.labelled("Each method against what you use today", analysis), sentence, figure, table
    )
