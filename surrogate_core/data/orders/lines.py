"""An order log's rows as arrays."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.arrays import Floats, Ints
from surrogate_core.data.cells.dates import DAY, NO_TIME, Moments, read_clock, read_moments
from surrogate_core.data.cells.ids import ROUNDED_ID, is_rounded, matching_keys
from surrogate_core.data.cells.numbers import GAPS, NO, YES, is_one_of, read_numbers
from surrogate_core.data.choices import AmbiguityError, Formats, OrderColumns, OrderRules
from surrogate_core.data.table import PADDING, Table, as_text, distinct, flags, listed, name_key
from surrogate_core.errors import InputError

BLANK = -1
"""In place of a customer, an order id or a status."""
ALWAYS = NO_TIME + 1
"""The time of a cancellation that has no date."""

_NO_ID = ("", "null", "nan", "n/a", "#n/a", "<na>", "\\n")
_FAILED = re.compile(
    r"fail|declin|denied|incomplete|requires|blocked|expired|error|reject|abandon|draft|unpaid"
)
_CANCELLED = re.compile(r"cancel|void")
_REFUNDED = re.compile(r"refund|return|charge.?back|reversed")


class State(IntEnum):
    """Why an order does not count, if it does not."""

    COUNTED = 0
    REFUNDED = 1
    CANCELLED = 2
    FAILED = 3
    EXCLUDED_STATUS = 4
    REFUND_ROW = 5
    NO_AMOUNT = 6
    NO_DATE = 7
    NO_CUSTOMER = 8


@dataclass(frozen=True, eq=False)
class Lines:
    ids: pa.Array
    """Each customer's id as the log first spells it."""
    keys: pa.Array
    customer: Ints
    """A place in `ids`."""
    order: Ints | None
    time: Moments
    amount: Floats | None
    refunded: Floats | None
    state: Ints | None
    cancelled_at: Ints | None
    notes: tuple[str, ...]


def read_lines(table: Table, columns: OrderColumns, rules: OrderRules, formats: Formats) -> Lines:
    if columns.customer is None:
        question = f"{table.name}: there is no column 'customer_id'. Which column names the customer?"
        raise AmbiguityError(question, "order-customer", None, table.columns)
    if columns.time is None:
        question = f"{table.name}: there is no column 'order_date'. Which column holds the order's date?"
        raise AmbiguityError(question, "order-time", None, table.columns)
    if columns.amount is None and rules.measure == "revenue":
        question = f"{table.name}: there is no column 'amount'. Which column holds the revenue?"
        raise AmbiguityError(question, "order-amount", None, table.columns)
    # Numbering the orders takes as long as the rest together, and Arrow lets both run at once.
    with ThreadPoolExecutor(1) as pool:
        order = None if columns.id is None else pool.submit(_order_numbers, table, columns.id)
        ids, keys, customer = _customers(table, columns.customer)
        time = _times(table, columns.time, columns.clock, formats)
        amount, money_notes = _amounts(table, columns, formats)
        state, status_notes = _states(table, columns.status, rules)
    refunded = None
    if columns.refunded is not None:
        if _is_yes_or_no(table, columns.refunded):
            if rules.refunded_orders == "exclude":
                state = np.full(len(table), BLANK, np.int8) if state is None else state
                state[(read_numbers(table, columns.refunded, formats) == 1) & (state <= 0)] = State.REFUNDED
        elif amount is not None:
            refunded = np.abs(read_numbers(table, columns.refunded, formats))
    dated = columns.cancelled if rules.cancelled_orders == "exclude" else None
    return Lines(
        ids=ids,
        keys=keys,
        customer=customer,
        order=None if order is None else order.result(),
        time=time,
        amount=amount,
        refunded=refunded,
        state=state,
        cancelled_at=None if dated is None else _cancellations(table, dated, formats),
        notes=money_notes + status_notes,
    )


def _words(table: Table, column: str) -> tuple[pa.Array, Ints]:
    """Like `distinct`, trimming each value once and not in every row; trimmed values may repeat."""
    cells = table.cells[column]
    words, codes = distinct(cells if table.holds_text(column) and not cells.null_count else as_text(cells))
    return pc.utf8_trim(words, PADDING), codes


