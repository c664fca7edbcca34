"""Line items to orders, with the rules on refunds and cancellations applied."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import AMOUNTS_PER, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.dates import DAY, NO_TIME
from surrogate_core.readers.orders.lines import BLANK, Lines, State
from surrogate_core.readers.table import name_key

NEVER = np.iinfo(np.int64).max
ALWAYS = -NEVER
HALF_A_CENT = 0.005
_ORDER_TOTALS = ("total", "ordertotal", "ordervalue", "orderamount", "grandtotal", "totalcollected")


@dataclass(frozen=True, eq=False)
class Orders:
    """One entry an order. Covariates may use only what was known at a customer's start."""

    customer: Ints
    placed: Ints
    offset: Ints | None
    rows: Ints
    state: Ints
    priced: Flags
    logged_amount: Floats
    """All of its rows together."""
    placed_amount: Floats
    """As it stood on the day of the order."""
    final_amount: Floats
    """After later lines and refunds."""
    void_from: Ints
    """When the order is known to have stopped counting. A refund without a date may be after the start."""


def merge_lines(lines: Lines, name: str, columns: OrderColumns, rules: OrderRules) -> Orders:
    customer, time, offset = lines.customer, lines.time.local, lines.time.offset
    state = np.zeros(len(time), np.int8) if lines.state is None else lines.state
    order = _numbered(lines.order, len(time))
    customer = _fill_down(customer, customer == BLANK, order)
    # Some shops number each customer's orders from 1.
    order = _split_by(order, customer)
    if offset is not None:
        offset = _fill_down(offset, time == NO_TIME, order)
    time = _fill_down(time, time == NO_TIME, order)
    state = np.maximum(_fill_down(state, state == BLANK, order), 0)
    # A failed attempt or a cancelled item may share its id with what was paid for.
    order = _split_by(order, np.where(state == State.REFUNDED, 0, state))

    placed = _least(time, order)
    rows = np.bincount(order).astype(np.int32)
    amount = np.zeros(len(time)) if lines.amount is None else lines.amount
    if lines.amount is not None and _totals_repeat(amount, order, name, columns, rules):
        amount = _once_each(amount, order)
    priced = np.bincount(order, ~np.isnan(amount)) > 0
    amount = np.nan_to_num(amount)
    # An order's lines may be stamped minutes apart, but a negative one that follows is a refund.
    refund = (amount < 0) & (_sums(np.maximum(amount, 0), order) > 0)[order]
    later = np.where(refund, time > placed[order], time // DAY > (placed // DAY)[order])
    logged_amount = _sums(amount, order)
    placed_amount = _sums(np.where(later, 0, amount), order)
    final_amount, refunded = _after_refunds(lines, amount, later, state, order, rules)

    order_state = _least(np.where(state == State.REFUNDED, np.int8(0), state), order)
    void_from = np.where(order_state == State.COUNTED, NEVER, ALWAYS)
    order_state[(order_state == State.COUNTED) & refunded] = State.REFUNDED
    if lines.cancelled_at is not None:
        cancelled_at = _least(np.where(lines.cancelled_at == NO_TIME, NEVER, lines.cancelled_at), order)
        cancelled = (cancelled_at != NEVER) & (order_state <= State.CANCELLED)
        order_state[cancelled], void_from[cancelled] = State.CANCELLED, cancelled_at[cancelled]
    refund_row = (placed_amount < 0) & (order_state <= State.REFUNDED)
    order_state[refund_row] = State.REFUND_ROW
    final_amount[refund_row] = logged_amount[refund_row]
    if rules.refunded_orders == "count":
        void_from[refund_row] = ALWAYS
    customer = _per_order(customer, order)
    for reason, applies in [
        (State.NO_AMOUNT, ~priced & (rules.measure == "revenue")),
        (State.NO_DATE, placed == NO_TIME),
        (State.NO_CUSTOMER, customer == BLANK),
    ]:
        order_state[applies], void_from[applies] = reason, ALWAYS
    offset = None if offset is None else _per_order(offset, order)
    return Orders(
        customer,
        placed,
        offset,
        rows,
        order_state,
        priced,
        logged_amount,
        placed_amount,
        final_amount,
        void_from,
    )


def _after_refunds(
    lines: Lines, amount: Floats, later: Flags, state: Ints, order: Ints, rules: OrderRules
) -> tuple[Floats, Flags]:
    """What is left of each order's amount, and whether all of it was paid back."""
    refund_line = later & (amount < 0)
    charged = _sums(np.where(refund_line, 0, amount), order)
    if rules.refunded_orders == "count":
        return charged, np.zeros(len(charged), dtype=bool)
    returned = (state == State.REFUNDED) & (amount >= 0)
    # A log may show one refund as a status, a negative line and an amount, so these do not add up.
    paid_back = np.zeros(len(charged))
    for shown, sign in [(refund_line, -1), (returned, 1)]:
        if shown.any():
            paid_back = np.maximum(paid_back, sign * np.bincount(order[shown], amount[shown], len(charged)))
    all_returned = np.bincount(order, ~returned & (amount >= 0)) == 0
    if lines.refunded is not None:
        by_line = lines.refunded
        per_order = rules.amount_per == "order" or (rules.amount_per is None and _all_repeat(by_line, order))
        stated = np.bincount(order, np.nan_to_num(_once_each(by_line, order) if per_order else by_line))
        # Stripe marks a payment `Refunded` even if only a part was.
        all_returned &= stated == 0
        paid_back = np.where(stated > 0, stated, paid_back)
    refunded = all_returned | ((paid_back > 0) & (paid_back > charged - HALF_A_CENT))
    return np.where(refunded, 0, charged - paid_back), refunded


def _totals_repeat(amount: Floats, order: Ints, name: str, columns: OrderColumns, rules: OrderRules) -> bool:
    if rules.amount_per is not None:
        return rules.amount_per == "order"
    if columns.quantity is not None or not _all_repeat(amount, order):
        return False
    if name_key(columns.amount or "") in _ORDER_TOTALS:
        return True
    raise AmbiguityError(
        f"{name}, column {columns.amount!r}: the rows of an order always show the same amount. "
        "Is that each line's own amount, or the order's total?",
        "amount-per",
        columns.amount,
        AMOUNTS_PER,
    )


def _all_repeat(values: Floats, order: Ints) -> bool:
    """Whether some order has several amounts, and no order has different ones."""
    filled = values > 0
    if not filled.any():
        return False
    values, order = values[filled], order[filled]
    return bool(np.bincount(order).max() > 1 and (_per_order(values, order)[order] == values).all())


def _once_each(values: Floats, order: Ints) -> Floats:
    """Keep each order's first positive value, and its refunds."""
    positive = np.flatnonzero(values > 0)
    _, first = np.unique(order[positive], return_index=True)
    kept = values.copy()
    kept[np.delete(positive, first)] = 0
    return kept


def _numbered(order: Ints | None, rows: int) -> Ints:
    """Numbers from 0 with none skipped. A row without an order id is an order of its own."""
    if order is None:
        return np.arange(rows)
    order = np.where(order == BLANK, -1 - np.arange(rows), order)
    # An order's rows are usually together, so each run is looked up once.
    begins = np.flatnonzero(np.r_[True, order[1:] != order[:-1]])
    return np.repeat(pd.factorize(order[begins])[0], np.diff(begins, append=rows))


def _fill_down(values: Ints, blank: Flags, order: Ints) -> Ints:
    """Exports often give an order's details on one of its rows only."""
    if not blank.any():
        return values
    known = np.full(order.max() + 1, values[blank.argmax()])
    known[order[~blank]] = values[~blank]
    return np.where(blank, known[order], values)


def _split_by(order: Ints, values: Ints) -> Ints:
    if (_per_order(values, order)[order] == values).all():
        return order
    return pd.factorize(order * (int(values.max()) + 2) + values + 1)[0]


def _per_order(values: np.ndarray, order: Ints) -> np.ndarray:
    """The value on one of each order's rows."""
    picked = np.empty(order.max() + 1, values.dtype)
    picked[order] = values
    return picked


def _least(values: Ints, order: Ints) -> Ints:
    least = _per_order(values, order)
    np.minimum.at(least, order, values)
    return least


def _sums(values: Floats, order: Ints) -> Floats:
    return np.asarray(np.bincount(order, values), dtype=float)
