"""Subscribers as they stood on a day, one row each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.dates import months_begun, months_completed
from surrogate_core.readers.table import Table

PRICE, TENURE, RENEWAL, LIFETIME = "monthly_price", "months_subscribed", "months_to_renewal", "lifetime"
DERIVED = (PRICE, TENURE, RENEWAL)
MOST_MONTHS = 60


def in_force(book: Book, day: Ints, signs_up: Flags) -> Ints:
    """The subscription that describes each customer: not a later one, which the offer may have sold."""
    running = book.pick(book.running(day), last=True)
    earlier = book.pick(book.start < day[book.customer], last=True)
    first = book.pick(np.ones(len(book.start), bool), last=False)
    return np.where(signs_up, first, np.where(running >= 0, running, earlier))


def derived(book: Book, day: Ints, places: Ints) -> dict[str, Floats]:
    """`places` are from `in_force`."""
    running, known = book.running(day), places >= 0
    total = np.bincount(book.customer, book.price * running, len(day))
    first_bill, term = book.first_bill[places], book.term[places]
    values = {
        PRICE: np.where(book.has(running), total, book.price[places]),
        TENURE: (months_begun(book.first_start, day + 1) - 1).clip(0),
        RENEWAL: -months_begun(first_bill, day) % term,
    }
    return {name: np.where(known, each, np.nan) for name, each in values.items()}


def rows_of(book: Book, places: Ints) -> Table:
    """The file's row of each of these subscriptions, and a blank one for -1."""
    rows = book.rows[places]
    cells = book.table.cells.take(pa.array(rows, mask=places < 0))
    return replace(book.table, cells=cells, row_numbers=book.table.row_numbers[rows], notes=())


def with_columns(table: Table, columns: Mapping[str, np.ndarray | pa.Array | pa.ChunkedArray]) -> Table:
    """They replace any of the same name."""
    cells = table.without({table.find(name) for name in columns}).cells
    parts = dict(zip(cells.column_names, cells.columns, strict=True))
    for name, values in columns.items():
        parts[name] = pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else values
    return replace(table, cells=pa.table(parts))


def described(book: Book, day: Ints, signs_up: Flags, price_names: Iterable[str | None]) -> Table:
    """Every column of the file, with the derived ones and the monthly price under each of these names."""
    places = in_force(book, day, signs_up)
    values = derived(book, day, places)
    return with_columns(
        rows_of(book, places), values | dict.fromkeys(filter(None, price_names), values[PRICE])
    )


def period_columns(book: Book, day: Ints, last_day: int) -> tuple[dict[str, Floats], Floats, Ints]:
    """Each month's revenue, the lifetimes, and how many months each customer has completed."""
    observed = months_completed(day, last_day).clip(max=MOST_MONTHS)
    limits.CELLS.check(len(day) * int(observed.max()), book.table.name)
    revenue, lifetime = book.payments(day, observed)
    stem = "revenue_month" if book.in_money else "paid_month"
    return {f"{stem}_{place + 1}": each for place, each in enumerate(revenue.T)}, lifetime, observed
