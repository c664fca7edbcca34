"""Ask about a spare column of an order log that bears on one arm's orders more than on the other's."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import Question, Reply
from surrogate_core.readers.orders.continuity import ask_to_accept
from surrogate_core.readers.orders.leftover_amounts import find_sums
from surrogate_core.readers.orders.leftovers import MATERIAL, Leftovers
from surrogate_core.readers.orders.queries import Cohort
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.recorded.offers import treated_got_more

# Among the many columns of an export, a gap needs this z-score and this ratio of the arms' rates.
CLEAR_Z, CLEAR_RATIO = 4.0, 1.5
# An arm that should have had this many orders does not go without by chance.
SILENT_ARM = 50


def ask_about_arms(
    sales: Leftovers, cohort: Cohort, treated: Flags, customers: int, rules: OrderRules
) -> None:
    """`customers` is the number of the log's customers."""
    member = np.full(customers + 1, BLANK)
    member[cohort.customer] = np.arange(len(treated))
    who = member[sales.customer]
    start, tested = cohort.start[who], who != BLANK
    during, amount, ones = tested & (sales.time >= start), sales.amount, np.ones(len(who))
    if not during.any():
        return
    rarer = min(treated.mean(), 1 - treated.mean())

    def each(values: Floats | Flags, rows: Flags = during) -> Floats:
        return np.asarray(np.bincount(who[rows], values[rows], len(treated)), float)

    def leans(values: Floats, base: Floats, ratio: float = CLEAR_RATIO) -> bool:
        return any(treated_got_more(values, base, arm, CLEAR_Z, ratio) for arm in (treated, ~treated))

    orders = each(ones)
    if min(orders[treated].sum(), orders[~treated].sum()) == 0 and orders.sum() * rarer > SILENT_ARM:
        problem = "one arm has no order at all after the start, as if the export were filtered by the offer"
        ask_to_accept(sales.table.name, problem, "silent-arm", "That arm really bought nothing", rules)
    free = pd.Series(amount).groupby(sales.order).transform("sum").to_numpy() == 0
    counts_free = rules.measure == "orders" and "free-orders" not in rules.accept
    if (column := sales.columns.amount) and counts_free and free[during].mean() > MATERIAL:
        zero = sales.table.text(column)[int(free.argmax())]
        if leans(each(free), orders):
            raise Question(
                f"{sales.table.name}: one arm has many more orders for which nothing was paid, as when a "
                "gift is sent as an order. Do those count?",
                column,
                [
                    Reply("drop-rows", f"{column}={zero}", "No: leave them out"),
                    Reply("accept", "free-orders", "Yes: each is worth as much as any order"),
                ],
            )

    for column, (dates, filled) in sales.dates.items():
        # A campaign cannot act before it starts, so orders that lean to an arm were placed after it.
        moved = each(filled & (dates >= start), tested & ~during)
        own = sales.varies_within(sales.customer[filled], dates[filled])
        if own and moved.sum() > MATERIAL * during.sum() and leans(moved, np.ones(len(treated)), 1.0):
            finding = (
                f"by {sales.columns.time!r} the arms differ before the start, and by this date after it."
            )
            raise sales.question(column, finding, Reply("order-time", column, "It is the day of the sale"))
        later = filled & (dates > sales.time)
        if own and MATERIAL < later[during].mean() < 0.5 and leans(each(later), each(ones)):
            finding = "something befell more of one arm's orders after they were placed. Were they paid back?"
            raise sales.question(
                column, finding, Reply("order-refunded", column, "It is the day of a refund")
            )

    for column in (column for column in sales.spare if column in sales.numbers):
        values = sales.numbers[column]
        could_be_money = (values <= amount + 0.01)[during & (values > 0)].sum() > 0.9 * (
            values[during] > 0
        ).sum()
        if not could_be_money or values[during].sum() < MATERIAL / 2 * amount[during].sum():
            continue
        if all(leans(each(values), each(base)) for base in (amount, ones)) and _is_money(values):
            sums = find_sums(sales)
            if column not in sums and not any(column in terms for terms in sums.values()):
                raise sales.question(
                    column,
                    "one arm has much more of it than the other, as with a discount or refunds. Is it money "
                    f"that is still to be taken off {sales.columns.amount!r}?",
                    Reply("order-charges", column, "It is money that is still to be taken off"),
                )


def _is_money(values: Floats) -> bool:
    """A count of items is whole and on every order. A coupon's worth may be whole, but many have none."""
    return bool((values % 1).any() or (values == 0).mean() > 0.2)
