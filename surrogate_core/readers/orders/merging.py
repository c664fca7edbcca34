"""Line items to orders, with the rules on refunds and cancellations applied."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.campaign import Habit
from surrogate_core.domain.choices import AMOUNTS_PER, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.dates import DAY, NO_TIME
from surrogate_core.readers.finder import bare_key
from surrogate_core.readers.orders.columns import TOTALS
from surrogate_core.readers.orders.exports import Export
from surrogate_core.readers.orders.grouping import (
    all_repeat,
    fill_down,
    join_parents,
    join_restated,
    least,
    numbered,
    once_each,
    per_order,
    settle_orders,
    split_by,
    sums,
)
from surrogate_core.readers.orders.lines import Lines
from surrogate_core.readers.orders.money import Money
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.table import name_key

NEVER = np.iinfo(np.int64).max
ALWAYS = -NEVER
HALF_A_CENT = 0.005
# The share of orders whose total may differ between their rows, since it was changed later.
_EDITED = 0.2
_ORDER_TOTALS = (*(name_key(name) for name in TOTALS if name != "total_price"), "ordervalue", "orderamount")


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
    discount: Floats | None
    coded: Flags | None
    habits: Mapping[Habit, Flags]
    """Whether any of its rows has the label."""


def merge_lines(
    lines: Lines, columns: OrderColumns, rules: OrderRules, habits: Mapping[Habit, Flags]
) -> Orders:
    customer, time, offset = lines.customer, lines.time.local, lines.time.offset
    state = np.zeros(len(time), np.int8) if lines.state is None else lines.state
    amount = np.zeros(len(time)) if lines.money.amount is None else lines.money.amount
    order, is_refund = join_parents(lines, numbered(lines.order, len(time)), amount)
    if is_refund.any():
        # A payment service names the shop as a refund's sender. The sale tells whose it is.
        customer = np.where(is_refund & ~np.isin(customer, customer[amount > 0]), BLANK, customer)
    if lines.refund_row is not None:
        is_refund |= lines.refund_row
    customer = fill_down(customer, customer == BLANK, order)
    # Some shops number each customer's orders from 1.
    order = split_by(order, customer)
    if offset is not None:
        offset = fill_down(offset, time == NO_TIME, order)
    time = fill_down(time, time == NO_TIME, order)
    state = np.maximum(fill_down(state, state == BLANK, order), 0)
    if (cancelled := state == State.CANCELLED).any():
        # In a history of statuses, a cancellation that follows the payment undoes it.
        follows = cancelled & (time > _paid_at(state, time, order))
        state = np.where(follows, np.int8(State.REFUNDED), state)
    # A failed attempt or a cancelled item may share its id with what was paid for.
    order = split_by(order, np.where(state == State.REFUNDED, 0, state))

    order = settle_orders(lines, order, customer, time, (state == State.COUNTED) & ~(amount < 0), rules)
    if (returned := state == State.REFUNDED).any():
        # A row marked refunded that follows its order's paid rows is the refund itself.
        follows = returned & (time > _paid_at(state, time, order))
        amount = np.where(follows, -np.abs(amount), amount)
        is_refund |= returned & (amount < 0)
    repeats = lines.money.amount is not None and _totals_repeat(amount, order, lines, columns, rules)
    if repeats:
        amount = once_each(amount, order)
    has_amount = ~np.isnan(amount)
    amount = np.nan_to_num(amount)
    if (amount < 0).any() and (marked := _marked_refunded(lines, amount, state, order, rules)).any():
        order, restated = join_restated(order, customer, time, amount, marked)
        is_refund |= restated

    placed = least(time, order)
    rows = np.bincount(order).astype(np.int32)
    priced = np.bincount(order, has_amount) > 0
    # An order's lines may be stamped minutes apart, but a negative one that follows is a refund.
    refund = (amount < 0) & (sums(np.maximum(amount, 0), order) > 0)[order]
    later = np.where(refund, is_refund | (time > placed[order]), time // DAY > (placed // DAY)[order])
    logged_amount = sums(amount, order)
    placed_amount = sums(np.where(later, 0, amount), order)
    final_amount, refunded = _after_refunds(lines, amount, later, state, order, rules)

    order_state = least(np.where(state == State.REFUNDED, np.int8(0), state), order)
    void_from = np.where(order_state == State.COUNTED, NEVER, ALWAYS)
    order_state[(order_state == State.COUNTED) & refunded] = State.REFUNDED
    if lines.cancelled_at is not None:
        cancelled_at = least(np.where(lines.cancelled_at == NO_TIME, NEVER, lines.cancelled_at), order)
        cancelled = (cancelled_at != NEVER) & (order_state <= State.CANCELLED)
        order_state[cancelled], void_from[cancelled] = State.CANCELLED, cancelled_at[cancelled]
    refund_row = (placed_amount < 0) & (order_state <= State.REFUNDED)
    order_state[refund_row] = State.REFUND_ROW
    final_amount[refund_row] = logged_amount[refund_row]
    if lines.money.extras or lines.money.subtotal is not None:
        goods = _share_of_goods(lines.money, amount, order, repeats)
        placed_amount, final_amount = placed_amount * goods, final_amount * goods
    if rules.refunded_orders == "count":
        void_from[refund_row] = ALWAYS
    customer = per_order(customer, order)
    never_paid = (order_state == State.FAILED) | (order_state == State.EXCLUDED_STATUS)
    for reason, applies in [
        (State.NO_AMOUNT, ~priced & (rules.measure == "revenue")),
        (State.NO_DATE, placed == NO_TIME),
        (State.NO_CUSTOMER, customer == BLANK),
    ]:
        # What was never paid often has no date or amount either.
        applies &= ~never_paid
        order_state[applies], void_from[applies] = reason, ALWAYS
    offset = None if offset is None else per_order(offset, order)
    discount, coded = lines.money.discount, lines.money.coded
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
        None if discount is None else _order_discounts(discount, amount, order, lines.export, repeats),
        None if coded is None else np.bincount(order, coded) > 0,
        {habit: np.bincount(order, labelled) > 0 for habit, labelled in habits.items()},
    )


def _paid_at(state: Ints, time: Ints, order: Ints) -> Ints:
    """For each row, the time of its order's first paid row."""
    return least(np.where(state == State.COUNTED, time, NEVER), order)[order]


