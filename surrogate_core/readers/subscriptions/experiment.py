"""A test on subscribers, as the table with one row a customer and one column a month."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from surrogate_core.domain.choices import Choices, OrderRules, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.readers.cells.dates import DAY, day_text
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.roles import (
    arm_column,
    no_treatment_column,
    suggest_roles,
    taken_columns,
)
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.dates import day_of
from surrogate_core.readers.subscriptions.groups import (
    Members,
    find_members,
    matching_column,
    one_row_each,
    with_listed,
)
from surrogate_core.readers.subscriptions.leaks import differs_by_arm, named_as_today, shows_the_end
from surrogate_core.readers.subscriptions.months import NEVER
from surrogate_core.readers.subscriptions.past import FEWEST, USUAL_MONTHS, Past, past_of_current, past_of_new
from surrogate_core.readers.subscriptions.traits import (
    DERIVED,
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
from surrogate_core.readers.table import Table, distinct, listed, same_values

RULES = ("start", "start_from", "audience", "log_end", "history_cutoff", "horizon", "unlisted_customers")
"""Those of an order log's rules that apply."""


@dataclass(frozen=True, eq=False)
class SubscriptionTest:
    table: Table
    roles: Roles
    start_column: str | None
    subscribers: Subscribers
    currency: str | None
    as_paid: bool
    """The price is part of the offer, so the revenue is after any discount."""
    past: Past | None


def subscription_test(export: Table, groups: Table | None, choices: Choices) -> SubscriptionTest:
    """Without a group list, the arms are a column of the export."""
    _refuse_order_rules(export, choices.order_rules)
    book, listing, owners, roles = _open(export, groups, choices)
    with choices.reading("experiment" if groups is None else "assignments") as own:
        members = find_members(book, listing, owners, roles.start, own)
    day = np.where(members.tested, members.day, NEVER)
    periods, lifetime, observed = period_columns(book, day, book.last_day)
    _refuse_unobserved(book, members, len(periods))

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

    unfit = _unfit(table, book, members, who, places, roles, given, choices)
    as_paid = differs_by_arm(np.unique(values[PRICE], return_inverse=True)[1], _arm_codes(table, roles))
    table = table.without(unfit)
    start = roles.start or book.columns.start
    stamps = pa.array(day[who] * DAY, pa.timestamp("s"))
    table = with_columns(
        table, {start: stamps, LIFETIME: lifetime[who]} | {n: v[who] for n, v in periods.items()}
    )
    subscribers = Subscribers(
        members.audience,
        choices.subscriptions,
        book.columns.start,
        book.columns.ends,
        book.columns.price,
        price,
        day_text(day[who].min()),
        day_text(day[who].max()),
        day_text(book.last_day),
    )
    notes = [*export.notes, *(groups.notes if groups else ()), *book.notes, *members.notes]
    if late := members.tested.sum() - len(who):
        notes.append(f"{table.name}: left out {late:,} customers whose first month has not ended.")
    for reason in dict.fromkeys(filter(None, unfit.values())):
        columns = listed((name for name in unfit if unfit[name] == reason), 30)
        notes.append(f"{export.name}: not used as a covariate, since {reason}: {columns}.")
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
        in_money=book.columns.price is not None,
    )
    outside = np.ones(len(book.ids), bool)
    outside[owners] = False
    past = _own_past(book, outside, subscribers, int(np.median(observed[who])), choices)
    return SubscriptionTest(
        replace(table, notes=tuple(notes)), made, roles.start, subscribers, book.currency, as_paid, past
    )


def roles_in(table: Table, said: Roles, beside: Table | None = None) -> Roles:
    """The roles in the file with the arms, of which some that the user gave may be of other columns."""

    def own(columns: tuple[str, ...]) -> tuple[str, ...]:
        elsewhere = {name for name in columns if name in DERIVED or (beside and beside.find(name))}
        return tuple(name for name in columns if table.find(name) or name not in elsewhere)

    given = replace(
        said, covariates=own(said.covariates), categorical=own(said.categorical), ignore=own(said.ignore)
    )
    given = replace(given, customer=names.customer_column(table, said.customer))
    given = replace(given, treatment=given.treatment or arm_column(table, given))
    start = said.start or next(iter(names.dated(table, *names.TEST_STARTS)), None)
    roles = suggest_roles(table, replace(given, start=start), assignments=True)
    if beside is None:
        return replace(roles, start=start and table.require(start), lifetime=None)
    return replace(roles, lifetime=None)


