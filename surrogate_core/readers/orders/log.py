"""An order log, read once and then used for the experiment, its history and the customers to score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.campaign import Habit
from surrogate_core.domain.choices import UNDECIDED, Choices, Formats, OrderColumns
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import DAY, NO_TIME, Moments, date_text, read_moments
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.files.memory import release_memory
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.orders.columns import customer_column_for, suggest_order_columns
from surrogate_core.readers.orders.continuity import WEEK, require_continuous
from surrogate_core.readers.orders.coverage import covered_days, ends_midday
from surrogate_core.readers.orders.exports import recognise
from surrogate_core.readers.orders.habits import find_habits, rows_of_habits
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.orders.leftover_amounts import ask_about_amounts
from surrogate_core.readers.orders.leftover_labels import ask_about_labels, ask_about_sources, ask_about_time
from surrogate_core.readers.orders.leftovers import Leftovers, sample_leftovers
from surrogate_core.readers.orders.lines import Lines, read_lines
from surrogate_core.readers.orders.links import ask_about_links
from surrogate_core.readers.orders.merging import ALWAYS, NEVER, Orders, merge_lines
from surrogate_core.readers.orders.money import OfferColumns
from surrogate_core.readers.orders.repeats import (
    ask_about_children,
    ask_about_copies,
    ask_about_double_clicks,
    ask_about_paging,
    ask_about_repeats,
)
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.orders.zones import on_clock_of, require_zone
from surrogate_core.readers.table import Table, flags


@dataclass(frozen=True, eq=False)
class OrderLog:
    name: str
    sheet: str | None
    rows_read: int
    columns: OrderColumns
    ids: pa.Array
    keys: pa.Array
    orders: Orders
    dates_only: bool
    begin: int
    """Midnight before the first order, in seconds since 1970."""
    end: int
    """Midnight after the last day that the log covers."""
    ends_midday: bool
    notes: tuple[str, ...]
    export: str | None
    zone: str | None
    traits: Mapping[str, tuple[Ints, Table]]
    """For each covariate of the group list that the log has too: some customers, and a row for each."""
    offer: OfferColumns
    currency: str | None
    leftovers: Leftovers
    """Kept for the questions that only a test's arms can raise."""

    def customers_of(self, ids: pa.Array) -> Ints:
        """Each id's place among the log's customers, or BLANK."""
        return np.asarray(pc.index_in(matching_keys(ids), self.keys).fill_null(BLANK))


