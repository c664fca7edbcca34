"""Earlier subscribers as a history, from the test's own export or a file of their own."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import NONE, Choices, HistoryChoices, Roles
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import day_of, day_text
from surrogate_core.readers.history import history_from
from surrogate_core.readers.roles import arm_column
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.columns import (
    ask_for_end,
    find_columns,
    fitted_to,
    holds_subscriptions,
    subscriber_column,
)
from surrogate_core.readers.subscriptions.dates import (
    NEVER,
    add_months,
    given_day,
    months_completed,
    read_days,
    today_or,
    without_log_end,
)
from surrogate_core.readers.subscriptions.traits import (
    DERIVED,
    LIFETIME,
    described,
    period_columns,
    with_columns,
)
from surrogate_core.readers.subscriptions.unsettled import require_settled
from surrogate_core.readers.table import Table

USUAL_MONTHS = 12
FEWEST = 30
# Of a year's cancellations, a third fall in its first third. Far fewer mean that the file kept survivors.
LEAST_EARLY = 0.1
_OWN_FILE = "Put these subscribers in the test's export, and add an export of the invoices or payments."


@dataclass(frozen=True, eq=False)
class Past:
    table: Table
    outcomes: tuple[str, ...]
    usual_horizon: int
    since: str


def any_history(
    table: Table, like: Experiment | None, choices: Choices, unasked: bool = False
) -> tuple[History, Roles, tuple[str, ...]]:
    """From periods or from subscriptions, whichever kind the experiment is."""
    own, test = choices.history, like.subscribers if like else None
    said = fitted_to(table, choices.subscriptions, test.choices if test else None)
    asked = replace(choices, roles=Roles(outcomes=own.outcomes, period=own.period), subscriptions=said)
    if not holds_subscriptions(table, asked):
        if like is not None and test is not None:
            table = _with_blanks(table, [name for name in like.levels if name in (*DERIVED, test.price)])
        return history_from(table, like, choices, unasked)
    if like is not None and not like.in_money and np.isin(np.nan_to_num(like.outcomes), (0, 1)).all():
        asked = replace(asked, subscriptions=replace(said, price=NONE))
    past, notes = _read_past(table, like, asked)
    history, more = _as_history(past, like, choices)
    notes += (f"{table.name}: its subscribers are counted {past.since}.", *more)
    return history, Roles(customer=own.customer), notes


def _as_history(past: Past, like: Experiment | None, choices: Choices) -> tuple[History, tuple[str, ...]]:
    theirs = replace(choices.roles, customer=None, period=None, lifetime=LIFETIME, outcomes=())
    own = HistoryChoices(outcomes=past.outcomes, units=choices.history.units)
    # Its rows are one a customer already, whatever the file's ids look like.
    table = with_columns(past.table, {"customer_id": pa.array(np.arange(len(past.table)).astype(str))})
    history, _, notes = history_from(table, like, replace(choices, roles=theirs, history=own))
    return replace(history, usual_horizon=past.usual_horizon), notes


def derived_history(past: Past, like: Experiment, choices: Choices) -> History:
    """Its months precede the test, or are of customers outside it, so no arm applies."""
    table = past.table.without({arm_column(past.table), past.table.find(choices.roles.treatment or "")})
    table = _with_blanks(table, list(like.levels))
    same = replace(choices, history=HistoryChoices(units="same"))
    history = _as_history(replace(past, table=table), like, same)[0]
    return replace(history, source=f"{table.name}, {past.since},", derived=True)


def _with_blanks(table: Table, names: list[str]) -> Table:
    return with_columns(
        table, {name: pa.nulls(len(table), pa.string()) for name in names if not table.find(name)}
    )


def _read_past(table: Table, like: Experiment | None, choices: Choices) -> tuple[Past, tuple[str, ...]]:
    rules, test = choices.order_rules, like.subscribers if like else None
    ask_for_end(table, choices.subscriptions)
    columns = find_columns(table, choices.subscriptions)
    # The day given is that of the test's export. An older history ends where its own dates do.
    own = without_log_end(choices) if test else choices
    id_column = subscriber_column(table, choices.history.customer)
    latest = (day_of if rules.log_end else today_or)(test.last_day) if test else None
    book = read_book(table, columns, id_column, own, latest)
    if (book.end == NEVER).all():
        raise InputError(f"{table.name}: no subscription has a cancel date. Export the cancelled ones too.")
    require_settled(book, np.zeros(len(book.ids), np.int64), book.first_start, (), choices, _OWN_FILE)
    audience = test.audience if test else rules.audience or ("existing" if rules.start else "new")
    price, past = test.price if test else None, None
    if columns.test_start is not None and arm_column(table) is None:
        rows = book.rows[book.pick(book.start < NEVER, last=False)]
        past = _past_from_days(book, read_days(table, columns.test_start, choices.formats)[0][rows], price)
    elif audience in ("new", "prospects"):
        eligible = np.ones(len(book.ids), bool)
        if like is not None and test is not None and id_column is not None:
            tested = pc.is_in(book.ids, pa.array(like.ids, pa.string())).to_numpy(zero_copy_only=False)
            eligible = ~tested | (book.first_start < day_of(test.first_start))
        past = past_of_new(book, eligible, price, choices) if audience == "new" else None
    else:
        months = rules.horizon or max(USUAL_MONTHS, like.periods if like else 0)
        launch = test.first_start if test else None
        if test is None and rules.start:
            launch = day_text(given_day(rules.start, "start", choices.formats))
        past = past_of_current(book, audience, launch, price, months, choices)
        if past is not None:
            past = replace(past, table=past.table.without([arm_column(past.table)]))
    if past is None or not len(past.table):
        raise InputError(
            f"{table.name} shows no earlier customers like the test's {audience} ones. It needs everyone who "
            "subscribed in the year before the test, those who cancelled too. Export them, or leave it out.",
            "history",
            "history-cutoff",
        )
    return past, book.notes


def past_of_new(book: Book, eligible: Flags, price: str | None, choices: Choices) -> Past:
    """From each one's sign-up."""
    day = book.first_start
    eligible = eligible & (day >= book.first_day) & (day <= (_cutoff(choices) or book.last_day))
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
        if start >= book.first_day and eligible.sum() >= FEWEST and early >= max(5, LEAST_EARLY * len(ends)):
            return _past(book, eligible, day, last_day, length, price, f"from {day_text(start)}")
    return None


def _past_from_days(book: Book, day: Ints, price: str | None) -> Past:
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
