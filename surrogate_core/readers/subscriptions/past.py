"""Earlier subscribers as a history, followed from where the test's own were."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import Choices
from surrogate_core.readers.cells.dates import day_of, day_text
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.dates import given_day
from surrogate_core.readers.subscriptions.months import NEVER, add_months, months_completed
from surrogate_core.readers.subscriptions.traits import LIFETIME, described, period_columns, with_columns
from surrogate_core.readers.table import Table

USUAL_MONTHS = 12
FEWEST = 30
# Of a year's cancellations, a third fall in its first third. Far fewer mean that the file kept survivors.
LEAST_EARLY = 0.1


@dataclass(frozen=True, eq=False)
class Past:
    table: Table
    outcomes: tuple[str, ...]
    usual_horizon: int
    since: str


def past_of_new(book: Book, eligible: Flags, price: str | None, choices: Choices) -> Past:
    """From each one's sign-up."""
    day = book.first_start
    eligible = eligible & (day <= (_cutoff(choices) or book.last_day))
    covered = months_completed(day[eligible], book.last_day)
    usual = int(np.quantile(covered, 0.5, method="higher")) if len(covered) else 0
    return _past(book, eligible, day, book.last_day, usual, price, "from each sign-up")


def past_of_current(
    book: Book, audience: str, launch: str | None, price: str | None, months: int, choices: Choices
) -> Past | None:
    """From a day so long before the test that they completed the horizon untreated, if the file shows one."""
    last_day = min(book.last_day, day_of(launch) - 1) if launch else book.last_day
    cutoff = _cutoff(choices)
    for length in range(months, 0, -1)[: 1 if cutoff else None]:
        start = cutoff or int(add_months(np.array([last_day + 1]), -length)[0])
        day = np.full(len(book.ids), start)
        running = book.running(day)
        eligible = (
            book.has(running) if audience == "existing" else ~book.has(running) & (book.first_start < day)
        )
        ends = book.end[running & (book.end <= last_day)]
        early = np.count_nonzero(ends < start + (last_day - start) / 3)
        if eligible.sum() >= FEWEST and early >= max(5, LEAST_EARLY * len(ends)):
            return _past(book, eligible, day, last_day, length, price, f"from {day_text(start)}")
    return None


def past_from_days(book: Book, day: Ints, price: str | None) -> Past:
    """From a start that the file gives each."""
    eligible = (day < NEVER) & (book.has(book.running(day)) | (day == book.first_start))
    return _past(book, eligible, day, book.last_day, limits.PERIODS.most, price, "from each start")


def _cutoff(choices: Choices) -> int | None:
    text = choices.order_rules.history_cutoff
    return None if text is None else given_day(text, "history-cutoff", choices.formats)


def _past(
    book: Book, eligible: Flags, day: Ints, last_day: int, usual: int, price: str | None, how: str
) -> Past:
    day = np.where(eligible, day, NEVER)
    periods, lifetime, observed = period_columns(book, day, last_day)
    table = described(book, day, day == book.first_start, [price, book.columns.price])
    table = with_columns(table, periods | {LIFETIME: lifetime}).where(observed > 0)
    return Past(table, tuple(periods), usual, how)
