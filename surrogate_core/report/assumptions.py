"""What a result takes for granted."""

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.mix import Mix
from surrogate_core.policy.plan import Plan
from surrogate_core.policy.pricing import Pricing
from surrogate_core.policy.redemption import has_order_sizes
from surrogate_core.report.formatting import counted, joined, number, percent, with_interval
from surrogate_core.report.headline import average_effect, cash, period_noun, span
from surrogate_core.report.names import aim, method_name


def money_assumed(plan: Plan) -> str | None:
    """None until money is entered, and where there is no verdict to rest on it."""
    if not plan.in_money or plan.verdict.withheld:
        return None
    economics, experiment = plan.policy.economics, plan.decision.experiment
    own = experiment.money
    parts = [
        f"each customer's margin from {own.margin_column!r}"
        if own.margin is not None
        else f"a margin of {percent(economics.margin)}"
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
        parts += _discount(plan, economics, plan.decision.pricing)
    parts += [] if economics.budget is None else [f"a budget of {cash(plan, economics.budget)}"]
    parts += [f"at most {percent(economics.max_share)} treated"] * (economics.max_share < 1)
    parts += [f"present values at {100 * economics.yearly_rate:g}% a year"] * bool(economics.yearly_rate)
    parts += ["the paper's rule"] * (economics.rule != "profit")
    sentence = f"This assumes {joined(parts)}."
    if isinstance(mix := plan.decision, Mix):
        for place, (label, pricing) in enumerate(zip(experiment.offers, mix.offers.each, strict=True)):
            terms = economics.of_offer(place)
            costs = joined(_contact(plan, terms) + _discount(plan, terms, pricing))
            sentence += f" {label!r} costs {costs or ('no more' if own.cost is not None else 'nothing')}."
    if experiment.coupons_used is not None and not plan.decision.pricing.has_discount(economics):
        sentence += " The coupons that the data records count as free until you say what they take off."
    return sentence


def _contact(plan: Plan, economics: Economics) -> list[str]:
    return [f"{cash(plan, economics.cost)} per contact"] * bool(economics.cost)


def _discount(plan: Plan, economics: Economics, pricing: Pricing) -> list[str]:
    if not pricing.has_discount(economics):
        return []
    experiment = pricing.experiment
    off = percent(economics.discount) if economics.discount else cash(plan, economics.coupon_amount)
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
        after = pricing.purchases.are_after_discount(economics)
        words += f" (the data's revenue is read as {'after' if after else 'before'} the discount)"
    return [words]


def method_note(analysis: Analysis) -> str:
    """The method, and the average effect as adjusted, as a plain difference and as the money takes it."""
    noun, method = analysis.experiment.period_noun, f"Method: {method_name(analysis.methods[0])}"
    plain, estimates = "The plain difference", "Estimates of money"
    if analysis.horizon > 1:
        horizon = counted(analysis.horizon, noun)
        method += f", with T0 = {analysis.t0}, judged on the {analysis.evaluated_on} total of {horizon}"
        plain = f"Over the {counted(analysis.dr_scores.periods_used, noun)} observed, the plain difference"
        estimates += f" also draw on the quiet early {noun}s, and"
    return (
        f"{method}. {average_effect(analysis)} {plain} between the groups, with no adjustment, is "
        f"{with_interval(analysis.difference_in_means())}. {estimates} take the average effect as "
        f"{number(analysis.belief.posterior.mean[0])}."
    )


def assumptions(analysis: Analysis, plan: Plan) -> tuple[str, ...]:
    experiment, dr_scores = analysis.experiment, analysis.dr_scores
    statements = [
        f"{'Customers' if experiment.design.cluster is None else 'Whole groups of customers'} were "
        "assigned at "
        "random, or by chance that depends only on the waves and traits in the data, and treating "
        "one customer "
        "does not affect another.",
        f"Every trait was known before the campaign began, and the aim is {aim(experiment)}.",
        "The customers you will treat, and the offer, resemble those in the test.",
        f"Nothing counts after {span(plan) if analysis.horizon > 1 else 'the outcome was measured'}.",
        "Each customer is scored by models that never saw their outcomes. The 95% intervals cover the luck "
        "of which customers were in the test, not a mistake in these assumptions.",
    ]
    if analysis.evaluated_on == "projected":
        statements.append(
            f"After {period_noun(plan)} {dr_scores.periods_used}, the effect lies between nothing and "
            "what past behaviour predicts. A later payback, or a treatment that keeps acting, would fall "
            "outside the intervals."
        )
    elif dr_scores.matured_share < 1:
        statements.append(
            f"The {percent(dr_scores.matured_share)} of customers observed for the whole horizon show how "
            "the others will go on."
        )
    if analysis.history is None and analysis.horizon > 1:
        statements.append(
            f"With no separate history, the control group shows how early {period_noun(plan)}s predict "
            "later ones."
        )
    return tuple(filter(None, [money_assumed(plan), *statements]))
