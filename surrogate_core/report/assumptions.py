"""What a result takes for granted."""

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.inference.prior import DEFAULT_PRIOR
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.redemption import has_order_sizes
from surrogate_core.report.formatting import counted, entered_percent, joined, percent, with_interval
from surrogate_core.report.headline import average_effect, cash, period_noun, span
from surrogate_core.report.names import aim, method_name
from surrogate_core.report.offer_kind import offer_assumed

CUSTOM_PRIOR = "The figures rest on a prior that was given in Python, and not on the default one."


def money_assumed(plan: Plan) -> str | None:
    """None until money is entered, and where there is no verdict to rest on it."""
    if not plan.in_money or plan.verdict.withheld:
        return None
    economics, experiment = plan.economics, plan.decision.experiment
    own = experiment.money
    parts = [
        f"each customer's margin from {own.margin_column!r}"
        if own.margin is not None
        else f"a margin of {entered_percent(economics.margin)}"
    ]
    worth = cash(plan, economics.per_order)
    if has_order_sizes(experiment):
        parts[0] += f" on each customer's own order size ({worth} on average)"
    elif experiment.lower_is_better and not experiment.in_money:
        parts[0] += f" on {worth} for each one avoided"
    elif not experiment.in_money:
        each = "an order" if experiment.outcome_name in (None, "orders") else "for each one more"
        parts[0] += f" on {worth} {each}"
    if not experiment.offers:
        parts += _contact(plan, economics)
    parts += [f"each customer's cost from {own.cost_column!r}"] * (own.cost is not None)
    if not experiment.offers:
        parts += _discount(plan, 0)
    parts += [] if economics.budget is None else [f"a budget of {cash(plan, economics.budget)}"]
    parts += [f"at most {entered_percent(economics.max_share)} treated"] * (economics.max_share < 1)
    for own_terms in economics.guardrails:
        name, cost, limit = own_terms.name, own_terms.cost, own_terms.limit
        parts += [] if cost is None else [f"{cash(plan, cost)} per extra event of {name!r}"]
        parts += [] if limit is None else [f"at most {limit:,.10g} extra {name!r}"]
    parts += [f"present values at {entered_percent(economics.yearly_rate)} a year"] * bool(
        economics.yearly_rate
    )
    parts += ["the paper's rule"] * (economics.rule != "profit")
    sentence = f"This assumes {joined(parts)}."
    for place, label in enumerate(experiment.offers):
        costs = joined(_contact(plan, economics.of_offer(place)) + _discount(plan, place))
        sentence += f" {label!r} costs {costs or ('no more' if own.cost is not None else 'nothing')}."
    if experiment.coupons_used is not None and not economics.has_discount(plan.basis):
        sentence += " The coupons that the data records count as free until you say what they take off."
    return sentence


def _contact(plan: Plan, economics: Economics) -> list[str]:
    return [f"{cash(plan, economics.cost)} per contact"] * bool(economics.cost)


def _discount(plan: Plan, place: int) -> list[str]:
    economics, experiment = plan.economics.of_offer(place), plan.decision.experiment
    if not economics.has_discount(plan.basis):
        return []
    off = entered_percent(economics.discount) if economics.discount else cash(plan, economics.coupon_amount)
    within = f" in the first {span(plan, economics.offer_periods)}" if economics.offer_periods else ""
    if experiment.money.discounts is not None:
        words = "the discounts that the data records"
        words += f", not the {off} entered" * bool(economics.discount or economics.coupon_amount)
    elif experiment.coupons_used is not None:
        words = f"{off} off each order with a recorded coupon"
    elif economics.discount and economics.offer_periods:
        words = f"{off} off all that is bought{within}"
    elif economics.coupons_per_customer is not None:
        words = f"{off} off {economics.coupons_per_customer:g} orders per treated customer"
    else:
        words = (
            f"{off} off one order "
            f"{'of everyone treated' if experiment.lower_is_better else 'of those who buy'}{within}"
        )
    if experiment.in_money:
        after = plan.evidence.costs.discounts[place].discount(economics, plan.basis).net_of_discount
        words += f" (the data's revenue is read as {'after' if after else 'before'} the discount)"
    return [words]


def method_note(whole: Analysis, offer: str | None = None) -> str:
    """Return the method, and the average effect as expected and as measured: of one `offer`, if named."""
    analysis = whole if offer is None else whole.offer(offer)
    noun, method = analysis.experiment.period_noun, f"Method: {method_name(analysis.methods[0])}"
    over = ""
    if analysis.library is not None:
        method += f" and {counted(len(analysis.library.names), 'past campaign')}"
    if analysis.horizon > 1:
        horizon = counted(analysis.horizon, noun)
        method += f", with T0 = {analysis.t0}, judged on the {analysis.evaluated_on} total of {horizon}"
        over = f" over the {counted(analysis.dr_scores.periods_used, noun)} observed"
    return (
        f"{method}. {average_effect(whole, offer)} All money rests on that. As evidence, the effect "
        f"measured{over} is {with_interval(analysis.dr_scores.effect.mean())}, and the measured difference "
        f"between the groups, not adjusted for traits, is {with_interval(analysis.difference_in_means())}."
    )


def assumptions(analysis: Analysis, plan: Plan) -> tuple[str, ...]:
    experiment, dr_scores = analysis.experiment, analysis.dr_scores
    statements = [
        *[CUSTOM_PRIOR] * (analysis.prior != DEFAULT_PRIOR),
        f"{'Customers' if experiment.design.cluster is None else 'Whole groups of customers'} were "
        "assigned at "
        "random, or by chance that depends only on the waves and traits in the data, and treating "
        "one customer "
        "does not affect another.",
        f"Every trait was known before the campaign began, and the aim is {aim(experiment)}.",
        "The customers you will treat, and the offer, resemble those in the test.",
        f"Nothing counts after {span(plan) if analysis.horizon > 1 else 'the outcome was measured'}.",
        "Each customer is scored by models that never saw their outcomes. The 95% ranges cover the luck "
        "of which customers were in the test, not a mistake in these assumptions.",
    ]
    if analysis.evaluated_on == "projected":
        statements.append(offer_assumed(plan))
    elif dr_scores.matured_share < 1:
        statements.append(
            f"The {percent(dr_scores.matured_share)} of customers observed for the whole horizon show how "
            "the others will go on."
        )
    if names := plan.basis.guardrails:
        statements.append(
            f"Extra {joined([*map(repr, names)])} are counted only over the time that the test observed. "
            "They are not projected."
        )
    if analysis.history is None and analysis.horizon > 1:
        statements.append(
            f"With no separate history, the control group shows how early {period_noun(plan)}s predict "
            "later ones."
        )
    return tuple(filter(None, [money_assumed(plan), *statements]))
