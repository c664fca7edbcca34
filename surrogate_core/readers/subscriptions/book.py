"""A file's subscriptions, and what they pay in each month from any day."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import OVERLAPS, Choices, Formats, SubscriptionChoices
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.ids import matching_keys, places_among, read_ids, read_unique_ids
from surrogate_core.readers.cells.numbers import NO, YES, is_one_of, matches, read_numbers
from surrogate_core.readers.subscriptions.columns import LIVE, OVER, STALLED, TERM_ENDS, Columns, dated, named
from surrogate_core.readers.subscriptions.dates import (
    NEVER,
    add_months,
    ask_if_all_ended,
    dates_in,
    given_day,
    last_day_shown,
    month_and_day,
    months_begun,
    read_days,
)
from surrogate_core.readers.subscriptions.payments import Payments
from surrogate_core.readers.subscriptions.prices import read_prices
from surrogate_core.readers.table import Table, distinct

_NEVER_PAID = r"(?i)^(incomplete(.expired)?|failed)$"
# An end that a billing system sets at the renewal can lag it by a little, or by a change of the clocks.
RENEWAL_SECONDS = 2 * 3600
_FEW_RESTATED = 20
# More than end on one day by chance.
LEAST_PILE, PILE_SHARE = 10, 0.1


@dataclass(frozen=True, eq=False)
class Book:
    """Arrays have one entry a subscription, by customer and then by start. Dates are days."""

    table: Table
    columns: Columns
    id_column: str | None
    ids: pa.Array
    """Of each customer, in the file's order. Some may never have subscribed."""
    owners: Ints
    """The customer of each row of the table."""
    latest: Ints
    """For each row of the table, that of its subscription's latest version."""
    rows: Ints
    """In the table."""
    customer: Ints
    start: Ints
    end: Ints
    price: Floats
    """Of a month."""
    term: Ints
    first_bill: Ints
    anchor: Ints
    """The day from which its months are counted."""
    paid_until: Ints
    last_day: int
    currency: str | None
    notes: tuple[str, ...]
    paid: Payments | None = None
    """What was really paid. Without it, revenue is rebuilt from the prices and dates."""

    @property
    def in_money(self) -> bool:
        return self.paid is not None or self.columns.price is not None

    @property
    def first_day(self) -> int:
        """The earliest day from which revenue is known, allowing for the wait until the first payment."""
        if self.paid is None:
            return -NEVER
        days = np.unique(self.paid.day)
        return int(days[0] - min(np.diff(days).max(initial=0), 31))

    def pick(self, eligible: Flags, last: bool) -> Ints:
        """Each customer's first or last such subscription, or -1."""
        places = np.flatnonzero(eligible)[:: -1 if last else 1]
        owners, first = np.unique(self.customer[places], return_index=True)
        picked = np.full(len(self.ids), -1)
        picked[owners] = places[first]
        return picked

    @property
    def first_start(self) -> Ints:
        return np.r_[self.start, NEVER][self.pick(self.start < NEVER, last=False)]

    def running(self, day: Ints) -> Flags:
        """On the morning of each customer's day. A cancellation that day may be the campaign's doing."""
        return np.asarray((self.start < day[self.customer]) & (self.end >= day[self.customer]))

    def has(self, subscriptions: Flags) -> Flags:
        return np.bincount(self.customer[subscriptions], minlength=len(self.ids)) > 0

    def payments(self, day: Ints, observed: Ints) -> tuple[Floats, Floats]:
        """Each customer's revenue by month from their day, and the months until the last one paid."""
        revenue = np.zeros((len(day), int(observed.max(initial=0))))
        lifetime = np.zeros(len(day))
        if self.paid is None:
            (month, monthday), (since, their_day) = (
                month_and_day(self.anchor),
                month_and_day(day[self.customer]),
            )
            shift = month - since - (monthday < their_day)
            first, stop = (
                shift + months_begun(self.anchor, each) for each in (self.first_bill, self.paid_until)
            )
            for period in range(revenue.shape[1]):
                due = self.price * ((first <= period) & (period < stop))
                revenue[:, period] = np.bincount(self.customer, due, len(day))
            np.maximum.at(lifetime, self.customer, np.where(stop > first, stop, 0))
        else:
            payer, paid_on = places_among(self.paid.ids, self.ids)[self.paid.payer], self.paid.day
            # The first payment may be dated a little before the subscription that it opens.
            opens = self.first_start[payer]
            paid_on = np.where((paid_on < opens) & (paid_on >= opens - 1), opens, paid_on)
            month = np.where(payer >= 0, months_begun(day[payer], paid_on + 1), 0)
            seen = (month > 0) & (month <= revenue.shape[1])
            np.add.at(revenue, (payer[seen], month[seen] - 1), self.paid.amount[seen])
            np.maximum.at(lifetime, payer, month * (self.paid.amount > 0))
        revenue[observed[:, None] <= np.arange(revenue.shape[1])] = np.nan
        return revenue, np.where(self.has(self.end > self.last_day), np.nan, lifetime)


