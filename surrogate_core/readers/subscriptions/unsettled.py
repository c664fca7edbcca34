"""Stop where an export's rows do not settle what was paid. Columns are judged by what they hold."""

from collections.abc import Iterable
from typing import NoReturn

import numpy as np
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import NONE, Choices
from surrogate_core.domain.errors import InputError, Question, Reply
from surrogate_core.readers.cells.dates import day_text
from surrogate_core.readers.cells.ids import places_among
from surrogate_core.readers.cells.numbers import GAPS, NO, any_numbers, is_one_of, matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.names import says
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.dates import NEVER, dates_in, month_and_day, months_begun
from surrogate_core.readers.subscriptions.payments import Payments
from surrogate_core.readers.table import Table, same_values

# Fewer subscriptions than this move the revenue too little to ask, unless they are of one arm.
MATERIAL, FEWEST = 0.02, 5
# A gap between the arms must be this unlikely, and larger than staying longer would make it.
LEVEL, TIMES = 1e-5, 3
# Of those who owe a bill, free and stalled accounts leave fewer than this share without any payment.
MOST_UNPAID = 0.15
SAMPLE = 30_000
MOST_LEVELS, CENT = 50, 0.011
# Where both arms have it alike, only its name tells a coupon from a trait.
_LOWERS_BILLS = "paus|coupon|discount|refund"
SLACK_DAYS, MONTH_DAYS, LONGEST_TRIAL_DAYS = 3, 31, 95
_REMEDY = "Add an export of the invoices or payments as the payments file, which settles it."


def require_settled(
    book: Book, arm: Ints, day: Ints, explained: Iterable[str | None], choices: Choices, remedy: str = _REMEDY
) -> None:
    """Ask about the first column that shows bills other than the price times the months.

    `arm` and `day` are each customer's arm, or -1, and start. The `explained` columns have another role.
    """
    said, columns = choices.subscriptions, book.columns
    counted = (arm[book.customer] >= 0) & (book.end >= day[book.customer])
    # A sample shows any sign that is on enough rows to matter.
    counted &= np.random.default_rng(0).random(len(counted)) * counted.sum() < SAMPLE
    if not counted.any():
        return
    rows = _Rows(book, counted, arm[book.customer][counted], choices, remedy)
    table, cleared = rows.table, {*explained, *map(book.table.find, said.ignore)}
    used = {book.id_column, *columns.ends, *vars(columns).values()} - {columns.plan}
    terms = {columns.price, columns.plan, columns.interval, columns.count, columns.quantity} - cleared
    dates = dates_in(table, cleared | used, choices.formats)
    if columns.status and columns.status not in cleared:
        rows.check_status(columns.status)
    for column in filter(terms.__contains__, table.columns):
        rows.check_term(column, book.start[counted] < day[book.customer][counted])
    for column, days in dates.items():
        rows.check_date(column, days)
    if columns.trial_end and columns.trial_end not in cleared:
        rows.check_trial(columns.trial_end)
    if columns.ends and columns.ends[0] not in cleared:
        rows.check_lengths(columns.ends[0])
    for column in table.columns:
        if column not in {*cleared, *used, *terms, *dates}:
            rows.check_label(column)


def require_covered(book: Book, paid: Payments, day: Ints, choices: Choices) -> None:
    """Stop where the payments lack some of the test's months or subscribers. `day` is each one's start."""
    since, days = np.maximum(book.first_bill, day[book.customer]), np.unique(paid.day)
    begins = int(np.quantile(since[since < NEVER], MATERIAL))
    if begins < book.first_day or days[-1] < book.last_day - MONTH_DAYS:
        raise InputError(
            f"{paid.name} covers {day_text(days[0])} to {day_text(days[-1])}, but the test "
            f"{day_text(begins)} to {day_text(book.last_day)}. Export the payments from before the start "
            "to the end.",
            "payments",
            "log-end",
        )
    owing = book.has((book.price > 0) & (book.end.clip(max=book.last_day) > since + MONTH_DAYS * book.term))
    missing = owing & (places_among(book.ids, paid.ids) < 0)
    if (
        missing.sum() > max(FEWEST, MOST_UNPAID * owing.sum())
        and "nonpayers" not in choices.order_rules.accept
    ):
        raise Question(
            f"{paid.name} has no row for {missing.sum():,} of the {owing.sum():,} subscribers who "
            "owed a bill. If it lacks a payment method or a plan, export it again. Or is that right?",
            None,
            [Reply("accept", "nonpayers", "They really paid nothing")],
        )


def levels(table: Table, column: str) -> Ints:
    """Code a column's values, with many numbers as tenths, and rare labels as one that blanks are not."""
    codes, filled = same_values(table.text(column))
    if codes.max() < MOST_LEVELS:
        return codes
    if (values := any_numbers(table, column)) is not None:
        codes = np.searchsorted(np.quantile(values, np.linspace(0, 1, 11)), values)
    return np.asarray(np.where(np.bincount(codes)[codes] < len(codes) / MOST_LEVELS, 1, codes + 2) * filled)


