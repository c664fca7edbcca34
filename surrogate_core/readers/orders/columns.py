"""Suggest what each column of an order log is for: by its export, else by name, tested against the rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.choices import UNDECIDED, OrderColumns
from surrogate_core.readers.arms import is_flag
from surrogate_core.readers.cells.dates import looks_like_date
from surrogate_core.readers.cells.numbers import (
    CURRENCY_CODES,
    GAPS,
    NO,
    POINT,
    any_numbers,
    is_one_of,
    matches,
    try_numbers,
)
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.finder import RoleFinder, named
from surrogate_core.readers.id_columns import names_customer
from surrogate_core.readers.orders.exports import Export, recognise
from surrogate_core.readers.orders.identifiers import NO_ID, words_of
from surrogate_core.readers.recorded.money import CURRENCY_NAMES
from surrogate_core.readers.role_names import CUSTOMER_NAMES, OTHER_CUSTOMER_NAMES
from surrogate_core.readers.table import Table, name_key

QUANTITIES = ("quantity", "qty", "lineitem_quantity", "units")
UNIT_PRICES = ("unit_price", "price", "lineitem_price", "item_price")
TOTALS = (
    *("total", "order_total", "grand_total", "total_amount", "total_price", "total_collected"),
    *("gesamtbetrag", "gesamtsumme", "rechnungsbetrag", "bruttobetrag", "brutto"),
)
SUBTOTALS = ("subtotal", "order_subtotal", "subtotal_price", "subtotal_amount", "net_sales")
STATUSES = (
    *("financial_status", "payment_status", "status", "order_status", "transaction_status"),
    *("payment_state", "order_state", "zahlungsstatus", "bestellstatus", "auftragsstatus", "statut"),
)
ORDER_IDS = (
    *("order_id", "order_number", "order_no", "order #", "order", "invoice_no", "invoice_id"),
    *("invoice_number", "invoice", "transaction_id", "payment_id", "receipt_id"),
    *("bestellnummer", "bestellnr", "bestellnr.", "auftragsnummer", "rechnungsnummer"),
)
_NAMES = {
    "customer": (*CUSTOMER_NAMES, *OTHER_CUSTOMER_NAMES, "billing_email", "buyer_email"),
    "time": (
        *("order_date", "order_time", "ordered_at", "created_at", "invoice_date", "purchase_date"),
        *("transaction_date", "event_timestamp", "timestamp", "datetime", "date", "created"),
        *("created_date", "date_created", "event_date", "paid_at", "time"),
        *("sale_date", "bestelldatum", "auftragsdatum", "rechnungsdatum", "datum"),
    ),
    "id": (*ORDER_IDS, "id"),
    "parent": (
        *("parent_id", "parent_order_id", "parent_order", "parent", "parent_transaction_id", "refund_of"),
        *("original_order_id", "original_order", "original_transaction_id", "related_order_id", "payment_id"),
    ),
    "amount": (
        *("amount", "total", "order_total", "order_value", "order_amount", "net_sales", "revenue"),
        *("total_price", "line_total", "total_collected", "gross_sales", "sales", "value", "dollar_value"),
        *TOTALS,
        *UNIT_PRICES,
        *SUBTOTALS,
        *("betrag", "umsatz"),
    ),
    "status": (*STATUSES, "event_name"),
    "cancelled": ("cancelled_at", "canceled_at", "cancelled", "canceled", "is_cancelled"),
    "refunded": (
        *("refunded_amount", "amount_refunded", "refund_amount", "refunded", "total_refunded"),
        *("refund_total", "is_refunded"),
    ),
    "currency": CURRENCY_NAMES,
}
# These may mean something else, so they count only if they hold yes and no, dates or, for refunds, money.
_REVERSALS = {
    "cancelled": (
        *("is_canceled", "cancelled_on", "canceled_on", "cancel_date", "cancelled_date", "cancellation_date"),
        *("voided", "is_void", "voided_at", "deleted", "is_deleted", "deleted_at", "storniert"),
    ),
    "refunded": (
        *("refund", "refunds", "refund_value", "returned_amount", "return_amount", "erstattung", "erstattet"),
        *("returned", "is_returned", "refunded_at", "refunded_on", "refund_date", "refunded_date"),
        "returned_at",
    ),
}
PARTS_OF_AMOUNT = {
    "tax": (
        *("tax", "taxes", "tax_total", "total_tax", "tax_amount", "sales_tax", "vat", "vat_amount"),
        *("mwst", "mwst.", "ust", "ust.", "mehrwertsteuer", "umsatzsteuer"),
    ),
    "shipping": (
        *("shipping", "shipping_total", "total_shipping", "shipping_amount", "shipping_cost"),
        *("shipping_fee", "shipping_price", "delivery_fee", "postage"),
        *("shipping_rate", "versandkosten", "versand"),
    ),
    "subtotal": SUBTOTALS,
}
# More blanks than this, and a column is not what the file numbers its orders by.
_FILLED = 0.95
# Exchange rates drift less than this over a log; two currencies rarely lie so close.
_RATE_DRIFT = 1.15
_ROWS_TO_COMPARE, _FEWEST_ALIKE = 100_000, 5
_FEWEST_PRICES = 20


def suggest_order_columns(table: Table, given: OrderColumns = UNDECIDED.order_columns) -> OrderColumns:
    """Fill in the columns that `given` leaves empty. One that cannot be told stays empty."""
    ignore, charges = (tuple(map(table.require, names)) for names in (given.ignore, given.charges))
    head, export = table.head(), recognise(table)
    finder = RoleFinder(table, vars(given), (*ignore, *charges))
    found, suggest = finder.found, finder.suggest

    def free(role: str, usual: tuple[str, ...]) -> list[str]:
        own = export.columns.get(role)
        return [] if own == () else finder.free(own or ()) or finder.free(usual)

    for role, usual in _NAMES.items():
        columns = free(role, usual)
        if role == "id" and not export.name:
            columns.sort(key=lambda column: is_one_of(head.text(column), NO_ID).mean() > 1 - _FILLED)
        if role == "amount":
            columns.sort(key=lambda column: column_kind(table, column) == "empty")
        suggest(role, columns)
    if not export.name:
        for role, usual in _REVERSALS.items():
            suggest(role, usual, partial(_shows_reversals, table, role))
        suggest("currency", table.columns, partial(_holds_currencies, head))
        if given.cancelled is None and _describes_customers(table, found.get("cancelled"), found):
            del found["cancelled"]
    if _needs_converting(table, export, found, ignore, given):
        for role, names in export.converted.items():
            if getattr(given, role) is None:
                found.pop(role, None)
                suggest(role, names)
    if "time" not in found:
        dates = [column for column in table.columns if column_kind(head, column) == "date"]
        suggest("time", dates if len(dates) == 1 else ())
    clocks = free("clock", ("time", "time_of_day", "order_time", "uhrzeit"))
    if (time := found.get("time")) and _is_clock(head, time) and not given.time:
        del found["time"]
        clocks = [time]
        suggest("time", free("time", ("date",)))
    suggest("clock", clocks, partial(_is_clock, head))
    if not export.name and given.id is None and (grouping := _groups_rows(head, found, ignore)):
        found["id"] = grouping
    if (price := found.get("amount")) and price in named(table, UNIT_PRICES):
        counts = free("quantity", QUANTITIES)
        suggest("quantity", counts, lambda column: is_unit_price(head, price, column) is not False)
    elif "amount" in found and given.amount is None:
        # An amount that the user names is taken as it stands.
        for role, usual in PARTS_OF_AMOUNT.items():
            suggest(role, free(role, usual), partial(_holds_money, table))
    roles: dict[str, Any] = {**found, "ignore": ignore, "charges": charges}
    return replace(given, **roles)


def customer_column_for(table: Table, keys: pa.Array, ignore: tuple[str, ...]) -> str | None:
    """Of a log's id and e-mail columns, the one that holds the assigned customers."""
    usual = named(table, (*recognise(table).columns.get("customer", ()), *_NAMES["customer"]), ignore)
    wanted = pc.utf8_lower(keys)
    # Any column of numbers would match some numbered customers.
    numbered = matches(keys.slice(0, 100), r"^[\d.]+$").all()
    others = [name for name in table.columns if name not in ignore and (names_customer(name) or not numbered)]

    def rows(part: Table, column: str) -> int:
        return int(pc.sum(pc.is_in(pc.utf8_lower(part.text(column)), wanted)).as_py() or 0)

    if len(usual) == 1 and rows(table.head(), usual[0]):
        return usual[0]
    # A column of another name, such as `Contact email`, serves only where the usual ones match no one.
    for columns in (usual, others):
        found = {column: rows(table, column) for column in columns}
        if any(found.values()):
            return max(found, key=found.__getitem__)
    return None


