"""The picture beside the advice: what each choice of recipients brings in all."""

from dataclasses import replace

import pandas as pd

from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.decision import Plan
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.offers import MIX
from surrogate_core.report.formatting import a_random, number
from surrogate_core.report.headline import cash_style, gain_name, rival_name, whose
from surrogate_core.report.names import POLICY_NAMES, TODAYS_LIST
from surrogate_core.report.style import GAIN, NEUTRAL, Look, translucent
from surrogate_core.report.verdict import within_horizon


def choices_chart(plan: Plan) -> Chart:
    """Totals for the plan's own customers, holdout and limits, so that they agree with its headline."""
    today, offers, action = plan.today, plan.basis.offers, plan.verdict.best_guess
    reachable = plan.within_reach.astype(float)

    def total(policy: Policy) -> Interval:
        return plan.gain_of(replace(policy, treated=policy.treated * reachable)) * plan.limits.heads

    listed = TODAYS_LIST if plan.on_hold else MIX if offers else POLICY_NAMES["list"]
    gains = {listed: total(plan.listed)}
    for place, blanket in enumerate(plan.blankets):
        share = float(blanket.treated.max())
        whom = POLICY_NAMES["all"] if share == 1 else a_random(share).capitalize()
        gains[f"{whom}: {offers[place]}" if offers else whom] = total(blanket)
    gains[POLICY_NAMES["none"]] = gains[listed] * 0
    follows_list = action == "target" or plan.economics.rule != "profit"
    advised = [*gains][
        0 if follows_list else -1 if action == "treat_none" else 1 + plan.verdict.blanket_offer
    ]
    if today.recipients.any():
        gains[advised] = today.profit
    sentence = f"What each choice adds for {whose(plan)}{within_horizon(plan)}. Lines show the 95% range."
    if rival := plan.decision.rival:
        # The rival is only measured, so it stands at its measured distance from the advice.
        gap, level = rival.total_lead, gains[advised].estimate
        gains[rival_name(rival).capitalize()] = Interval(
            level - gap.estimate, level - gap.high, level - gap.low
        )
        sentence += f" The bar of {rival_name(rival)} is the advice's, less its measured lead."

    measure = f"{gain_name(plan)} over no campaign"
    band = drawing.band_of(gains.values(), 1 if plan.in_money else 1 / (abs(plan.value) or 1))
    looks = [Look(GAIN) if name == advised else NEUTRAL for name in gains]
    style = cash_style(plan) if plan.in_money else number
    figure = drawing.interval_rows([*gains], band, looks, measure, style)
    figure.add_bar(
        x=band.estimate.tolist(),
        y=list(range(len(gains))),
        orientation="h",
        width=0.24,
        marker_color=[translucent(look.colour, 0.35) for look in looks],
        hoverinfo="skip",
    )
    figure.update_xaxes(nticks=4, tickangle=0)
    table = pd.DataFrame({"Send to": [*gains], **drawing.band_columns(measure, band)})
    title = f"{gain_name(plan)} by whom you send to" + " (projected)" * plan.decision.dr_scores.projected
    return Chart(title, sentence, figure, table)
