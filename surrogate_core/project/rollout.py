"""An audience that was sent, as an experiment: its recipients against its holdout, in newer orders."""

from dataclasses import replace
from typing import Any

import pandas as pd

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import NONE, UNDECIDED, Arms, Choices, DesignChoices, Formats, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.audience import refuse_on_hold
from surrogate_core.project.auditing import Audit, audit, has_holdout
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.origin import drawn_rows
from surrogate_core.readers.cells.dates import date_text
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.continuity import ask_to_accept
from surrogate_core.readers.orders.log import read_date, read_order_log
from surrogate_core.readers.orders.reading import read_order_campaign

# Between two exports, the mean order does not change by this factor unless the unit or the currency did.
OTHER_UNIT = 1.7


class TooEarlyError(InputError):
    """The orders hold no whole period after the send."""


def audit_rollout(
    audience: pd.DataFrame,
    orders: Source,
    sent: str | None = None,
    economics: Economics | None = None,
    *,
    choices: Choices | None = None,
    payments: Source | None = None,
    events: Source | None = None,
) -> Audit:
    """Grade an audience against its holdout. Before its horizon has passed, the grade is an interim one.

    `audience` is from `read_audience` or `Project.audience`, and brings its horizon, rules and money.

    Parameters
    ----------
    audience : DataFrame
    orders : DataFrame, path or Query
        Orders from after the send.
    sent : str, optional
        The day of the send, as 2025-03-31.
    economics, choices : Economics and Choices, optional
        In place of the audience's own.
    payments : DataFrame, path or Query, optional
        Invoices or payments, for subscriptions.
    events : DataFrame, path or Query, optional
        Events that the guardrails count.

    Returns
    -------
    Audit
    """
    origin = origin_of(audience)
    choices = choices or newer_choices(origin.choices if origin else UNDECIDED)
    campaign = read_rollout(audience, orders, sent, choices, None, payments, events)
    money = economics or (origin.economics if origin else NO_COSTS)
    return audit(campaign.experiment, audience, money, seed=origin.seed if origin else 0)


def periods_after(day: str, count: int, length: str) -> str:
    span: dict[str, Any] = {f"{length}s": count}
    return str((pd.Timestamp(day) + pd.DateOffset(**span)).date())


def sending_day(said: str, made: str | None, formats: Formats = UNDECIDED.formats) -> str:
    """Return the day that a user typed, unless it precedes the export that the audience was `made` from."""
    day = date_text(int(read_date(said, "sent", formats).local[0]))
    # An export late in the day, or of a small shop, looks like one of the next morning.
    if made and day < periods_after(made, -1, "day"):
        raise InputError(
            f"The audience was made from orders exported on {made}, so it cannot have been sent on "
            f"{day}. Give that day or a later one, or the audience that was sent.",
            "sent",
        )
    return day


def newer_choices(choices: Choices) -> Choices:
    """How a later export of the same log is read: as before, but for what held only of the test."""
    rules = replace(choices.order_rules, log_end=None, history_cutoff=None, horizon=None)
    return replace(choices, order_rules=rules)


def read_rollout(
    audience: pd.DataFrame,
    orders: Source,
    sent: str | None,
    choices: Choices,
    horizon: int | None,
    payments: Source | None = None,
    events: Source | None = None,
) -> Campaign:
    """`events` serve only the audience's guardrails."""
    refuse_on_hold(audience)
    if not has_holdout(audience):
        raise InputError(
            "This audience kept no holdout, so there is no one to compare its recipients with. Keep one next "
            "time. A list of the test's own customers can be graded on that test, with its group list.",
            "assignments",
        )
    origin = origin_of(audience)
    horizon = horizon or (origin.horizon if origin else None)
    made = origin.made if origin else None
    if not horizon or not (sent or made):
        raise InputError(
            "The audience does not say when it was made or for how many periods. Give the day on which it "
            "was sent and the horizon, or keep audience.json beside targets.csv.",
            *["sent"] * (not (sent or made)),
            *["horizon"] * (not horizon),
        )
    start = sending_day(sent or made or "", made, choices.formats)
    drawn = audience[drawn_rows(audience)]
    sought = tuple(each.name for each in origin.guardrails) if origin else ()
    roles = Roles(
        "customer_id", "treatment", propensity="propensity", signals=(NONE,), sought_guardrails=sought
    )
    columns = drawn[["customer_id", "treatment", "propensity"]].reset_index(drop=True)
    groups = replace(read_table(columns), name="the rollout")
    rules = replace(
        choices.order_rules,
        start=start,
        start_from="given",
        horizon=horizon,
        audience="existing",
        trigger_order="count",
        history_cutoff=None,
    )
    design = DesignChoices(NONE, NONE, float(drawn["propensity"].mean()), choices.design.lower_is_better)
    own = replace(choices, roles=roles, arms=Arms(), design=design, order_rules=rules)
    length = rules.period_length
    if origin is not None and origin.of_subscribers:
        own = replace(own, order_rules=replace(rules, trigger_order=None))
        return replace(read_order_campaign(orders, groups, own, payments=payments), history=None)
    log = read_order_log(orders, own, groups.text("customer_id").combine_chunks())
    if (last := date_text(log.end - 1)) < periods_after(ready := periods_after(start, 1, length), -1, "day"):
        raise TooEarlyError(
            f"{log.name} ends on {last}, before one {length} has passed since {start}. Export the orders "
            f"again on or after {ready}, or on {periods_after(start, horizon, length)} for the final grade."
        )
    campaign = read_order_campaign(log, groups, own, events)
    then, now = origin and origin.order_value, campaign.experiment.order_value
    codes = {code for code in (origin and origin.currency, log.currency) if code and len(code) == 3}
    if then and now and (len(codes) > 1 or not 1 / OTHER_UNIT < now / then < OTHER_UNIT):
        problem = (
            f"its mean order is {now:,.2f}, but the audience was chosen at an order value of {then:,.2f}, so "
            "the amounts may be in cents or another currency"
            + f" ({', '.join(sorted(codes))})"
            * (len(codes) > 1)
        )
        ask_to_accept(log.name, problem, "order-value", "Orders really changed by that much", rules)
    return replace(campaign, history=None)
