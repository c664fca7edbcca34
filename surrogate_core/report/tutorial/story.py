"""The demo's steps: one sentence and one picture each, all computed from a simulated coupon test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.settings import LONG_TERM, Method
from surrogate_core.policy.economics import Economics
from surrogate_core.project.overview import Overview, arm_means
from surrogate_core.project.project import Project
from surrogate_core.report.answer import answer
from surrogate_core.report.charts import Chart, arm_charts, drawing
from surrogate_core.report.charts.choices import choices_chart
from surrogate_core.report.charts.sweep import timing_chart
from surrogate_core.report.formatting import counted, entered_percent, in_currency, number, percent
from surrogate_core.report.headline import cash_style
from surrogate_core.report.style import NEUTRAL, SERIES
from surrogate_core.report.timing import describe_timing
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
        f"Treated customers got the coupons, and control customers got nothing. The treated placed "
        f"{number(Overview.of(experiment).gap, 2)} more orders each, which is partly luck. An order brings "
        f"{in_currency(economics.per_order, economics.currency)}, of which "
        f"{entered_percent(economics.margin)} is margin."
    )
    return Step(sentence, replace(chart, sentence=reading))


def noise(experiment: Experiment) -> Step:
    weeks, (control, treated) = np.arange(1, experiment.periods + 1), arm_means(experiment)
    spread = experiment.outcomes[~experiment.treated].cumsum(axis=1).std(axis=0)
    lines = {
        "Noise: how much customers differ anyway": spread,
        "What the coupons add": (treated - control).cumsum(),
    }
    figure = drawing.new_figure("Weeks added up", "Orders per customer")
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
    chart = fifths_chart("Who responds", reading, [trial], with_proxy=True)
    chart.figure.update_yaxes(title_text="True extra orders per customer")
    return Step(sentence, chart)


def money(analysis: Analysis, economics: Economics) -> Step:
    plan = analysis.plan(economics)
    waited = analysis.plan(economics, method=Method(LONG_TERM, analysis.methods[0].learner))
    cash, for_all = cash_style(plan), plan.verdict.all_over_none.estimate * len(plan.target)
    reading = (
        f"Allowing for luck, the coupons add {number(float(plan.effects.mean()), 2)} orders a customer, so "
        f"sending to everyone would {'lose' if for_all < 0 else 'add'} about {cash(abs(for_all))}. The "
        f"list's profit is after {cash(plan.cost)} for coupons, and very probably lies between "
        f"{cash(plan.profit.low)} and {cash(plan.profit.high)}, as its thin line shows. A list learned "
        f"without the proxy would add about {cash(waited.profit.estimate)}."
    )
    return Step(answer(analysis, plan).sentence, replace(choices_chart(plan), sentence=reading))


def timing(project: Project) -> Step:
    text, chart = describe_timing(project), timing_chart(project)
    assert text is not None and chart is not None
    return Step(text.sentence, chart)
