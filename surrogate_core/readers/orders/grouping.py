"""Which rows make one order (its line items and its refunds), and arithmetic on rows numbered that way."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.dates import DAY, NO_TIME
from surrogate_core.readers.orders.lines import Lines
from surrogate_core.readers.orders.states import BLANK

# Two readings whose numbers of orders differ by less than this share are not worth a question.
MATERIAL = 0.02


def join_parents(lines: Lines, order: Ints, amount: Floats) -> tuple[Ints, Flags]:
    """Move each negative row to the sale that it names, or with which it shares a payment."""
    joined = np.zeros(len(order), dtype=bool)
    if lines.parent is None:
        return order, joined
    order = order.copy()
    for key in (lines.order, lines.parent):
        if key is not None:
            refunds = np.flatnonzero((amount < 0) & (lines.parent != BLANK) & ~joined)
            sales = np.flatnonzero((amount > 0) & pd.Index(key).isin(lines.parent[refunds]))
            keys, first = np.unique(key[sales], return_index=True)
            place = pd.Index(keys).get_indexer(pd.Index(lines.parent[refunds]))
            found = refunds[place >= 0]
            order[found], joined[found] = order[sales[first[place[place >= 0]]]], True
    return pd.factorize(order)[0], joined


def settle_orders(
    lines: Lines, order: Ints, customer: Ints, time: Ints, sale: Flags, rules: OrderRules
) -> Ints:
    """Test the ids against the rows: an order is one customer's, at about one time."""
    sale = sale & (time != NO_TIME) & (customer != BLANK)
    if rules.one_order_per == "row":
        return np.arange(len(order))
    if rules.one_order_per == "time":
        return _by_moment(order, customer, time, sale)
    if rules.one_order_per == "id":
        return order
    count = int(order.max()) + 1
    if lines.order is not None:
        late = sale & (time - DAY >= least(np.where(sale, time, np.iinfo(np.int64).max), order)[order])
        if late.any():
            # A value that other customers have too, and that recurs for one of them, only fills the cell.
            rows = np.flatnonzero(pd.Index(lines.order).isin(lines.order[late]) & (lines.order != BLANK))
            shared = pd.Series(customer[rows]).groupby(lines.order[rows]).transform("nunique").to_numpy() > 1
            filler = np.zeros(len(order), dtype=bool)
            filler[rows[shared]] = True
            order, late = split_by(order, pd.factorize(np.where(filler, time, 0))[0]), late & ~filler
        # A page that is loaded again sends its purchase event again.
        if lines.export.sales != "event" and (spread := len(np.unique(order[late]))) > max(
            1, MATERIAL * count
        ):
            raise AmbiguityError(
                f"{lines.name}: {spread:,} order ids have sales on several days. Is one order all the rows "
                "with one id, all of a customer's rows with one time, or each row?",
                "one-order-per",
                None,
                ("id", "time", "row"),
            )
    if lines.may_be_items:
        apart, together = (
            len(pd.unique(each[sale])) for each in (order, _by_moment(order, customer, time, sale))
        )
        if together < (1 - MATERIAL) * apart:
            raise AmbiguityError(
                f"{lines.name}: rows with the same customer and time have no order id in common, and may be "
                f"line items or repeats. Is there one order for each time ({together:,} orders), or one "
                f"for each {'row' if lines.order is None else 'id or row without an id'} ({apart:,})?",
                "one-order-per",
                None,
                ("time", "row" if lines.order is None else "id"),
            )
    return order


