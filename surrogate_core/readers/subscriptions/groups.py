"""Who was in the test, by a list beside the export or a column of its own, and from which day."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import AUDIENCES, NONE, Choices, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.cells.ids import (
    matching_keys,
    no_one_in_common,
    places_among,
    read_ids,
    refuse_respelled,
)
from surrogate_core.readers.cells.numbers import GAPS, is_one_of
from surrogate_core.readers.orders.assignments import (
    customer_and_arm,
    first_rows,
    read_starts,
    without_vague_start,
)
from surrogate_core.readers.roles import arm_column, no_treatment_column, suggest_roles
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.columns import (
    FEW_DAYS,
    TEST_STARTS,
    Columns,
    ask_for_end,
    dated,
    find_columns,
    holds_subscriptions,
    subscriber_column,
)
from surrogate_core.readers.subscriptions.dates import NEVER, read_days
from surrogate_core.readers.subscriptions.payments import read_payments
from surrogate_core.readers.subscriptions.traits import DERIVED
from surrogate_core.readers.table import Table, distinct

# Roles whose column may be the export's, or worked out from it.
OF_ANY_FILE = ("current_rule", "margin", "cost")

# A list that is written at sign-up may be dated a little apart from the subscription.
SIGN_UP_DAYS = 3
# Few tests randomize at sign-up for longer than this.
LONGEST_INTAKE_DAYS = 550
FEW = 0.02
# Cancellations that are missing beyond chance and beyond the difference between two cohorts.
LEAST_MISSING, TIMES_FEWER = 8, 4


@dataclass(frozen=True, eq=False)
class Members:
    """One entry for each customer of the book."""

    tested: Flags
    day: Ints
    signs_up: Flags
    """Entered the test by subscribing."""
    audience: str
    notes: tuple[str, ...]


def roles_in(table: Table, said: Roles, beside: Table | None = None) -> Roles:
    """The roles in the file with the arms, of which some that the user gave may be of other columns."""

    def own(columns: tuple[str, ...]) -> tuple[str, ...]:
        elsewhere = {name for name in columns if name in DERIVED or (beside and beside.find(name))}
        return tuple(name for name in columns if table.find(name) or name not in elsewhere)

    given = replace(
        said, covariates=own(said.covariates), categorical=own(said.categorical), ignore=own(said.ignore)
    )
    others: dict[str, Any] = {
        role: None for role in OF_ANY_FILE if (name := getattr(said, role)) and not own((name,))
    }
    given = replace(given, **others)
    given = replace(given, customer=subscriber_column(table, said.customer))
    free = table.without(set(map(table.find, (*given.ignore, *given.covariates))))
    given = replace(given, treatment=given.treatment or arm_column(free))
    start = said.start or next(iter(dated(table, *TEST_STARTS)), None)
    roles = suggest_roles(table, replace(given, start=start), assignments=True)
    if beside is None:
        roles = replace(roles, start=start and table.require(start))
    return replace(roles, lifetime=None, **{role: getattr(said, role) for role in others})


def open_test(
    export: Table, groups: Table | None, payments: Table | None, choices: Choices
) -> tuple[Book, Table, Ints, Roles]:
    """The book, a row for each customer with an arm, whose each is, and the roles of its columns."""
    said, listing = choices.subscriptions, groups or export
    ask_for_end(export, said)
    roles = roles_in(listing, choices.roles, groups and export)
    if (arm := roles.treatment) is None:
        raise no_treatment_column(listing, roles)
    if groups is None:
        columns = find_columns(export, replace(said, price=NONE), roles.start)
        key = export.require(said.customer) if said.customer else roles.customer
        with choices.reading("experiment") as own:
            export = _without_earlier_ends(export, columns, own)
            book = _read_paid_book(export, payments, key, roles.start, own)
        roles = replace(roles, start=columns.test_start, customer=key)
        return book, *_one_row_each(export, book.owners, arm), roles
    listed_by = customer_and_arm(groups, roles)[0]
    if choices.order_rules.start is not None:
        roles = without_vague_start(groups, roles, choices)
    elif without_vague_start(groups, roles, choices) != roles:
        # This asks whether the date is the campaign's start.
        read_starts(groups, None, choices)
    likeliest = matching_column(export, groups.text(listed_by), subscriber_column(export, None))[0]
    if (key := said.customer or (None if payments else choices.order_columns.customer) or likeliest) is None:
        question = f"{export.name}: which column names the customer, as {groups.name} does?"
        raise AmbiguityError(question, "subscription-customer", None, export.columns)
    with choices.reading("orders") as own:
        book = _read_paid_book(export, payments, export.require(key), None, own)
    book, customer = with_listed(book, groups, listed_by)
    return book, *_one_row_each(groups, customer, arm), roles


def _read_paid_book(
    export: Table, payments: Table | None, key: str | None, test_start: str | None, choices: Choices
) -> Book:
    def read(own: Choices) -> Book:
        return read_book(export, find_columns(export, own.subscriptions, test_start), key, own)

    if payments is None:
        return read(choices)
    paid = read_payments(payments, export, key, choices)
    choices = replace(choices, order_rules=replace(choices.order_rules, log_end=day_text(paid.last_day)))
    try:
        book = read(choices)
    except InputError:
        # Beside payments the price is only a covariate, which is not worth a question.
        said = replace(choices.subscriptions, price=NONE, interval=NONE)
        book = read(replace(choices, subscriptions=said))
    notes = tuple(note for note in book.notes if "left out" in note) + paid.notes
    return replace(book, paid=paid, currency=paid.currency or book.currency, notes=notes)


def _without_earlier_ends(export: Table, columns: Columns, choices: Choices) -> Table:
    """Where the start is the campaign's own day, an end before it is no slip."""
    if not columns.ends or len(export.text(columns.start).unique()) > FEW_DAYS:
        return export
    start, end = (read_days(export, name, choices.formats)[0] for name in (columns.start, columns.ends[0]))
    if not 0 < (gone := (end < start) & (start < NEVER)).mean() < 0.5:
        return export
    note = f"{export.name}: left out {gone.sum():,} customers who had cancelled before their start."
    return replace(export.where(~gone), notes=(*export.notes, note))


