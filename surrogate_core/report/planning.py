"""A planned test in words, tables and charts, as `plan.json`, and as a report."""

import json
from dataclasses import asdict
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from surrogate_core.domain.version import VERSION
from surrogate_core.planning.base import DAYS
from surrogate_core.planning.experiment_plan import MOST_ARRIVALS, RECIPIENTS_FILE, SHARES, ExperimentPlan
from surrogate_core.planning.learning import WORTH_HAVING
from surrogate_core.report.charts import Chart, drawing
from surrogate_core.report.formatting import counted, in_currency, number, percent
from surrogate_core.report.headline import Figure
from surrogate_core.report.names import outcome_noun
from surrogate_core.report.report import render
from surrogate_core.report.style import GREY, NEUTRAL, SERIES

JSON_FILE, REPORT_FILE = "plan.json", "plan.html"
# From this ratio between the ends of the size's range, a few customers decide it.
WIDE_RANGE = 2.0
# Customers are fading if the last third of their periods brings less than this share of their mean.
FADING = 0.75


def size_for_list(plan: ExperimentPlan) -> int | None:
    """At the plan's split. If no size that was rehearsed learns a list, the largest of them."""
    if plan.learning is None or not plan.learning.shares:
        return None
    even = plan.customers_for_list or plan.customers * plan.learning.multiples[-1]
    return max(ceil(even * plan.needed(plan.share) / plan.customers), plan.needed(plan.share))


def advised_size(plan: ExperimentPlan) -> int:
    """Enough to learn whom to send to, or all there are."""
    return min(size_for_list(plan) or plan.needed(plan.share), plan.available or MOST_ARRIVALS)


def plan_sentence(plan: ExperimentPlan) -> str:
    """What to test, and what a test of that size can show."""
    whom = f"{'all ' * (plan.drawn == plan.available)}{plan.drawn:,} customers"
    test = f"{whom} for {_span(plan, plan.base.horizon)}"
    change = "fall" if plan.change < 0 else "lift"
    aim = f"find a {change} of {_share(plan.lift)} in {outcome_noun(plan.base.past)}"
    needed, for_list = plan.needed(plan.share), size_for_list(plan)
    if plan.drawn < needed:
        return f"A test of {test} is too small to {aim}: that takes {needed:,}."
    if for_list is None:
        return f"Test {test}: that is enough to {aim}."
    if plan.customers_for_list and plan.drawn >= for_list:
        return f"Test {test}: that should {aim}, and show whom to send the offer to."
    more = f"{'about' if plan.customers_for_list else 'over'} {for_list:,}"
    return f"Test {test}: that should {aim}, but learning whom to send to takes {more}."


def plan_warnings(plan: ExperimentPlan) -> list[str]:
    warnings, needed, (low, high) = [], plan.needed(plan.share), plan.customers_range
    if plan.drawn < needed:
        smallest = plan.smallest_lift
        warnings.append(
            f"{'There are only' if plan.drawn == plan.available else 'The group list has only'} "
            f"{plan.drawn:,} customers. They would find this lift with a "
            f"chance of {percent(plan.power(plan.drawn))}"
            + (f", and one of {_share(smallest, 2)} with 80%." if smallest else ".")
            + " Try a stronger offer, more customers or a longer horizon."
            + " Orders are less noisy than revenue." * (plan.base.past.in_money and not plan.noise.shortfall)
        )
    pace = plan.population.past.outcomes.mean(axis=0)
    if plan.base.drawn_again and (late := pace[-ceil(len(pace) / 3) :].mean()) < FADING * pace.mean():
        warnings.append(
            f"These customers faded to {number(late)} a {_noun(plan)}, from a mean of {number(pace.mean())}. "
            "The size and the money hold for fresh customers like them, and not for the group list, which "
            "draws the same people again. List the fresh ones, or plan from an order log or subscriptions."
        )
    if plan.periods is None:
        warnings.append("No new customer arrived in the log's last weeks, so the test would never fill.")
    if high > WIDE_RANGE * low:
        warnings.append(
            f"The size rests on few past customers, or on a few large ones: {low:,} to {high:,} is plausible."
        )
    if plan.priced and plan.cost(plan.drawn, plan.share).profit < 0:
        even = plan.break_even_lift
        warnings.append(
            "At this lift the offer loses money on the average customer"
            + (f": it breaks even at {_share(even, 2)}." if even else ".")
            + " Only a list could pay."
        )
    return warnings


