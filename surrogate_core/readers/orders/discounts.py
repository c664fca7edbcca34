"""The discounts and codes on a log's rows, and whether its amounts are before or after them."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Formats, OrderColumns
from surrogate_core.readers.orders.columns import PARTS_OF_AMOUNT
from surrogate_core.readers.orders.exports import Export, named
from surrogate_core.readers.orders.grouping import all_repeat, once_each, sums
from surrogate_core.readers.orders.money import Money
from surrogate_core.readers.recorded.evidence import (
    CODE_NAMES,
    DISCOUNT_NAMES,
    has_code,
    is_after_discount,
    may_be_rate,
    read_discounts,
    try_discounts,
)
from surrogate_core.readers.table import Table


@dataclass(frozen=True)
class OfferColumns:
    """Named or found. Only the arms can show whether one that was found records the offer."""

    discount: str | None = None
    code: str | None = None
    after_discount: bool | None = None


@dataclass(frozen=True, eq=False)
class Discounts:
    columns: OfferColumns
    amount: Floats | None
    coded: Flags | None


def read_line_discounts(
    table: Table, columns: OrderColumns, export: Export, money: Money, formats: Formats
) -> Discounts:
    taken = [*columns.ignore, *(name for name in vars(columns).values() if isinstance(name, str))]

    def found(role: str, usual: tuple[str, ...]) -> list[str]:
        return named(table, (*export.columns.get(role, ()), *usual), taken)

    def by_sums(values: Floats) -> bool | None:
        if money.amount is None:
            return None
        usual = named(table, (*PARTS_OF_AMOUNT["tax"], *PARTS_OF_AMOUNT["shipping"]))
        extras = list(dict.fromkeys(filter(None, [columns.tax, columns.shipping, *usual])))
        return is_after_discount(table, money.amount / money.unit, values, formats, extras)

    column, amount, rates = columns.discount, None, []
    if column is not None:
        amount = read_discounts(table, column, formats, "order-discount")
    # Beside converted amounts, a discount would be in each sale's own currency.
    elif columns.amount not in named(table, export.converted.get("amount", ())):
        for name in found("discount", DISCOUNT_NAMES):
            if (values := try_discounts(table, name, formats)) is None or not (values > 0).any():
                continue
            own = name in named(table, export.columns.get("discount", ()))
            if own or not may_be_rate(table, name, values) or by_sums(values) is not None:
                column, amount = name, values
                break
            rates.append(name)
    # A rate still shows which orders had a discount.
    code = columns.code or next(iter([*found("code", CODE_NAMES), *rates]), None)
    after = _by_export(table, columns, export)
    if after is None and amount is not None:
        after = by_sums(amount)
    if after is None and columns.quantity is not None:
        after = False
    return Discounts(
        OfferColumns(column, code, after),
        None if amount is None else amount * money.unit,
        None if code is None else has_code(table, code),
    )


def order_discounts(by_line: Floats, amount: Floats, order: Ints, export: Export, repeats: bool) -> Floats:
    """Each order's discount, once. A refund's row may restate it."""
    by_line = np.where(amount < 0, np.nan, by_line)
    values = np.nan_to_num(by_line)
    if export.amount_per == "order" and all_repeat(values, order):
        # A line with 0 beside one with a discount shows that each line has its own.
        own = ((sums(values, order) > 0)[order] & (by_line == 0)).any()
        values = once_each(values, order) if repeats or not own else values
    return sums(values, order)


def _by_export(table: Table, columns: OrderColumns, export: Export) -> bool | None:
    if columns.amount in named(table, export.list_prices):
        return False
    own = named(table, (*export.columns.get("amount", ()), *export.converted.get("amount", ())))
    return export.after_discount if columns.amount in own else None
