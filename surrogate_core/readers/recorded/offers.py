"""The discounts and coupons that a file records, and whether they show what the offer gave away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Choices, Formats, Roles
from surrogate_core.domain.cohorts import observed_total
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.ids import read_ids
from surrogate_core.readers.cells.numbers import (
    GAPS,
    NO,
    is_one_of,
    looks_numeric,
    matches,
    mostly_equal,
    only_numbers,
    read_numbers,
)
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.table import Table, distinct

USE_NAMES = (
    *("coupon_used", "used_coupon", "coupons_redeemed", "coupon_redeemed", "vouchers_used", "voucher_used"),
    *("voucher_redeemed", "promo_used", "discount_used", "offer_redeemed", "coupon_redemptions"),
    *("redemptions", "redemption", "redeemed", "is_redeemed", "has_redeemed"),
)
# Refunds leave a few customers with a coupon and no purchase.
_SLACK = 0.1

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


@dataclass(frozen=True, eq=False)
class Offer:
    """Arrays have one entry a customer, in every arm."""

    roles: Roles
    discounts: Floats | None = None
    coupons: Floats | None = None
    after_discount: bool | None = None
    notes: tuple[str, ...] = ()


def read_offer(
    table: Table, roles: Roles, given: Choices, outcomes: Floats, treated: Flags, kept: Flags
) -> Offer:
    """`table` is the file as it came, wide or long, and `given` is what the user said of it."""
    formats, notes = given.formats, []
    vouched = [*given.roles.covariates, *(entry.removesuffix("=before") for entry in given.design.timing)]
    skip = taken_columns(roles) | set(map(table.find, vouched))
    bought, treated = observed_total(outcomes)[kept], treated[kept]
    follow_the_arm = []

    def borne_out(column: str, values: Floats) -> bool:
        if more := treated_got_more(values[kept], bought, treated):
            follow_the_arm.append(column)
        return more

    discounts = coupons = after = None
    if roles.discount is not None:
        discounts = _each(table, roles, read_discounts(table, roles.discount, formats, "discount-column"))
    for column in table.all_of(DISCOUNT_NAMES, skip):
        cells = try_discounts(table, column, formats)
        if cells is None or not borne_out(column, values := _each(table, roles, cells)) or roles.discount:
            continue
        if may_be_rate(table, column, cells) or not _shows_use(values[kept], bought, treated):
            notes.append(
                f"{column!r} may be a rate or the offer's level, and is not used. If it is money that "
                "customers received, name it as the discount column."
            )
        else:
            roles, discounts = replace(roles, discount=column), values
    if roles.discount is not None and discounts is not None:
        notes.append(f"the discounts that customers received are read from {roles.discount!r}.")
        if roles.in_money and roles.outcomes:
            amount = observed_total(outcomes)
            if roles.period is None:
                after = is_after_discount(table.without(roles.outcomes), amount, discounts, formats)
            else:
                amount = read_numbers(table, roles.outcomes[0], formats)
                cells = np.abs(read_numbers(table, roles.discount, formats))
                after = is_after_discount(table, amount, cells, formats)

    if roles.coupons_used is not None:
        coupons = _each(table, roles, _coupons(table, roles.coupons_used, formats))
    codes = table.all_of(CODE_NAMES, skip)
    for column in table.all_of(USE_NAMES, skip) + codes:
        is_code = column in codes
        cells = has_code(table, column) * 1.0 if is_code else try_discounts(table, column, formats)
        if cells is None or not borne_out(column, values := _each(table, roles, cells)) or roles.coupons_used:
            continue
        if is_code and (roles.discount or not _shows_use(values[kept], bought, treated)):
            continue
        if not (values % 1).any():
            roles, coupons = replace(roles, coupons_used=column), values
    if roles.coupons_used is not None:
        notes.append(f"the coupons that customers used are counted from {roles.coupons_used!r}.")
    notes += [
        f"not used as a covariate, since it follows the arm: {column!r}."
        for column in follow_the_arm
        if column in roles.covariates and column not in (roles.discount, roles.coupons_used)
    ]
    roles = replace(roles, covariates=tuple(name for name in roles.covariates if name not in follow_the_arm))
    return Offer(roles, discounts, coupons, after, tuple(f"{table.name}: {note}" for note in notes))


def _shows_use(values: Floats, bought: Floats, treated: Flags) -> bool:
    """What was only offered stands beside those who bought nothing too, or is alike for all the treated."""
    has = (values > 0) & treated
    idle = bought[treated] <= 0
    if idle.any() and (bought[has] <= 0).mean() > min(_SLACK, idle.mean() / 2):
        return False
    return bool(idle.any() or has[treated].mean() < 1 - _SLACK or len(np.unique(values[has])) > FEW_LEVELS)


def _coupons(table: Table, column: str, formats: Formats) -> Floats:
    coded = has_code(table, column)
    if column in map(table.find, CODE_NAMES):
        words = table.text(column).filter(coded).unique()
        counts = all(word.isdecimal() and len(word) == 1 for word in words.slice(0, 10).to_pylist())
    else:
        counts = bool(looks_numeric(table.text(column).filter(coded).unique()).any())
    if not counts:
        return coded * 1.0
    values = read_numbers(table, column, formats)
    table.refuse(column, values < 0, "the number of coupons used cannot be negative.")
    return values


def _each(table: Table, roles: Roles, values: Floats) -> Floats:
    """A long table has each period's own, unless every customer's rows repeat one value."""
    values = np.nan_to_num(values)
    if roles.period is None or roles.customer is None:
        return values
    _, customers = distinct(read_ids(table, roles.customer))
    first = values[np.unique(customers, return_index=True)[1]]
    return first if (first[customers] == values).all() else np.asarray(np.bincount(customers, values), float)


def treated_got_more(
    given: Floats, bought: Floats, treated: Flags, z: float = CLEAR_Z, ratio: float = CLEAR_RATIO
) -> bool:
    """Also for what they bought, since a sale open to all gives more to the arm that buys more."""
    if np.count_nonzero(given[treated]) < FEWEST or treated.all():
        return False
    ours, theirs = (given[arm].sum() * bought[~arm].sum() for arm in (treated, ~treated))
    if ours < ratio * theirs:
        return False
    rate = given.sum() / bought.sum() if bought.sum() > 0 else 0
    beyond = given - rate * bought
    error = np.sqrt(sum(beyond[arm].var() / arm.sum() for arm in (treated, ~treated)))
    gap = beyond[treated].mean() - beyond[~treated].mean()
    return bool(given[treated].mean() > given[~treated].mean() and gap > z * error)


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
