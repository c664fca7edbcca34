"""Ask about rows of an order log that state a sale again: as memos, parts, older versions or copies."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import Reply
from surrogate_core.readers.arms import is_flag
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.cells.ids import places_among
from surrogate_core.readers.cells.numbers import any_numbers, is_one_of, matches, mostly_equal
from surrogate_core.readers.orders.continuity import ask_to_accept
from surrogate_core.readers.orders.identifiers import NO_PARENT, words_of
from surrogate_core.readers.orders.leftovers import FEWEST, MATERIAL, NEARLY_ALL, Leftovers, dropping
from surrogate_core.readers.table import Table

# How long after a sale its repeat may come: where amounts tell sales apart, and where prices are fixed.
LATER, AT_ONCE = 45 * DAY, 120


def ask_about_repeats(sales: Leftovers) -> None:
    """Ask about a label that marks the repeats of sales, or the older versions of orders."""
    pairs, order = _twins(sales), pd.factorize(sales.order)[0]
    further = len(order) - len(np.unique(order))
    for column, (labels, codes) in sales.labels.items():
        _ask_if_repeats(sales, column, labels, codes, pairs)
        if len(labels) == 2 and is_flag(labels) and further > max(FEWEST, MATERIAL * len(order)):
            for kept in (
                at for at in (0, 1) if (np.bincount(order, codes == at) == 1).mean() > 1 - MATERIAL / 2
            ):
                finding = (
                    f"each order has one row with {labels[kept]!r}. Are its other rows older versions of the "
                    "same order, and not further items?"
                )
                raise sales.question(column, finding, dropping(column, labels[1 - kept]))


def ask_about_children(sales: Leftovers, has_refunds: bool) -> None:
    """Ask about rows that name another row as their parent, and add up to it at the same time."""
    table = sales.table
    for column in (
        name for name in (sales.columns.parent, *sales.spare) if name and name not in sales.labels
    ):
        named = table.text(column).combine_chunks()
        child = ~is_one_of(named, NO_PARENT)
        if not max(FEWEST, MATERIAL * len(child)) < child.sum() < NEARLY_ALL * len(child):
            continue
        for key in (name for name in table.columns if name != column and name not in sales.labels):
            parent = places_among(named.filter(child), table.text(key).combine_chunks())
            own = (parent >= 0) & ~child[parent] & (np.abs(sales.time[parent] - sales.time[child]) < DAY)
            if own.mean() < NEARLY_ALL:
                continue
            parents, parts = np.unique(parent[own]), np.bincount(parent[own], sales.amount[child][own])
            if mostly_equal(parts[parents], sales.amount[parents]) and parts.any():
                finding = (
                    f"{child.sum():,} rows name another row's {key!r} and add up to its amount, as the "
                    "parts of a bundle or of a split order do. Unless they are sales of their own, they must "
                    "be left out."
                )
                top, *others = named.filter(~child).unique().to_pylist()
                # A refund's row names its sale too, and must stay.
                only = [Reply("only-rows", f"{column}={top}", "Leave out the parts")] * (
                    not (has_refunds or others)
                )
                raise sales.question(column, finding, *only)


def ask_about_double_clicks(sales: Leftovers, rules: OrderRules) -> None:
    """Ask about orders that recur within seconds under another id, as when a form is sent twice."""
    if not sales.amount.any() or np.mean(sales.time % 60 > 0) < 0.5:
        return
    earlier, later = _twins(sales, at_once=True)
    # Rows of one second without an id have a question of their own.
    apart = (sales.time[later] > sales.time[earlier]) | (sales.columns.id is not None)
    twice = len(np.unique(sales.order[later[apart & (sales.order[later] != sales.order[earlier])]]))
    if (share := twice / len(np.unique(sales.order))) > MATERIAL / 2 and twice >= FEWEST:
        problem = f"{share:.1%} of the orders repeat another's customer and amount within two minutes"
        ask_to_accept(sales.table.name, problem, "twins", "Each is a sale of its own", rules)


def ask_about_paging(table: Table, column: str | None, rules: OrderRules) -> None:
    """An export that is read page by page while orders arrive repeats some rows and skips as many."""
    if column is None or not matches(table.head().text(column), r"^\d{1,15}$").all():
        return
    ids = any_numbers(table, column)
    if ids is not None and abs(np.ptp(ids) + 1 - len(ids)) <= MATERIAL / 4 * len(ids):
        skipped = int(np.count_nonzero(np.bincount((ids - ids.min()).astype(np.int64)) == 0))
        if skipped > max(FEWEST, MATERIAL * len(ids)):
            problem = f"{skipped:,} numbers are missing from {column!r}, and as many rows stand twice"
            ask_to_accept(table.name, problem, "skipped-ids", "No order is missing", rules)


def ask_about_copies(sales: Leftovers, rules: OrderRules) -> None:
    """Where two exports of line items overlap, each line stands twice and its order's amount doubles."""
    if not sales.varies_within(sales.order, sales.amount):
        return
    cells = {column: words_of(sales.table, column)[1] for column in sales.table.columns}
    weeks = pd.DataFrame(cells).duplicated().groupby(sales.time // (7 * DAY)).agg(["sum", "mean"])
    if len(doubled := weeks.index[(weeks["sum"] >= FEWEST) & (weeks["mean"] > 1 / 3)]):
        problem = f"from about {day_text(7 * doubled[0])} most rows stand twice, as where two exports overlap"
        ask_to_accept(sales.table.name, problem, "copies", "Each row is an item of its own", rules)


def _twins(sales: Leftovers, at_once: bool = False) -> tuple[Ints, Ints]:
    """The earlier and the later row of each pair with one customer and amount, close in time."""
    rows = pd.DataFrame({"customer": sales.customer, "amount": sales.amount, "time": sales.time})
    by_time = rows.drop_duplicates().sort_values(["customer", "time"]).diff()
    far_apart = by_time[(by_time["customer"] == 0) & (by_time["time"] > LATER / 3)]
    fixed_prices = at_once or (far_apart["amount"] == 0).mean() > 0.1 or rows["amount"].nunique() < FEWEST
    if fixed_prices and not (sales.time % DAY).any():
        return np.empty(0, int), np.empty(0, int)
    gaps = rows.sort_values(list(rows.columns), kind="stable").diff()
    twin = (
        (gaps["customer"] == 0)
        & (gaps["amount"] == 0)
        & (gaps["time"] <= (AT_ONCE if fixed_prices else LATER))
    )
    at, place = np.flatnonzero(twin), gaps.index.to_numpy()
    return place[at - 1], place[at]


def _ask_if_repeats(
    sales: Leftovers, column: str, labels: list[str], codes: Ints, pairs: tuple[Ints, Ints]
) -> None:
    earlier, later = (each[codes[pairs[0]] != codes[pairs[1]]] for each in pairs)
    rows, paired = np.bincount(codes), np.bincount(codes[np.union1d(earlier, later)], minlength=len(labels))
    repeats = (paired > NEARLY_ALL * rows) & (paired > max(FEWEST, MATERIAL * len(codes)))
    # Rows under one order id are one order already.
    if repeats.any() and (sales.order[earlier] != sales.order[later]).mean() > 0.5:
        found = [labels[at] for at in np.flatnonzero(repeats)]
        raise sales.question(
            column,
            f"the rows with {found[0]!r} repeat the customer and amount of another row, as an authorization "
            "repeats a payment. If they are refunds, no answer below is right: export their amounts "
            "with a minus sign. Otherwise, which rows are no sales of their own?",
            *(dropping(column, each) for each in found),
        )
