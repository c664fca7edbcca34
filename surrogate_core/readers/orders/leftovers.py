"""The columns of an order log that have no role, on a sample of its sales. Each is judged by what it does."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Formats, OrderColumns
from surrogate_core.domain.errors import InputError, Question, Reply
from surrogate_core.readers.cells.dates import read_moments
from surrogate_core.readers.cells.numbers import POINT, try_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.orders.lines import Lines
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.table import Table

SAMPLE_ROWS = 50_000
# A column that bears on less than this share of the orders or the money is not worth a question.
MATERIAL = 0.02
FEWEST, MOST_LABELS, NEARLY_ALL = 20, 20, 0.8


@dataclass(frozen=True, eq=False)
class Leftovers:
    """Every row that counts as a sale, of some customers."""

    table: Table
    spare: tuple[str, ...]
    columns: OrderColumns
    formats: Formats
    customer: Ints
    order: Ints
    time: Ints
    amount: Floats
    """As the file writes it; 0 where it is blank."""
    revenue: Floats
    """The amount less what is known to be tax and shipping."""

    def of_kind(self, kind: str) -> list[str]:
        return [column for column in self.spare if column_kind(self.table, column) == kind]

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The sizes in each column that could be money, also in those with a role."""
        found = {}
        for column in self.table.columns:
            if column != self.columns.amount and column_kind(self.table, column) == "number":
                try:
                    values = np.abs(np.nan_to_num(try_numbers(self.table, column, POINT)[0]))
                except InputError:
                    continue
                if values.max() > 1 or (values % 1).any():
                    found[column] = values
        return found

    @cached_property
    def dates(self) -> dict[str, tuple[Ints, Flags]]:
        """Each spare column of dates, and which of its cells are filled."""
        found = {}
        for column in self.of_kind("date"):
            try:
                moments = read_moments(self.table, column, self.formats)
            except InputError:
                continue
            found[column] = moments.local, moments.known
        return found

    @cached_property
    def labels(self) -> dict[str, tuple[list[str], Ints]]:
        """Each spare column with few values: those values, and every row's place among them."""
        head = self.table.head()
        few = (column for column in self.spare if len(head.text(column).unique()) <= MOST_LABELS)
        found = ((column, *words_of(self.table, column)) for column in few)
        return {name: (words.to_pylist(), codes) for name, words, codes in found if len(words) <= MOST_LABELS}

    def varies_within(self, groups: Ints, values: np.ndarray) -> bool:
        """Whether the values differ within most of the groups that have several rows."""
        each = pd.Series(values).groupby(groups).agg(["size", "nunique"])
        return bool((each["nunique"][each["size"] > 1] > 1).mean() > 0.5)

    def question(self, column: str, finding: str, *replies: Reply) -> Question:
        aside = Reply("order-ignore", column, "Count the orders and their amounts as they stand")
        return Question(f"{self.table.name}, column {column!r}: {finding}", column, [*replies, aside])


def dropping(column: str, label: str) -> Reply:
    return Reply("drop-rows", f"{column}={label}", f"Leave out the rows with {label!r}")


def sample_leftovers(
    table: Table, lines: Lines, columns: OrderColumns, formats: Formats, wanted: Flags
) -> Leftovers:
    """`wanted` marks the log's customers to draw from."""
    money = lines.money
    sale = (lines.customer != BLANK) & wanted[lines.customer] & lines.time.known
    sale &= lines.customer % (1 + int(sale.sum()) // SAMPLE_ROWS) == 0
    if lines.state is not None:
        sale &= lines.state <= State.COUNTED
    if money.amount is not None:
        sale &= money.amount >= 0
    rows = np.flatnonzero(sale)
    amount = np.zeros(len(rows)) if money.amount is None else money.amount[rows]
    revenue = amount - sum(extra[rows] for extra in money.extras)
    if money.subtotal is not None:
        revenue = np.fmin(revenue, money.subtotal[rows])
    order = rows if lines.order is None else np.where(lines.order[rows] == BLANK, rows, lines.order[rows])
    roles = {
        *vars(columns).values(),
        *columns.ignore,
        *columns.charges,
        money.offer.discount,
        money.offer.code,
    }
    return Leftovers(
        replace(table, cells=table.cells.filter(sale), row_numbers=table.row_numbers[rows]),
        tuple(column for column in table.columns if column not in roles and len(rows) >= FEWEST),
        columns,
        formats,
        lines.customer[rows],
        order,
        lines.time.local[rows],
        amount / money.unit,
        revenue / money.unit,
    )
