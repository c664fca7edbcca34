"""What each subscription brings in a month, and for how many months it is paid at a time."""

import re
from itertools import permutations

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import AMOUNT_UNITS, NONE, PRICES_PER, Formats, SubscriptionChoices
from surrogate_core.domain.errors import AmbiguityError, Question, Reply
from surrogate_core.readers.cells.numbers import GAPS, is_one_of, matches, read_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.names import says, words_of
from surrogate_core.readers.recorded.money import CURRENCY_NAMES, find_currency
from surrogate_core.readers.subscriptions.columns import TERM_ENDS, TOTALS, UNITS, Columns, named
from surrogate_core.readers.subscriptions.dates import NEVER, dates_in, month_and_day
from surrogate_core.readers.table import Table, distinct, same_values

_MONTHS = {
    "(half|semi) ?(year|annual)|halbjährlich": 6.0,
    r"year|annual|yr\b|y\b|jähr|jahr": 12.0,
    "quarter|quartal|viertel": 3.0,
    r"month|mo\b|m\b|monat": 1.0,
    "week|wöchentlich": 12 / 52,
    "day|daily": 12 / 365,
}
# Few subscriptions cost this much, and most cost more cents.
LEAST_IN_CENTS = 299
_WITHOUT_CENTS = ("JPY", "KRW", "VND", "CLP", "ISK", "¥", "₩")


def read_prices(
    table: Table,
    columns: Columns,
    said: SubscriptionChoices,
    formats: Formats,
    start: Ints,
    end: Ints,
    unpaid: Flags,
) -> tuple[Floats, Ints, str | None, list[str]]:
    """Monthly prices, terms in months, the currency and notes. Without a price, each month counts 1."""
    months, notes, ended = _months_a_bill(table, columns, said, formats), [], (end < NEVER) & ~unpaid
    if said.interval != NONE:
        months = _with_periods(table, columns, said, formats, months, start, end)
    terms = np.round(months).clip(1).astype(np.int64)
    if (column := columns.price) is None:
        return 1.0 * ~unpaid, terms, None, []
    prices = read_numbers(table, column, formats)
    if ended.sum() >= 10 and (prices[ended] > 0).mean() < 0.1 and (prices[~ended] > 0).any():
        problem = "no price once the subscription has ended, so its revenue is unknown. Use the plan's price."
        table.refuse(column, ended & ~(prices > 0), problem, "subscription-price")
    table.refuse(
        column,
        ~(prices >= 0) & ~unpaid,
        "the price is blank or negative. Write 0 if it is free.",
        "subscription-price",
    )
    prices = np.where(unpaid, 0.0, prices)
    currency = _currency(table, column)
    if (said.price_unit or _unit(table, column, prices / months.clip(1), currency)) == "cents":
        prices = prices / 100
        notes.append(f"{column!r} is read as cents.")
    if columns.quantity is not None:
        quantity = np.nan_to_num(read_numbers(table, columns.quantity, formats), nan=1)
        if (quantity != 1).any() and _is_for_one(table, column, columns.quantity, prices, quantity):
            prices = prices * quantity
            notes.append(f"{column!r} is multiplied by {columns.quantity!r}.")
    if (months != 1).any():
        if (said.price_per or _price_per(table, columns, column, prices, months)) == "bill":
            prices = prices / months
        notes.append(
            f"{(months != 1).sum():,} subscriptions are not billed monthly. Each bill is spread over the "
            "months that it pays for, also after a cancellation."
        )
    return prices, terms, currency, notes


def _months_a_bill(table: Table, columns: Columns, said: SubscriptionChoices, formats: Formats) -> Floats:
    """From the interval or else the plan's name. Without either, billing is monthly."""
    column = columns.interval or columns.plan
    if said.interval == NONE or column is None or column_kind(table, column) == "date":
        return np.ones(len(table))
    words, codes = distinct(table.text(column))
    months = np.array([_months_in(word, column == columns.interval) for word in words.to_pylist()])
    if column == columns.interval:
        problem = "not a billing interval. Write month, quarter or year."
        table.refuse(
            column, (np.isnan(months) & ~is_one_of(words, GAPS))[codes], problem, "subscription-interval"
        )
        if columns.count not in (None, column):
            return np.nan_to_num(
                months[codes] * read_numbers(table, columns.count or "", formats), nan=1
            ).clip(0.01)
    return np.nan_to_num(months[codes], nan=1)