def _one_row_each(table: Table, customer: Ints, arm: str) -> tuple[Table, Ints]:
    """Each customer's first row that names an arm, and whose it is. The others are outside the test."""
    tested = ~is_one_of(table.text(arm), tuple(gap for gap in GAPS if gap != "none"))
    table, customer = table.where(tested), customer[tested]
    first = first_rows(table, customer, arm, np.arange(len(table)))
    return table.take(first), customer[first]


def matching_column(table: Table, ids: pa.ChunkedArray, likeliest: str | None) -> tuple[str | None, float]:
    """The column that holds most of these ids, and what share of them."""
    keys = matching_keys(ids).unique()
    shares = {
        column: pc.is_in(keys, matching_keys(table.text(column)).unique()).true_count / len(keys)
        for column in dict.fromkeys(filter(None, [likeliest, *table.columns]))
        if column == likeliest or any(word in column.lower() for word in ("id", "mail", "code"))
    }
    # Subscriptions and customers may both be numbered from 1.
    best = likeliest if likeliest and shares[likeliest] else max(shares, key=shares.__getitem__, default=None)
    return best, shares.get(best or "", 0.0)


def lists_groups_of(table: Table, export: Table, choices: Choices) -> bool:
    """Whether a table without outcomes, given beside subscriptions as their history, is their group list."""
    if (
        choices.roles.outcomes
        or not holds_subscriptions(export, choices)
        or holds_subscriptions(table, choices)
    ):
        return False
    roles = suggest_roles(table, choices.roles)
    if roles.outcomes or roles.customer is None:
        return False
    return matching_column(export, table.text(roles.customer), subscriber_column(export, None))[1] > 0.5


def with_listed(book: Book, groups: Table, column: str) -> tuple[Book, Ints]:
    """The book with those listed who never subscribed, and each listed row's customer."""
    ids = read_ids(groups, column).combine_chunks()
    places = places_among(ids, book.ids).astype(np.int64)
    files, absent = f"{groups.name} ({column!r}) and {book.table.name} ({book.id_column!r})", places < 0
    refuse_respelled(files, ids, book.ids, places)
    if absent.all():
        raise no_one_in_common(files, ids, book.ids, "customer", "subscription-customer")
    strangers, codes = distinct(pa.chunked_array([matching_keys(ids).filter(absent)]))
    places[absent] = len(book.ids) + codes
    return replace(book, ids=pa.concat_arrays([book.ids, strangers])), places


