"""A log's amounts in one currency and unit, with the tax, shipping and discounts on its rows."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import AMOUNT_UNITS, TAX_AND_SHIPPING, Formats, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.numbers import matches, mostly_equal, read_numbers
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import PARTS_OF_AMOUNT, SUBTOTALS, TOTALS
from surrogate_core.readers.orders.exports import Export
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.recorded.money import find_currency
from surrogate_core.readers.recorded.offers import (
    CODE_NAMES,
    DISCOUNT_NAMES,
    has_code,
    is_after_discount,
    may_be_rate,
    read_discounts,
    try_discounts,
)
from surrogate_core.readers.table import Table, listed

_FEWEST_FOR_A_RATE = 20
_MANY_CENTS = 500
_NO_CENTS = (
    "BIF",
    "CLP",
    "DJF",
    "GNF",
    "JPY",
    "KMF",
    "KRW",
    "MGA",
    "PYG",
    "RWF",
    "VND",
    "VUV",
    "XAF",
    "XOF",
    "XPF",
)


@dataclass(frozen=True)
class OfferColumns:
    """Named or found. Only the arms can show whether one that was found records the offer."""

    discount: str | None = None
    code: str | None = None
    after_discount: bool | None = None


@dataclass(frozen=True, eq=False)
class Money:
    amount: Floats | None = None
    extras: tuple[Floats, ...] = ()
    """Tax and shipping that the amount includes."""
    subtotal: Floats | None = None
    """The most that the goods came to; it may be before discounts."""
    unit: float = 1.0
    notes: tuple[str, ...] = ()
    currency: str | None = None
    offer: OfferColumns = OfferColumns()
    discount: Floats | None = None
    coded: Flags | None = None


def read_money(
    table: Table, columns: OrderColumns, export: Export, rules: OrderRules, formats: Formats
) -> Money:
    if (column := columns.amount) is None:
        return Money()
    currency = _one_currency(table, columns)
    amount, notes = read_numbers(table, column, formats), []
    for other in named(table, export.other_amounts, (column, *columns.ignore)):
        values = read_numbers(table, other, formats)
        amount = np.where((np.nan_to_num(amount) == 0) & ~np.isnan(values), values, amount)
    unit = 1.0
    if rules.amount_unit == "cents" or (
        rules.amount_unit is None and _in_cents(table, column, amount, export, currency)
    ):
        unit = 0.01
        notes.append(f"{table.name}: {column!r} is read as cents.")
    if columns.quantity is not None:
        notes.append(f"{table.name}: a row's amount is {columns.quantity!r} times {column!r}.")
        amount = amount * read_numbers(table, columns.quantity, formats)
    parts = [name for name in (columns.tax, columns.shipping) if name and name != column]
    extras = tuple(np.abs(np.nan_to_num(read_numbers(table, name, formats))) for name in parts)
    subtotal = None if columns.subtotal is None else np.abs(read_numbers(table, columns.subtotal, formats))
    if not _includes_extras(table, column, amount, parts, extras, subtotal, export, rules, formats):
        parts, extras, subtotal = [], (), None
    parts += columns.charges
    extras += tuple(np.abs(np.nan_to_num(read_numbers(table, name, formats))) for name in columns.charges)
    if extras or subtotal is not None:
        less = f" less {' and '.join(map(repr, parts))}" * bool(parts)
        most = f", and at most {columns.subtotal!r}" * (subtotal is not None)
        notes.append(f"{table.name}: revenue leaves out tax and shipping. It is {column!r}{less}{most}.")
    if unit != 1:
        amount, extras = amount * unit, tuple(extra * unit for extra in extras)
        subtotal = None if subtotal is None else subtotal * unit
    return Money(
        amount, extras, subtotal, unit, tuple(notes), find_currency(table, [column], [currency or ""])
    )


def _one_currency(table: Table, columns: OrderColumns) -> str | None:
    if columns.currency is None:
        return None
    currencies = sorted(set(pc.utf8_upper(words_of(table, columns.currency)[0]).to_pylist()) - {""})
    if len(currencies) > 1:
        raise InputError(
            f"{table.name}, column {columns.currency!r}: amounts are in several currencies "
            f"({listed(currencies)}). Convert them to one, or count orders without amounts "
            f"by leaving out {columns.amount!r}.",
            "order-ignore",
        )
    return next(iter(currencies), None)


def _in_cents(table: Table, column: str, amount: Floats, export: Export, currency: str | None) -> bool:
    """By the column's name or the export. Elsewhere, large whole amounts are asked about."""
    if re.search(r"(?<![a-z])cents(?![a-z])", column.casefold()):
        return True
    sizes = np.abs(amount[np.nan_to_num(amount) != 0])
    if currency in _NO_CENTS or not len(sizes) or (sizes % 1).any():
        return False
    if export.cents and column in named(table, export.columns["amount"]):
        return True
    usual, as_money = (
        np.quantile(sizes, 0.5, method="lower"),
        matches(table.head().text(column), r"[^\d.-]|\.\d\d").any(),
    )
    if as_money or usual < (99 if np.mean(sizes % 50 == 49) > 0.5 else _MANY_CENTS):
        return False
    raise AmbiguityError(
        f"{table.name}, column {column!r}: the amounts are large whole numbers. Is the usual one "
        f"{usual:,.0f} in whole units of money, or is it in cents and so {usual / 100:,.2f}?",
        "amount-unit",
        column,
        AMOUNT_UNITS,
    )


