"""Ask about a spare column that marks rows which are no sales, or that holds their real date."""

import numpy as np

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.errors import Reply
from surrogate_core.readers.arms import is_flag
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.design.names import says
from surrogate_core.readers.orders.columns import PARTS_OF_AMOUNT
from surrogate_core.readers.orders.continuity import silences
from surrogate_core.readers.orders.coverage import NEIGHBOURING_DAYS
from surrogate_core.readers.orders.leftovers import FEWEST, MATERIAL, NEARLY_ALL, Leftovers, dropping
from surrogate_core.readers.orders.statuses import usual_meaning
from surrogate_core.readers.recorded.offers import has_code
from surrogate_core.readers.table import name_key

# A yes or a no can be told from a harmless one only by its name.
_NO_SALE = r"test|live|sandbox|demo|dummy|internal|valid|duplicate|delet|exclu"
_OF_THE_ARM = r"group|arm|variant|ab\b|in test|deliver"
LARGE_SOURCE, MANY_LOST = 0.15, 100
_UNDONE = r"refund(?!able)|return(ed|s)?\b|cancel|void|disput|charge ?back|revers|fraud"
_ABOUT = r"eligib|polic|allow|window|days|until|by\b|deadline|score|risk|check|fee|url|address|customer"


def ask_about_labels(sales: Leftovers) -> None:
    for column in (name for name in sales.spare if says(name, _UNDONE) and not says(name, _ABOUT)):
        _ask_if_undone(sales, column)
    for column, (labels, codes) in sales.labels.items():
        _ask_if_status(sales, column, labels, codes)
        rows = np.bincount(codes)
        rare = labels[int(rows.argmin())]
        named = says(column, _NO_SALE) and not says(column, _OF_THE_ARM) and is_flag(labels)
        staged = rare.casefold() in ("test", "sandbox") and any(says(each, "live|prod") for each in labels)
        if len(labels) == 2 and (named or staged) and MATERIAL / 4 < rows.min() / len(codes) < 1 / 3:
            finding = f"{rows.min() / len(codes):.1%} of the sales have {rare!r}. Are those real orders?"
            raise sales.question(column, finding, dropping(column, rare))


def ask_about_sources(sales: Leftovers) -> None:
    """Ask about a shop or channel that falls silent while the others do not take over its orders."""
    days = sales.time // DAY
    for column, (labels, codes) in sales.labels.items():
        for at in np.flatnonzero(np.bincount(codes) > LARGE_SOURCE * len(codes)):
            own = codes == at
            # An offer's own label begins with the test, and its orders rightly end with it.
            if own.all() or days[own].min() > days.min() + NEIGHBOURING_DAYS:
                continue
            for since, until in silences(days[own], int(days.max())):
                before = (days < since) & (days >= since - NEIGHBOURING_DAYS)
                lost, others = np.bincount(~own[before], minlength=2) / NEIGHBOURING_DAYS
                left = np.count_nonzero((days >= since) & (days <= until)) / (until + 1 - since)
                large = lost > LARGE_SOURCE * others and lost * (until + 1 - since) > MANY_LOST
                # A gap in all orders has a question of its own.
                if large and others / 3 < left < others + lost / 2:
                    finding = (
                        f"there are next to no orders with {labels[at]!r} from {day_text(since)} to "
                        f"{day_text(until)}, and the others do not make up for them. If they are missing "
                        "from the export, export it again."
                    )
                    raise sales.question(column, finding)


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
            raise sales.question(column, finding, dropping(column, label))
    if placed > NEARLY_ALL * len(codes) and rows[undone].sum() > MATERIAL * len(codes):
        label = labels[max(undone, key=rows.__getitem__)]
        whole = [Reply("order-status", column, "It is the order's status")] * (sales.columns.status is None)
        raise sales.question(
            column,
            f"it says {label!r} on rows that count as sales. Are they?",
            *(whole or [dropping(column, label)]),
        )
