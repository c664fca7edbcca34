"""The form in which a user changes how an order log is counted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import OrderColumns, OrderRules
from surrogate_core.domain.errors import InputError
from surrogate_core.report.names import Term
from surrogate_core.ui import messages
from surrogate_core.ui.fields import ask_for_date, clearable
from surrogate_core.ui.loading.key_fields import pick, pick_zone
from surrogate_core.ui.loading.questions import ANSWERS
from surrogate_core.ui.loading.roles import named_columns, pick_column, to_ignore

AUTOMATIC = "Tell from the log"
# Any other rule's choices are worded as the answers to its question are.
OWN_WORDS: dict[str, dict[Any, str]] = {
    **dict.fromkeys(("cancelled_orders", "failed_orders", "trigger_order"), ANSWERS["refunded-orders"]),
    "start_from": {"list": "Use the list's dates", "given": "Use the one start"},
    "unlisted_customers": {"leave-out": "Are not scored", "score": "Are scored without them"},
}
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
    "tax": Term("Tax", "Taken off the amount, if that includes it."),
    "shipping": Term("Shipping", "Taken off the amount, if that includes it."),
    "subtotal": Term("Subtotal", "The most that an order's revenue can be."),
    "parent": Term("Refund's order", "On a refund's row, the sale that it belongs to."),
    "discount": Term("Discount", "Money taken off the order. Found by name if the treated clearly got more."),
    "code": Term("Coupon code", "Filled on orders that used a coupon."),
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

    def choice(rule: str, label: str, explanation: str | None = None) -> None:
        wording = OWN_WORDS.get(rule) or ANSWERS[rule.replace("_", "-")]
        if getattr(OrderRules, rule) is None:
            wording = {None: AUTOMATIC} | wording
        picked[rule] = pick(
            label, list(wording), getattr(before, rule), f"{rule}-{key}", wording, explanation
        )

    def count(rule: str, label: str, explanation: str) -> None:
        field = clearable(f"{rule}-{key}", getattr(before, rule))
        picked[rule] = st.number_input(
            label, 1, None, None, key=field, placeholder=AUTOMATIC, help=explanation
        )

    def day(rule: str, label: str, explanation: str) -> None:
        picked[rule] = ask_for_date(label, getattr(before, rule), f"{rule}-{key}", explanation)

    def zone(rule: str, label: str) -> None:
        hint = "For times that state no zone. Type any IANA name, or an offset such as UTC+02:00."
        picked[rule] = pick_zone(label, getattr(before, rule), f"{rule}-{key}", "As the file states", hint)

    def several(rule: str, label: str, placeholder: str) -> None:
        now = getattr(before, rule)
        picked[rule] = tuple(
            st.multiselect(
                label, now, now, key=f"{rule}-{key}", accept_new_options=True, placeholder=placeholder
            )
        )

    with st.grid(4):
        choice("measure", "Count")
        choice("period_length", "Unit of time")
        count(
            "horizon",
            "Horizon, in that unit",
            "How many days, weeks or months count towards the long-term total.",
        )
        day("start", "One start for everyone", "In place of a start date in the group list.")
        choice("refunded_orders", "Refunded orders")
        choice("cancelled_orders", "Cancelled orders")
        choice("failed_orders", "Failed payments")
        choice(
            "trigger_order",
            "The order at the start",
            "An order that enrolled the customer is no result of the campaign. "
            "It is left out if nearly everyone has one.",
        )
        choice("audience", "The campaign was for", "Decides how the past customers are chosen from the log.")
        choice("amount_per", "An amount is")
        day("log_end", "Last full day of the log", "By default, the day of the last order.")
        day("history_cutoff", "Past customers start by", "Their whole horizon must end before the campaign.")
        count("lookback_days", "Days of prior orders", "The span of each customer's prior orders and spend.")
        zone("log_zone", "Time zone of the orders")
        zone("start_zone", "Time zone of the starts")
        choice("one_order_per", "One order is")
        choice("tax_and_shipping", "Tax and shipping are")
        choice("amount_unit", "Amounts are in")
        choice("start_from", "If the two starts differ")
        choice("unlisted_customers", "Customers without the list's traits")
        several("exclude_statuses", "Other statuses to leave out", "Type a status")
        several("status_meanings", "What statuses mean", "Such as on hold=unpaid")
    try:
        return replace(before, **picked)
    except InputError as error:
        messages.error(error.message)
        del picked["status_meanings"]
        return replace(before, **picked)
