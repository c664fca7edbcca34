"""Which input the profit hangs on most."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from surrogate_core.policy.decision import Plan
from surrogate_core.policy.economics import MOST_MONEY
from surrogate_core.policy.trade_off import with_guardrail
from surrogate_core.project.project import Project
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.headline import cash
from surrogate_core.report.names import guardrail_term, money_term
from surrogate_core.report.style import ACCENT, GREY
from surrogate_core.report.tables import FRACTIONS

CHANGE = 0.2
INPUTS = ("margin", "order_value", "cost", "discount", "coupon_amount", "budget", "yearly_rate")


def sensitivity_chart(project: Project) -> Chart | None:
    """Each input is moved alone. For one that was entered, the audience is chosen anew."""
    plan, rows = project.plan.today, []
    economics, profit = replace(plan.economics, decide_now=True), plan.profit.estimate
    whose = " from today's best list" * project.plan.on_hold
    for name in (name for name in INPUTS if plan.in_money and getattr(economics, name)):
        most = 1.0 if name in FRACTIONS else np.inf
        values = [
            np.multiply(getattr(economics, name), 1 + step).clip(max=most).tolist()
            for step in (-CHANGE, CHANGE)
        ]
        profits = [project.plan_for(replace(economics, **{name: value})).profit.estimate for value in values]
        rows.append([money_term(name, plan.basis).label, *profits])
    for own, field in product(economics.guardrails if plan.in_money else (), ("cost", "limit")):
        if value := getattr(own, field):
            moved = [
                replace(own, **{field: min(value * (1 + step), MOST_MONEY)}) for step in (-CHANGE, CHANGE)
            ]
            profits = [project.plan_for(with_guardrail(economics, each)).profit.estimate for each in moved]
            rows.append([guardrail_term(field, own.name).label, *profits])
    for name, total in _recorded(plan).items():
        rows.append([name, profit - CHANGE * total, profit + CHANGE * total])
    steps = [f"{CHANGE:.0%} lower", f"{CHANGE:.0%} higher"]
    table = pd.DataFrame(rows, columns=["Input", *steps])
    # Rounded, since margin and order value often tie.
    swing = ((table[steps[0]] - table[steps[1]]).abs() / (abs(profit) or 1)).round(8)
    table = table.loc[swing[swing > 0].sort_values(ascending=False, kind="stable").index]
    if table.empty:
        return None
    figure = drawing.rows_figure(list(table["Input"]), f"Change in the profit{whose or ' from the list'}")
    for step, colour in zip(steps, (GREY, ACCENT), strict=True):
        figure.add_bar(
            x=(table[step] - profit).tolist(),
            y=list(range(len(table))),
            orientation="h",
            width=0.6,
            name=step,
            marker_color=colour,
            hovertemplate=f"{step}: %{{x:+,.0f}}<extra></extra>",
        )
    name, lower, higher = table.iloc[0]
    sentence = (
        f"The profit of {cash(plan, profit)}{whose} hangs most on the {name[0].lower()}{name[1:]}: "
        f"{steps[0]} it is {cash(plan, lower)}, and {steps[1]} it is {cash(plan, higher)}."
    )
    figure.update_layout(barmode="overlay", showlegend=True, xaxis_nticks=4)
    return Chart("What the profit is most sensitive to", sentence, figure, table.reset_index(drop=True))


def _recorded(plan: Plan) -> dict[str, float]:
    """What each input that comes from the data adds to the profit of today's audience."""
    if not plan.in_money:
        return {}
    money, sent = plan.candidates.money, plan.recipients
    own_costs = 0.0 if money.cost is None else float(money.cost[sent].sum())
    totals = {"Cost in the data": -own_costs}
    if money.margin is not None:
        totals["Margin in the data"] = (
            plan.profit.estimate + plan.cost + sum(each.charge for each in plan.guardrails)
        )
    if plan.decision.experiment.money.discounts is not None:
        contacts = plan.policy.of_offer(np.atleast_2d(plan.economics.cost))[sent].sum()
        totals["Discount in the data"] = own_costs + contacts - plan.cost
    return totals