def read_order_log(
    source: Source,
    choices: Choices = UNDECIDED,
    assigned: pa.Array | None = None,
    groups: Table | None = None,
    habits: tuple[Habit, ...] | None = (),
) -> OrderLog:
    """Read a log, or ask about a column or a hole that could change what it shows.

    The ids `assigned` in the group list, `groups`, tell which column names the customer. `habits` are
    those to look up, or None to find them.
    """
    table = open_file("orders", source, choices)
    given, rules = choices.order_columns, choices.order_rules
    if given.customer is None and assigned is not None:
        given = replace(given, customer=customer_column_for(table, assigned, given.ignore))
    columns = suggest_order_columns(table, given)
    name, rows, notes, sheet = table.name, len(table), table.notes, table.sheet
    export = recognise(table)
    if rules.log_zone is not None:
        require_zone(rules.log_zone, "log-zone")
    with choices.reading("orders") as own:
        lines = read_lines(table, columns, export, rules, own.formats)
    leftovers = _accounted_for(table, lines, columns, choices, assigned, groups)
    roles = choices.roles
    shared = {trait: table.find(trait) for trait in (*roles.covariates, roles.margin, roles.cost) if trait}
    traits = {
        trait: _first_values(table, column, lines)
        for trait, column in shared.items()
        if column is not None and column not in columns.ignore
    }
    labelled = rows_of_habits(table, find_habits(leftovers) if habits is None else habits)
    # The text of a large log takes more memory than everything that follows.
    del table, source
    release_memory()
    orders = merge_lines(lines, columns, rules, labelled)
    release_memory()
    dates_only = Moments(orders.placed).dates_only
    if rules.start_zone is not None and orders.offset is not None and not dates_only:
        orders = _in_zone(orders, require_zone(rules.start_zone, "start-zone"))
    dated, days = orders.placed != NO_TIME, orders.placed // DAY
    # Charges that are only queued lie in the future, where the log shows no sales yet.
    settled = days[dated & (orders.state != State.FAILED)]
    queued = len(settled) > 0 and days.max() > settled.max() + WEEK
    happened = dated & (days <= settled.max()) if queued else dated
    first, last = covered_days(days[happened])
    stray = happened & ((days < first) | ((days > last) & (rules.log_end is None)))
    orders.state[stray], orders.void_from[stray] = State.STRAY_DATE, ALWAYS
    tested = None if assigned is None else flags(pc.is_in(lines.keys, matching_keys(assigned)))
    require_continuous(name, orders, columns, rules, last, tested)
    if export.name:
        notes += (f"{name}: recognised as {export.name}.",)
    if stray.any():
        notes += (
            f"{name}: left out {stray.sum():,} orders dated well outside the rest, which run from "
            f"{date_text(first * DAY)} to {date_text(last * DAY)}.",
        )
    if rules.log_end is not None:
        last = int(read_date(rules.log_end, "log-end", choices.formats).local[0]) // DAY
    notes += lines.notes
    if columns.id is None and rules.one_order_per != "time":
        notes += (f"{name}: there is no order id, so each row counts as one order.",)
    if columns.amount and (unpriced := int((~orders.priced & (orders.state == State.COUNTED)).sum())):
        notes += (f"{name}: {unpriced:,} orders have no amount, and add nothing to spend.",)
    return OrderLog(
        name=name,
        sheet=sheet,
        rows_read=rows,
        columns=columns,
        ids=lines.ids,
        keys=lines.keys,
        orders=orders,
        dates_only=dates_only,
        begin=first * DAY,
        end=last * DAY + DAY,
        ends_midday=rules.log_end is None and ends_midday(orders.placed[dated], last, dates_only),
        notes=notes,
        export=export.name or None,
        zone=lines.zone,
        traits=traits,
        offer=lines.money.offer,
        currency=lines.money.currency,
        leftovers=leftovers,
    )


def _accounted_for(
    table: Table,
    lines: Lines,
    columns: OrderColumns,
    choices: Choices,
    assigned: pa.Array | None,
    groups: Table | None,
) -> Leftovers:
    """The columns without a role, once none of them is seen to change the orders or their revenue."""
    tested = np.ones(len(lines.ids) + 1, bool)
    if assigned is not None:
        tested[:-1] = flags(pc.is_in(lines.keys, matching_keys(assigned)))
    sales = sample_leftovers(table, lines, columns, choices.formats_of("orders"), tested)
    if assigned is not None:
        ask_about_links(table, lines, sales, tested, groups)
    ask_about_time(sales)
    ask_about_children(
        sales, has_refunds=bool(lines.money.amount is not None and (lines.money.amount < 0).any())
    )
    ask_about_labels(sales)
    ask_about_repeats(sales)
    ask_about_sources(sales)
    ask_about_double_clicks(sales, choices.order_rules)
    ask_about_paging(table, columns.id, choices.order_rules)
    ask_about_copies(sales, choices.order_rules)
    # What a known export's amount holds is known, and one that the user names is taken as it stands.
    if not lines.export.name and choices.order_columns.amount is None:
        ask_about_amounts(sales)
    return sales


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


def _first_values(table: Table, column: str, lines: Lines) -> tuple[Ints, Table]:
    """The customers who have a value, and the earliest one of each, which a campaign cannot have changed."""
    words, codes = words_of(table, column)
    rows = np.flatnonzero(
        flags(pc.not_equal(words, ""))[codes] & (lines.customer != BLANK) & lines.time.known
    )
    first = pd.Series(lines.time.local[rows], rows).groupby(lines.customer[rows]).idxmin()
    cells = replace(table, cells=table.cells.select([column]))
    return first.index.to_numpy(), cells.take(first.to_numpy(np.int64))


def _in_zone(orders: Orders, zone: tzinfo) -> Orders:
    moved = on_clock_of(Moments(orders.placed, orders.offset), zone)
    shift = np.where(np.abs(orders.void_from) == NEVER, 0, moved.local - orders.placed)
    return replace(orders, placed=moved.local, offset=moved.offset, void_from=orders.void_from + shift)