def plan_figures(plan: ExperimentPlan) -> list[Figure]:
    return [*group_figures(plan), *size_figures(plan)]


def group_figures(plan: ExperimentPlan) -> list[Figure]:
    """The test as it is drawn."""
    horizon, enrolment = _span(plan, plan.base.horizon), plan.enrolment(plan.drawn)
    figures = [
        Figure(
            "In the group list",
            f"{plan.drawn:,}",
            f"{plan.treated:,} get the offer and {plan.drawn - plan.treated:,} are left alone",
        ),
        Figure(
            "Length",
            "Unknown" if plan.periods is None else _span(plan, plan.periods),
            f"{_span(plan, enrolment)} to enrol, then {horizon}"
            if enrolment
            else "from the day of the offer",
        ),
    ]
    if plan.priced:
        outlay = _cash(plan, plan.cost(plan.drawn, plan.share).outlay)
        figures.append(
            Figure("The test costs", outlay, "in contacts and discounts, if the offer does nothing")
        )
    return figures


def size_figures(plan: ExperimentPlan) -> list[Figure]:
    """The sizes behind it."""
    low, high = plan.customers_range
    figures = [
        Figure(
            "To find the lift",
            f"{plan.customers:,}",
            f"customers, split 50/50, find it 4 times in 5 (80% power); 95% range {low:,} to {high:,}",
            "Power is the chance that the test's 95% range excludes zero, if the lift is real. "
            f"The group list's is {percent(plan.power(plan.drawn))}.",
        )
    ]
    if size := size_for_list(plan):
        beyond = "; more than there are" * (size > (plan.available or np.inf))
        figures.append(
            Figure(
                "To learn a list",
                f"{size:,}" if plan.customers_for_list else f"Over {size:,}",
                f"customers, roughly, if one trait marks who responds{beyond}",
                f"It then earns {WORTH_HAVING:.0%} of what the best list gains over sending to all or none.",
            )
        )
    return figures


def plan_statements(plan: ExperimentPlan) -> list[str]:
    noise, past, cash = plan.noise, plan.population.past, partial(_cash, plan)
    removed = 1 - noise.variance / noise.plain_variance
    statements = [
        f"Without a campaign, customers average {number(noise.mean)} ({outcome_noun(past)}) over the "
        f"horizon, so the lift is {number(noise.mean * plan.lift)} a customer. This rests on {len(past):,} "
        "past customers, and on the season being like theirs.",
        f"The covariates remove {percent(removed)} of the variance. The test needs the same ones, each as it "
        f"was known before the first {_noun(plan)}."
        if removed >= 0.01
        else "No covariate lowers the noise. Earlier orders or spend would, so that fewer are needed.",
    ]
    if outliers := plan.population.outliers:
        statements.append(
            f"Left out, as in the analysis: {counted(outliers, 'account')} that dwarf all others."
        )
    if plan.learning is None or not plan.learning.shares:
        statements.append(
            "The size that learns a list is not estimated: "
            + (
                "that needs a covariate that divides the customers."
                if plan.learning is None
                else "the outcome is too rare or too noisy to rehearse."
            )
        )
    if not plan.priced:
        return [*statements, "Enter a margin and a cost or discount to see what the test costs."]
    cost, economics = plan.cost(plan.drawn, plan.share), plan.economics.with_order_value(past.basis)
    statements.append(
        f"If the lift is real, the test {'earns' if cost.profit >= 0 else 'loses'} {cash(abs(cost.profit))} "
        "after its costs"
        + (f", and leaving the control group out forgoes {cash(cost.forgone)}." if cost.forgone else ".")
        + f" The margin is {_share(economics.margin)}"
        + ("." if past.in_money else f", of {cash(economics.per_order)} an order or event.")
    )
    fitting = [share for share in SHARES if plan.needed(share) <= (plan.available or 0)]
    if fitting and fitting[0] < plan.share and cost.outlay:
        size = plan.needed(fitting[0])
        statements.append(
            f"The split that risks least with your customers treats {_share(fitting[0])} of {size:,}. It has "
            f"80% power and costs {cash(plan.cost(size, fitting[0]).outlay)}."
        )
    return statements


