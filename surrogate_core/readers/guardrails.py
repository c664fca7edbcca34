"""Which columns of a customer table or group list count harm, and each customer's events in them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import NONE, Choices, Formats, Roles
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import DAY, read_moments
from surrogate_core.readers.cells.numbers import GAPS, NO, YES, is_one_of, try_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.direction import BAD, TURNING
from surrogate_core.readers.design.later_columns import FEW_BLANKS
from surrogate_core.readers.design.names import named_as_earlier, says, words_of
from surrogate_core.readers.design.settling import timings
from surrogate_core.readers.outcomes import long_places
from surrogate_core.readers.period_names import period_runs
from surrogate_core.readers.role_names import START_NAMES, taken_columns
from surrogate_core.readers.signal_names import columns_fitting
from surrogate_core.readers.table import Table, flags, listed

_HARM = rf"{BAD}|return(s|ed)\b"
_NO_EVENTS = r"rate|share|score|risk|prob|propens|likel|amount|value|fee|reason|polic|since|visit|page|view"
# Whoever had done this before the start would not have been in the test.
_ONLY_LATER = r"unsub|opt(ed)? ?out|spam|d(é|e)sabonn"
# In standard errors. It lies below the rise at which a guardrail is warned of.
RISE = 2.0
MOST_STATUSES = 12


class Guardrails(NamedTuple):
    roles: Roles
    events: dict[str, Floats]
    notes: tuple[str, ...]


def harm_named(name: str) -> str | None:
    """Return the word by which a column or an event seems to count harm after the start, if it has one."""
    # `complaints_after_start` counts harm, whereas `revenue_after_refunds` does not.
    words = words_of(name).partition(" after")[0]
    found = re.search(rf"\b(?:{_HARM})", words)
    return (
        found[0] if found and not (named_as_earlier(name) or says(words, f"{TURNING}|{_NO_EVENTS}")) else None
    )


def named_guardrails(roles: Roles) -> list[str]:
    return [name for name in dict.fromkeys(roles.guardrails) if name != NONE]


def read_guardrails(
    table: Table,
    roles: Roles,
    given: Choices,
    treated: Flags,
    kept: Flags,
    in_periods: Callable[[Ints], Flags] | None = None,
) -> Guardrails:
    """Count the `kept` customers' events, and take their columns from the covariates.

    `in_periods` tells which of those customers' dates count. Names that fit no column are passed over.
    """
    named, timing, treated = named_guardrails(roles), timings(table, given), treated[kept]
    sure = {
        name: found for name in (*named, *roles.sought_guardrails) if (found := columns_fitting(table, name))
    }
    vouched = {*map(table.find, given.roles.covariates), *(name for name in timing if timing[name])}
    likely = {} if roles.guardrails else _likely(table, roles, vouched)
    events, notes, aside = dict[str, Floats](), list[str](), [*roles.guardrail_columns]
    for name, columns in (sure | likely).items():
        # `complaints` may as well be last year's. It stays a trait unless the offer raises it.
        trait = name not in sure and all(each in roles.covariates and each not in timing for each in columns)
        trait = trait and not says(name, _ONLY_LATER)
        try:
            counts = _counts(table, columns, roles, given.formats, kept, in_periods)
            _refuse_reversed(table, name, counts[~treated])
            blanks = _blank_note(f"{table.name}: the guardrail {name!r}", counts, treated)
        except InputError as error:
            if name in named:
                raise
            notes += [f"{name!r} is not used as a guardrail. {error.message}"] * (not trait)
            continue
        counts = np.nan_to_num(counts)
        if name in sure or (
            counts.any() and not (counts % 1).any() and (not trait or _rises(counts, treated))
        ):
            events[name], notes, aside = counts, notes + blanks, [*aside, *columns]
    covariates = tuple(name for name in roles.covariates if name not in aside)
    roles = replace(roles, guardrail_columns=tuple(dict.fromkeys(aside)), covariates=covariates)
    return Guardrails(roles, events, tuple(notes))


def require_guardrails(
    roles: Roles, found: Collection[str], table: Table, others: Iterable[str] = ()
) -> None:
    """`others` are what else could have been named."""
    if missing := [name for name in named_guardrails(roles) if name not in found]:
        raise InputError(
            f"{table.name}: there is no column for the guardrail {listed(missing)}. Choose among "
            f"{listed([*others, *table.columns], 30)}.",
            "guardrail",
        )


def with_guardrails(experiment: Experiment, roles: Roles, events: Mapping[str, Floats]) -> Experiment:
    """Named ones keep their order, which their costs follow. Too many that were only found stop nothing."""
    names = named_guardrails(roles) or [*events][: limits.GUARDRAILS.most]
    return replace(experiment, metrics={name: events[name] for name in names}, guardrails=tuple(names))


def _likely(table: Table, roles: Roles, vouched: set[str | None]) -> dict[str, tuple[str, ...]]:
    """Return the columns, and runs of them, whose name or values tell of another harm than the outcome."""
    taken, own = taken_columns(roles) | vouched, {None, *map(harm_named, roles.outcomes)}
    spare = [
        name
        for name in table.columns
        if name not in taken and {harm_named(name), *_harmful_statuses(table, name).values()} - own
    ]
    runs = {run.name: run.columns for run in period_runs(spare) if len(run.columns) > 1}
    return {name: (name,) for name in spare if not any(name in run for run in runs.values())} | runs


def _counts(
    table: Table,
    columns: tuple[str, ...],
    roles: Roles,
    formats: Formats,
    kept: Flags,
    in_periods: Callable[[Ints], Flags] | None,
) -> Floats:
    """Return each kept customer's events, or NaN if nothing is known of them."""
    if roles.period is None:
        own = table.where(kept)
        cells = np.column_stack([_cells(own, name, roles, formats, in_periods) for name in columns])
    else:
        customers, periods = long_places(table, roles, formats)
        cells = np.full((len(kept), periods.max() + 1, len(columns)), np.nan)
        cells[customers, periods] = np.column_stack([_cells(table, name, roles, formats) for name in columns])
        cells = cells[kept].transpose(0, 2, 1)
    cells = cells.reshape(len(cells), -1, cells.shape[-1])
    if (blank := np.isnan(cells)).all():
        problem = "this guardrail is empty. Fill it in, with 0 for no event."
        raise InputError(f"{table.name}, column {listed(columns, 3)}: {problem}", "guardrail")
    filled = np.nan_to_num(cells)
    # A file that writes no 0 leaves a blank for it.
    marks_none = (cells == 0).any()
    # What never falls is a status or a running total, and not each period's own events.
    falls = (np.diff(cells if marks_none else filled) < 0).any()
    total = (filled.sum(axis=2) if falls else filled.max(axis=2)).sum(axis=1)
    return np.where(blank.all(axis=(1, 2)) & marks_none, np.nan, total)


