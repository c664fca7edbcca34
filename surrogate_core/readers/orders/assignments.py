"""The list of who was in which arm, and from when."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import DATE_ORDERS, STARTS_FROM, Choices, Formats, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import arm_labels, label_key, only_one_arm
from surrogate_core.readers.cells.dates import DAY, Moments, date_text, read_moments
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.draws import ask_about_repeats
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import suggest_order_columns
from surrogate_core.readers.orders.log import read_date
from surrogate_core.readers.orders.zones import require_zone, with_stated_zone
from surrogate_core.readers.roles import has_repeats, no_treatment_column, suggest_roles
from surrogate_core.readers.table import Table, distinct
from surrogate_core.readers.unsuited import left_out

# These could as well be the day of a sign-up, or of the export.
_ANY_DATE = ("date", "timestamp", "time", "datetime")
# A testing tool's list of exposures, in which the timestamp can only be the exposure's.
_EXPOSURE_MARKS = ("variation_id", "experiment_id", "variation_key", "experiment_key")


@dataclass(frozen=True, eq=False)
class Assignments:
    table: Table
    """One row a customer."""
    roles: Roles
    treatment: str
    ids: pa.Array
    start: Moments
    zone: str | None
    notes: tuple[str, ...]
    unused: dict[str, str]
    """Why each of these columns is no covariate."""


def read_assignments(source: Source, choices: Choices) -> Assignments:
    table = read_table(source, choices.formats)
    roles = suggest_roles(table, choices.roles, assignments=True)
    customer, treatment = customer_and_arm(table, roles)
    # One label beside blanks, as in a column of crosses, is refused for its blanks.
    has_blanks = "" in table.text(treatment).unique().to_pylist()
    if len(labels := arm_labels(table, treatment)) == 1 and not has_blanks:
        raise only_one_arm(f"{table.name}, column {treatment!r}", labels)
    reasons = {entry.column: entry.reason for entry in left_out(table, roles)}
    notes, ids = table.notes, read_ids(table, customer)
    roles = without_vague_start(table, roles, choices)
    start, zone = read_starts(table, roles.start, choices)
    first = first_rows(table, distinct(matching_keys(ids))[1], treatment, start.in_utc())
    if len(first) < len(table):
        notes += (f"{table.name}: {len(table) - len(first):,} rows repeat a customer; the earliest is used.",)
    start = Moments(start.local[first], None if start.offset is None else start.offset[first])
    return Assignments(
        table.take(first), roles, treatment, ids.take(first).combine_chunks(), start, zone, notes, reasons
    )


def customer_and_arm(table: Table, roles: Roles) -> tuple[str, str]:
    """Return the two columns that every group list needs, or ask for them."""
    if roles.customer is None:
        question = f"{table.name}: there is no column 'customer_id'. Which column names the customer?"
        raise AmbiguityError(question, "customer", None, table.columns)
    if roles.treatment is None:
        raise no_treatment_column(table, roles)
    ask_about_repeats(table, roles)
    return roles.customer, roles.treatment


def without_vague_start(table: Table, roles: Roles, choices: Choices) -> Roles:
    """Drop a suggested start column that could hold any date."""
    vague = roles.start in named(table, _ANY_DATE) and not named(table, _EXPOSURE_MARKS)
    return replace(roles, start=None) if vague and choices.roles.start is None else roles


def first_rows(table: Table, customers: Ints, treatment: str, times: Ints) -> Ints:
    """Return each customer's earliest row, in order of their codes. All their rows must name one arm."""
    by_time = np.argsort(times, kind="stable")
    _, earliest, places = np.unique(customers[by_time], return_index=True, return_inverse=True)
    if len(earliest) < len(table):
        words, codes = distinct(table.text(treatment))
        arms = np.array([label_key(label) for label in words.to_pylist()], dtype=object)[codes][by_time]
        problem = "duplicate customers with different arms. Remove them, since neither arm describes them."
        table.refuse(treatment, (arms != arms[earliest][places])[np.argsort(by_time)], problem)
    return by_time[earliest]


def refuse_swapped(orders: Source, assignments: Source, choices: Choices) -> None:
    """Raise if the log has the arms and the list has the orders."""
    try:
        listed = read_table(assignments, choices.formats).head()
        columns = suggest_order_columns(listed)
        if not (columns.time and (columns.amount or columns.id or has_repeats(listed, columns.customer))):
            return
        log = read_table(orders, choices.formats).head()
        roles = suggest_roles(log, Roles(treatment=choices.roles.treatment), assignments=True)
    except InputError:
        return
    if roles.treatment and not listed.find(roles.treatment) and not has_repeats(log, roles.customer):
        raise InputError(
            f"The order log and the group list seem to be swapped: {log.name} says who was treated "
            f"({roles.treatment!r}), and {listed.name} holds orders. Give them the other way round.",
            "orders",
            "assignments",
        )


def read_starts(table: Table, column: str | None, choices: Choices) -> tuple[Moments, str | None]:
    """Return each row's start, from the column or from the one date given, and its time zone."""
    rules = choices.order_rules
    if rules.start_zone is not None:
        require_zone(rules.start_zone, "start-zone")
    if rules.start is None or (rules.start_from == "list" and column is not None):
        starts = _own_starts(table, column, choices)
        # A zone that varies by row is where the customer lives, not the clock of the export.
        homes = tuple(name for name in table.columns if len(table.head().text(name).unique()) > 1)
        return with_stated_zone(table, column or "", starts, rules.start_zone, ignore=homes)
    start = read_date(rules.start, "start", choices.formats)
    if column is not None and rules.start_from is None:
        _refuse_other_days(table, column, int(start.local[0]), choices.formats)
    offset = None if start.offset is None else start.offset.repeat(len(table))
    starts = Moments(start.local.repeat(len(table)), offset)
    return with_stated_zone(table, "", starts, rules.start_zone, ignore=table.columns)


def _refuse_other_days(table: Table, column: str, start: int, formats: Formats) -> None:
    for order in DATE_ORDERS:
        try:
            own = read_moments(table, column, replace(formats, date_order=formats.date_order or order))
        except InputError:
            # A column that cannot be read has no dates to override.
            return
        days = own.local[own.known] // DAY
        if (days == start // DAY).all():
            return
    raise AmbiguityError(
        f"{table.name}, column {column!r}: {(days != start // DAY).sum():,} customers have a start other "
        f"than {date_text(start)}, which was given for everyone. Do the list's dates hold, or the one given?",
        "start-from",
        column,
        STARTS_FROM,
    )


def _own_starts(table: Table, column: str | None, choices: Choices) -> Moments:
    if column is None:
        problem = f"{table.name}: there is no column 'start_date'."
        if dates := tuple(name for name in table.columns if column_kind(table, name) == "date"):
            question = (
                f"{problem} A date such as {dates[0]!r} may be a sign-up's or the export's. "
                "Unless one start date holds for all, which column has the campaign's start?"
            )
            raise AmbiguityError(question, "start-column", None, dates)
        raise InputError(f"{problem} Add one, or give one start date for everyone.", "start")
    starts = read_moments(table, column, choices.formats)
    if (given := choices.order_rules.start) is not None:
        filled = np.where(starts.known, starts.local, read_date(given, "start", choices.formats).local)
        return replace(starts, local=filled)
    problem = "the start is blank. Control customers need one too: when they would have been treated."
    table.refuse(column, ~starts.known, problem, "start")
    return starts
