"""A test on subscribers, as the table with one row a customer and one column a month."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from surrogate_core.domain.choices import NONE, Choices, OrderColumns, OrderRules, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.readers.cells.dates import DAY, day_of, day_text
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.signal_names import columns_fitting
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.columns import holds_subscriptions
from surrogate_core.readers.subscriptions.dates import NEVER
from surrogate_core.readers.subscriptions.groups import Members, find_members, open_test
from surrogate_core.readers.subscriptions.history import (
    FEWEST,
    USUAL_MONTHS,
    Past,
    past_of_current,
    past_of_new,
)
from surrogate_core.readers.subscriptions.screening import unfit_columns
from surrogate_core.readers.subscriptions.traits import (
    LIFETIME,
    PRICE,
    RENEWAL,
    TENURE,
    derived,
    in_force,
    period_columns,
    rows_of,
    with_columns,
)
from surrogate_core.readers.subscriptions.unsettled import require_covered, require_settled
from surrogate_core.readers.table import Table, listed, same_values, unused_notes

# Those of an order log's rules that apply.
_RULES = ("start", "start_from", "audience", "log_end", "history_cutoff", "horizon", "unlisted_customers")
CANCELLATIONS = "cancellations"
_ONLY_FOR_ORDERS = ("period_length", "trigger_order", "lookback_days")


@dataclass(frozen=True, eq=False)
class SubscriptionTest:
    table: Table
    roles: Roles
    start_column: str | None
    subscribers: Subscribers
    currency: str | None
    past: Past | None
    described: Table
    """Each customer's subscription at the start, with the columns that are no covariates too."""


def subscription_test(
    export: Table, groups: Table | None, choices: Choices, payments: Table | None = None
) -> SubscriptionTest:
    """Without a group list, the arms are a column of the export."""
    own = replace(choices, order_columns=OrderColumns())
    if payments and not any(holds_subscriptions(export, own, as_log) for as_log in (True, False)):
        problem = "Payments go with subscriptions. If it holds those, name the day of signing up."
        raise InputError(
            f"{export.name} does not seem to hold subscriptions. {problem}", "subscription-start", "payments"
        )
    book, listing, owners, roles = open_test(export, groups, payments, choices)
    with choices.reading("experiment" if groups is None else "assignments") as own:
        members = find_members(book, listing, owners, roles.start, own)
    day = np.where(members.tested, members.day, NEVER)
    periods, lifetime, observed = period_columns(book, day, book.last_day)
    _refuse_unobserved(book, members, len(periods))
    _refuse_order_rules(export, choices.order_rules, payments is not None)
    if book.paid is not None:
        require_covered(book, book.paid, day, choices)
    else:
        arm = np.full(len(book.ids), -1)
        arm[owners] = same_values(listing.text(roles.treatment or ""))[0]
        with choices.reading("experiment" if groups is None else "orders") as own:
            require_settled(book, np.where(members.tested, arm, -1), day, _explained(export, roles, own), own)

    # In the list's order, with the list's own columns where both files have one.
    by_row = np.argsort(listing.row_numbers, kind="stable")
    kept = by_row[observed[owners[by_row]] > 0]
    listing, who = listing.take(kept), owners[kept]
    places = in_force(book, day, members.signs_up)
    given = [name for name in listing.columns if groups is not None or name in taken_columns(roles)]
    shown = rows_of(book, places[who])
    shown = shown.without({book.id_column, *map(shown.find, given)})
    values = {name: each[who] for name, each in derived(book, day, places).items()}
    price = _price_name(book, roles)
    traits = {price: values[PRICE]} if price else {}
    if members.audience != "new":
        traits |= {TENURE: values[TENURE]} | ({RENEWAL: values[RENEWAL]} if (book.term > 1).any() else {})
    traits = {name: each for name, each in traits.items() if name not in map(listing.find, given)}
    table = with_columns(shown, {**{name: listing.cells[name] for name in given}, **traits})
    table = replace(table, name=listing.name, row_numbers=listing.row_numbers)

    exported = [name for name in table.columns if name not in given]
    unfit = unfit_columns(table, book, members, who, price, roles, exported, choices)
    guarded = [each for name in choices.roles.guardrails for each in columns_fitting(table, name)]
    unfit = {name: reason for name, reason in unfit.items() if name not in guarded}
    described, table = table, table.without(unfit)
    start = roles.start or book.columns.start
    stamps = pa.array(day[who] * DAY, pa.timestamp("s"))
    table = with_columns(
        table, {start: stamps, LIFETIME: lifetime[who]} | {n: v[who] for n, v in periods.items()}
    )
    sought = choices.roles.sought_guardrails
    wanted = CANCELLATIONS in map(str.casefold, choices.roles.guardrails or [CANCELLATIONS])
    if wanted and members.audience in ("new", "existing") and not table.find(CANCELLATIONS):
        table = with_columns(table, {CANCELLATIONS: ~np.isnan(lifetime[who]) * 1.0})
        sought += (CANCELLATIONS,)
    subscribers = Subscribers(
        members.audience,
        choices.subscriptions
        if book.columns.price or not payments
        else replace(choices.subscriptions, price=NONE, interval=NONE),
        book.columns.start,
        book.columns.ends,
        book.columns.price,
        price,
        day_text(day[who].min()),
        day_text(day[who].max()),
        day_text(book.last_day),
        book.paid.name if book.paid else None,
    )
    notes = [*book.table.notes, *(groups.notes if groups else ()), *book.notes, *members.notes]
    if late := members.tested.sum() - len(who):
        notes.append(f"{table.name}: left out {late:,} customers whose first month has not ended.")
    notes += unused_notes(export.name, unfit, 30)
    if members.audience in ("new", "existing") and (left := np.count_nonzero(~np.isnan(lifetime[who]))):
        notes.append(
            f"{left:,} of the test's customers have cancelled since. To choose among today's subscribers, "
            "give an export as the customers to score."
        )
    said = choices.roles
    spare: dict[str, Any] = {
        role: tuple(name for name in getattr(said, role) if table.find(name) or not export.find(name))
        for role in ("covariates", "categorical")
    }
    made = replace(
        said,
        **spare,
        ignore=tuple(filter(table.find, said.ignore)),
        customer=roles.customer,
        treatment=roles.treatment,
        start=start,
        outcomes=tuple(periods),
        lifetime=LIFETIME,
        sought_guardrails=sought,
        in_money=book.in_money,
    )
    outside = np.ones(len(book.ids), bool)
    outside[owners] = False
    past = _own_past(book, outside, subscribers, int(np.median(observed[who])), choices)
    return SubscriptionTest(
        replace(table, notes=tuple(notes)), made, roles.start, subscribers, book.currency, past, described
    )


