"""Suggest what each column of an order log is for."""

from dataclasses import fields, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.choices import UNDECIDED, OrderColumns
from surrogate_core.readers.cells.numbers import matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.roles import CUSTOMER_NAMES, OTHER_CUSTOMER_NAMES
from surrogate_core.readers.table import Table, name_key

_UNIT_PRICES = ("unit_price", "price", "lineitem_price", "item_price")
_NAMES = {
    "customer": CUSTOMER_NAMES + OTHER_CUSTOMER_NAMES,
    "time": (
        *("order_date", "order_time", "ordered_at", "created_at", "created date (utc)", "created (utc)"),
        *("invoice_date", "purchase_date", "transaction_date", "event_timestamp", "timestamp", "datetime"),
        *("date", "created", "created_date", "event_date", "paid_at", "time"),
    ),
    "id": (
        *("order_id", "order_number", "order_no", "order #", "order", "invoice_no", "invoice_id"),
        *("invoice_number", "invoice", "transaction_id", "payment_id", "receipt_id"),
    ),
    "amount": (
        *("amount", "total", "order_total", "order_value", "order_amount", "net_sales", "revenue"),
        *("total_price", "line_total", "total_collected", "gross_sales", "sales", "value", "dollar_value"),
        *_UNIT_PRICES,
    ),
    "status": (
        "financial_status",
        "payment_status",
        "status",
        "order_status",
        "transaction_status",
        "event_name",
    ),
    "cancelled": ("cancelled_at", "canceled_at", "cancelled", "canceled", "is_cancelled"),
    "refunded": ("refunded_amount", "amount_refunded", "refund_amount", "refunded"),
    "currency": ("currency", "currency_code"),
}


def suggest_order_columns(table: Table, given: OrderColumns = UNDECIDED.order_columns) -> OrderColumns:
    """Fill in the columns that `given` leaves empty. One that cannot be told stays empty."""
    ignore = tuple(map(table.require, given.ignore))
    found: dict[str, Any] = {
        field.name: table.require(name)
        for field in fields(given)
        if isinstance(name := getattr(given, field.name), str)
    }

    def suggest(role: str, *names: str) -> None:
        if role not in found and (column := table.first_of(names, skip=[*found.values(), *ignore])):
            found[role] = column

    for role, names in _NAMES.items():
        suggest(role, *names)
    head = table.head()
    # Shopify calls the order number `Name`; elsewhere that is a person or a product.
    name = table.find("name")
    if name and (table.find("lineitem_name") or matches(head.text(name), r"^#\S*\d").all()):
        suggest("id", name)
    suggest("id", "id")
    if "time" not in found:
        dates = [column for column in table.columns if column_kind(head, column) == "date"]
        if len(dates) == 1:
            suggest("time", dates[0])
    clock = table.first_of(["time", "time_of_day", "order_time"], skip=found.values())
    if "time" in found and _is_clock(head, found["time"]) and not given.time:
        clock = found.pop("time")
        suggest("time", "date")
    if clock and _is_clock(head, clock):
        suggest("clock", clock)
    if name_key(found.get("amount", "")) in map(name_key, _UNIT_PRICES):
        suggest("quantity", "quantity", "qty", "lineitem_quantity", "units")
    return replace(given, **found, ignore=ignore)


def customer_column_for(table: Table, keys: pa.Array, ignore: tuple[str, ...]) -> str | None:
    """Of a log's id and e-mail columns, the one that holds the assigned customers."""
    names = (table.first_of([name], skip=ignore) for name in _NAMES["customer"])
    candidates = list(dict.fromkeys(filter(None, names)))
    if len(candidates) < 2:
        return None
    wanted = pc.utf8_lower(keys)
    return max(candidates, key=lambda name: pc.sum(pc.is_in(pc.utf8_lower(table.text(name)), wanted)).as_py())


def _is_clock(head: Table, column: str) -> bool:
    return bool(matches(head.text(column), r"^\d{1,2}:\d\d").any())
