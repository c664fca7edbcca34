"""What the list earns under one set of economics."""

from functools import partial

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.charts.offers import MIX, budget_chart
from surrogate_core.report.charts.ranking import SHARE_AXIS, share_labels
from surrogate_core.report.formatting import a_random, percent
from surrogate_core.report.headline import cash_style
from surrogate_core.report.names import POLICY_NAMES, TODAYS_LIST, method_name
from surrogate_core.report.past import leans_on_past
from surrogate_core.report.style import GREY, NEUTRAL, Look, look_of, translucent
from surrogate_core.report.verdict import chosen_action, everyone, projected_range, reversal

GAIN, MEASURED = "Profit", "As measured"
PER_CUSTOMER = {
    "profit": "Earned per customer in all",
    "policy_value": "Policy value (IPW)",
    "paper_profit": "Earned per customer (the paper's formula)",
}


def policy_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart:
    decision = analysis.decide(economics, method)
    policies, look = decision.policies(), look_of(analysis.result(method).method)
    verdict, count, labels = decision.verdict, len(decision.target), []
    for policy, offer, share in policies[["policy", "offer", "share"]].itertuples(index=False):
        name = TODAYS_LIST if policy == "list" and decision.on_hold else POLICY_NAMES.get(policy, "")
        if analysis.offers:
            whom = (
                "Its own list"
                if policy == "own_list"
                else "All"
                if share == 1
                else a_random(share).capitalize()
            )
            name = f"{whom}: {offer}" if offer else MIX if policy == "list" else name
        elif policy != "current" and share > max(verdict.affordable_share, verdict.list_share):
            name += " (over the limit)"
        labels.append(name + ", as measured" * (policy == "current"))
    gain = drawing.band_in(policies, "gain", count)
    looks = [look if policy == "list" else NEUTRAL for policy in policies["policy"]]
    table = pd.DataFrame(
        {
            "Send to": labels,
            "Share": policies["share"],
            "Cost": policies["cost"] * count,
            **drawing.band_columns(GAIN, gain),
            **drawing.band_columns(MEASURED, drawing.band_in(policies, "measured", count)),
            **{title: policies[name] for name, title in PER_CUSTOMER.items() if name in policies},
        }
    )
    figure = drawing.interval_rows(labels, gain, looks, drawing.profit_axis(decision), cash_style(decision))
    title = drawing.labelled(f"The {'mix' if analysis.offers else 'list'} against the alternatives", analysis)
    return Chart(title, _policy_sentence(decision, policies), figure, table)


def _policy_sentence(decision: Decision, policies: pd.DataFrame) -> str:
    verdict, total = decision.verdict, partial(drawing.in_total, decision)
    if decision.basis.offers:
        label, lead = decision.best_single
        return (
            f"The mix should lead the best choice without a list by {total(verdict.list_gain)}, "
            f"and the best list with a single offer ({label!r}) by {total(lead)}."
        )
    if verdict.list_share in (0, 1):
        return (
            f"The list holds {'everyone' if verdict.list_share else 'no one'}, so choosing gains nothing; "
            f"sending to {everyone(verdict)} changes profit by {total(verdict.all_over_none)}."
        )
    rival = "no one" if verdict.all_over_none.estimate <= 0 else everyone(verdict)
    gain = verdict.list_gain
    sentence = f"The list should lead sending to {rival} by {total(gain)}"
    if verdict.best_guess != "target":
        sentence += ", which is too little to prefer it"
    if (current := policies[policies["policy"] == "current"]).size:
        lead = drawing.band_in(current, "lead")[0]
        standing = "beats" if lead.low > 0 else "trails" if lead.high < 0 else "is not clearly different from"
        measured = cash_style(decision)(policies["measured"].iloc[0] * len(decision.target))
        sentence += f". As measured in the test, the list earns {measured}, and {standing} the current rule"
    return f"{sentence}."


def profit_curve_chart(
    analysis: Analysis, economics: Economics, method: Method | None = None
) -> Chart | None:
    decision, method = analysis.decide(economics, method), analysis.result(method).method
    if analysis.offers:
        return budget_chart(analysis, decision)
    curve, verdict, look = decision.curve(), decision.verdict, look_of(method)
    count = len(decision.target)
    band, labels = drawing.band_in(curve, "gain", count), share_labels(curve["share"])
    random = curve["random"] * count
    figure = drawing.new_figure(SHARE_AXIS, drawing.profit_axis(decision))
    figure.update_xaxes(tickformat=".0%", range=[-0.015, 1.015])
    drawing.add_line(figure, curve["share"], band, method_name(method), look, labels)
    drawing.add_line(figure, curve["share"], random, "Random order", Look(GREY, "dash"), labels)

    share, gain = decision.policy.share, decision.gain_of(decision.policy)
    chosen = drawing.band_of([gain], count)
    name = TODAYS_LIST if decision.on_hold else "The advice"
    drawing.add_dots(figure, [share], chosen, name, Look(look.colour, marker="diamond"), [percent(share)])
    figure.update_traces(marker_size=14, selector=-1)
    # A guardrail's limit is on who is treated, so no share marks its edge.
    guarded = bool(decision.guard.harms)
    if (limit := max(verdict.affordable_share, share)) < 1 and verdict.affordable_share < 1 and not guarded:
        figure.add_vrect(limit, 1, fillcolor=translucent(GREY, 0.12), line_width=0, opacity=1)
        figure.add_annotation(x=1, y=1, yref="paper", xanchor="right", text="Over the limit", showarrow=False)

    if share == 0:
        sentence = f"{name} is empty: no group of customers is shown to pay within these costs and limits."
    else:
        sentence = (
            f"Sending to {percent(share)} of the test's customers should bring a profit of "
            f"{drawing.in_total(decision, gain)}, over no campaign."
        )
    sentence += " The curve ignores the guardrails' limits, so the list may lie below it." * guarded
    table = pd.DataFrame(
        {"Share": curve["share"], **drawing.band_columns(GAIN, band), "Random order": random}
    )
    return Chart(drawing.labelled("Profit by share of customers sent to", analysis), sentence, figure, table)


def projection_chart(analysis: Analysis, economics: Economics, method: Method | None = None) -> Chart | None:
    """None once the horizon is observed."""
    decision = analysis.decide(economics, method)
    verdict = decision.verdict
    if (projection := verdict.projection) is None:
        return None
    from_past = leans_on_past(analysis)
    gains = {
        "If the effect stops now": projection.if_effect_stops,
        "The estimate": verdict.gain,
        "Forecast without past campaigns"
        if from_past
        else "If the forecast is right": projection.if_index_holds,
        "If the effect goes on": projection.if_effect_goes_on,
    }
    looks = [NEUTRAL, look_of(analysis.result(method).method), NEUTRAL, NEUTRAL]
    title = "The range of the projection"
    past = "That forecast knows only untreated customers. The estimate also follows the past campaigns."
    past *= from_past
    sentence = " ".join(filter(None, [projected_range(decision), past, reversal(analysis, verdict)]))
    return drawing.gains_chart(
        title,
        sentence,
        gains,
        looks,
        f"Lead of {chosen_action(verdict)}",
        len(decision.target),
        cash_style(decision),
    )
