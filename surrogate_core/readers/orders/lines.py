"""An order log's rows as arrays."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Formats, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, NO_TIME, Moments, read_clock, read_moments
from surrogate_core.readers.cells.numbers import (
    GAPS,
    NO,
    ROUNDING,
    YES,
    is_one_of,
    matches,
    read_numbers,
    try_numbers,
)
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import ORDER_IDS, TOTALS, holds_dates
from surrogate_core.readers.orders.exports import Export
from surrogate_core.readers.orders.identifiers import NO_PARENT, order_hashes, read_customers, words_of
from surrogate_core.readers.orders.money import Money, read_money, with_discounts
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.orders.statuses import read_statuses
from surrogate_core.readers.orders.zones import with_stated_zone
from surrogate_core.readers.table import Table, name_key

_YES = (*YES, "1.0")
_NO = (*NO, "0.0")
_ITEM_WORDS = ("product", "item", "sku", "article")


@dataclass(frozen=True, eq=False)
class Lines:
    name: str
    export: Export
    ids: pa.Array
    """Each customer's id as the log first spells it."""
    keys: pa.Array
    customer: Ints
    """A place in `ids`."""
    order: Ints | None
    parent: Ints | None
    """The sale that a refund row belongs to."""
    may_be_items: bool
    """Whether rows that no id joins could still be the line items of one order."""
    time: Moments
    zone: str | None
    money: Money
    refund_row: Flags | None
    refunded: Floats | None
    state: Ints | None
    cancelled_at: Ints | None
    notes: tuple[str, ...]


def read_lines(
    table: Table, columns: OrderColumns, export: Export, rules: OrderRules, formats: Formats
) -> Lines:
    if columns.customer is None:
        question = f"{table.name}: there is no column 'customer_id'. Which column names the customer?"
        raise AmbiguityError(question, "order-customer", None, table.columns)
    if columns.time is None:
        question = f"{table.name}: no column has a usual name for the order's date. Which one holds it?"
        raise AmbiguityError(question, "order-time", None, _of_kind(table, "date"))
    if columns.amount is None and rules.measure == "revenue":
        question = f"{table.name}: no column has a usual name for the amount. Which one holds the revenue?"
        raise AmbiguityError(
            question, "order-amount", None, _of_kind(table, "number", columns.customer, columns.id)
        )
    # Arrow and DuckDB release the interpreter, so the order ids can be read beside the rest.
    with ThreadPoolExecutor(1) as pool:
        hashes = None if columns.id is None else pool.submit(order_hashes, table, columns.id)
        ids, keys, customer = read_customers(table, columns.customer, export.guest)
        time = read_times(table, columns.time, columns.clock, formats, "order-time")
        time, zone = with_stated_zone(table, columns.time, time, rules.log_zone, export.zone, columns.ignore)
        money = read_money(table, columns, export, rules, formats)
        priced = None
        if export.sales == "amount" and money.amount is not None:
            priced = np.nan_to_num(money.amount) != 0
        state, refund_row, status_notes = read_statuses(table, columns, export, rules, priced)
    order = None if hashes is None else hashes.result()
    if refund_row is not None:
        if money.amount is None:
            state = np.where(refund_row, np.int8(State.REFUND_ROW), _or_blank(state, len(table)))
        else:
            money = replace(money, amount=np.where(refund_row, -np.abs(money.amount), money.amount))
    parent = None
    if columns.parent is not None and money.amount is not None and (money.amount < 0).any():
        parent = order_hashes(table, columns.parent, NO_PARENT)
    refunded, cancelled_at = None, None
    if columns.refunded is not None and rules.refunded_orders == "exclude":
        if _is_yes_or_no(table, columns.refunded):
            state = _with_flag(state, table, columns.refunded, State.REFUNDED)
        elif holds_dates(table, columns.refunded):
            state = _with_refund_dates(state, table, columns.refunded, columns.status)
        elif money.amount is not None:
            refunded = np.abs(read_numbers(table, columns.refunded, formats)) * money.unit
            if _is_net_of(refunded, table, columns, money, formats):
                restored = money.amount + np.where(money.amount >= 0, np.nan_to_num(refunded), 0)
                money = replace(money, amount=restored)
    if columns.cancelled is not None and rules.cancelled_orders == "exclude":
        if _is_yes_or_no(table, columns.cancelled):
            state = _with_flag(state, table, columns.cancelled, State.CANCELLED)
        else:
            cancelled_at = read_moments(table, columns.cancelled, formats).local
    lists_items = any(word in name_key(column) for column in table.columns for word in _ITEM_WORDS)
    # No one places two orders within one second.
    joins_rows = lists_items or bool(np.mean(time.local[:1000] % 60 > 0) > 0.5)
    has_gaps = order is not None and bool((order == BLANK).any())
    return Lines(
        name=table.name,
        export=export,
        ids=ids,
        keys=keys,
        customer=customer,
        order=order,
        parent=parent,
        may_be_items=not export.name
        and (has_gaps or (joins_rows and columns.id not in named(table, ORDER_IDS))),
        time=time,
        zone=zone,
        money=with_discounts(money, table, columns, export, formats),
        refund_row=refund_row,
        refunded=refunded,
        state=state,
        cancelled_at=cancelled_at,
        notes=money.notes + status_notes + _reversal_notes(table, columns, export),
    )


