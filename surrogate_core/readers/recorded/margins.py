"""Each customer's own margin and cost of treating, from columns that the user named."""

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import Recorded
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.table import Table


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