def join_restated(
    order: Ints, customer: Ints, time: Ints, amount: Floats, marked: Floats
) -> tuple[Ints, Flags]:
    """Move a refund row that names no sale to its customer's order that is `marked` as refunded by as much.

    Otherwise the refund would be taken off twice.
    """
    back = sums(np.maximum(-amount, 0), order)
    has_sale = sums(np.maximum(amount, 0), order) > 0
    orders = pd.DataFrame({"customer": per_order(customer, order), "time": least(time, order)})
    orders["cents"] = np.rint(100 * np.where(has_sale, marked - back, back))
    orders = orders[orders["cents"] > 0].sort_values("time", kind="stable").rename_axis("order").reset_index()
    is_sale = has_sale[orders["order"]]
    sales, refunds = orders[is_sale], orders[~is_sale]
    target = np.arange(len(back))
    same = ["customer", "cents"]
    sales, refunds = (each.assign(turn=each.groupby(same).cumcount()) for each in (sales, refunds))
    pairs = refunds.merge(sales, on=[*same, "turn"], suffixes=("", "_sale"))
    pairs = pairs[pairs["time"] >= pairs["time_sale"]]
    target[pairs["order"]] = pairs["order_sale"]
    # A refund may come in parts, or leave out the shipping.
    sales, refunds = (
        sales[~sales["order"].isin(pairs["order_sale"])],
        refunds[~refunds["order"].isin(pairs["order"])],
    )
    rest = pd.merge_asof(refunds, sales, on="time", by="customer", suffixes=("", "_sale")).dropna()
    share = rest.groupby("order_sale")["cents"].transform("sum") / rest["cents_sale"]
    habit = len(pairs) >= len(sales) or rest["order_sale"].nunique() > len(sales) / 2
    rest = rest[(share == 1) | ((share < 1) & habit)]
    target[rest["order"]] = rest["order_sale"]
    return pd.factorize(target[order])[0], target[order] != order


def _by_moment(order: Ints, customer: Ints, time: Ints, sale: Flags) -> Ints:
    moment = split_by(pd.factorize(time)[0], customer)
    # Refunds and the like follow the sale whose id they carry.
    of_order = -1 - np.arange(order.max() + 1)
    of_order[order[sale]] = moment[sale]
    return pd.factorize(np.where(sale, moment, of_order[order]))[0]


def all_repeat(values: Floats, order: Ints, but: float = 0.0) -> bool:
    """Whether some orders have several amounts, and at most the share `but` of those have different ones."""
    filled = values > 0
    if not filled.any():
        return False
    values, order = values[filled], order[filled]
    several = np.count_nonzero(np.bincount(order) > 1)
    differing = np.count_nonzero(np.bincount(order[per_order(values, order)[order] != values]))
    return bool(several and differing <= but * several)


def once_each(values: Floats, order: Ints) -> Floats:
    """Keep each order's first positive value, and its refunds."""
    positive = np.flatnonzero(values > 0)
    _, first = np.unique(order[positive], return_index=True)
    kept = values.copy()
    kept[np.delete(positive, first)] = 0
    return kept


def numbered(order: Ints | None, rows: int) -> Ints:
    """Numbers from 0 with none skipped. A row without an order id is an order of its own."""
    if order is None:
        return np.arange(rows)
    order = np.where(order == BLANK, -1 - np.arange(rows), order)
    # An order's rows are usually together, so each run is looked up once.
    begins = np.flatnonzero(np.r_[True, order[1:] != order[:-1]])
    return np.repeat(pd.factorize(order[begins])[0], np.diff(begins, append=rows))


def fill_down(values: Ints, blank: Flags, order: Ints) -> Ints:
    """Exports often give an order's details on one of its rows only."""
    if not blank.any():
        return values
    known = np.full(order.max() + 1, values[blank.argmax()])
    known[order[~blank]] = values[~blank]
    return np.where(blank, known[order], values)


def split_by(order: Ints, values: Ints) -> Ints:
    if (per_order(values, order)[order] == values).all():
        return order
    return pd.factorize(order * (int(values.max()) + 2) + values + 1)[0]


def per_order(values: np.ndarray, order: Ints) -> np.ndarray:
    """The value on one of each order's rows."""
    picked = np.empty(order.max() + 1, values.dtype)
    picked[order] = values
    return picked


def least(values: Ints, order: Ints) -> Ints:
    least = per_order(values, order)
    np.minimum.at(least, order, values)
    return least


def sums(values: Floats, order: Ints) -> Floats:
    return np.asarray(np.bincount(order, values), dtype=float)
