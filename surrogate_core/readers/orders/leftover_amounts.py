"""Ask about a spare column of money that shows the amount to be more or less than the revenue."""

from itertools import combinations, product

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.errors import Reply
from surrogate_core.readers.cells.numbers import ROUNDING, mostly_equal
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import QUANTITIES, is_unit_price
from surrogate_core.readers.orders.leftovers import FEWEST, MATERIAL, Leftovers
from surrogate_core.readers.table import listed

# The search for a sum tries up to this many columns beside the goods, on this many rows.
MOST_TERMS, MOST_COLUMNS, TRIAL_ROWS = 4, 12, 60
# A payment service keeps less than this share of each sale, and a shop counts that among its costs.
FEE = 0.04
HIGHEST_TAX = 0.25


def ask_about_amounts(sales: Leftovers) -> None:
    amount, numbers = sales.amount, sales.numbers
    if not amount.any():
        return
    for column in named(sales.table, QUANTITIES):
        if column in sales.spare and is_unit_price(sales.table, sales.columns.amount or "", column):
            finding = f"{sales.columns.amount!r} is the same for one item as for several. Is it a unit price?"
            raise sales.question(column, finding, Reply("order-quantity", column, "Yes: multiply the two"))
    in_sums = _ask_about_parts(sales)
    for column in (column for column in sales.spare if column in numbers and column not in in_sums):
        values = numbers[column]
        own = Reply("order-amount", column, "It is the revenue")
        same, lower = np.abs(values - amount) < ROUNDING, values < amount - ROUNDING
        filled = values > 0
        # What was paid is whole on most rows. What was paid back is on few rows, and whole on some of those.
        whole = same[filled].sum() >= max(FEWEST, (0.7 if filled.mean() > 0.5 else 0.3) * filled.sum())
        if whole and (same | lower).mean() > 1 - MATERIAL:
            units = amount[filled] / values[filled]
            is_price = any(mostly_equal(units.round(1), other[filled]) for other in numbers.values())
            share = min(values.sum(), (sales.revenue - values).sum()) / amount.sum()
            if share > MATERIAL and not is_price and not sales.varies_within(sales.order, values):
                finding = (
                    f"it equals {sales.columns.amount!r} on {same.mean():.0%} of the rows, and is less on "
                    "the others. Is it what was paid, or what was paid back?"
                )
                raise sales.question(
                    column, finding, own, Reply("order-refunded", column, "It was paid back")
                )
        for other, factor in numbers.items():
            if (
                other != column
                and (factor == 1).mean() > 0.2
                and abs(values.sum() / amount.sum() - 1) > MATERIAL
            ):
                rows = (factor != 1) & (factor > 0)
                if rows.sum() >= FEWEST and mostly_equal(amount[rows] * factor[rows], values[rows]):
                    finding = (
                        f"it is {sales.columns.amount!r} times {other!r}, so it may be the whole or the "
                        "converted amount. Is it the revenue?"
                    )
                    raise sales.question(column, finding, own)


def find_sums(sales: Leftovers) -> dict[str, dict[str, int]]:
    """For each column near the amount, the others that make up the difference, with their signs."""
    amount, numbers, found = sales.amount, sales.numbers, {}
    share = {column: values.sum() / max(amount.sum(), 1e-9) for column, values in numbers.items()}
    for goods in (column for column in numbers if 0.5 < share[column] < 2):
        rest = amount - numbers[goods]
        rows = np.flatnonzero(np.abs(rest) > ROUNDING)
        if len(rows) < FEWEST:
            continue
        rows = rows[:: 1 + len(rows) // TRIAL_ROWS]
        smaller = [
            column for column in numbers if share[column] < share[goods] and numbers[column][rows].any()
        ]
        parts = sorted(smaller, key=share.__getitem__, reverse=True)[:MOST_COLUMNS]
        if terms := _terms(rest[rows], {column: numbers[column][rows] for column in parts}):
            found[goods] = terms
    return found


def _terms(rest: Floats, parts: dict[str, Floats]) -> dict[str, int]:
    """The columns that add up to `rest` on the most rows, if that is nearly all. Fewer win a tie."""
    best, most = {}, 0.8
    for count in range(1, MOST_TERMS + 1):
        signs = np.array(list(product((1, -1), repeat=count)))
        for names in combinations(parts, count):
            gaps = np.abs(signs @ np.array([parts[name] for name in names]) - rest)
            fits = (gaps < ROUNDING * count).mean(axis=1)
            if fits.max() > most:
                best, most = dict(zip(names, signs[fits.argmax()].tolist(), strict=True)), fits.max()
        if most == 1:
            break
    return best


def _ask_about_parts(sales: Leftovers) -> set[str]:
    """Return the columns whose place in the amount is known."""
    amount, numbers, sums = sales.amount, sales.numbers, find_sums(sales)
    for goods, terms in sums.items():
        added = [column for column, sign in terms.items() if sign > 0]
        net = amount - sum(numbers[column] for column in added)
        for column in (column for column in added if column in sales.spare):
            share = numbers[column].sum() / amount.sum()
            still_in = (sales.revenue - net).sum() > numbers[column].sum() / 2
            if share > MATERIAL / 2 and still_in and not _is_cost(numbers[column], amount):
                finding = (
                    f"it adds up to {sales.columns.amount!r} with {listed({goods, *terms} - {column})}, and "
                    f"is {share:.0%} of it. Is it a charge, or a part of your revenue?"
                )
                words = "Take it off the revenue: it is shipping, tax, a tip or money that was not paid"
                raise sales.question(column, finding, Reply("order-charges", column, words))
    return {*sums, *(column for terms in sums.values() for column in terms)}


def _is_cost(part: Floats, amount: Floats) -> bool:
    """Whether a part is too steady and small, or too large, a share of each sale to be a charge on it."""
    if not (np.ptp(part) and np.ptp(amount)):
        return False
    along, share = np.corrcoef(part, amount)[0, 1], part.std() / amount.std()
    return bool((along > 0.99 and share < FEE) or (along > 0.8 and share > HIGHEST_TAX))