def is_unit_price(table: Table, amount: str, quantity: str) -> bool | None:
    """Whether rows of several items show the prices that single items have. None if the rows do not tell."""
    prices, counts = any_numbers(table, amount), any_numbers(table, quantity)
    if prices is None or counts is None or (several := counts > 1).sum() < _FEWEST_PRICES:
        return None
    as_it_is, divided = (
        np.isin((prices[several] / each).round(2), prices[counts == 1]).mean()
        for each in (1, counts[several])
    )
    # Among very many prices, any amount is some item's.
    listed = len(np.unique(prices[counts == 1])) < (counts == 1).sum() / 3
    return bool(as_it_is > divided) if listed and abs(as_it_is - divided) > 0.5 else None


def holds_dates(table: Table, column: str) -> bool:
    words, _ = words_of(table, column)
    filled = words.filter(~is_one_of(words, GAPS))
    return len(filled) > 0 and bool(looks_like_date(filled.slice(0, 1000)).all())


def _describes_customers(table: Table, column: str | None, found: dict[str, Any]) -> bool:
    """Whether a mark stands alike on all of a customer's orders, as the end of a subscription does."""
    if column is None or "customer" not in found or "time" not in found:
        return False
    head = table.head(_ROWS_TO_COMPARE)
    names = {"customer": found["customer"], "time": found["time"], "mark": column}
    rows = pd.DataFrame({role: words_of(head, name)[1] for role, name in names.items()})
    rows["marked"] = ~is_one_of(head.text(column), (*GAPS, *NO))
    each = rows.groupby("customer").agg({"time": "nunique", "mark": "nunique", "marked": "any"})
    alike = each["mark"][each["marked"] & (each["time"] > 1)] == 1
    return len(alike) >= _FEWEST_ALIKE and bool(alike.mean() > _FILLED)


