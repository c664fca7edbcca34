"""An order log's rows as arrays."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.choices import Formats, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, NO_TIME, Moments, read_clock, read_moments
from surrogate_core.readers.cells.ids import ROUNDED_ID, is_rounded, matching_keys
from surrogate_core.readers.cells.numbers import GAPS, NO, YES, is_one_of, read_numbers
from surrogate_core.readers.orders.database import connect
from surrogate_core.readers.table import PADDING, Table, as_text, distinct, listed, name_key

BLANK = -1
"""In place of a customer, an order id or a status."""

_YES = (*YES, "y", "1", "1.0")
_NO = (*NO, "n", "0", "0.0")
_STEP = 1_000_000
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
    # Arrow and DuckDB release the interpreter, so the order ids can be read beside the rest.
    with ThreadPoolExecutor(1) as pool:
        order = None if columns.id is None else pool.submit(_order_hashes, table, columns.id)
        ids, keys, customer = _customers(table, columns.customer)
        time = _times(table, columns.time, columns.clock, formats)
        amount, money_notes = _amounts(table, columns, formats)
        state, status_notes = _states(table, columns.status, rules)
    refunded, cancelled_at = None, None
    if columns.refunded is not None and rules.refunded_orders == "exclude":
        if _is_yes_or_no(table, columns.refunded):
            state = _with_flag(state, table, columns.refunded, State.REFUNDED)
        elif amount is not None:
            refunded = np.abs(read_numbers(table, columns.refunded, formats))
    if columns.cancelled is not None and rules.cancelled_orders == "exclude":
        if _is_yes_or_no(table, columns.cancelled):
            state = _with_flag(state, table, columns.cancelled, State.CANCELLED)
        else:
            cancelled_at = read_moments(table, columns.cancelled, formats).local
    return Lines(
        ids=ids,
        keys=keys,
        customer=customer,
        order=None if order is None else order.result(),
        time=time,
        amount=amount,
        refunded=refunded,
        state=state,
        cancelled_at=cancelled_at,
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


def _order_hashes(table: Table, column: str) -> Ints:
    """A dictionary of millions of ids would take more memory than the log itself.

    Two ids with one hash would merge only if they belonged to the same customer.
    """
    hashes = np.empty(len(table), np.int64)
    with connect() as database:
        for begin in range(0, len(table), _STEP):
            part = table.rows(begin, _STEP)
            ids = part.text(column)
            part.refuse(column, is_rounded(ids), ROUNDED_ID)
            hashed = database.from_arrow(pa.table({"id": ids})).select("(hash(id) >> 1)::BIGINT AS hashed")
            hashes[begin : begin + _STEP] = np.where(
                is_one_of(ids, _NO_ID), BLANK, hashed.fetchnumpy()["hashed"]
            )
    return hashes


def _times(table: Table, column: str, clock: str | None, formats: Formats) -> Moments:
    moments = read_moments(table, column, formats)
    if not moments.known.any():
        raise InputError(
            f"{table.name}, column {column!r}: every date is blank. Choose another.", "order-time"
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
                f"by leaving out {columns.amount!r}.",
                "order-ignore",
            )
    amount = read_numbers(table, columns.amount, formats)
    if columns.quantity is None:
        return amount, ()
    note = f"{table.name}: a row's amount is {columns.quantity!r} times {columns.amount!r}."
    return amount * read_numbers(table, columns.quantity, formats), (note,)


def _states(table: Table, column: str | None, rules: OrderRules) -> tuple[Ints | None, tuple[str, ...]]:
    if column is None:
        if rules.exclude_statuses:
            raise InputError(f"{table.name}: there is no status column. Name it.", "order-status")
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
    if name_key(column) == "eventname" and "purchase" in labels:
        # An analytics export has a row for every page view too.
        states[[label != "purchase" for label in labels]] = State.EXCLUDED_STATUS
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
    words, _ = _words(table, column)
    return "amount" not in name_key(column) and bool(is_one_of(words, (*_YES, *_NO, *GAPS)).all())


def _with_flag(state: Ints | None, table: Table, column: str, flagged: State) -> Ints:
    words, codes = _words(table, column)
    if state is None:
        state = np.where(is_one_of(words, _NO)[codes], State.COUNTED, BLANK).astype(np.int8)
    return np.where(is_one_of(words, _YES)[codes] & (state < flagged), np.int8(flagged), state)
