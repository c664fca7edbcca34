"""An event log's rows as arrays, on the clock of the order log beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import NONE, Choices, EventChoices, OrderColumns
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.dates import DAY, NO_TIME, Moments
from surrogate_core.readers.cells.numbers import GAPS
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.files.memory import release_memory
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import customer_column_for, suggest_order_columns
from surrogate_core.readers.orders.continuity import require_no_gap
from surrogate_core.readers.orders.coverage import QUIET_GAPS, covered_days, ends_midday
from surrogate_core.readers.orders.identifiers import read_customers, words_of
from surrogate_core.readers.orders.lines import read_times
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.starts import HOUR
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.orders.zones import find_zone, offsets, require_zone, with_stated_zone
from surrogate_core.readers.table import Table, spelling_key

ONE_KIND = "events"
_TIMES = ("event_time", "occurred_at")
_KINDS = ("event_name", "event", "event_type", "ereignis", "action", "activity", "metric", "type", "name")
_ORDERS_FOR_ZONE = 100_000


@dataclass(frozen=True, eq=False)
class EventLog:
    name: str
    sheet: str | None
    columns: EventChoices
    ids: pa.Array
    kinds: tuple[str, ...]
    rows: pd.DataFrame
    """Each event's `customer` and `kind`, as places in `ids` and `kinds`, and when it was `placed`."""
    dates_only: bool
    begin: int
    end: int
    """The span that it covers in full, in seconds since 1970."""
    notes: tuple[str, ...]


def read_event_log(
    source: Source, choices: Choices, assigned: pa.Array, log: OrderLog, in_utc: bool, zone: str | None
) -> EventLog:
    """`in_utc` and `zone` describe the clock that the orders and the starts share."""
    table, said = open_file("events", source, choices), choices.events
    name, sheet, notes = table.name, table.sheet, table.notes
    customer_column, time_column, clock = _columns(table, said, assigned)
    kind_column = _kind_column(table, said, (customer_column, time_column))
    kinds, kind = _kinds(table, kind_column)
    ids, _, customer = read_customers(table, customer_column, None)
    if said.zone is not None:
        require_zone(said.zone, "event-zone")
    with choices.reading("events") as own:
        time = read_times(table, time_column, clock, own.formats, "event-time")
    time, _ = with_stated_zone(table, time_column, time, said.zone, choices.order_rules.log_zone)
    del table, source
    release_memory()

    dates_only, dated = time.dates_only, time.known
    shift = None if dates_only else _shift(time, log, in_utc, zone)
    if shift is None and time.offset is not None and not dates_only:
        notes += (f"{name}: its times state a zone and the orders do not, so they are compared as written.",)
    placed = time.local if shift is None else time.local + shift
    begin, end = _span(time.local[dated], dates_only)
    days = time.local[dated & (time.local >= begin) & (time.local < end)] // DAY
    require_no_gap(name, days, int(days.max(initial=0)), "events", choices.order_rules)
    if shift is not None:
        end += int(shift[time.local.argmax()])
    usable = dated & (customer != BLANK) & (kind != BLANK)
    if lost := int((~usable).sum()):
        notes += (f"{name}: left out {lost:,} events without a customer, a time or a name.",)
    if kind_column is None and said.name is None:
        notes += (f"{name}: no column such as 'event_name' names the events, so all are of one kind.",)
    rows = pd.DataFrame({"customer": customer, "kind": kind, "placed": placed}, copy=False)
    columns = EventChoices(customer_column, time_column, kind_column or said.name, said.zone)
    return EventLog(
        name, sheet, columns, ids, kinds, rows[usable] if lost else rows, dates_only, begin, end, notes
    )


def _columns(table: Table, said: EventChoices, assigned: pa.Array) -> tuple[str, str, str | None]:
    """The customer, the time and perhaps the time of day, found as an order log's are."""
    given = OrderColumns(
        said.customer or customer_column_for(table, assigned, ()),
        said.time or next(iter(named(table, _TIMES)), None),
    )
    found = suggest_order_columns(table.head(), given)
    if found.customer is None:
        question = f"{table.name}: there is no column 'customer_id'. Which column names the customer?"
        raise AmbiguityError(question, "event-customer", None, table.columns)
    if found.time is None:
        question = f"{table.name}: there is no column 'event_time'. Which column holds the event's time?"
        raise AmbiguityError(question, "event-time", None, table.columns)
    return found.customer, found.time, found.clock


def _kind_column(table: Table, said: EventChoices, taken: tuple[str, ...]) -> str | None:
    if said.name is None:
        filled = (column for column in named(table, _KINDS, taken) if column_kind(table, column) != "empty")
        return next(filled, None)
    return None if said.name == NONE else table.require(said.name)


def _kinds(table: Table, column: str | None) -> tuple[tuple[str, ...], Ints]:
    """The names as first spelled, and every row's place among them. Case and spacing do not count."""
    if column is None:
        return (ONE_KIND,), np.zeros(len(table), np.int16)
    words, codes = words_of(table, column)
    limits.EVENT_NAMES.check(len(words), f"{table.name}, column {column!r}")
    labels = words.to_pylist()
    spelled: dict[str, str] = {}
    for label in labels:
        if label.casefold() not in GAPS:
            spelled.setdefault(spelling_key(label), label)
    places = {key: place for place, key in enumerate(spelled)}
    merged = np.array([places.get(spelling_key(label), BLANK) for label in labels], np.int16)
    return tuple(spelled.values()), merged[codes]


def _shift(time: Moments, log: OrderLog, in_utc: bool, zone: str | None) -> Ints | None:
    """What puts each event on the shared clock. Times without a zone are written as the orders' are."""
    if time.offset is None:
        return -_offsets_of_orders(log, time.local) if in_utc else None
    if in_utc:
        return -time.offset
    if known := find_zone(zone or ""):
        return offsets(time.in_utc(), known, in_utc=True) - time.offset
    return None if log.orders.offset is None else _offsets_of_orders(log, time.in_utc()) - time.offset


def _offsets_of_orders(log: OrderLog, times: Ints) -> Ints:
    """A log that writes +01:00 and +02:00 names no zone, but shows when its clocks changed."""
    placed, offset = log.orders.placed, log.orders.offset
    assert offset is not None
    rows = np.flatnonzero(placed != NO_TIME)[:: len(placed) // _ORDERS_FOR_ZONE + 1]
    rows = rows[placed[rows].argsort()]
    rows = rows[np.r_[True, np.diff(offset[rows]) != 0]]
    return offset[rows][(np.searchsorted(placed[rows], times, side="right") - 1).clip(0)]


def _span(times: Ints, dates_only: bool) -> tuple[int, int]:
    first, last = covered_days(times // DAY)
    begin, end = first * DAY, last * DAY + DAY
    # A log of rare events may be whole although its first and last days are empty.
    quiet = QUIET_GAPS * (end - begin) // len(times)
    if ends_midday(times, last, dates_only):
        end = last * DAY if dates_only else min(end, int(times[times < end].max()) + HOUR)
    return begin - quiet // DAY * DAY, end + quiet // DAY * DAY
