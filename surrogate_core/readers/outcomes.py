"""Outcome matrices from period columns or from a long table, and the length of their periods."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import BLANK_PERIODS, Formats, Roles
from surrogate_core.domain.cohorts import periods_observed
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.calendar_names import unit_of_days
from surrogate_core.readers.cells.dates import DAY, read_moments
from surrogate_core.readers.cells.ids import read_ids
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.period_names import likeliest_runs, period_runs, span, whole_run
from surrogate_core.readers.period_values import period_values
from surrogate_core.readers.subscriptions.columns import possible_dates
from surrogate_core.readers.table import Table, distinct, flags, listed, same_values
from surrogate_core.readers.totals import parts_of

_TOTAL = re.compile("total|sum|gesamt", re.IGNORECASE)
_MEANINGS = (
    "Does every blank mean no purchases (zero), only those before a filled period (zero-between), "
    "or does a customer's record end at the first blank (unobserved)?"
)


def read_outcomes(table: Table, roles: Roles, formats: Formats) -> tuple[Table, Floats]:
    """A table with one row a customer, and those customers' outcomes."""
    if not roles.outcomes:
        raise _no_outcome(table, roles)
    if roles.period is not None:
        return _from_long(table, roles, roles.period, formats)
    limits.PERIODS.check(len(roles.outcomes), table.name)
    _refuse_skipped_numbers(table, roles.outcomes)
    outcomes = np.empty((len(table), len(roles.outcomes)))
    for period, column in enumerate(roles.outcomes):
        outcomes[:, period] = read_numbers(table, column, formats)
    between = blank_between(outcomes)
    if formats.blank_periods is None and between.any():
        period = int(between.any(axis=0).argmax())
        column = roles.outcomes[period]
        question = f"{table.locate(column, between[:, period])}: blank, though a later period is filled."
        raise AmbiguityError(f"{question} {_MEANINGS}", "blank-periods", column, BLANK_PERIODS)
    if formats.blank_periods is None and len(roles.outcomes) == 1 and _zeros_left_out(outcomes):
        column = roles.outcomes[0]
        question = f"{table.locate(column, np.isnan(outcomes[:, 0]))}: blank, and no outcome is 0."
        raise AmbiguityError(
            f"{question} Does a blank mean zero, or unobserved?",
            "blank-periods",
            column,
            ("zero", "unobserved"),
        )
    return table, period_values(table, _settle_blanks(table, outcomes, between, formats), roles, formats)


def observation_notes(table: Table, outcomes: Floats) -> tuple[str, ...]:
    observed = periods_observed(outcomes)
    unseen, partly = (observed == 0).sum(), ((observed > 0) & (observed < outcomes.shape[1])).sum()
    notes = [
        (unseen, f"left out {unseen:,} customers with no observed period."),
        (partly, f"the last periods of {partly:,} customers are blank, and count as not yet observed."),
    ]
    return tuple(f"{table.name}: {note}" for count, note in notes if count)


def _no_outcome(table: Table, roles: Roles) -> InputError:
    taken = (roles.customer, roles.treatment, roles.period, *roles.signal_columns, *roles.guardrail_columns)
    spare = [name for name in table.columns if name not in taken]
    runs = likeliest_runs(spare)
    if len(runs) > 1:
        question = f"{table.name}: there are several runs of period columns. Which is the outcome?"
        return AmbiguityError(question, "outcome", None, tuple(run.name for run in runs))
    problem = f"{table.name}: there are no period columns such as period_1, period_2."
    if numeric := tuple(name for name in spare if column_kind(table, name) == "number"):
        several = {run.columns: run.name for run in period_runs(numeric) if len(run.columns) > 1}
        for total in (name for name in numeric if _TOTAL.search(name)):
            if parts := parts_of(table, total):
                several.setdefault(parts, span(parts))
        question = f"{problem} Which column{', or run of columns,' * bool(several)} is the outcome?"
        if all(dates := possible_dates(table)):
            question += f" If these are subscriptions, name their end instead, such as {dates[1][0]!r}."
        return AmbiguityError(question, "outcome", None, (*several.values(), *numeric))
    return InputError(f"{problem} Its columns are {listed(table.columns)}. Add the outcomes.")


def _refuse_skipped_numbers(table: Table, columns: tuple[str, ...]) -> None:
    runs = period_runs(columns)
    if len(runs) != 1 or runs[0].columns != columns:
        return
    steps = np.diff(runs[0].numbers)
    if (steps != 1).any():
        place = int((steps != 1).argmax())
        raise InputError(
            f"{table.name}: column {columns[place]!r} is followed by {columns[place + 1]!r}. "
            "Periods must be numbered one by one; add what is missing or rename the columns."
        )


def _from_long(table: Table, roles: Roles, period: str, formats: Formats) -> tuple[Table, Floats]:
    if roles.customer is None or len(roles.outcomes) > 1:
        raise InputError(f"{table.name}: a long table needs a customer column and one outcome column.")
    customers, periods = long_places(table, roles, formats)
    count, length = int(customers.max()) + 1, int(periods.max()) + 1
    limits.PERIODS.check(length, table.name)
    limits.CELLS.check(count * length, table.name)
    cells = customers.astype(np.int64) * length + periods
    table.refuse(
        roles.customer,
        np.bincount(cells)[cells] > 1,
        "duplicate rows for one customer and period. Add them up into one row.",
    )
    outcomes = np.full((count, length), np.nan)
    outcomes[customers, periods] = read_numbers(table, roles.outcomes[0], formats)
    between = blank_between(outcomes)
    if formats.blank_periods is None and (between.any() or _zeros_left_out(outcomes)):
        lacking = np.asarray((between if between.any() else np.isnan(outcomes)).any(axis=1))
        question = f"{table.locate(roles.customer, lacking[customers])}: some periods have no row or a blank."
        raise AmbiguityError(f"{question} {_MEANINGS}", "blank-periods", period, BLANK_PERIODS)
    outcomes, table = (
        _settle_blanks(table, outcomes, between, formats),
        _one_row_each(table, roles, customers),
    )
    return table, period_values(table, outcomes, roles, formats)


