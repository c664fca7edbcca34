"""Subscriptions' starts, ends and months, and the last day that a file shows. Days count from 1970."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import Choices, Formats
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, day_of, day_text, read_moments
from surrogate_core.readers.cells.numbers import matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.orders.log import read_date
from surrogate_core.readers.subscriptions.columns import EXPORTED, PAST_EVENTS, dated
from surrogate_core.readers.table import Table

# What systems write for "no date": a word, the last day of their calendar or the first.
_NO_DATE = (
    r"(?i)^(active|ongoing|current|present|open|never|no|false|0|(still|not) \w+|-?infinity|2958465(\.\d+)?|"
    r"(2099|2999|9999)1231)$|^1970-01-01|"
    r"^(2099|2[1-9]\d\d|[3-9]\d{3}|0001|1899|1900)([-/ ]|\.\d\d\.)|"
    r"^\w+[-/. ]+\w+[-/., ]+(2099|2[1-9]\d\d|[3-9]\d{3}|0001|1899|1900)\b"
)
# Dates after so long a silence are slips or scheduled ends, if they are few.
SILENCE_DAYS, FEW_STRAYS = 62, 0.02
LONGEST_TERM_DAYS = 370
MANY = 30

NEVER = 200_000
"""The day of what has not happened."""


def read_days(table: Table, column: str, formats: Formats) -> tuple[Ints, Ints]:
    """Each row's day as written, NEVER for none, and its seconds since midnight."""
    cells, place = table.cells[column], table.columns.index(column)
    if not pa.types.is_timestamp(cells.type):
        text = table.text(column)
        cleared = pc.if_else(matches(text, _NO_DATE), "", text)
        table = replace(table, cells=table.cells.set_column(place, column, cleared))
    moments = read_moments(table, column, formats)
    days, seconds = np.divmod(moments.local, DAY)
    known = moments.known & (days > -25_000) & (days != 0) & (days < 47_000)
    return np.where(known, days, NEVER), seconds * known


def dates_in(table: Table, skip: Container[str | None], formats: Formats) -> dict[str, Ints]:
    """Return the days in each other column that holds dates, whatever its name."""
    found = {}
    for column in (name for name in table.columns if name not in skip and column_kind(table, name) == "date"):
        # A column without a role is not worth a question about its format.
        with suppress(InputError):
            found[column] = read_days(table, column, formats)[0]
    return found


def given_day(text: str, option: str, formats: Formats) -> int:
    return int(read_date(text, option, formats).local[0]) // DAY


def today_or(later: str) -> int:
    return day_of(max(str(date.today()), later))


def last_day_shown(
    table: Table, starts: Ints, ends: Ints, due: Flags, formats: Formats, latest: int | None
) -> int:
    """The export's day, or else that of the latest event. `due` marks ends that may be only scheduled."""
    for column in dated(table, *EXPORTED):
        if (days := read_days(table, column, formats)[0]).min() < NEVER:
            return int(days[days < NEVER].max())
    past = [read_days(table, column, formats)[0] for column in dated(table, *PAST_EVENTS)]
    sure = ends[~due] if (ends[~due] < NEVER).any() else ends
    # Every running subscription renews, so where that is recorded no end is needed as evidence.
    renewals = bool(dated(table, "current (period|term) start(ed)?")) and (ends == NEVER).any()
    events = np.concatenate([starts, *past, sure[:0] if renewals else sure])
    days, counts = np.unique(events[events < NEVER], return_counts=True)
    gaps, later = np.diff(days), 1 - np.cumsum(counts)[:-1] / counts.sum()
    placeholder = (gaps > LONGEST_TERM_DAYS) & (days[:-1] >= starts.max()) & (days[1:] >= days[-2:].min())
    strays = placeholder | ((gaps > SILENCE_DAYS) & (later <= FEW_STRAYS) & (days[:-1] >= np.median(starts)))
    last = int(days[strays.argmax()] if strays.any() else days[-1])
    if latest is not None:
        return min(last, latest)
    if day_text(last - 1) > (today := str(date.today())):
        raise AmbiguityError(
            f"{table.name}: its dates run to {day_text(last)}, which is still to come, so they do not show "
            "up to which day cancellations are known. On which day was it exported?",
            "log-end",
            None,
            tuple(dict.fromkeys([today, day_text(int(starts.max())), day_text(last)])),
        )
    return last


def ask_if_all_ended(table: Table, starts: Ints, ends: Ints, last_day: int) -> None:
    """No business has lost everyone. The latest ends are then renewals, and later than the export."""
    if len(ends) >= MANY and ends.max() <= last_day and not dated(table, *EXPORTED):
        raise AmbiguityError(
            f"{table.name}: every subscription has an end, so the latest may be renewals that were still to "
            "come. On which day was it exported?",
            "log-end",
            None,
            tuple(
                map(day_text, sorted({int(starts.max()), max(int(starts.max()), last_day - 31), last_day}))
            ),
        )


def without_log_end(choices: Choices) -> Choices:
    """The day that was given is that of the test's own export."""
    return replace(choices, order_rules=replace(choices.order_rules, log_end=None))


def month_and_day(days: Ints) -> tuple[Ints, Ints]:
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return months, days - _first_day(months)


def add_months(days: Ints, count: Ints | int) -> Ints:
    """A month after 31 January is the last of February, and two months after it is 31 March."""
    month, day = month_and_day(days)
    return np.minimum(_first_day(month + count) + day, _first_day(month + count + 1) - 1)


def months_begun(start: Ints, before: Ints) -> Ints:
    """How many of the months from `start` begin before that day."""
    count = month_and_day(before)[0] - month_and_day(start)[0]
    return np.asarray(count + (add_months(start, count) < before)).clip(0)


def months_completed(start: Ints, last_day: int) -> Ints:
    return np.asarray(months_begun(start, np.array([last_day + 2])) - 1).clip(0)


def _first_day(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
