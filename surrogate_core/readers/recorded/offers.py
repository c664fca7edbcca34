"""The discounts and coupons that a customer table or group list records."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Choices, Formats, Roles
from surrogate_core.domain.cohorts import observed_total
from surrogate_core.readers.cells.ids import read_ids
from surrogate_core.readers.cells.numbers import looks_numeric, read_numbers
from surrogate_core.readers.recorded.evidence import (
    CODE_NAMES,
    DISCOUNT_NAMES,
    FEW_LEVELS,
    has_code,
    is_after_discount,
    may_be_rate,
    read_discounts,
    treated_got_more,
    try_discounts,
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
