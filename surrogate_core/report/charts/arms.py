"""How each arm behaves over time, before any model."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.inference.curves import arm_curves
from surrogate_core.project.overview import arm_means
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import counted, number, percent
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.style import GREY, SERIES

GROUPS = {"treated": "Treated", "control": "Control", "history": "Past customers"}


def arm_charts(experiment: Experiment, history: History | None = None) -> tuple[Chart, ...]:
    """The outcome by group; then, with several periods, the paper's figure 3."""
    curves = arm_curves(experiment, history)
    makers = [_rate_chart, _retention_chart, _per_active_chart] if experiment.periods > 1 else [_rate_chart]
    return tuple(filter(None, (make(experiment, curves) for make in makers)))


def arrival_charts(campaign: Campaign) -> tuple[Chart, ...]:
    """`arm_charts`, of which the first begins before the start if the files reach back that far."""
    first, *rest = arm_charts(campaign.experiment, campaign.history)
    if campaign.lead_in is None or not campaign.lead_in.size:
        return first, *rest
    return _chart_from_before(campaign.experiment, campaign.lead_in), *rest


def _chart_from_before(experiment: Experiment, lead_in: Floats) -> Chart:
    """Periods are counted from each customer's start: the last one before it is -1, the first after it 1."""
    noun, earlier, means = experiment.period_noun, lead_in.shape[1], arm_means(experiment)
    axis = f"{outcome_noun(experiment).capitalize()} per customer"
    periods = np.r_[-earlier:0, 1 : means.shape[1] + 1]
    places, (control, treated) = periods - np.sign(periods) / 2, np.hstack([lead_in, means])
    labels = [f"{noun} {abs(period)}{' before the start' * int(period < 0)}" for period in periods]
    figure = drawing.new_figure(f"{noun.capitalize()}s since the start", axis)
    figure.update_xaxes(drawing.period_axis(len(periods))).update_yaxes(rangemode="tozero")
    for name, values, look in zip(("Treated", "Control"), (treated, control), SERIES, strict=False):
        drawing.add_line(figure, places, values, name, look, labels, markers=len(periods) <= 30)
    figure.add_vline(0, line={"color": GREY, "dash": "dot"}, annotation_text="Start")
    sentence = (
        f"In the {counted(earlier, noun)} before the start, {axis.lower()} came to "
        f"{number(lead_in[1].sum())} for the treated and {number(lead_in[0].sum())} for the controls. "
        "Groups drawn at random run close together until the start. "
        "A drop to zero or a sudden step in both may be a fault in the export."
    )
    table = pd.DataFrame({noun.capitalize(): periods, "Treated": treated, "Control": control})
    return Chart(f"{axis}, by {noun}", sentence, figure, table)


def _rate_chart(experiment: Experiment, curves: pd.DataFrame) -> Chart:
    unit = outcome_noun(experiment)
    axis, both = f"{unit.capitalize()} per customer", _by_arm(curves, "purchase_rate")
    once, noun = curves["period"].max() == 1, experiment.period_noun
    opening = axis if once else f"Over {counted(len(both), noun)}, {unit} per customer"
    sentence = (
        f"{opening} came to "
        f"{number(both['treated'].sum())} with treatment and {number(both['control'].sum())} without, "
        "before any allowance for chance."
    )
    table = _table(curves, "purchase_rate", axis, noun)
    if once:
        looks = dict(zip(GROUPS, SERIES, strict=True))
        figure = drawing.interval_rows(
            list(table["Group"]),
            drawing.band_in(curves, "purchase_rate"),
            [looks[group] for group in curves["group"]],
            axis,
        )
        return Chart(f"{axis}, by group", sentence, figure, table.drop(columns=noun.capitalize()))
    return Chart(f"{axis}, by {noun}", sentence, _figure(curves, "purchase_rate", axis, noun), table)


def _retention_chart(experiment: Experiment, curves: pd.DataFrame) -> Chart:
    recorded = experiment.lifetime is not None
    both, noun = _by_arm(curves, "retention"), experiment.period_noun
    # Without lifetimes the last periods understate retention, so the sentence quotes the middle one.
    row = both.iloc[-1 if recorded else (len(both) - 1) // 2]
    own = not experiment.in_money and experiment.outcome_name not in (None, "orders")
    state = (
        "were still subscribed in"
        if recorded
        else f"had any {outcome_noun(experiment)} in or after"
        if own
        else "bought in or after"
    )
    sentence = (
        f"Of treated customers, {percent(row['treated'])} {state} {noun} {row.name}, against "
        f"{percent(row['control'])} of control customers, before any allowance for chance."
    )
    if not (recorded or experiment.lower_is_better):
        sentence += (
            f" The curves would fall even if no one left, since ever fewer {noun}s remain to be seen in."
        )
    axis = "Still subscribed" if recorded else f"{'Any' if own else 'Buying'} in this {noun} or later"
    figure = _figure(curves, "retention", f"{axis} (share)", noun).update_yaxes(tickformat=".0%")
    table = _table(curves, "retention", "Share retained", noun).assign(**{"Share buying": curves["active"]})
    return Chart(
        f"Still to come, by {noun}" if experiment.lower_is_better else f"Retention, by {noun}",
        sentence,
        figure,
        table,
    )


def _per_active_chart(experiment: Experiment, curves: pd.DataFrame) -> Chart | None:
    """None where the outcome is one to reduce."""
    if experiment.lower_is_better or (both := _by_arm(curves, "per_active")).empty:
        return None
    noun, unit = experiment.period_noun, outcome_noun(experiment)
    axis, ahead = f"{unit.capitalize()} per active customer", (both["treated"] > both["control"]).sum()
    active = "still subscribed"
    if experiment.lifetime is None:
        active = f"seen again in that {noun} or later, which lifts the last {noun}s"
    sentence = (
        f"Active treated customers had more {unit} than active controls in {ahead} of "
        f"{counted(len(both), noun)}. Active means {active}. The offer may change who stays, so this gap "
        "is no measure of its effect."
    )
    table = _table(curves, "per_active", axis, noun)
    return Chart(f"{axis}, by {noun}", sentence, _figure(curves, "per_active", axis, noun), table)


def _by_arm(curves: pd.DataFrame, measure: str) -> pd.DataFrame:
    return curves.pivot(index="period", columns="group", values=measure)[["treated", "control"]].dropna()


def _table(curves: pd.DataFrame, measure: str, name: str, noun: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": curves["group"].map(GROUPS),
            noun.capitalize(): curves["period"],
            "Customers": curves["customers"],
            **drawing.band_columns(name, drawing.band_in(curves, measure)),
        }
    )


def _figure(curves: pd.DataFrame, measure: str, axis: str, noun: str) -> go.Figure:
    figure, last = drawing.new_figure(noun.capitalize(), axis), curves["period"].max()
    figure.update_xaxes(drawing.period_axis(last)).update_yaxes(rangemode="tozero")
    for (group, name), look in zip(GROUPS.items(), SERIES, strict=True):
        if len(own := curves[curves["group"] == group]):
            values = drawing.band_in(own, measure)
            labels = [f"{noun} {period}" for period in own["period"]]
            drawing.add_line(figure, own["period"], values, name, look, labels, markers=last <= 30)
    return figure