def _cells(
    table: Table,
    column: str,
    roles: Roles,
    formats: Formats,
    in_periods: Callable[[Ints], Flags] | None = None,
) -> Floats:
    if column_kind(table, column) == "date":
        dates = read_moments(table, column, formats)
        if in_periods is not None:
            return in_periods(np.where(dates.known, dates.local, 0)) * 1.0
        start = table.first_of(filter(None, [roles.start, *START_NAMES]))
        if start is None or column_kind(table, start) != "date":
            return dates.known * 1.0
        return (dates.known & (dates.local // DAY >= read_moments(table, start, formats).local // DAY)) * 1.0
    text = table.text(column)
    if statuses := _harmful_statuses(table, column):
        return np.where(is_one_of(text, GAPS), np.nan, flags(pc.is_in(text, pa.array([*statuses]))))
    if is_one_of(text.unique(), YES + NO + GAPS).all():
        return np.where(is_one_of(text, GAPS), np.nan, is_one_of(text, YES))
    values, unreadable = try_numbers(table, column, formats)
    remedy = "A guardrail holds a count, yes or no, or the event's date."
    table.refuse(column, unreadable, f"not a number. {remedy}", "guardrail")
    table.refuse(column, values < 0, f"below 0. {remedy}", "guardrail")
    return values


def _harmful_statuses(table: Table, column: str) -> dict[str, str]:
    """Return those of a status column's few values that name a harm, each with its word."""
    if column_kind(table, column) != "category" or len(values := table.text(column).unique()) > MOST_STATUSES:
        return {}
    return {value: word for value in values.to_pylist() if (word := harm_named(value or ""))}


def _blank_note(subject: str, counts: Floats, treated: Flags) -> list[str]:
    """Blanks beside zeros may hide events, so only a few pass, or those of controls who were sent nothing."""
    if not (blank := np.isnan(counts)).any():
        return []
    found = f"{subject} is blank for {blank.sum():,} customers"
    if blank[treated].mean() > FEW_BLANKS or FEW_BLANKS < blank[~treated].mean() < 1:
        raise InputError(f"{found} and 0 for others, so it may miss events. Fill in the blanks.", "guardrail")
    return [f"{found}, who count as having no event."]


def _refuse_reversed(table: Table, name: str, controls: Floats) -> None:
    """A flag such as `still_subscribed` would make the harm look like a gain."""
    share = np.nan_to_num(controls).mean()
    if share > 0.5 and np.nanmax(controls) == 1 and not harm_named(name):
        raise InputError(
            f"{table.name}: the guardrail {name!r} is true of {share:.0%} of the control group, so it "
            "seems to mark those who came to no harm. Give its opposite or, if it does count harm, a name "
            "that says so, such as complaints.",
            "guardrail",
        )


def _rises(counts: Floats, treated: Flags) -> bool:
    error = counts.std() * np.sqrt(1 / treated.sum() + 1 / (~treated).sum())
    return bool(counts[treated].mean() - counts[~treated].mean() > RISE * error)