def _open(export: Table, groups: Table | None, choices: Choices) -> tuple[Book, Table, np.ndarray, Roles]:
    """The book, a row for each customer with an arm, whose each is, and the roles of its columns."""
    said, listing = choices.subscriptions, groups or export
    roles = roles_in(listing, choices.roles, groups and export)
    if roles.treatment is None:
        raise no_treatment_column(listing, roles)
    if groups is None:
        columns = names.find_columns(export, said, roles.start)
        roles = replace(roles, start=columns.test_start, customer=said.customer or roles.customer)
        with choices.reading("experiment") as own:
            book = read_book(export, columns, roles.customer, own)
        ids = roles.customer and matching_keys(read_ids(export, roles.customer))
        customer = np.arange(len(export)) if ids is None else distinct(ids)[1]
    else:
        if roles.customer is None:
            question = f"{groups.name}: there is no column 'customer_id'. Which column names the customer?"
            raise AmbiguityError(question, "customer", None, groups.columns)
        if choices.roles.start is None and roles.start in map(groups.find, ("date", "timestamp")):
            roles = replace(roles, start=None) if choices.order_rules.start else roles
        key = said.customer or choices.order_columns.customer
        key = (
            key
            or matching_column(export, groups.text(roles.customer), names.customer_column(export, None))[0]
        )
        if key is None:
            question = f"{export.name}: which column names the customer, as {groups.name} does?"
            raise AmbiguityError(question, "subscription-customer", None, export.columns)
        with choices.reading("orders") as own:
            book = read_book(export, names.find_columns(export, said), export.require(key), own)
        book, customer = with_listed(book, groups, roles.customer)
    assert roles.treatment is not None
    return book, *one_row_each(listing, customer, roles.treatment), roles


def _price_name(book: Book, roles: Roles) -> str | None:
    """The file's own, if the values are too."""
    if (column := book.columns.price) is None or column == roles.treatment:
        return None
    several = len(book.start) > len(np.unique(book.customer))
    return PRICE if book.notes or several else column


def _arm_codes(table: Table, roles: Roles) -> np.ndarray:
    return same_values(table.text(roles.treatment or ""))[0]


def _unfit(
    table: Table,
    book: Book,
    members: Members,
    who: np.ndarray,
    places: np.ndarray,
    roles: Roles,
    given: list[str],
    choices: Choices,
) -> dict[str, str]:
    """The columns that must not be covariates, with the reason or with none worth telling."""
    columns, export, price = book.columns, book.table, _price_name(book, roles)
    before = (entry.removesuffix("=before") for entry in choices.design.timing if entry.endswith("=before"))
    vouched = set(map(table.find, [*choices.roles.covariates, *before]))
    dates = names.dated(
        export, *names.STARTS, *names.CREATED, *names.EXPORTED, *names.PAST_EVENTS, "trial .*"
    )
    spent = {
        columns.start,
        columns.price,
        columns.trial_end,
        *dates,
        *names.named(export, "currency( code)?"),
    }
    ends = {*columns.ends, columns.status, *names.dated(export, *names.ENDS, *names.CANCELS)}
    terms = {price, columns.plan, columns.interval, columns.count, columns.quantity, columns.trial_days}

    day, first = members.day[who], book.first_start[who]
    last = np.zeros(len(book.ids), np.int64)
    np.maximum.at(last, book.customer, book.end)
    ended, stayed = last[who] <= book.last_day, (last[who].clip(max=book.last_day) - day).clip(0)
    course = ended, (day - first).clip(0) * 1.0, stayed * 1.0, book.price[places[who]]
    arms, unfit = _arm_codes(table, roles), {}
    for column in (name for name in table.columns if name not in taken_columns(roles) - {*roles.ignore}):
        exported = column not in given
        if exported and members.audience == "prospects":
            unfit[column] = "only those who subscribed have it"
        elif column in (TENURE, RENEWAL) and exported and members.audience != "new":
            continue
        elif column in terms and exported:
            codes = np.unique(table.text(column).to_numpy(), return_inverse=True)[1]
            if column not in vouched and differs_by_arm(codes, arms):
                unfit[column] = "it differs between the arms, as a part or a result of the offer"
            elif column != price and shows_the_end(table, column, *course):
                unfit[column] = "it shows who has cancelled"
        elif column in spent and exported:
            unfit[column] = ""
        elif column in ends or shows_the_end(table, column, *course):
            if column in vouched and (column in ends or named_as_today(column)):
                raise InputError(
                    f"{table.name}: {column!r} shows who has cancelled, so it cannot be a covariate."
                )
            if column not in vouched:
                unfit[column] = "it shows who has cancelled"
        elif named_as_today(column) and exported and column not in vouched:
            unfit[column] = "it is named as a state on the day of the export"
    return unfit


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
    if members.audience in ("new", "existing") and (book.end == NEVER).all():
        raise InputError(
            f"{name}: no subscription has a cancel date{f' in {listed(columns.ends)}' * bool(columns.ends)}. "
            "Export the cancelled subscriptions too.",
            "subscription-end",
        )
    if not periods:
        raise InputError(
            f"{name} shows events up to {day_text(book.last_day)}, which is no whole month after the start on "
            f"{day_text(members.day[members.tested].min())}. Check the start, or give the day of the export.",
            "start",
            "log-end",
        )


def _refuse_order_rules(export: Table, rules: OrderRules) -> None:
    usual = vars(OrderRules())
    for name, value in vars(rules).items():
        if name not in RULES and value not in (usual[name], "month", "revenue"):
            option = name.replace("_", "-")
            raise InputError(f"{export.name} holds subscriptions, to which {option} does not apply.", option)