def _with_periods(
    table: Table,
    columns: Columns,
    said: SubscriptionChoices,
    formats: Formats,
    months: Floats,
    start: Ints,
    end: Ints,
) -> Floats:
    """Correct the months of a bill by the current period: two dates that hold one day for all that run."""
    dates, periods = (
        dates_in(
            table, (columns.start, columns.trial_end, *columns.ends, *map(table.find, said.ignore)), formats
        ),
        {},
    )
    runs, latest = end == NEVER, max(start.max(), end[end < NEVER].max(initial=0))
    for (_, since), (column, until) in permutations(dates.items(), 2):
        known = (since < until) & (until < NEVER) & (since >= start - 1)
        if (now := known & runs).sum() <= runs.sum() / 2:
            continue
        # From the start to the last renewal is a whole number of months too.
        if np.mean(since[now] <= start[now] + 1) > 0.9 and np.median(until[now]) < latest + 31:
            continue
        days = until - since
        whole = np.round(days / 30.44)
        # Four weeks are a month only where they end on the same day of the month.
        monthly = (abs(days - whole * 30.44) < 3.5) & (
            (days != 28)
            | (month_and_day(since)[1] == month_and_day(until)[1])
            | (month_and_day(since)[1] > 27)
        )
        length = np.where(monthly & (whole > 0), whole, days * 12 / 364)
        regular = (length == whole) | (days % 7 == 0) | (days % 15 == 0)
        if regular[now].mean() > 0.8 and np.median(since[now]) < np.quantile(until[now], 0.2):
            periods[column] = np.where(now, length, np.nan), np.where(known, length, np.nan)
    if not periods:
        return months
    # A contract's term is longer than the bills within it.
    column = min(periods, key=lambda name: (name != columns.interval, np.nanmean(periods[name][0])))
    plans = [months, *(distinct(table.text(name))[1] for name in (columns.plan, columns.price) if name)]
    # A trial or a cancellation cuts a period short, so each plan goes by its running subscriptions.
    running, any_row = (pd.Series(each).groupby(plans).transform("median") for each in periods[column])
    shown = running.fillna(any_row.where(any_row == any_row.round())).fillna(pd.Series(months)).to_numpy()
    differs = abs(np.log(shown / months)) > 0.05
    if differs.mean() > 0.02 and column != columns.interval and column not in named(table, *TERM_ENDS):
        replies = [
            Reply("subscription-interval", column, "It ends the period that one bill pays for"),
            Reply("subscription-ignore", column, "It has nothing to do with the bills"),
        ]
        problem = "this ends a period that is not the billing interval assumed. Is it what one bill pays for?"
        raise Question(f"{table.locate(column, differs)}: {problem}", column, replies)
    return np.where(differs, shown, months)


def _months_in(label: str, is_interval: bool) -> float:
    """A plan's name counts only where it says a term: `Plan M` and `Weekly box` do not."""
    words = words_of(label)
    if is_interval and words.isdecimal():
        return float(words) or np.nan
    if billed := re.search(r"\b(billed|paid|pay|charged) (.+)", words):
        # As in `Annual, billed monthly`.
        words = billed[2] if any(re.search(rf"\b({names})", billed[2]) for names in _MONTHS) else words
    for names, months in _MONTHS.items():
        found = re.search(rf"(?:\b([1-9]\d?) )?\b({names})", words)
        if found and (is_interval or (months >= 1 and len(found[2]) > 1)):
            length = months * int(found[1] or 1) if is_interval or "month" in found[2] else months
            return 1.0 if abs(length - 1) < 0.02 else length
    return np.nan


def _currency(table: Table, price: str) -> str | None:
    if (
        column := table.first_of(CURRENCY_NAMES) or next(iter(named(table, "currency( code)?")), None)
    ) is None:
        return find_currency(table, [price])
    codes, filled = same_values(table.text(column))
    usual = np.bincount(codes, filled).argmax()
    table.refuse(
        column,
        filled & (codes != usual),
        "prices are in several currencies. Convert them to one.",
        "subscription-price",
    )
    return find_currency(table, [price], table.text(column).unique().to_pylist())


def _unit(table: Table, column: str, prices: Floats, currency: str | None) -> str:
    if says(column, "cents"):
        return "cents"
    paid = prices[prices > 0]
    bare = not matches(table.text(column), r"[^\d]").any()
    if bare and len(paid) and np.median(paid) >= LEAST_IN_CENTS and currency not in _WITHOUT_CENTS:
        question = f"{table.locate(column, prices > 0)}: are these prices in whole units or in cents?"
        raise AmbiguityError(question, "price-unit", column, AMOUNT_UNITS)
    return "whole"


def _is_for_one(table: Table, column: str, counted: str, prices: Floats, quantity: Floats) -> bool:
    """A price list is short, so the price of one has fewer values than the total."""
    if column in named(table, *UNITS):
        return True
    if not says(counted, "quantity") or says(column, "mrr|total") or (quantity <= 0).any():
        return False
    listed, divided = (len(np.unique(values.round(2))) for values in (prices, prices / quantity))
    return listed < divided or (listed == divided and column not in named(table, *TOTALS))


def _price_per(table: Table, columns: Columns, column: str, prices: Floats, months: Floats) -> str:
    if says(column, "month|mrr|monat"):
        return "month"
    monthly, others = prices[(months == 1) & (prices > 0)], (months != 1) & (prices > 0)
    if len(monthly) and others.any():
        # 1 if prices grow with the term, and 0 if they do not.
        growth = np.median(np.log(prices[others] / np.median(monthly)) / np.log(months[others]))
        if abs(growth - 0.5) > 0.15:
            return "bill" if growth > 0.5 else "month"
    elif columns.interval is not None or named(table, *TERM_ENDS) or not others.any():
        return "bill"
    question = (
        f"{table.locate(column, others)}: not billed monthly. Is this the price of a bill, or of a month?"
    )
    raise AmbiguityError(question, "price-per", column, PRICES_PER)
