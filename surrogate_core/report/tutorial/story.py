"""The demo's steps: one sentence and one picture each, all computed from a simulated coupon test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.timing import decided_then
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.policy.economics import Economics
from surrogate_core.project.overview import Overview, arm_means
from surrogate_core.report.answer import answer
from surrogate_core.report.charts import Chart, arm_charts, drawing
from surrogate_core.report.formatting import bounds, counted, entered_percent, in_currency, number, percent
from surrogate_core.report.headline import cash_style
from surrogate_core.report.style import GREY, NEUTRAL, SERIES, look_of
from surrogate_core.report.tutorial.charts import fifths_chart
from surrogate_core.report.tutorial.trials import judged


@dataclass(frozen=True)
class Step:
    sentence: str
    chart: Chart
    """Its own sentence says how to read it."""


def question(experiment: Experiment, economics: Economics) -> Step:
    chart, cost = arm_charts(experiment)[0], in_currency(economics.cost, economics.currency)
    sentence = (
        f"A shop sent coupons to half of {len(experiment):,} new customers, who then bought a little more. "
        f"At {cost} a customer, who is worth it?"
    )
    reading = (
        f"Treated customers got the coupons, and control customers got nothing. The coupons added about "
        f"{number(Overview.of(experiment).gap, 2)} purchases a customer. A purchase brings "
        f"{in_currency(economics.per_order, economics.currency)}, of which "
        f"{entered_percent(economics.margin)} is margin."
    )
    return Step(sentence, Chart(chart.title, reading, chart.figure, chart.table))


def noise(experiment: Experiment) -> Step:
    weeks, (control, treated) = np.arange(1, experiment.periods + 1), arm_means(experiment)
    spread = experiment.outcomes[~experiment.treated].cumsum(axis=1).std(axis=0)
    lines = {
        "Noise: how much customers differ anyway": spread,
        "What the coupons add": (treated - control).cumsum(),
    }
    figure = drawing.new_figure("Weeks added up", "Purchases per customer")
    figure.update_xaxes(drawing.period_axis(weeks[-1])).update_yaxes(rangemode="tozero")
    for (name, values), look in zip(lines.items(), [NEUTRAL, SERIES[0]], strict=True):
        drawing.add_line(figure, weeks, values, name, look, (f"week {week}" for week in weeks), markers=True)
    sentence = (
        f"The long-term total is too noisy: by week {weeks[-1]}, customers differ by "
        f"{spread[-1] / (treated - control).sum():.0f} times as much as the coupons add."
    )
    reading = (
        "The coupons do most of their work early, while luck keeps piling up, so waiting hides who "
        "responded. The noise is the usual distance from the average customer, among those who got nothing."
    )
    return Step(
        sentence, Chart("Noise and effect, by week", reading, figure, pd.DataFrame({"Week": weeks, **lines}))
    )


def proxy(analysis: Analysis) -> Step:
    trial = judged(analysis, analysis.methods[0])
    sentence = (
        f"A proxy, a forecast from the first weeks, finds {percent(trial.proxy.top_fifth_found)} of the "
        f"customers who respond most; waiting {counted(analysis.horizon, 'week')} finds "
        f"{percent(trial.long_term.top_fifth_found)}."
    )
    reading = (
        "Each model sorts customers into fifths, from Q1 (responds most) to Q5. The bars show what each "
        "fifth truly gains, which only a simulation knows. The proxy holds only if an offer works through "
        "its first weeks, which the checks test on your data."
    )
    return Step(sentence, fifths_chart("Who responds", reading, [trial], with_proxy=True))


def money(analysis: Analysis, economics: Economics) -> Step:
    plan = analysis.plan(economics)
    cash, count, sent = cash_style(plan), len(plan.target), int(plan.recipients.sum())
    gains = {
        f"Send to the list of {sent:,}": plan.profit,
        f"Send to all {count:,}": plan.verdict.all_over_none * count,
    }
    band, axis = drawing.band_of(gains.values()), f"Profit over sending nothing, {economics.currency}"
    figure = drawing.interval_rows(list(gains), band, [look_of(analysis.methods[0]), NEUTRAL], axis)
    for dot, gain in zip(figure.data, gains.values(), strict=True):
        dot.update(text=[cash(gain.estimate)], textfont_size=20, marker_size=16)
    for_all = band.estimate[1]
    reading = (
        f"Sending to everyone would {'lose' if for_all < 0 else 'add'} about {cash(abs(for_all))}. The "
        f"list's profit is after {cash(plan.cost)} for coupons. Each line shows where the true figure "
        f"probably lies (for the list, {bounds(plan.profit, cash)})."
    )
    table = pd.DataFrame({"Choice": list(gains), **drawing.band_columns(axis, band)})
    chart = Chart("The money", reading, figure.update_layout(height=drawing.HEIGHT), table)
    return Step(answer(analysis, plan).sentence, chart)


def timing(analysis: Analysis, points: Sequence[Analysis], economics: Economics) -> Step:
    """Each list is drawn up from what was known then, and valued by the whole test, as on What-if."""
    plan, method = analysis.plan(economics), analysis.methods[0]
    cash, final, rows = cash_style(plan), plan.profit.estimate, []
    for point in points:
        then = decided_then(point, economics, method)
        profit = point.decide(economics, method).gain_of(then.policy).estimate * len(plan.target)
        rows.append((point.t0, profit, then.timing.until is not None))
    table = pd.DataFrame(
        [*rows, (analysis.horizon, final, False)], columns=["Week", "Profit", "Advised to wait"]
    )
    figure = drawing.new_figure(
        "Week in which the list is drawn up", f"Profit of that list, {economics.currency}"
    )
    figure.update_xaxes(drawing.category_axis([str(week) for week in table["Week"]]))
    for waits, own in table.groupby("Advised to wait", sort=False):
        figure.add_bar(
            x=own.index.tolist(),
            y=own["Profit"].tolist(),
            name=f"The advice then: {'wait' if waits else 'decide'}",
            marker_color=GREY if waits else look_of(method).colour,
            text=[cash(profit) for profit in own["Profit"]],
            textposition="outside",
            cliponaxis=False,
            **drawing.hover((f"Week {week}" for week in own["Week"]), own["Profit"]),
        )
    week, profit, _ = table[~table["Advised to wait"]].iloc[0]
    sentence = (
        f"The shop could have decided after week {week} of {analysis.horizon}: that week's list is worth "
        f"{cash(profit)}, against {cash(final)} for waiting to the end."
    )
    reading = (
        "Each list uses only what was known that week, and is valued by the whole test. While the evidence "
        "was thin, the advice was to wait, even where hindsight shows that the list was already good."
    )
    return Step(sentence, Chart("How early", reading, figure.update_layout(barmode="overlay"), table))
