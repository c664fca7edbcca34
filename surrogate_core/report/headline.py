"""The headline figures of a plan, as every page, the report and the terminal show them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.rival import Rival
from surrogate_core.report.formatting import (
    counted,
    in_currency,
    joined,
    number,
    percent,
    with_interval,
)
from surrogate_core.report.names import TERMS, TODAYS_LIST, benefit_unit, outcome_noun


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    detail: str
    help: str = ""


def cash_style(advice: Advice) -> Callable[[float], str]:
    return partial(in_currency, currency=advice.economics.currency or advice.basis.currency)


def cash(plan: Plan, value: float) -> str:
    return cash_style(plan)(value)


def average_effect(analysis: Analysis, offer: str | None = None) -> str | None:
    """Return the expected average effect in words; None where the arms cannot be compared."""
    if analysis.withheld:
        return None
    noun = outcome_noun(analysis.experiment)
    if (labels := analysis.experiment.offers) and offer is None:
        each = [f"{label!r} by {with_interval(analysis.average_effect(offer=label))}" for label in labels]
        return f"On average, the offers should change {noun} per customer: {'; '.join(each)}."
    effect = with_interval(analysis.average_effect(offer=offer), "per customer")
    return f"On average, treatment should change {noun} by {effect}."


def amount(plan: Plan, value: float) -> str:
    """A gain: in money once that is entered, and until then in units of the outcome."""
    return cash(plan, value) if plan.in_money else number(value / (abs(plan.value) or 1))


def ranged(plan: Plan, gain: Interval) -> str:
    return f"95% range {amount(plan, gain.low)} to {amount(plan, gain.high)}"


def span(plan: Plan, periods: int | None = None) -> str:
    """Such as: 10 weeks. By default, the horizon."""
    return counted(periods or plan.decision.dr_scores.horizon, period_noun(plan))


def period_noun(plan: Plan) -> str:
    return plan.economics.period_noun(plan.decision.experiment.basis)


def whose(plan: Plan) -> str:
    count = f"{len(plan.target):,}"
    return f"the {count} customers scored" if plan.for_others else f"the test's {count} customers"


def reachable(plan: Plan) -> str:
    """Those over whom sending to everyone is totalled."""
    return whose(plan) if plan.limits.heads == len(plan.target) else f"the {plan.limits.heads:,} not left out"


def gain_name(plan: Plan) -> str:
    experiment = plan.decision.experiment
    if plan.in_money:
        return "Profit"
    return (
        benefit_unit(experiment).capitalize()
        if experiment.lower_is_better
        else f"Extra {benefit_unit(experiment)}"
    )


def rival_name(rival: Rival) -> str:
    return "your score" if rival.is_score else "your current rule"


def figures(plan: Plan) -> list[Figure]:
    own = _held_figures(plan) if plan.on_hold else _audience_figures(plan)
    if (rival := plan.decision.rival) is None:
        return own
    lead = rival.total_lead
    detail = ranged(plan, lead)
    meaning = "What the advice adds to what you do today, as measured on the test's customers."
    label = f"Lead over {rival_name(rival)}" + ", if sent today" * plan.on_hold
    return [*own, Figure(label, amount(plan, lead.estimate), detail, meaning)]


def _held_figures(plan: Plan) -> list[Figure]:
    today, until = plan.today, f"until after {period_noun(plan)} {plan.timing.until}"
    sent, share = int(today.recipients.sum()), f"{percent(today.recipients.mean())} of {whose(plan)}"
    cost = f", at a cost of {cash(plan, today.cost)}" * bool(sent and plan.in_money)
    shown = [
        Figure("Recipients", "On hold", until, "The advice is to wait, so no list is drawn up yet."),
        Figure(
            TODAYS_LIST,
            f"{sent:,}" if sent else "Still empty",
            share + cost if sent else f"later {period_noun(plan)}s may fill it",
            "Those who would be sent the offer if you decided now.",
        ),
    ]
    if not sent:
        return shown
    gain, meaning = today.profit, f"What that list adds in {span(plan)}. {TERMS['interval'].help}"
    label = f"{gain_name(plan)}, if sent today"
    return [*shown, Figure(label, amount(plan, gain.estimate), ranged(plan, gain), meaning)]


def _audience_figures(plan: Plan) -> list[Figure]:
    sent, held_out = int(plan.recipients.sum()), int((plan.target & ~plan.recipients).sum())
    whom = f"{percent(plan.recipients.mean())} of {whose(plan)}" + f"; {held_out:,} more held out" * bool(
        held_out
    )
    if explored := int(plan.explored.sum()):
        whom += f"; {explored:,} drawn at random from outside the list"
    audience = Figure("Recipients", f"{sent:,}", whom, "The customers who are sent the offer.")
    if not sent:
        return [audience]
    projected = ", projected" * plan.decision.dr_scores.projected
    meaning = f"What sending to them adds in {span(plan)}, over no campaign. {TERMS['interval'].help}"
    gain = Figure(
        gain_name(plan) + projected, amount(plan, plan.profit.estimate), ranged(plan, plan.profit), meaning
    )
    if not plan.in_money:
        return [audience, gain]
    earned = "Losses avoided" if plan.decision.experiment.lower_is_better else "Extra revenue"
    priced = [each for each in plan.guardrails if each.guardrail.cost]
    charge = Figure(
        "Cost of extra events",
        cash(plan, sum(each.charge for each in priced)),
        joined([repr(each.guardrail.name) for each in priced]),
        "The guardrails' extra events at the costs that you entered. They use no budget.",
    )
    shown = [
        audience,
        Figure("Cost", cash(plan, plan.cost), "contacts and discounts", "What sending is expected to cost."),
        *[charge] * bool(priced),
        Figure(
            earned,
            cash(plan, plan.extra_revenue),
            f"in {span(plan)}, " * (span(plan) != "1 period") + "before discounts",
            f"Its margin, less {'both costs' if priced else 'the cost'}, is the profit.",
        ),
        gain,
    ]
    if (returned := plan.return_on_spend) is not None:
        shown.append(Figure("Return on spend", f"{returned:,.0%}", "profit over cost"))
    if plan.verdict.best_guess == "target" and plan.verdict.all_over_none.estimate > 0:
        for_all = plan.profit.estimate - plan.lead.estimate
        whom = "everyone" if plan.verdict.affordable_share == 1 else "a random group"
        base = f"on top of the {cash(plan, for_all)} from sending to {whom}"
        meaning = "How much more profit the list brings than sending without one."
        shown.append(Figure("Gain from choosing", cash(plan, plan.lead.estimate), base, meaning))
    return shown