def read_book(
    table: Table, columns: Columns, id_column: str | None, choices: Choices, latest: int | None = None
) -> Book:
    """`latest` is a day past which the file cannot show anything, if one is known."""
    owners: Ints
    formats, said = choices.formats, choices.subscriptions
    if id_column is None:
        ids, owners = pa.array(read_unique_ids(table, None), pa.string()), np.arange(len(table))
    else:
        text = read_ids(table, id_column)
        owners = distinct(matching_keys(text))[1]
        ids = text.take(np.unique(owners, return_index=True)[1]).combine_chunks()
    start, clock = read_days(table, columns.start, formats)
    rows, versions, notes = _subscriptions(table, columns, owners, start, choices)
    own, customer, start, clock = table.take(rows), owners[rows], start[rows], clock[rows]
    end, end_clock = _ends(own, columns, start, formats)
    unpaid = _status(own, columns, _NEVER_PAID)
    end = np.where(unpaid, start, end)
    price, term, currency, priced = read_prices(own, columns, said, formats, start, end, unpaid)
    live = _live(own, columns)
    cut_off = _cut_off(end) & ~_status(own, columns, OVER) & ~live.any()
    if choices.order_rules.log_end is None:
        # A cancellation has happened, whereas the end that it sets may be still to come.
        noticed = np.min([end, *(read_days(own, name, formats)[0] for name in columns.ends[1:])], axis=0)
        last_day = last_day_shown(own, start, noticed, live | (term > 1), formats, latest)
        if latest is None and columns.status is None and not (live | cut_off).any():
            ask_if_all_ended(own, start, end, last_day)
    else:
        last_day = given_day(choices.order_rules.log_end, "log-end", formats)
    end = _without_overlaps(
        own, said, customer, start, np.where((live | cut_off) & (end == last_day), NEVER, end)
    )

    first_bill, clock = _first_bills(own, columns, start, clock, formats)
    renewed = (clock > 0) & (end_clock > clock + RENEWAL_SECONDS)
    # The first month is paid on signing up, however soon the cancellation follows.
    until = np.maximum(end + renewed, start + (first_bill == start))
    whole_terms = -(-months_begun(first_bill, until) // term) * term
    paid_until = np.where(term > 1, add_months(first_bill, whole_terms), until)
    # A change of plan keeps the billing day, and what is left of the old term is credited.
    changed = (customer[1:] == customer[:-1]) & (abs(start[1:] - end[:-1]) <= 1)
    paid_until[:-1] = np.where(changed, start[1:], paid_until[:-1])
    goes_on = np.r_[False, changed & (price[:-1] > 0) & (first_bill[:-1] < start[1:])] & (first_bill == start)
    anchor = first_bill[np.maximum.accumulate(np.arange(len(start)) * ~goes_on)]

    counts = [
        (unpaid, "never paid their first bill, and bring nothing."),
        (first_bill > start, "pay from the end of their trial."),
        (
            _status(own, columns, STALLED) & (end == NEVER),
            "are paused or unpaid, and count as paid.",
        ),
    ]
    notes += priced + [f"{which.sum():,} subscriptions {what}" for which, what in counts if which.any()]
    arrays = owners, versions, rows, customer, start, end, price, term, first_bill, anchor, paid_until
    return Book(
        table,
        columns,
        id_column,
        ids,
        *arrays,
        last_day,
        currency,
        tuple(f"{table.name}: {each}" for each in notes),
    )


def _subscriptions(
    table: Table, columns: Columns, customer: Ints, start: Ints, choices: Choices
) -> tuple[Ints, Ints, list[str]]:
    """Return the rows that hold one, in order, each row's latest version, and notes."""
    formats = choices.formats
    if (blank := start == NEVER).all():
        raise InputError(
            f"{table.name}, column {columns.start!r}: every start is blank.", "subscription-start"
        )
    signs = [read_days(table, column, formats)[0] < NEVER for column in columns.ends if blank.any()]
    signs += [_status(table, columns, LIVE)]
    table.refuse(
        columns.start, blank & np.any(signs, axis=0), "the start is blank. Fill it in or remove the row."
    )
    several = np.flatnonzero(np.bincount(customer)[customer] > 1)
    repeats = np.zeros(len(table), bool)
    repeats[several] = table.take(several).preview(len(several)).duplicated().to_numpy()
    latest, again = np.arange(len(table)), several[~(blank | repeats)[several]]
    latest[again] = again[
        _latest_versions(table.take(again), columns, customer[again], start[again], choices)
    ]
    older = latest != np.arange(len(table))
    rows = np.flatnonzero(~blank & ~repeats & ~older)
    # Of two that begin on one day, the one that has ended came first.
    last = read_days(table, columns.ends[0], formats)[0][rows] if columns.ends and len(several) else rows
    left_out = {"repeat another": repeats.sum(), "are older versions of a subscription": older.sum()}
    notes = [f"left out {count:,} rows that {why}." for why, count in left_out.items() if count]
    return rows[np.lexsort((last, start[rows], customer[rows]))], latest, notes


def _latest_versions(table: Table, columns: Columns, customer: Ints, start: Ints, choices: Choices) -> Ints:
    """A warehouse keeps each state of a subscription as a row, with its id, its start and a date."""
    ids, overlaps, own = named(table, "id|uuid"), choices.subscriptions.overlaps, np.arange(len(table))
    if not len(table) or overlaps == "add" or not (ids or overlaps):
        return own
    keys = np.column_stack([customer, start, *(distinct(table.text(name))[1] for name in ids[:1])])
    same = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    if not (repeated := np.bincount(same)[same] > 1).any():
        return own
    dates = dates_in(table, (columns.start, *columns.ends), choices.formats).values()
    changes = [days for days in dates if (days[repeated] < NEVER).all()]
    changes.sort(key=lambda days: len(np.unique(same * NEVER + days)))
    dated = bool(changes) and len(np.unique(same * NEVER + changes[-1])) > same.max() + 1
    # Undated rows at several prices may be the items of one subscription.
    if (
        not dated
        and columns.price
        and len(np.unique(same * len(own) + distinct(table.text(columns.price))[1])) > same.max() + 1
    ):
        return own
    ended = [read_days(table, name, choices.formats)[0] < NEVER for name in columns.ends]
    if not (dated or np.any(ended)):
        return own
    latest = np.zeros(same.max() + 1, np.int64)
    order = np.lexsort((*ended, *changes[-1:]))
    np.maximum.at(latest, same[order], own)
    return np.asarray(order[latest][same])


def _status(table: Table, columns: Columns, pattern: str) -> Flags:
    return matches(table.text(columns.status), pattern) if columns.status else np.zeros(len(table), bool)


def _flag(table: Table, column: str | None, words: tuple[str, ...]) -> Flags:
    return is_one_of(table.text(column), words) if column else np.zeros(len(table), bool)


def _live(table: Table, columns: Columns) -> Flags:
    flagged = _flag(table, columns.runs_flag, YES) | _flag(table, columns.ended_flag, NO)
    return flagged | _status(table, columns, f"{LIVE}|{STALLED}")


def _cut_off(end: Ints) -> Flags:
    """Where every row has an end and many share the last, that day was written for those that run."""
    last = (end == end.max()) & (end < NEVER)
    return np.asarray(last & (last.sum() >= max(LEAST_PILE, PILE_SHARE * len(end))))


def _ends(table: Table, columns: Columns, start: Ints, formats: Formats) -> tuple[Ints, Ints]:
    end, clock, over = np.full(len(table), NEVER), np.zeros(len(table), int), _status(table, columns, OVER)
    for column in (*columns.ends, *dated(table, *TERM_ENDS)):
        days, seconds = read_days(table, column, formats)
        used = (end == NEVER) & (over | (column in columns.ends))
        table.refuse(column, used & (days < start), f"this is before the start in {columns.start!r}.")
        end, clock = np.where(used, days, end), np.where(used, seconds, clock)
    for said, ended in [(columns.status, over), (columns.ended_flag, _flag(table, columns.ended_flag, YES))]:
        if said is not None:
            problem = "it has ended, but no date says when. Add the date."
            table.refuse(said, ended & (end == NEVER), problem, "subscription-end")
    return end, clock


def _first_bills(
    table: Table, columns: Columns, start: Ints, clock: Ints, formats: Formats
) -> tuple[Ints, Ints]:
    if columns.trial_end is not None:
        days, seconds = read_days(table, columns.trial_end, formats)
        tried = (days > start) & (days < NEVER)
        return np.where(tried, days, start), np.where(tried, seconds, clock)
    if columns.trial_days is not None:
        length = np.nan_to_num(read_numbers(table, columns.trial_days, formats))
        return start + length.clip(0, NEVER).astype(np.int64), clock
    return start, clock


def _without_overlaps(
    table: Table, said: SubscriptionChoices, customer: Ints, start: Ints, end: Ints
) -> Ints:
    """Rows that run at once are two products if each has its own id, and else may be a change of plan."""
    overlaps = (customer[1:] == customer[:-1]) & (end[:-1] > start[1:] + 1)
    if not overlaps.any() or said.overlaps == "add":
        return end
    if said.overlaps is None:
        own_ids = [distinct(table.text(name))[1] for name in named(table, "id|uuid")]
        # A bare `id` that never differs within a customer is the customer's.
        apart = own_ids and (np.diff(own_ids[0]) != 0)[customer[1:] == customer[:-1]].any()
        # A migration lists a subscription again under a new id, with its old start, and ends the old one.
        restated = overlaps & (start[1:] == start[:-1]) & (end[1:] != end[:-1])
        if not apart or restated.sum() > max(_FEW_RESTATED, 0.8 * overlaps.sum()):
            raise AmbiguityError(
                f"{table.locate(table.columns[0], np.r_[False, overlaps])}: this subscription begins while "
                "the customer's earlier one runs. Do they add up, or does the later one replace the earlier?",
                "overlaps",
                table.columns[0],
                OVERLAPS,
            )
        overlaps &= np.diff(own_ids[0]) == 0
    return np.where(np.r_[overlaps, False], np.r_[start[1:], NEVER], end)