def next_step(plan: ExperimentPlan) -> str:
    first = f"Send the offer to those in {RECIPIENTS_FILE} only, and keep the group list."
    later = "analyse it with a newer export"
    if plan.base.today is None:
        first = "Give each new customer the group list's next row, and fill in their id and start date."
        later = f"delete the unused rows and {later}"
    elif outcomes := plan.base.choices.roles.outcomes:
        later = f"add the outcome to it as a column {outcomes[0]!r}, and analyse it with the history"
    elif plan.base.log_end is None:
        later = f"add each {_noun(plan)}'s outcome to it as a column, and analyse it with the history"
    elif not plan.start:
        later += " and the day of the start"
    return f"{first} Later, {later}. It records the planned split."


def splits_table(plan: ExperimentPlan) -> pd.DataFrame:
    rows, currency = [], plan.economics.currency or plan.base.past.money.currency
    sign = f", {currency}" if currency else ""
    for share in sorted({*SHARES, plan.share}):
        size = plan.needed(share)
        row = {"Treated, %": round(100 * share, 9), "Customers needed": size}
        if plan.available is not None:
            row["Power with all customers, %"] = min(round(100 * plan.power(plan.available, share)), 99)
        elif enrolment := plan.enrolment(size):
            row[f"{_noun(plan).capitalize()}s to enrol"] = enrolment
        if plan.priced:
            cost = plan.cost(size, share)
            row |= {f"Cost{sign}": cost.outlay, f"Profit if it works{sign}": cost.profit}
        rows.append(row)
    return pd.DataFrame(rows)


def lengths_table(plan: ExperimentPlan) -> pd.DataFrame:
    """If the lift is the same in every period."""
    rows = [(periods, plan.needed(plan.share, periods)) for periods in plan.noise_after]
    return pd.DataFrame(rows, columns=[f"{_noun(plan).capitalize()}s measured", "Customers needed"])


def plan_tables(plan: ExperimentPlan) -> list[tuple[str, str, pd.DataFrame]]:
    """Each with its title and a sentence."""
    splits = "An even split needs about the fewest. Treating fewer costs less, and needs more in all."
    lengths = f"With {_share(plan.share)} treated, and the same lift in every {_noun(plan)}."
    tables = [("Other splits", splits, splits_table(plan)), ("Shorter tests", lengths, lengths_table(plan))]
    return [each for each in tables if len(each[2]) > 1]


