"""Ask about a spare column that marks rows which are no sales of their own."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import Reply
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.design.names import says
from surrogate_core.readers.orders.columns import PARTS_OF_AMOUNT
from surrogate_core.readers.orders.continuity import ask_to_accept
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.orders.leftovers import FEWEST, MATERIAL, Leftovers
from surrogate_core.readers.orders.statuses import usual_meaning
from surrogate_core.readers.recorded.offers import has_code
from surrogate_core.readers.table import name_key

MOST_LABELS, NEARLY_ALL = 20, 0.8
# How long after a sale its repeat may come: where amounts tell sales apart, and where prices are fixed.
LATER, AT_ONCE = 45 * DAY, 120
_UNDONE = r"refund(?!able)|return(ed|s)?\b|cancel|void|disput|charge ?back|revers|fraud"
_ABOUT = r"eligib|polic|allow|window|days|until|by\b|deadline|score|risk|check|fee|url|address|customer"


def ask_about_labels(sales: Leftovers) -> None:
    pairs = _twins(sales)
    for column in sales.spare:
        head = sales.table.head().text(column).unique()
        if says(column, _UNDONE) and not says(column, _ABOUT):
            _ask_if_undone(sales, column)
        if len(head) <= MOST_LABELS:
            words, codes = words_of(sales.table, column)
            if len(words) <= MOST_LABELS:
                _ask_if_status(sales, column, words.to_pylist(), codes)
                _ask_if_repeats(sales, column, words.to_pylist(), codes, pairs)


def ask_about_time(sales: Leftovers) -> None:
    """A date that is the same on all of a customer's orders is the day on which the account was opened."""
    first = np.unique(sales.order, return_index=True)[1]
    customer = sales.customer[first]
    if len(first) < len(np.unique(customer)) + FEWEST or sales.varies_within(customer, sales.time[first]):
        return
    for column, (dates, _) in sales.dates.items():
        if sales.varies_within(customer, dates[first]):
            finding = f"it differs between a customer's orders, and {sales.columns.time!r} does not."
            raise sales.question(column, finding, Reply("order-time", column, "It is the order's date"))


def ask_about_copies(sales: Leftovers, rules: OrderRules) -> None:
    """Where two exports of line items overlap, each line stands twice and its order's amount doubles."""
    if not sales.varies_within(sales.order, sales.amount):
        return
    cells = {column: words_of(sales.table, column)[1] for column in sales.table.columns}
    weeks = pd.DataFrame(cells).duplicated().groupby(sales.time // (7 * DAY)).agg(["sum", "mean"])
    if len(doubled := weeks.index[(weeks["sum"] >= FEWEST) & (weeks["mean"] > 1 / 3)]):
        problem = f"from about {day_text(7 * doubled[0])} most rows stand twice, as where two exports overlap"
        ask_to_accept(sales.table.name, problem, "copies", "Each row is an item of its own", rules)


def _ask_if_undone(sales: Leftovers, column: str) -> None:
    if MATERIAL < (share := has_code(sales.table, column).mean()) < 0.5:
        raise sales.question(
            column,
            f"it marks {share:.0%} of the orders that count. Were those paid back or called off?",
            Reply("order-refunded", column, "It shows what was paid back"),
        )


def _ask_if_status(sales: Leftovers, column: str, labels: list[str], codes: Ints) -> None:
    rows, meanings = np.bincount(codes), [usual_meaning(label.casefold()) for label in labels]
    placed = sum(
        count for count, label, each in zip(rows, labels, meanings, strict=True) if each or not label
    )
    undone = [at for at, each in enumerate(meanings) if each not in (None, "paid")]
    for at, label in enumerate(labels):
        is_charge = name_key(label) in map(name_key, (*PARTS_OF_AMOUNT["tax"], *PARTS_OF_AMOUNT["shipping"]))
        share = sales.amount[codes == at].sum() / max(sales.amount.sum(), 1e-9)
        if is_charge and MATERIAL / 2 < share < rows[at] / len(codes) / 1.5:
            finding = f"the rows with {label!r} are {share:.0%} of the money. Should revenue leave them out?"
            raise sales.question(column, finding, _dropping(column, label))
    if placed > NEARLY_ALL * len(codes) and rows[undone].sum() > MATERIAL * len(codes):
        label = labels[max(undone, key=rows.__getitem__)]
        whole = [Reply("order-status", column, "It is the order's status")] * (sales.columns.status is None)
        raise sales.question(
            column,
            f"it says {label!r} on rows that count as sales. Are they?",
            *(whole or [_dropping(column, label)]),
        )


def _dropping(column: str, label: str) -> Reply:
    return Reply("drop-rows", f"{column}={label}", f"Leave out the rows with {label!r}")


def _twins(sales: Leftovers) -> tuple[Ints, Ints]:
    """The earlier and the later row of each pair with one customer and amount, close in time."""
    rows = pd.DataFrame({"customer": sales.customer, "amount": sales.amount, "time": sales.time})
    by_time = rows.drop_duplicates().sort_values(["customer", "time"]).diff()
    far_apart = by_time[(by_time["customer"] == 0) & (by_time["time"] > LATER / 3)]
    fixed_prices = (far_apart["amount"] == 0).mean() > 0.1 or rows["amount"].nunique() < FEWEST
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
            "repeats a payment. Which rows are no sales of their own? If they are refunds, export their "
            "amounts with a minus sign.",
            *(_dropping(column, each) for each in found),
        )