def find_members(book: Book, groups: Table, owners: Ints, column: str | None, choices: Choices) -> Members:
    """`groups` has a row for each of `owners`, and `column` holds their starts."""
    tested, first, said = np.zeros(len(book.ids), bool), book.first_start, choices.order_rules.audience
    tested[owners] = True
    never, day, notes = tested & (first == NEVER), first.copy(), []
    all_subscribed = never.sum() <= FEW * tested.sum()
    if column is None and choices.order_rules.start is None:
        _ask_if_existing(book, tested, all_subscribed, said)
    else:
        day[owners] = given = read_starts(groups, column, choices)[0].local // DAY
        if said != "existing" and all_subscribed:
            near = abs(first - day) <= SIGN_UP_DAYS
            # One date for all opens a test, which those who subscribe later join on that day.
            joins = (first >= day) if not np.ptp(given) else near & (near[tested].mean() > 0.5)
            day = np.where(joins & ~never, first, day)
        # A list's `start_date` may only repeat the sign-up.
        repeats = all_subscribed and np.ptp(given) and (day == first)[tested].mean() > 0.5
        if repeats and column not in dated(groups, *TEST_STARTS) and not choices.roles.start:
            _ask_if_existing(book, tested, all_subscribed, said)
        if said == "new" and all_subscribed:
            tested &= day == first
    signs_up = (day == first) & (said != "existing") & all_subscribed & ~never
    current = signs_up | book.has(book.running(day))
    returns = ~current & book.has(book.start >= day[book.customer])
    if not tested.any():
        raise InputError(f"{book.table.name}: no one in the test signed up from its start on.", "audience")
    if book.paid is not None and not all_subscribed and (book.end > book.last_day).all():
        # The export lacks those who cancelled, so as with prospects, a row in it is a result of the test.
        audience = "prospects"
    elif signs_up[tested].mean() > 0.5:
        audience = "new"
    elif current[tested].mean() > 0.5 or not returns[tested].any():
        audience = "existing"
    else:
        audience = "former" if (first < day)[tested].mean() > 0.5 else "prospects"
    if audience in AUDIENCES:
        gone = tested & ~current & (first < day)
        notes += [f"left out {gone.sum():,} customers who had cancelled before their start."] * bool(
            gone.any()
        )
        tested &= ~gone
    if (undated := tested & (day == NEVER)).any():
        notes.append(f"left out {undated.sum():,} customers who have no subscription, and so no start.")
        tested &= ~undated
    if absent := (never & tested).sum():
        revenue = "their payments" if book.paid else "zeros"
        notes.append(f"{absent:,} customers of the test have no subscription and stay, with {revenue}.")
    if not tested.any():
        raise InputError(f"{book.table.name}: no one in the test was subscribed at its start.", "start")
    return Members(tested, day, signs_up, audience, tuple(f"{groups.name}: {note}" for note in notes))


def _day_chosen(starts: Ints, ends: Ints) -> int | None:
    """The day when cancellations set in, if the later sign-ups show that they were due sooner."""
    early, ended = starts < np.median(starts), ends < NEVER
    if not (early.any() and ended.any()):
        return None
    day, stays = int(np.quantile(ends[ended], FEW, method="lower")), np.sort((ends - starts)[~early])
    expected = np.searchsorted(stays, day - starts[early]).sum() / len(stays)
    return day if expected >= max(LEAST_MISSING, TIMES_FEWER * (ends[early] <= day).sum()) else None


def _ask_if_existing(book: Book, tested: Flags, all_subscribed: bool, said: str | None) -> None:
    """Without a date, months count from each sign-up. That would bury the effect of a later campaign."""
    name, needs = book.table.name, "Give the day on which the campaign started, or a column 'campaign_start'."
    if not all_subscribed:
        raise InputError(f"{name}: some in the test have no subscription, and so no start. {needs}", "start")
    if said == "existing":
        raise InputError(f"{name}: the test was for existing subscribers. {needs}", "start")
    own = tested[book.customer]
    starts, ends = book.first_start[book.customer][own], book.end[own]
    low, high = np.quantile(starts, [0.01, 0.99], method="nearest")
    if (chosen := _day_chosen(starts, ends)) is not None:
        sign = f"hardly anyone cancels before {day_text(chosen)}, as if they were chosen then"
    elif high - low > LONGEST_INTAKE_DAYS:
        sign = "that is long for one test"
    else:
        return
    if said is None:
        raise AmbiguityError(
            f"{name}, column {book.columns.start!r}: subscriptions begin from {day_text(low)} to "
            f"{day_text(high)}, and {sign}. Were new subscribers randomized as they signed up, or existing "
            "ones on a later day, which must then be given as the start?",
            "audience",
            book.columns.start,
            AUDIENCES,
        )