def plan_charts(plan: ExperimentPlan) -> list[Chart]:
    needed = plan.needed(plan.share)
    sizes = np.unique(np.linspace(0, max(2 * needed, plan.drawn), 41)[1:].round().astype(int))
    power = [100 * plan.power(size) for size in sizes]
    figure = drawing.new_figure("Customers in the test", "Chance of finding the lift, %")
    drawing.add_line(figure, sizes, power, "Any size", SERIES[0], (f"{size:,} customers" for size in sizes))
    drawn = [100 * plan.power(plan.drawn)]
    drawing.add_dots(figure, [plan.drawn], drawn, "The group list", NEUTRAL, [f"{plan.drawn:,} customers"])
    charts = [
        Chart(
            "Chance of finding the lift, by size",
            f"If the lift is real, this test finds it with a chance of {percent(drawn[0] / 100)}.",
            figure.update_yaxes(range=[0, 103]),
            pd.DataFrame({"Customers": sizes, "Chance, %": power}),
        )
    ]
    if (curve := plan.learning) is not None and len(curve.shares) > 1:
        sizes, shares = plan.customers * np.array(curve.multiples), 100 * np.array(curve.shares)
        figure = drawing.new_figure("Customers in a 50/50 test", "Share of the best list's gain, %")
        labels = (f"{size:,} customers" for size in sizes)
        drawing.add_line(figure, sizes, shares, "Rehearsed tests", SERIES[0], labels, markers=True)
        sentence = (
            "A larger test finds more of those who are worth the offer. This was rehearsed on your past "
            "customers, supposing that one trait marks who responds and the offer breaks even on average."
        )
        even = plan.drawn * plan.customers / needed
        figure.add_vline(
            even,
            line={"color": GREY, "dash": "dot"},
            annotation_text="Your test",
            annotation_position="top",
        )
        figure.update_yaxes(range=[min(0, shares.min() - 5), 103]).update_xaxes(rangemode="tozero")
        table = pd.DataFrame({"Customers": sizes, "Share of the best gain, %": shares})
        # It is the answer only where the test can find the lift at all.
        charts.insert(plan.drawn < needed, Chart("What a list earns, by size", sentence, figure, table))
    return charts


def plan_json(plan: ExperimentPlan) -> str:
    def cost(size: int, share: float) -> dict[str, float] | None:
        return asdict(plan.cost(size, share)) if plan.priced else None

    noise, unit, curve = plan.noise, plan.economics.unit(plan.base.past.basis), plan.learning
    summary = {
        "version": VERSION,
        "lift": plan.lift,
        "customers": plan.customers,
        "customers_range": plan.customers_range,
        "customers_for_list": plan.customers_for_list,
        "available": plan.available,
        "horizon": plan.base.horizon,
        "period_length": unit,
        "periods": plan.periods,
        "weeks": ceil(plan.periods * DAYS[unit] / 7) if plan.periods and unit else None,
        "mean": noise.mean,
        "variance": {
            "plain": noise.plain_variance,
            "control": noise.variance,
            "treated": noise.under(plan.change),
        },
        "groups": {
            "customers": plan.drawn,
            "treated": plan.treated,
            "planned_share": plan.share,
            "power": plan.power(plan.drawn),
            "smallest_lift": plan.smallest_lift,
            "cost": cost(plan.drawn, plan.share),
        },
        "break_even_lift": plan.break_even_lift if plan.priced else None,
        "splits": [
            {"share": share, "customers": plan.needed(share), "cost": cost(plan.needed(share), share)}
            for share in SHARES
        ],
        "lengths": [
            {"periods": each, "customers": plan.needed(plan.share, each)} for each in plan.noise_after
        ],
        "learning": curve and asdict(curve),
        "seed": plan.settings.seed,
        "warnings": plan_warnings(plan),
        "notes": plan.base.notes,
    }
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def render_plan(plan: ExperimentPlan) -> str:
    """One HTML file that opens offline, and holds no customer's id.

    Parameters
    ----------
    plan : ExperimentPlan

    Returns
    -------
    str
    """
    return render(
        "plan.html",
        plan=plan,
        sentence=plan_sentence(plan),
        warnings=plan_warnings(plan),
        figures=plan_figures(plan),
        statements=[*plan_statements(plan), next_step(plan)],
        charts=plan_charts(plan),
        tables=plan_tables(plan),
    )


def _share(share: float, digits: int = 3) -> str:
    return f"{float(f'{100 * share:.{digits}g}'):,g}%"


def _span(plan: ExperimentPlan, periods: int) -> str:
    return counted(periods, _noun(plan))


def _noun(plan: ExperimentPlan) -> str:
    return plan.economics.period_noun(plan.base.past.basis)


def _cash(plan: ExperimentPlan, amount: float) -> str:
    return in_currency(amount, plan.economics.currency or plan.base.past.money.currency)
