"""Calendar months from any day. Days are counted from 1970."""

import numpy as np

from surrogate_core.domain.arrays import Ints

NEVER = 200_000
"""The day of what has not happened."""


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