def _customers(table: Table, column: str) -> tuple[pa.Array, pa.Array, Ints]:
    words, codes = _words(table, column)
    table.refuse(column, is_rounded(words)[codes], ROUNDED_ID)
    named = ~is_one_of(words, _NO_ID)
    encoded = matching_keys(words.filter(named)).dictionary_encode()
    places = np.full(len(words), BLANK, np.int32)
    places[named] = encoded.indices.to_numpy()
    _, first = np.unique(places[named], return_index=True)
    return words.filter(named).take(first), encoded.dictionary, places[codes]


def _order_numbers(table: Table, column: str) -> Ints:
    words, codes = distinct(table.text(column))
    if (rounded := is_rounded(words)).any():
        table.refuse(column, rounded[codes], ROUNDED_ID)
    return np.where(is_one_of(words, _NO_ID)[codes], np.int32(BLANK), codes)


def _times(table: Table, column: str, clock: str | None, formats: Formats) -> Moments:
    moments = read_moments(table, column, formats)
    if not moments.known.any():
        raise InputError(
            f"{table.name}, column {column!r}: every date is blank. Choose another (--order-time)."
        )
    local = moments.local
    if clock is not None:
        local = np.where(moments.known, local - local % DAY + read_clock(table, clock), NO_TIME)
    if moments.offset is None and re.search(r"(?<![a-z])utc(?![a-z])", column.casefold()):
        return Moments(local, np.zeros(len(local), np.int32))
    return Moments(local, moments.offset)


def _amounts(table: Table, columns: OrderColumns, formats: Formats) -> tuple[Floats | None, tuple[str, ...]]:
    if columns.amount is None:
        return None, ()
    if columns.currency is not None:
        currencies = sorted(set(pc.utf8_upper(_words(table, columns.currency)[0]).to_pylist()) - {""})
        if len(currencies) > 1:
            raise InputError(
                f"{table.name}, column {columns.currency!r}: amounts are in several currencies "
                f"({listed(currencies)}). Convert them to one, or count orders without amounts "
                f"(--order-ignore {columns.amount!r})."
            )
    amount = read_numbers(table, columns.amount, formats)
    if columns.quantity is None:
        return amount, ()
    note = f"{table.name}: a row's amount is {columns.quantity!r} times {columns.amount!r}."
    return amount * read_numbers(table, columns.quantity, formats), (note,)


def _states(table: Table, column: str | None, rules: OrderRules) -> tuple[Ints | None, tuple[str, ...]]:
    if column is None:
        if rules.exclude_statuses:
            raise InputError(f"{table.name}: there is no status column. Name it (--order-status).")
        return None, ()
    words, codes = _words(table, column)
    labels = [label.casefold() for label in words.to_pylist()]
    for status in rules.exclude_statuses:
        if name_key(status) not in map(name_key, labels):
            raise InputError(
                f"{table.name}, column {column!r}: no order has the status {status!r}. "
                f"The statuses are {listed(sorted(set(labels)))}."
            )
    states = np.array([_state_of(label, rules) for label in labels], np.int8)
    counted = sorted({label for label, state in zip(labels, states, strict=True) if state == State.COUNTED})
    return states[codes], (f"{table.name}: statuses that count as orders: {listed(counted) or 'none'}.",)


def _state_of(label: str, rules: OrderRules) -> int:
    if not label:
        return BLANK
    if name_key(label) in map(name_key, rules.exclude_statuses):
        return State.EXCLUDED_STATUS
    for pattern, rule, state in [
        (_FAILED, rules.failed_orders, State.FAILED),
        (_CANCELLED, rules.cancelled_orders, State.CANCELLED),
        (_REFUNDED, rules.refunded_orders, State.REFUNDED),
    ]:
        if pattern.search(label) and "partial" not in label:
            return state if rule == "exclude" else State.COUNTED
    return State.COUNTED


def _is_yes_or_no(table: Table, column: str) -> bool:
    return bool(is_one_of(_words(table, column)[0], (*YES, *NO, *GAPS, "0", "1")).all())


def _cancellations(table: Table, column: str, formats: Formats) -> Ints:
    if _is_yes_or_no(table, column):
        cancelled = flags(pc.is_in(pc.utf8_lower(table.text(column)), pa.array([*YES, "1"])))
        return np.where(cancelled, ALWAYS, NO_TIME)
    return read_moments(table, column, formats).local
