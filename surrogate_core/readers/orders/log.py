"""An order log, read once and then used for the experiment, its history and the customers to score."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import UNDECIDED, Choices, Formats, OrderColumns
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, NO_TIME, Moments, date_text, read_moments
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.columns import customer_column_for, suggest_order_columns
from surrogate_core.readers.orders.lines import BLANK, read_lines
from surrogate_core.readers.orders.merging import Orders, merge_lines
from surrogate_core.readers.table import Table

STRAY_GAP_DAYS = 28
STRAY_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class OrderLog:
    name: str
    rows_read: int
    columns: OrderColumns
    has_amounts: bool
    ids: pa.Array
    keys: pa.Array
    orders: Orders
    dates_only: bool
    begin: int
    """Midnight before the first order, in seconds since 1970."""
    end: int
    """Midnight after the last day that the log covers."""
    notes: tuple[str, ...]

    def customers_of(self, ids: pa.Array) -> Ints:
        """Each id's place among the log's customers, or BLANK."""
        return np.asarray(pc.index_in(matching_keys(ids), self.keys).fill_null(BLANK))


def read_order_log(
    source: Source, choices: Choices = UNDECIDED, assigned: pa.Array | None = None
) -> OrderLog:
    """`assigned` ids tell which column names the customer, where a log has both ids and e-mail addresses."""
    table, given, rules = read_table(source, choices.formats), choices.order_columns, choices.order_rules
    if given.customer is None and assigned is not None:
        given = replace(given, customer=customer_column_for(table, assigned, given.ignore))
    columns = suggest_order_columns(table, given)
    name, rows, notes = table.name, len(table), table.notes
    lines = read_lines(table, columns, rules, choices.formats)
    # The text of a large log takes more memory than everything that follows.
    del table
    pa.default_memory_pool().release_unused()
    orders = merge_lines(lines, name, columns, rules)
    days = orders.placed[orders.placed != NO_TIME] // DAY
    if rules.log_end is None:
        end = _last_day(days, name, columns) * DAY + DAY
    else:
        end = int(read_date(rules.log_end, "log-end", choices.formats).local[0]) // DAY * DAY + DAY
    notes += lines.notes
    if columns.id is None:
        notes += (f"{name}: there is no order id, so each row counts as one order.",)
    if lines.amount is not None and (unpriced := int((~orders.priced).sum())):
        notes += (f"{name}: {unpriced:,} orders have no amount, and add nothing to spend.",)
    return OrderLog(
        name=name,
        rows_read=rows,
        columns=columns,
        has_amounts=lines.amount is not None,
        ids=lines.ids,
        keys=lines.keys,
        orders=orders,
        dates_only=Moments(orders.placed).dates_only,
        begin=int(days.min()) * DAY,
        end=end,
        notes=notes,
    )


def read_date(text: str, option: str, formats: Formats) -> Moments:
    """One date that a user typed."""
    table = Table(option, pa.table({option: [str(text)]}), np.ones(1, np.int32))
    try:
        moments = read_moments(table, option, formats)
    except InputError:
        moments = Moments(np.array([NO_TIME]))
    if not moments.known.all():
        raise InputError(
            f"The {option.replace('-', ' ')} is {text!r}, not one clear date. Write it as 2025-03-31.",
            option,
        )
    return moments


def _last_day(days: Ints, name: str, columns: OrderColumns) -> int:
    """A mistyped year would turn every period up to it from unobserved into zero."""
    counts = np.bincount(days - days.min())
    active = np.flatnonzero(counts)
    after = len(days) - np.cumsum(counts[active])[:-1]
    gaps = np.diff(active)
    last = int(days.max())
    if not len(gaps):
        return last
    stray = (gaps > max(STRAY_GAP_DAYS, 10 * np.median(gaps))) & (after <= max(1, STRAY_SHARE * len(days)))
    if stray.any():
        place = int(stray.argmax())
        usual, latest = date_text(int(days.min() + active[place]) * DAY), date_text(last * DAY)
        raise AmbiguityError(
            f"{name}, column {columns.time!r}: orders stop on {usual}, except for {after[place]:,} dated "
            f"up to {latest}. Which is the last day that the log covers in full?",
            "log-end",
            columns.time,
            (usual, latest),
        )
    return last
