"""Stop on an order log with holes. What is missing would count as customers who bought nothing."""

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import OrderColumns, OrderRules
from surrogate_core.domain.errors import Question, Reply
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.orders.coverage import NEIGHBOURING_DAYS
from surrogate_core.readers.orders.merging import Orders
from surrogate_core.readers.orders.states import State

# A day with under this share of the usual day's orders is silent. A shop may close for fewer days than these.
SILENT, WEEK, YEAR_END_CLOSURE = 0.1, 7, 17
# The chance with which the silent days around it would give a log such a silence.
BY_CHANCE = 0.001
# A sale may double the usual order for some weeks, but not for good.
STEP, LASTING_STEP, LASTING_WEEKS = np.log(3), np.log(1.7), 6
ORDERS_A_WEEK, CLEAR_Z = 20, 6.0
# For each way of losing orders: the states, the share that any export may lose so, and the loss in words.
LOSSES = {
    "undated": (
        (State.NO_DATE, State.STRAY_DATE),
        0.03,
        "have no date in {time!r}, or one far from all the others. A spreadsheet may have changed the dates",
    ),
    "unpriced": ((State.NO_AMOUNT,), 0.02, "have no amount in {amount!r}"),
    "anonymous": ((State.NO_CUSTOMER,), 0.3, "name no customer in {customer!r}"),
    "unpaid": ((State.FAILED, State.CANCELLED), 0.4, "are unpaid or cancelled, going by their status"),
}
# A later export may lose this much more than the user accepted.
DRIFT = 0.05
FEWEST_LOST = 10
# Where this share of the customers order again, some would have done so within this many days.
REGULARS, BYGONE_DAYS = 0.2, 84
OTHER_UNIT = 30
SHEET_ROWS = (2**16 - 1, 2**20 - 1)


def require_continuous(
    name: str,
    orders: Orders,
    columns: OrderColumns,
    rules: OrderRules,
    last: int,
    tested: Flags | None = None,
) -> None:
    """Ask about lost orders, silent weeks and a step in the amounts up to the day `last`.

    Those that `rules.accept` names pass. `tested` says which of the log's customers are in a test.
    """

    counts = np.bincount(orders.state, minlength=len(State))
    total = max(1, counts.sum() - counts[[State.EXCLUDED_STATUS, State.REFUND_ROW]].sum())
    for kind, (states, usual, words) in LOSSES.items():
        lost = counts[list(states)].sum()
        accepted = [each.removeprefix(f"{kind}:").removesuffix("%") for each in rules.accept]
        allowed = max([usual, *(int(each) / 100 + DRIFT for each in accepted if each.isdecimal())])
        if lost > max(allowed * total, FEWEST_LOST):
            problem = f"{lost:,} of {total:,} orders {words.format(**vars(columns))}"
            ask_to_accept(name, problem, f"{kind}:{lost / total:.0%}", "They are rightly left out", rules)

    days = orders.placed // DAY
    counted = (orders.state == State.COUNTED) & (days <= last)
    paid = counted & (orders.final_amount > 0)
    shown = paid if rules.measure == "revenue" else counted
    require_no_gap(
        name, _without_bygone(days[shown], orders.customer[shown], last, tested), last, "orders", rules
    )
    steps = _steps(days[paid], np.log(orders.final_amount[paid]))
    for day, before, after in steps:
        problem = (
            f"the usual amount in {columns.amount!r} goes from {before:,.2f} to {after:,.2f} on "
            f"{day_text(day)}, as if it changed to or from cents or another currency"
        )
        ask_to_accept(name, problem, f"step:{day_text(day)}", "Orders really changed by that much", rules)
    amounts = orders.logged_amount[paid]
    whole = amounts % 1 == 0
    if not steps and min(whole.sum(), (~whole).sum()) > max(ORDERS_A_WEEK, 0.03 * len(amounts)):
        large, small = np.median(amounts[whole]), np.median(amounts[~whole])
        if large > OTHER_UNIT * small:
            problem = (
                f"{whole.sum():,} amounts in {columns.amount!r} are whole numbers near {large:,.0f} and the "
                f"others are near {small:,.2f}, as if some were in cents or another currency"
            )
            ask_to_accept(name, problem, "large-amounts", "All are in one unit", rules)
    if orders.rows.sum() in SHEET_ROWS:
        problem = "it has just as many rows as a spreadsheet can hold, so the rest may be cut off"
        ask_to_accept(name, problem, "full-sheet", "No row is missing", rules)