def _explained(export: Table, roles: Roles, choices: Choices) -> list[str | None]:
    """Return the export's columns that the test's design or the user accounts for."""
    design, said = choices.design, choices.roles
    before = (entry.removesuffix("=before") for entry in design.timing if entry.endswith("=before"))
    own = roles.treatment, roles.propensity, said.discount, said.coupons_used, said.current_rule, said.cost
    return [
        export.find(name) for name in (*own, design.cluster, design.waves, *before, *said.guardrails) if name
    ]


def _price_name(book: Book, roles: Roles) -> str | None:
    """The file's own, if the values are too."""
    if (column := book.columns.price) is None or column == roles.treatment:
        return None
    several = len(book.start) > len(np.unique(book.customer))
    return PRICE if book.notes or several else column


def _own_past(
    book: Book, outside: np.ndarray, test: Subscribers, observed: int, choices: Choices
) -> Past | None:
    months = choices.order_rules.horizon or max(USUAL_MONTHS, observed)
    if test.audience == "existing":
        past = past_of_current(book, test.audience, test.first_start, test.price, months, choices)
    elif test.audience == "new":
        earlier = book.first_start < day_of(test.first_start)
        past = past_of_new(book, outside & earlier, test.price, choices)
    else:
        return None
    return None if past is None or len(past.table) < FEWEST else replace(past, usual_horizon=months)


def _refuse_unobserved(book: Book, members: Members, periods: int) -> None:
    name, columns = book.table.name, book.columns
    # Payments make up for missing rows only where they show the customers of those rows.
    made_up = (
        book.paid is not None and members.audience == "prospects" and "" not in book.paid.ids.to_pylist()
    )
    ended = book.end <= book.last_day if len(book.end) >= FEWEST and periods > 2 else book.end < NEVER
    expected = members.audience in ("new", "existing") or not columns.ends or len(book.end) * periods > 1000
    if expected and not ended.any() and not made_up:
        raise InputError(
            f"{name}: no subscription has a cancel date{f' in {listed(columns.ends)}' * bool(columns.ends)}. "
            "Export the cancelled subscriptions too.",
            "subscription-end",
        )
    if not periods:
        raise InputError(
            f"{name} shows events up to {day_text(book.last_day)}, no whole month after the start on "
            f"{day_text(members.day[members.tested].min())}. Check the start, or give the day of the export.",
            "start",
            "log-end",
        )


def _refuse_order_rules(export: Table, rules: OrderRules, has_payments: bool) -> None:
    usual = vars(OrderRules())
    apply = {*usual} - {*_ONLY_FOR_ORDERS} if has_payments else _RULES
    for name, value in vars(rules).items():
        if name not in apply and value not in (usual[name], "month", "revenue"):
            option = name.replace("_", "-")
            raise InputError(f"{export.name} holds subscriptions, to which {option} does not apply.", option)