def _after_refunds(
    lines: Lines, amount: Floats, later: Flags, state: Ints, order: Ints, rules: OrderRules
) -> tuple[Floats, Flags]:
    """What is left of each order's amount, and whether all of it was paid back."""
    refund_line = later & (amount < 0)
    charged = sums(np.where(refund_line, 0, amount), order)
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
        stated = _stated_refunds(lines.refunded, order, rules)
        # Stripe marks a payment `Refunded` even if only a part was.
        all_returned &= stated == 0
        paid_back = np.where(stated > 0, stated, paid_back)
    refunded = all_returned | ((paid_back > 0) & (paid_back > charged - HALF_A_CENT))
    return np.where(refunded, 0, charged - paid_back), refunded


def _stated_refunds(by_line: Floats, order: Ints, rules: OrderRules) -> Floats:
    once = rules.amount_per == "order" or (rules.amount_per is None and all_repeat(by_line, order))
    return sums(np.nan_to_num(once_each(by_line, order) if once else by_line), order)


def _marked_refunded(lines: Lines, amount: Floats, state: Ints, order: Ints, rules: OrderRules) -> Floats:
    """How much of each order a status or a column of refunded amounts says was paid back."""
    by_status = sums(np.where(state == State.REFUNDED, np.maximum(amount, 0), 0), order)
    if lines.refunded is None:
        return by_status
    stated = _stated_refunds(lines.refunded, order, rules)
    return np.where(stated > 0, stated, by_status)


def _share_of_goods(money: Money, amount: Floats, order: Ints, repeats: bool) -> Floats:
    """The part of each order's amount that is not tax or shipping. A refund is taken to split alike."""
    own = (amount >= 0) | (sums(np.maximum(amount, 0), order) == 0)[order]

    def total(values: Floats) -> Floats:
        values = np.where(own, np.nan_to_num(values), 0)
        once = all_repeat(values, order) and (repeats or not np.bincount(order, amount > 0).max() > 1)
        return sums(once_each(values, order) if once else values, order)

    gross = sums(np.where(own, np.abs(amount), 0), order)
    goods = gross - np.sum([total(extra) for extra in money.extras], axis=0)
    if money.subtotal is not None:
        subtotal = total(money.subtotal)
        goods = np.where(subtotal > 0, np.minimum(goods, subtotal), goods)
    return np.asarray(np.divide(np.maximum(goods, 0), gross, out=np.ones(len(gross)), where=gross > 0))


def _order_discounts(by_line: Floats, amount: Floats, order: Ints, export: Export, repeats: bool) -> Floats:
    """Each order's discount, once. A refund's row may restate it."""
    by_line = np.where(amount < 0, np.nan, by_line)
    values = np.nan_to_num(by_line)
    if export.amount_per == "order" and all_repeat(values, order):
        # A line with 0 beside one with a discount shows that each line has its own.
        own = ((sums(values, order) > 0)[order] & (by_line == 0)).any()
        values = once_each(values, order) if repeats or not own else values
    return sums(values, order)


def _totals_repeat(
    amount: Floats, order: Ints, lines: Lines, columns: OrderColumns, rules: OrderRules
) -> bool:
    if rules.amount_per is not None:
        return rules.amount_per == "order"
    if columns.quantity is not None or not all_repeat(amount, order, _EDITED):
        return False
    if name_key(columns.amount or "") in map(name_key, lines.export.columns.get("amount", ())):
        return lines.export.amount_per == "order"
    if bare_key(columns.amount or "") in _ORDER_TOTALS:
        return True
    raise AmbiguityError(
        f"{lines.name}, column {columns.amount!r}: the rows of an order show the same amount. "
        "Is that each line's own amount, or the order's total?",
        "amount-per",
        columns.amount,
        AMOUNTS_PER,
    )