def uneven(codes: Ints | Flags, arm: Ints, times: float = TIMES, level: float = LEVEL) -> bool:
    """Whether some value is `times` as common in one arm as in the others, beyond chance."""
    counts = np.zeros((int(codes.max(initial=0)) + 1, int(arm.max(initial=0)) + 1))
    np.add.at(counts, (codes.astype(np.int64), arm), 1)
    totals, share = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / max(len(arm), 1)
    chance = scipy.special.bdtrc(counts - 1, totals.astype(np.int64), share)
    oftener = counts * (1 - share) >= times * (totals - counts) * share
    return bool((oftener & (chance < level)).any())


class _Rows:
    """The subscriptions whose revenue counts, with a check for each kind of column."""

    def __init__(self, book: Book, counted: Flags, arm: Ints, choices: Choices, remedy: str) -> None:
        self.remedy = remedy
        self.book, self.counted, self.arm, self.choices = book, counted, arm, choices
        self.table = book.table.take(book.rows[counted])
        self.start, self.end, self.first_bill = (
            book.start[counted],
            book.end[counted],
            book.first_bill[counted],
        )
        self.runs, self.term_days = self.end > book.last_day, MONTH_DAYS * book.term[counted]
        self.prices = np.unique(book.price[counted], return_inverse=True)[1]

    def check_status(self, column: str) -> None:
        codes, filled = same_values(text := self.table.text(column))
        unclear = (
            self.runs
            & filled
            & ~matches(text, f"{names.LIVE}|{names.OVER}")
            & (self.start <= self.book.last_day)
        )
        # In any language, the status that most running subscriptions have says that they run.
        if not matches(text, names.LIVE).any():
            unclear &= codes != np.bincount(codes, self.runs).argmax()
        unclear |= self.runs & matches(text, names.STALLED)
        unclear |= self._in_older_version(
            ~matches(self.book.table.text(column), names.LIVE) & matches(text, names.LIVE).any()
        )
        if self._matters(unclear):
            self._ask(
                column,
                unclear,
                "neither plainly running nor ended, now or in an older version, so some bills may be unpaid",
            )

    def check_term(self, column: str, began_earlier: Flags) -> None:
        """A price, plan or number of seats is today's, and the file does not say since when."""
        codes = same_values(self.book.table.text(column))[0]
        if self._matters(changed := self._in_older_version(codes != codes[self.book.latest])):
            self._ask(column, changed, "this differs between the versions of one subscription")
        among = began_earlier | (column == self.book.columns.quantity)
        if uneven(levels(self.table, column)[among], self.arm[among], times=1):
            self._ask(
                column, among, "this differs between the arms, and may have changed at any time in the test"
            )

    def check_date(self, column: str, days: Ints) -> None:
        happened = (days > self.start + SLACK_DAYS) & (days < NEVER) & (abs(days - self.first_bill) > 1)
        if not happened.any() or column in names.named(
            self.table, *names.CREATED, *names.EXPORTED, "updated|modified"
        ):
            return
        waits, last_day = (days - self.start)[happened], self.book.last_day
        usual = np.median(waits)
        if self.book.columns.trial_end is None and self.choices.subscriptions.trial_end is None:
            fixed = usual <= LONGEST_TRIAL_DAYS and np.mean(abs(waits - usual) <= 1) > 0.9
            if fixed and self._matters(happened) and not says(column, "current|next"):
                trial = Reply("subscription-trial-end", column, "It is the end of a free trial")
                self._ask(
                    column, happened, f"always {usual:.0f} days after the start, as a trial's end is", trial
                )
        # What most subscriptions of each arm have, such as a last login, marks no exception to the billing.
        if all(
            _most(happened | (self.start > last_day - self.term_days), self.runs & (self.arm == each))
            for each in np.unique(self.arm)
        ):
            return self._check_billing_date(column, days, happened & self.runs)
        is_notice = _most(happened & (days >= self.end - self.term_days), ~self.runs)
        inside = happened & (days < np.minimum(self.end - 1, last_day)) & (not is_notice)
        # No one pauses or misses a bill before the second one is due.
        early = np.quantile(waits, 0.95) < MONTH_DAYS - SLACK_DAYS
        if uneven(inside, self.arm) or (self._matters(inside) and not (early or says(column, "last|latest"))):
            self._ask(
                column,
                inside,
                "this date falls while the subscription ran, so it may mark a pause, an unpaid bill, a free "
                "month or a change of plan",
            )

    def _check_billing_date(self, column: str, days: Ints, known: Flags) -> None:
        """The last or next bill of a running subscription lies within one term of the export."""
        book, reach = self.book, self.term_days + MONTH_DAYS + SLACK_DAYS
        on_billing_day = abs(month_and_day(days)[1] - month_and_day(book.anchor[self.counted])[1]) <= 1
        current = _most(on_billing_day, known) and np.quantile(days[known], 0.95) > book.last_day - MONTH_DAYS
        exported = max(book.last_day, book.start.max(), book.end[book.end < NEVER].max(initial=0))
        off = known & ((days < book.last_day - reach) | (days > exported + reach))
        if current and self.choices.subscriptions.interval != NONE and self._matters(off):
            self._ask(
                column,
                off,
                "too far from the export for the billing interval, as if bills were rarer or skipped",
            )

    def check_trial(self, column: str) -> None:
        """A trial at sign-up has one of a few lengths. One that was granted later ends at any age."""
        length = self.first_bill - self.start
        long = length > MONTH_DAYS + SLACK_DAYS
        months = np.round(length / 30.44).astype(np.int64)
        if len(np.unique(months[long])) > 3 and self._matters(long):
            self._ask(
                column, long, "so long after the start that the months before this trial may have been paid"
            )

    def check_lengths(self, column: str) -> None:
        """Subscriptions at one price that last only whole quarters or years are not billed monthly."""
        quarters = (self.end - self.first_bill) / 91.31
        known = (self.end < NEVER) & (quarters > 0.1) & (self.term_days == MONTH_DAYS)
        whole = known & (abs(quarters - np.round(quarters)) < 0.05)
        ended, on_time = (np.bincount(self.prices, each)[self.prices] for each in (known, whole))
        longer = (on_time >= 2 * FEWEST) & (on_time > 0.9 * ended)
        if self._matters(longer) and not self._is_monthly_price():
            self._ask(column, longer & whole, "whole quarters or years after the start, as if billed so")

    def check_label(self, column: str) -> None:
        """Check a label or a number without a role."""
        codes, text = levels(self.table, column), self.table.text(column)
        if not np.ptp(codes):
            return
        is_number = column_kind(self.table, column) == "number"
        if is_number and (values := any_numbers(self.table, column)) is not None:
            self._check_amount(column, values)
        if len(np.unique(self.prices * (codes.max() + 1) + codes)) == self.prices.max() + 1 < MOST_LEVELS:
            # What goes with the price says no more than the price, unless it is how often that is billed.
            longer = matches(text, r"(?i)^(3|6|12)$|annual|yearly|quarterly") & (self.term_days == MONTH_DAYS)
            monthly = matches(text, r"(?i)^1$|month")
            if self._matters(longer) and (longer | monthly).all() and not self._is_monthly_price():
                reply = Reply("subscription-interval", column, "It is the billing interval")
                self._ask(
                    column, longer, "this goes with the price, as a longer billing interval would", reply
                )
            return
        filled = ~is_one_of(text, (*GAPS, *NO, "0.0", "0.00"))
        # The length of the stay differs between the arms too, but not among those who are still there.
        # Of those who left, a number that most lack may be a refund, whereas a label is their reason.
        alike = (self.runs, ~self.runs) if is_number and filled.mean() < 0.5 else (self.runs,)
        if uneven(codes, self.arm) and any(uneven(codes[each], self.arm[each], level=1e-3) for each in alike):
            self._ask(column, filled, "this differs between the arms, as a coupon, a credit or a pause would")
        if says(column, _LOWERS_BILLS) and not filled.all() and self._matters(filled):
            self._ask(column, filled, "these subscriptions may have paid less than their price")

    def _check_amount(self, column: str, values: Floats) -> None:
        """A number that is the price, or all bills so far, on most rows should be so on the others too."""
        book, own = self.book, self.counted
        price, months = book.price[own], book.paid_until[own].clip(max=book.last_day + 1)
        if book.columns.price is None or column in names.named(self.table, *names.UNITS):
            return
        same = (abs(values - price) < CENT) | (abs(values - price * book.term[own]) < CENT)
        if _most(same, self.runs) and self._matters(other := self.runs & ~same & (values > 0)):
            self._ask(column, other, "this is the price for most subscriptions, but not for these")
        # The latest bill may still be open.
        short = price * months_begun(book.anchor[own], months) - values
        lower = (short > CENT) & (abs(short - price) > CENT) & (book.term[own] == 1)
        if _most(abs(short) < CENT, values > price) and self._matters(lower):
            self._ask(
                column, lower, "this is the sum of the bills for most subscriptions, but less for these"
            )

    def _is_monthly_price(self) -> bool:
        price = self.book.columns.price
        return self.choices.subscriptions.interval == NONE or price is None or says(price, "month|mrr|monat")

    def _in_older_version(self, rows: Flags) -> Flags:
        book = self.book
        older = rows & (book.latest != np.arange(len(rows)))
        return np.isin(book.rows[self.counted], book.latest[older])

    def _matters(self, rows: Flags) -> bool:
        return bool(rows.sum() >= max(FEWEST, MATERIAL * len(rows))) or uneven(rows, self.arm)

    def _ask(self, column: str, rows: Flags, sign: str, *replies: Reply) -> NoReturn:
        raise Question(
            f"{self.table.locate(column, rows)}: {sign}. The subscriptions alone then do not show what was "
            f"paid. {self.remedy}",
            column,
            [*replies, Reply("subscription-ignore", column, "Every bill was paid at the price in the file")],
        )


def _most(rows: Flags, among: Flags) -> bool:
    return bool((rows & among).sum() > 0.6 * among.sum())
