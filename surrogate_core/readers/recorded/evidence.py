"""Whether a column shows what the offer gave away, in a table or a log."""

import re
from collections.abc import Sequence

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import (
    GAPS,
    NO,
    is_one_of,
    matches,
    mostly_equal,
    only_numbers,
    read_numbers,
)
from surrogate_core.readers.table import Table, distinct

DISCOUNT_NAMES = (
    *("discount_amount", "discount_total", "total_discount", "total_discounts", "discount_value"),
    *("order_discount", "cart_discount", "coupon_amount", "coupon_value", "voucher_amount", "voucher_value"),
    *("promo_amount", "discount_received", "discount_given", "discounts", "discount", "rabatt"),
)
CODE_NAMES = (
    *("discount_code", "discount_codes", "coupon_code", "coupon_codes", "promo_code", "promotion_code"),
    *("voucher_code", "coupon", "coupons", "voucher"),
)
# A gap is clear with this z-score, this ratio of the arms' rates, and this many treated who got something.
CLEAR_Z, CLEAR_RATIO, FEWEST = 2.58, 1.1, 5
# An offer has no more levels than this; money taken off orders usually has.
FEW_LEVELS = 5


def treated_got_more(given: Floats, bought: Floats, treated: Flags) -> bool:
    """Also for what they bought, since a sale open to all gives more to the arm that buys more."""
    if np.count_nonzero(given[treated]) < FEWEST or treated.all():
        return False
    ours, theirs = (given[arm].sum() * bought[~arm].sum() for arm in (treated, ~treated))
    if ours < CLEAR_RATIO * theirs:
        return False
    rate = given.sum() / bought.sum() if bought.sum() > 0 else 0
    beyond = given - rate * bought
    error = np.sqrt(sum(beyond[arm].var() / arm.sum() for arm in (treated, ~treated)))
    gap = beyond[treated].mean() - beyond[~treated].mean()
    return bool(given[treated].mean() > given[~treated].mean() and gap > CLEAR_Z * error)


def read_discounts(table: Table, column: str, formats: Formats, option: str) -> Floats:
    """Of a column that the user named. Some exports write them as negative amounts."""
    table.refuse(column, _percentages(table, column), "a rate. Name a column of money taken off.", option)
    return np.abs(read_numbers(table, column, formats))


def try_discounts(table: Table, column: str, formats: Formats) -> Floats | None:
    """The discounts in a column found by its name, which is no reason to refuse the file."""
    values = only_numbers(table, column, formats)
    return None if values is None else np.abs(values)


def may_be_rate(table: Table, column: str, values: Floats) -> bool:
    """Such as 0.2 or 20%, or a bare 10 or 20 under a name that does not say which."""
    given = values[values > 0]
    if not len(given):
        return False
    some = table.take(np.flatnonzero(values > 0)[:1000])
    if matches(some.text(column), r"\p{Sc}").any():
        return False
    if _percentages(some, column).any() or given.max() <= 1 or re.search(r"(?i)%|percent|pct", column):
        return True
    if re.search(r"(?i)amount|value|total|cents|usd|eur|gbp|[$€£]", column) or given.max() > 100:
        return False
    return not (given % 1).any() and len(np.unique(given)) <= FEW_LEVELS


def has_code(table: Table, column: str) -> Flags:
    words, codes = distinct(table.text(column))
    blank = is_one_of(words, (*GAPS, *NO, "[]", "(not set)", "(none)"))
    return np.asarray(~(blank | matches(words, r"^0+([.,]0+)?\s*%?$"))[codes])


def is_after_discount(
    table: Table, amount: Floats, discount: Floats, formats: Formats, extras: Sequence[str] = ()
) -> bool | None:
    """From another column that differs from the amount by the discount, give or take tax and shipping."""
    rows = np.flatnonzero((discount > 0) & (amount > 0))[:1000]
    if not len(rows):
        return None
    table, amount, discount = table.take(rows), amount[rows], discount[rows]
    numbers = {}
    for column in table.columns:
        try:
            numbers[column] = np.abs(np.nan_to_num(read_numbers(table, column, formats)))
        except InputError:
            continue
    added = [numbers[column] for column in extras if column in numbers]
    allowances = [np.zeros(len(rows)), *added, sum(added, np.zeros(len(rows)))]
    others = [values for column, values in numbers.items() if column not in extras and values.any()]
    others = [each for each in others if not (mostly_equal(each, discount) or mostly_equal(each, amount))]
    # Where the discount happens to equal the shipping, the sums would fit either way.
    allowances = [extra for extra in allowances if not mostly_equal(extra, discount)]
    after = any(mostly_equal(each - discount + extra, amount) for each in others for extra in allowances)
    before = any(mostly_equal(amount - discount + extra, each) for each in others for extra in allowances)
    return None if after == before else after


def _percentages(table: Table, column: str) -> Flags:
    return matches(table.text(column), "%") if table.holds_text(column) else np.zeros(len(table), bool)