def _shows_reversals(table: Table, role: str, column: str) -> bool:
    words, _ = words_of(table, column)
    if not len(filled := words.filter(~is_one_of(words, GAPS))):
        return False
    if is_flag(filled.slice(0, 20).to_pylist()) or holds_dates(table, column):
        return True
    # Whole numbers may count the items sent back, or the seconds since 1970.
    return role == "refunded" and _holds_money(table, column) and bool(matches(filled, r"[.,]\d*[1-9]").any())


def _holds_currencies(head: Table, column: str) -> bool:
    words = head.text(column).unique() if head.holds_text(column) else pa.array([""])
    known = matches(words, f"(?i)^({CURRENCY_CODES})$")
    return bool(known.any() and matches(words, "^([A-Z]{3}|[a-z]{3})?$").all())


def _is_clock(head: Table, column: str) -> bool:
    return bool(matches(head.text(column), r"^\d{1,2}:\d\d").any())


def _holds_money(table: Table, column: str) -> bool:
    """`Shipping` may name a carrier, and `VAT` may be a rate or a yes."""
    words = table.head().text(column)
    return column_kind(table, column) == "number" and not matches(words, r"(?i)%|^(yes|no|true|false)$").any()


def _needs_converting(
    table: Table, export: Export, found: dict[str, Any], ignore: tuple[str, ...], given: OrderColumns
) -> bool:
    converted = named(table, export.converted.get("amount", ()), ignore)
    if not converted or "amount" not in found:
        return bool(converted)
    if given.amount is not None:
        return found["amount"] in converted
    if "currency" in found:
        return len(set(pc.utf8_upper(table.text(found["currency"]).unique()).to_pylist()) - {""}) > 1
    own, other = (try_numbers(table, name, POINT)[0] for name in (found["amount"], converted[0]))
    both = (own > 0) & (other > 0)
    rates = own[both] / other[both]
    return bool(both.any() and rates.max() > _RATE_DRIFT * rates.min())


def _groups_rows(head: Table, found: dict[str, Any], ignore: tuple[str, ...]) -> str | None:
    """A column of any name that joins line items, where the id found by name does not."""
    if "customer" not in found or "time" not in found:
        return None

    def codes(column: str) -> np.ndarray:
        return pd.factorize(head.text(column).to_numpy())[0]

    def kinds(*columns: np.ndarray) -> int:
        return len(np.unique(np.column_stack(columns), axis=0))

    if (current := found.get("id")) and not is_one_of(head.text(current), NO_ID).any():
        numbers_rows = name_key(current) == "id" and kinds(codes(current)) == len(head)
        if not numbers_rows:
            return None
    customer = codes(found["customer"])
    moment = [customer, *(codes(found[role]) for role in ("time", "clock") if role in found)]
    if (moments := kinds(*moment)) == len(head):
        return None
    for column in head.columns:
        if (
            column in (*found.values(), *ignore)
            or not matches(head.text(column), r"^[^.,:@]*\d[^.,:@]*$").all()
        ):
            continue
        values = codes(column)
        # One value a visit to the till, and not merely one a customer.
        telling = kinds(values) > kinds(customer) or matches(head.text(column), "^#").all()
        if telling and moments <= kinds(values) == kinds(values, *moment) < len(head):
            return column
    return None
