"""The form in which a user changes how an order log is counted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import OrderColumns, OrderRules
from surrogate_core.report.names import Term
from surrogate_core.ui.fields import ask_for_date, clearable
from surrogate_core.ui.loading.questions import ANSWERS
from surrogate_core.ui.loading.roles import named_columns, pick_column, to_ignore

AUTOMATIC = "Tell from the log"
COUNTING = {"exclude": "Left out", "count": "Counted"}
ORDER_COLUMNS = {
    "customer": Term("Customer in the log", "The id or e-mail address that the group list uses too."),
    "time": Term("Order date", "With or without a time."),
    "clock": Term("Time of day", "If it is kept apart from the date."),
    "id": Term("Order id", "Joins the line items of one order."),
    "amount": Term("Amount", "The amount or the unit price."),
    "quantity": Term("Quantity", "Multiplies a unit price."),
    "status": Term("Status", "Paid, refunded, failed and so on."),
    "cancelled": Term("Cancelled", "The date of cancellation, or yes and no."),
    "refunded": Term("Refunded", "The amount paid back, or yes and no."),
    "currency": Term("Currency", "Checked to be the same throughout."),
}


def edit_order_columns(before: OrderColumns, columns: Sequence[str], key: str) -> OrderColumns:
    with st.grid(4):
        picked: dict[str, Any] = {
            role: pick_column(term, columns, getattr(before, role), f"order-{role}-{key}")
            for role, term in ORDER_COLUMNS.items()
        }
    now = OrderColumns(**picked)
    return replace(now, ignore=to_ignore(columns, {*before.ignore, *named_columns(before)}, now))


def edit_order_rules(before: OrderRules, key: str) -> OrderRules:
    picked: dict[str, Any] = {}

    def choice(rule: str, label: str, wording: Mapping[Any, str], explanation: str | None = None) -> None:
        options = list(wording)
        place = options.index(getattr(before, rule))
        picked[rule] = st.selectbox(
            label, options, place, wording.__getitem__, key=f"{rule}-{key}", help=explanation
        )

    def count(rule: str, label: str, explanation: str) -> None:
        picked[rule] = st.number_input(
            label,
            1,
            None,
            None,
            key=clearable(f"{rule}-{key}", getattr(before, rule)),
            placeholder=AUTOMATIC,
            help=explanation,
        )

    def day(rule: str, label: str, explanation: str) -> None:
        picked[rule] = ask_for_date(label, getattr(before, rule), f"{rule}-{key}", explanation)

    with st.grid(4):
        choice("measure", "Count", {"orders": "Orders", "revenue": "Revenue"})
        choice("period_length", "Length of a period", {"day": "Day", "week": "Week", "month": "Month"})
        count("horizon", "Horizon, in periods", "How many periods count towards the long-term total.")
        day("start", "One start for everyone", "In place of a start date in the group list.")
        choice("refunded_orders", "Refunded orders", COUNTING)
        choice("cancelled_orders", "Cancelled orders", COUNTING)
        choice("failed_orders", "Failed payments", COUNTING)
        choice(
            "trigger_order",
            "The order at the start",
            {None: AUTOMATIC} | COUNTING,
            "An order that enrolled the customer is no result of the campaign. "
            "It is left out if nearly everyone has one.",
        )
        choice(
            "audience",
            "The campaign was for",
            {None: AUTOMATIC, "new": "New customers", "existing": "Existing customers"},
            "Decides how the past customers are chosen from the log.",
        )
        choice("amount_per", "An amount is", {None: AUTOMATIC} | ANSWERS["amount-per"])
        day("log_end", "Last full day of the log", "By default, the day of the last order.")
        day("history_cutoff", "Past customers start by", "Their whole horizon must end before the campaign.")
        count("lookback_days", "Days of prior orders", "The span of each customer's prior orders and spend.")
        statuses = st.multiselect(
            "Other statuses to leave out",
            before.exclude_statuses,
            before.exclude_statuses,
            key=f"statuses-{key}",
            accept_new_options=True,
            placeholder="Type a status",
        )
    return OrderRules(**picked, exclude_statuses=tuple(statuses))
