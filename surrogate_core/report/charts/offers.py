"""The mix of several offers: who gets which, and what each budget earns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import joined, money, percent
from surrogate_core.report.headline import amount, cash_style, gain_name, whose
from surrogate_core.report.style import GREY, IMPUTATION_COLOURS, LEARNER_DASHES, Look

MIX = "The mix of offers"
MIX_LOOK, *_COLOURS = map(Look, IMPUTATION_COLOURS.values())
TRAITS_SHOWN = 3


def offer_look(place: int) -> Look:
    dashes = list(LEARNER_DASHES.values())[1:]
    return replace(_COLOURS[place % len(_COLOURS)], dash=dashes[place % len(dashes)])


def for_offer(chart: Chart | None, label: str) -> Chart | None:
    """Return the chart with an offer's label, if there is one, before its title."""
    return replace(chart, title=f"{label}: {chart.title}") if chart and label else chart


def allocation_chart(analysis: Analysis, plan: Plan) -> Chart | None:
    """Return who gets which offer; None with a single offer, or without recipients."""
    if not (analysis.offers and plan.today.recipients.any()):
        return None
    title, plan = "Who gets which offer" + " on today's best list" * plan.on_hold, plan.today
    labels = analysis.experiment.offers
    groups = [plan.recipients & (plan.policy.offer == place) for place in range(len(labels))]
    names, counts = (
        [*labels, "No offer"],
        [*(int(each.sum()) for each in groups), int((~plan.recipients).sum())],
    )
    gains = [float(plan.gains[each].sum()) for each in groups]
    unit = 1.0 if plan.in_money else abs(plan.value) or 1.0
    table = pd.DataFrame(
        {
            "Offer": names,
            "Customers": counts,
            "Share": np.divide(counts, len(plan.target)),
            "Cost": [*(float(plan.policy.of_offer(plan.costs)[each].sum()) for each in groups), 0.0],
            gain_name(plan): np.r_[gains, 0.0] / unit,
        }
    )
    figure = drawing.rows_figure(names, "Customers").update_xaxes(range=[0, 1.3 * max(counts)])
    figure.add_bar(
        x=counts,
        y=list(range(len(names))),
        orientation="h",
        width=0.6,
        text=[f"{count:,}" for count in counts],
        textposition="outside",
        marker_color=[*(offer_look(place).colour for place in range(len(labels))), GREY],
        **drawing.hover(names, counts),
    )
    parts = [
        f"{percent(count / len(plan.target))} get {label!r}, for a gain of {amount(plan, gain)}"
        for label, count, gain in zip(labels, counts, gains, strict=False)
        if count
    ]
    sentence = f"Of {whose(plan)}, {'; '.join(parts)}."
    if not plan.for_others and plan.verdict.best_guess == "target":
        covariates = analysis.covariates
        traits = covariates.drop(columns=list(analysis.experiment.dates), errors="ignore")
        for label, group in zip(labels, groups, strict=True):
            if marks := _marks(traits, group):
                sentence += f" Those with {label!r} tend to have {joined(marks)}."
    return Chart(title, sentence, figure, table)


def _marks(covariates: pd.DataFrame, group: np.ndarray) -> list[str]:
    """The traits in which a group differs from all by a quarter of a standard deviation or more."""
    marks = []
    for name, column in covariates.items() if group.any() else ():
        if pd.api.types.is_numeric_dtype(column):
            own, usual, spread = column[group].mean(), column.mean(), column.std()
            words = f"a {'higher' if own > usual else 'lower'} {name}"
        else:
            among, overall = (each.value_counts(normalize=True) for each in (column[group], column))
            if among.empty:
                continue
            level = str((among - overall).idxmax())
            own, usual = among[level], overall[level]
            spread, words = (
                np.sqrt(usual * (1 - usual)),
                f"{name} {level!r} more often",
            )
        if spread > 0 and (gap := abs(own - usual) / spread) >= 0.25:
            marks.append((gap, words))
    return [words for _, words in sorted(marks, reverse=True)[:TRAITS_SHOWN]]


def budget_chart(analysis: Analysis, mix: Decision) -> Chart | None:
    """None where nothing that costs money is worth sending."""
    curve, style, economics = mix.curve(), cash_style(mix), mix.economics
    count = len(analysis.fold)
    budgets = curve["budget"].unique() * count
    if len(budgets) < 2:
        return None
    figure = drawing.new_figure(drawing.profit_axis(mix, "Budget"), drawing.profit_axis(mix))
    table, points = pd.DataFrame({"Budget": budgets}), [f"budget {money(each)}" for each in budgets]
    own = drawing.band_in(curve[curve["offer"] == ""], "gain", count)
    drawing.add_line(figure, budgets, own, MIX, MIX_LOOK, points)
    table = table.assign(**drawing.band_columns(MIX, own))
    for place, label in enumerate(analysis.experiment.offers):
        band = drawing.band_in(curve[curve["offer"] == label], "gain", count)
        drawing.add_line(figure, budgets, band, f"Only {label}", offer_look(place), points, shade=0)
        table = table.assign(**drawing.band_columns(f"Only {label}", band))
    if economics.budget is not None and economics.budget < budgets[-1]:
        figure.add_vline(economics.budget, line={"color": GREY, "dash": "dot"}, annotation_text="Your budget")
    middle = len(budgets) // 2
    sentence = (
        f"The mix finds use for up to {style(budgets[-1])}, which brings a profit of "
        f"{style(own.estimate[-1])}. Half of that budget brings {style(own.estimate[middle])}."
    )
    return Chart(drawing.labelled("Profit against budget", analysis), sentence, figure, table)