def long_places(table: Table, roles: Roles, formats: Formats) -> tuple[Ints, Ints]:
    """For each row of a long table, its customer's place and its period's."""
    _, customers = distinct(read_ids(table, roles.customer or ""))
    return customers, _period_positions(table, roles.period or "", formats)


def _period_positions(table: Table, column: str, formats: Formats) -> Ints:
    text = table.text(column)
    table.refuse(column, flags(pc.equal(text, "")), "the period is blank. Fill it in or remove the row.")
    words, codes = distinct(text)
    if len(words) == 1:
        return np.zeros(len(table), dtype=np.int64)
    labels = words.slice(0, limits.PERIODS.most + 1).to_pylist()
    if len(labels) == len(words) and (run := whole_run(labels)) and run.calendar_unit:
        numbers = np.array([run.numbers[run.columns.index(label)] for label in labels])
        return np.asarray(numbers - numbers.min())[codes]
    if column_kind(table, column) == "date":
        moments = read_moments(table, column, formats)
        table.refuse(column, ~moments.known, "the period is blank. Fill it in or remove the row.")
        dates, positions = np.unique(moments.local, return_inverse=True)
        steps = np.diff(dates)
        if len(steps) and steps.max() > 1.2 * steps.min():
            raise InputError(
                f"{table.name}, column {column!r}: the dates are not evenly spaced. "
                "Number the periods from each customer's start, or read the file as an order log."
            )
        return positions
    found = pc.struct_field(pc.extract_regex(words, r"^[\pL_ ]*(?P<number>\d{1,6})(?:[.,]0+)?$"), "number")
    table.refuse(column, flags(found.is_null())[codes], "not a period. Number the periods 1, 2, 3 and so on.")
    numbers = found.cast(pa.int64()).to_numpy()
    return np.asarray(numbers - numbers.min())[codes]


def _one_row_each(table: Table, roles: Roles, customers: Ints) -> Table:
    """Each customer's first filled value in every column that describes the customer."""
    _, first = np.unique(customers, return_index=True)
    columns = {}
    for column in table.columns:
        rows = first.copy()
        if column not in (roles.period, roles.customer, *roles.outcomes):
            codes, is_filled = same_values(table.text(column))
            filled = np.flatnonzero(is_filled)
            owners, earliest = np.unique(customers[filled], return_index=True)
            rows[owners] = filled[earliest]
            if column in (roles.treatment, roles.propensity, roles.margin, roles.cost, *roles.covariates):
                differs = np.zeros(len(table), dtype=bool)
                differs[filled] = codes[filled] != codes[rows[customers[filled]]]
                table.refuse(
                    column,
                    differs,
                    "differs from this customer's other rows. Give one value, or leave it out.",
                    "ignore",
                )
        columns[column] = table.cells[column].take(rows)
    return Table(table.name, pa.table(columns), table.row_numbers[first])


def blank_between(outcomes: Floats) -> Flags:
    blank = np.isnan(outcomes)
    return np.asarray(blank & np.logical_or.accumulate(~blank[:, ::-1], axis=1)[:, ::-1])


def _zeros_left_out(outcomes: Floats) -> bool:
    return bool(np.isnan(outcomes).any() and not (outcomes == 0).any() and not np.isnan(outcomes).all())


def _settle_blanks(table: Table, outcomes: Floats, between: Flags, formats: Formats) -> Floats:
    filled_periods = np.flatnonzero(~np.isnan(outcomes).all(axis=0))
    if not len(filled_periods):
        raise InputError(f"{table.name}: every outcome is blank. Fill in at least the first period.")
    # Periods that nobody has reached say nothing, whatever other blanks mean.
    reached = filled_periods[-1] + 1
    outcomes, between = outcomes[:, :reached], between[:, :reached]
    if formats.blank_periods == "zero":
        return np.nan_to_num(outcomes)
    if formats.blank_periods == "zero-between":
        return np.where(between, 0.0, outcomes)
    if formats.blank_periods == "unobserved":
        return np.where(np.logical_or.accumulate(np.isnan(outcomes), axis=1), np.nan, outcomes)
    return outcomes


def period_length(table: Table, roles: Roles, formats: Formats) -> str | None:
    """Of a table whose outcomes have been read, so that its periods are known to be evenly spaced."""
    if (column := roles.period) is None:
        return _unit(roles.outcomes)
    if unit := _unit(tuple(table.text(column).unique().to_pylist())):
        return unit
    if column_kind(table, column) == "date":
        moments = read_moments(table, column, formats)
        steps = np.diff(np.unique(moments.local[moments.known]))
        return unit_of_days(round(steps[0] / DAY)) if len(steps) else None
    name = re.sub(r"(?i)[ _]?(number|no|index)$", "", column)
    return _unit((f"{name} 1", f"{name} 2"))


def _unit(names: tuple[str, ...]) -> str | None:
    run = whole_run(names)
    # A letter alone, as in `y1` or `d1`, need not be a unit.
    sure = run is not None and (run.calendar_unit or run.rank > 2)
    return run.unit if run and sure and run.unit != "period" else None