def _of_kind(table: Table, kind: str, *taken: str | None) -> tuple[str, ...]:
    found = (column for column in table.columns if column not in taken and column_kind(table, column) == kind)
    return tuple(found) or table.columns


def read_times(table: Table, column: str, clock: str | None, formats: Formats, option: str) -> Moments:
    moments = read_moments(table, column, formats)
    if not moments.known.any():
        raise InputError(f"{table.name}, column {column!r}: every date is blank. Choose another.", option)
    if clock is None:
        return moments
    local = np.where(moments.known, moments.local // DAY * DAY + read_clock(table, clock), NO_TIME)
    return Moments(local, moments.offset)


def _reversal_notes(table: Table, columns: OrderColumns, export: Export) -> tuple[str, ...]:
    return tuple(
        f"{table.name}: {what} are read from {column!r}."
        for what, column in (("refunds", columns.refunded), ("cancellations", columns.cancelled))
        if column is not None and not export.name
    )


def _with_refund_dates(state: Ints | None, table: Table, column: str, status: str | None) -> Ints:
    """A date says that all was paid back, unless the status says that only a part was."""
    words, codes = words_of(table, column)
    dated = ~is_one_of(words, GAPS)[codes]
    if status is not None:
        words, codes = words_of(table, status)
        dated &= ~matches(words, "(?i)part|teil")[codes]
    state = _or_blank(state, len(table))
    return np.where(dated & (state < State.REFUNDED), np.int8(State.REFUNDED), state)


def _is_net_of(refunded: Floats, table: Table, columns: OrderColumns, money: Money, formats: Formats) -> bool:
    """Whether a `net` amount is after refunds already. It may as well be net of tax alone."""
    if money.amount is None or not re.search("(?i)(?<![a-z])net", columns.amount or ""):
        return False
    rows = (refunded > 0) & (money.amount >= 0)
    if not rows.any():
        return False
    amount = money.amount[rows]
    if (amount == 0).any():
        return True
    for column in named(table, (*TOTALS, "amount", "gross", "gross_revenue", "gross_sales", "gross_amount")):
        gross = try_numbers(table, column, formats)[0][rows] * money.unit
        if np.allclose(gross - refunded[rows], amount, rtol=0, atol=ROUNDING):
            return True
    return False


def _or_blank(state: Ints | None, rows: int) -> Ints:
    return np.full(rows, BLANK, np.int8) if state is None else state


def _is_yes_or_no(table: Table, column: str) -> bool:
    words, _ = words_of(table, column)
    return "amount" not in name_key(column) and bool(is_one_of(words, (*_YES, *_NO, *GAPS)).all())


def _with_flag(state: Ints | None, table: Table, column: str, flagged: State) -> Ints:
    words, codes = words_of(table, column)
    if state is None:
        state = np.where(is_one_of(words, _NO)[codes], State.COUNTED, BLANK).astype(np.int8)
    return np.where(is_one_of(words, _YES)[codes] & (state < flagged), np.int8(flagged), state)