def _at_round_rate(tax: Floats, base: Floats) -> bool:
    """Whether the tax is one whole or half per cent of varied amounts throughout."""
    if len(np.unique(base)) < _FEWEST_FOR_A_RATE or base.sum() <= 0:
        return False
    rate = np.round(200 * tax.sum() / base.sum()) / 200
    return mostly_equal(rate * base, tax)


def _includes_extras(
    table: Table,
    column: str,
    amount: Floats,
    parts: list[str],
    extras: tuple[Floats, ...],
    subtotal: Floats | None,
    export: Export,
    rules: OrderRules,
    formats: Formats,
) -> bool:
    """Whether the amount includes tax and shipping: by the export, the file's own sums or the name."""
    if rules.tax_and_shipping is not None:
        return rules.tax_and_shipping == "included"
    if (not extras and subtotal is None) or column in named(table, (*SUBTOTALS, "line_total")):
        return False
    if not extras or column in named(table, export.columns.get("amount", ())):
        return True
    extra = np.sum(extras, axis=0)
    rows = (extra > 0) & (amount > 0)

    def equals(values: Floats) -> bool:
        return mostly_equal(values[rows], amount[rows])

    if not rows.any():
        return True
    if subtotal is not None and (equals(subtotal) or equals(subtotal + extra)):
        return not equals(subtotal)
    totals = named(table, TOTALS)
    if any(equals(read_numbers(table, total, formats) - extra) for total in totals if total != column):
        return False
    if column in totals:
        return True
    if len(extras) == 1 and rows.sum() >= _FEWEST_FOR_A_RATE:
        on_top, within = (_at_round_rate(extra[rows], base[rows]) for base in (amount, amount - extra))
        if on_top != within:
            return within
    raise AmbiguityError(
        f"{table.name}, column {column!r}: revenue should leave out {' and '.join(map(repr, parts))}. "
        "Is that included in these amounts, or separate from them?",
        "tax-and-shipping",
        column,
        TAX_AND_SHIPPING,
    )


def with_discounts(
    money: Money, table: Table, columns: OrderColumns, export: Export, formats: Formats
) -> Money:
    """Add each row's discount and code, and whether the amounts are before or after them."""
    taken = [
        *columns.ignore,
        *columns.charges,
        *(name for name in vars(columns).values() if isinstance(name, str)),
    ]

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
    discount = None if amount is None else amount * money.unit
    coded = None if code is None else has_code(table, code)
    return replace(money, offer=OfferColumns(column, code, after), discount=discount, coded=coded)


def _by_export(table: Table, columns: OrderColumns, export: Export) -> bool | None:
    if columns.amount in named(table, export.list_prices):
        return False
    own = named(table, (*export.columns.get("amount", ()), *export.converted.get("amount", ())))
    return export.after_discount if columns.amount in own else None
