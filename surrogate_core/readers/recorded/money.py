"""What a file records about money: its currency, and each customer's margin and cost of treating."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import Recorded
from surrogate_core.readers.cells.numbers import CURRENCY_CODES, GAPS, read_numbers
from surrogate_core.readers.table import Table

CURRENCY_NAMES = ("currency", "currency_code", "order_currency", "währung")
# `GMV` in a header is no currency, so only known codes count there.
_CODE = re.compile(rf"(?<![a-z])({CURRENCY_CODES})(?![a-z])", re.IGNORECASE)
# After letters, as in `R$`, the sign alone would name another currency.
_SYMBOL = re.compile(r"(?<![A-Z])[^\w\s]")

_AMOUNTS = {
    True: "The amounts are what was paid, after any discount.",
    False: "The amounts are list prices, before any discount.",
    None: "The data does not show whether the amounts are before or after the discount.",
}


def find_currency(table: Table, amounts: Sequence[str], stated: Iterable[str] = ()) -> str | None:
    """The currency of the `amounts` columns. `stated` are the values of a currency column.

    Only a code or else a sign is taken, since it is shown beside every figure.
    """
    values = {value.upper() for value in stated if value.lower() not in GAPS}
    if len(values) > 1:
        return None
    head = table.head()
    cells = [" ".join(head.text(name).unique().to_pylist()) for name in amounts if head.holds_text(name)]
    for found in (
        _codes(amounts),
        {value for value in values if re.fullmatch("[A-Z]{3}", value)},
        _codes(cells),
        _signs([*amounts, *cells, *(value for value in values if len(value) == 1)]),
    ):
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _codes(texts: Iterable[str]) -> set[str]:
    return {code.upper() for text in texts for code in _CODE.findall(text)}


def _signs(texts: Iterable[str]) -> set[str]:
    symbols = {symbol for text in texts for symbol in _SYMBOL.findall(text)}
    return {symbol for symbol in symbols if unicodedata.category(symbol) == "Sc"}


def read_margins(
    table: Table, margin: str | None, cost: str | None, formats: Formats, treated: Flags | None = None
) -> Recorded:
    """From a table with one row a customer. Those to be scored have no arms."""
    return Recorded(
        margin=None if margin is None else _margins(table, _column(table, margin, "margin"), formats),
        cost=None if cost is None else _costs(table, _column(table, cost, "cost"), formats, treated),
        margin_column=margin,
        cost_column=cost,
    )


def _column(table: Table, name: str, role: str) -> str:
    if (column := table.find(name)) is None:
        raise InputError(
            f"{table.name}: there is no column {name!r}, which gives each customer's {role} in the "
            f"experiment. Add it, or use one {role} for everyone.",
            f"{role}-column",
        )
    return column


def _margins(table: Table, column: str, formats: Formats) -> Floats:
    values = read_numbers(table, column, formats)
    table.refuse(column, np.isnan(values), "blank. Every customer needs a margin.", "margin-column")
    problem = "a margin is a fraction from 0 to 1. Write 30% or 0.3."
    table.refuse(column, (values < 0) | (values > 1), problem, "margin-column")
    return values


def _costs(table: Table, column: str, formats: Formats, treated: Flags | None) -> Floats:
    values = read_numbers(table, column, formats)
    if treated is not None and (paid := values > 0).any() and not paid[~treated].any():
        raise InputError(
            f"{table.name}, column {column!r}: it is 0 or blank for every control, so it is the cost that "
            "was paid, not the cost of treating. Give what treating would cost for both arms.",
            "cost-column",
        )
    table.refuse(column, np.isnan(values), "blank. Every customer needs a cost of treating.", "cost-column")
    table.refuse(column, values < 0, "the cost of treating cannot be negative.", "cost-column")
    return values


def money_notes(experiment: Experiment) -> tuple[str, ...]:
    money = experiment.money
    priced = experiment.in_money or money.first_order is not None
    offered = money.discounts is not None or experiment.coupons_used is not None
    notes = [
        (priced and (offered or money.after_discount is not None), _AMOUNTS[money.after_discount]),
        (money.currency, f"Money is in {money.currency}."),
        (money.margin_column, f"Each customer's margin is read from {money.margin_column!r}."),
        (money.cost_column, f"The cost of treating each customer is read from {money.cost_column!r}."),
    ]
    return tuple(note for applies, note in notes if applies)