def require_no_gap(name: str, days: Ints, last: int, entries: str, rules: OrderRules) -> None:
    """`days` has the day of each of a log's `entries`, such as orders, up to its `last` day."""
    accepted = {day for each in rules.accept if each.startswith("gap:") for day in each[4:].split(",")}
    spans = ((day_text(since), day_text(until)) for since, until in silences(days, last))
    if gaps := {since: until for since, until in spans if since not in accepted}:
        where = " and ".join(f"from {since} to {until}" for since, until in gaps.items())
        problem = f"there is a gap with next to no {entries} {where}"
        meaning = f"There really were no {entries} on those days"
        ask_to_accept(name, problem, f"gap:{','.join(gaps)}", meaning, rules)


def ask_to_accept(name: str, problem: str, fault: str, meaning: str, rules: OrderRules) -> None:
    """Stop on a seeming fault of an export, unless the user has accepted it. `meaning` says why one might."""
    if fault not in rules.accept:
        question = f"{name}: {problem}. If the export is at fault, export it again. Or is that right?"
        raise Question(question, None, [Reply("accept", fault, meaning)])


def _without_bygone(days: Ints, customer: Ints, last: int, tested: Flags | None) -> Ints:
    """Drop the days before an old silence that none of their regular customers outlasted.

    A hole in an export has the same people on both sides. These have lapsed, and are in no test.
    """
    for since, until in reversed(silences(days, last)):
        earlier, counts = np.unique(customer[(days < since) & (customer >= 0)], return_counts=True)
        if len(earlier) and last - until >= BYGONE_DAYS and np.mean(counts > 1) >= REGULARS:
            went_on = np.isin(earlier, customer[days > until]).any()
            if not went_on and not (tested is not None and tested[earlier].any()):
                return days[days > until]
    return days


def silences(days: Ints, last: int) -> list[tuple[int, int]]:
    """The first and last day of each stretch of a week or more that lacks the entries usual around it."""
    if not len(days):
        return []
    begin = int(days.min())
    counts = np.bincount(days - begin, minlength=last + 1 - begin)
    silent = counts <= SILENT * np.median(counts[counts > 0])
    busy = np.r_[np.flatnonzero(~silent), len(silent)]
    lengths, found = np.diff(busy) - 1, []
    # Bills that all go out on one day of the week or month leave silences of one length.
    beat = np.median(lengths)
    regular = beat >= WEEK - 1 and np.sum(np.abs(lengths - beat) <= 0.1 * beat) > max(3, 0.7 * len(lengths))
    for first, length in zip(busy[:-1][lengths >= WEEK] + 1, lengths[lengths >= WEEK], strict=True):
        end = first + length
        sides = silent[max(0, first - NEIGHBOURING_DAYS) : first], silent[end : end + NEIGHBOURING_DAYS]
        shares = [(side.sum() + 1) / (len(side) + 2) for side in sides if len(side) >= 2 * WEEK]
        chance = max(shares, default=1) ** length * len(lengths)
        year_end = length <= YEAR_END_CLOSURE and any(
            day_text(begin + day).endswith("-12-29") for day in range(first, end)
        )
        if (length > 1.5 * beat if regular else chance < BY_CHANCE) and not year_end:
            found.append((int(begin + first), int(begin + end - 1)))
    return found


def _steps(days: Ints, sizes: Floats) -> list[tuple[int, float, float]]:
    """Each day on which the amounts jump, with their geometric means either side. `sizes` are logarithms."""
    if not len(days):
        return []
    begin = int(days.min())
    count, total = (np.r_[0, np.cumsum(np.bincount(days - begin, each))] for each in (None, sizes))
    day, last = np.arange(1, len(count) - 1), len(count) - 1
    # A week on each side of the day, or as long as it takes to hold enough orders.
    low = np.minimum(day - WEEK, np.searchsorted(count, count[day] - ORDERS_A_WEEK, "right") - 1).clip(0)
    high = np.maximum(day + WEEK, np.searchsorted(count, count[day] + ORDERS_A_WEEK)).clip(max=last)

    def mean(since: Ints | int, until: Ints | int) -> Floats:
        return np.asarray((total[until] - total[since]) / (count[until] - count[since]))

    before, after = mean(low, day), mean(day, high)
    jump, lasting = np.abs(after - before), np.abs(mean(day, last) - mean(0, day))
    daily = np.diff(total) / np.diff(count).clip(1)
    spread = (sizes - daily[days - begin]).std()
    z = jump / (spread + 1e-9) / np.sqrt(1 / (count[day] - count[low]) + 1 / (count[high] - count[day]))
    for_good = (np.minimum(jump, lasting) > LASTING_STEP) & (
        np.minimum(day, last - day) > LASTING_WEEKS * WEEK
    )
    enough = np.minimum(count[day], count[-1] - count[day]) >= ORDERS_A_WEEK
    z[~(enough & (z > CLEAR_Z) & ((jump > STEP) | for_good))] = 0
    found = []
    while z.any():
        at = int(z.argmax())
        found.append((begin + int(day[at]), float(np.exp(before[at])), float(np.exp(after[at]))))
        z[(low <= day[at]) & (day[at] <= high)] = 0
    return found
