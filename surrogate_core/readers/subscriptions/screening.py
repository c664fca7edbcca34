"""Which of an export's columns may describe a customer."""

import numpy as np

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.design.later_columns import require_earlier
from surrogate_core.readers.design.settling import timings
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import Book
from surrogate_core.readers.subscriptions.groups import (
    Members,
)
from surrogate_core.readers.subscriptions.leaks import Stays, differs_by_arm, named_as_today, shows_the_end
from surrogate_core.readers.subscriptions.opening import OF_ANY_FILE
from surrogate_core.readers.subscriptions.traits import (
    RENEWAL,
    TENURE,
    in_force,
)
from surrogate_core.readers.table import Table, same_values


def unfit_columns(
    table: Table,
    book: Book,
    members: Members,
    who: Ints,
    price: str | None,
    roles: Roles,
    exported: list[str],
    choices: Choices,
) -> dict[str, str]:
    """With the reason, or with none worth telling. `table` has a row for each customer in `who`."""
    columns, export, design = book.columns, book.table, choices.design
    before = (entry.removesuffix("=before") for entry in design.timing if entry.endswith("=before"))
    named = filter(None, [*choices.roles.covariates, *before, design.cluster, design.waves])
    vouched = set(map(table.find, named))
    dates = names.dated(
        export, *names.STARTS, *names.CREATED, *names.EXPORTED, *names.PAST_EVENTS, "trial .*"
    )
    money = names.named(export, *names.ANY_PRICE, "currency( code)?")
    spent = {columns.start, columns.price, columns.trial_end, *dates, *money} - {price}
    ends = {*columns.ends, columns.status, *names.dated(export, *names.ENDS, *names.CANCELS)}
    terms = {price, columns.plan, columns.interval, columns.count, columns.quantity, columns.trial_days}
    worked_out = (price,) if members.audience == "new" else (price, TENURE, RENEWAL)
    stays, arms = _stays(book, members, who), same_values(table.text(roles.treatment or ""))[0]

    def reason(column: str) -> str | None:
        own = column in exported
        shows = (own and column in ends) or (column not in worked_out and shows_the_end(table, column, stays))
        if column in vouched:
            if shows and (column in ends or named_as_today(column)):
                raise InputError(
                    f"{table.name}: {column!r} shows who has cancelled, so it cannot be a covariate."
                )
            return None
        if own and column in spent:
            return ""
        if shows:
            return "it shows who has cancelled"
        if own and members.audience == "prospects":
            return "only those who subscribed have it"
        if own and column in terms and differs_by_arm(_in_order(table, column), arms):
            return "it differs between the arms, as a part or a result of the offer"
        if own and column not in worked_out and named_as_today(column):
            return "it is named as a state on the day of the export"
        return None

    # A score that was refreshed since knows who left, and would win or lose by that.
    if (rule := table.find(roles.current_rule or "")) and rule not in worked_out:
        sign = "it shows who has cancelled" if shows_the_end(table, rule, stays) else None
        require_earlier(table.name, rule, timings(table, choices).get(rule), sign)
    taken = (taken_columns(roles) | {table.find(getattr(roles, role) or "") for role in OF_ANY_FILE}) - {
        *roles.ignore
    }
    reasons = {column: reason(column) for column in table.columns if column not in taken}
    return {column: why for column, why in reasons.items() if why is not None}


def _stays(book: Book, members: Members, who: Ints) -> Stays:
    day, last = members.day[who], np.zeros(len(book.ids), np.int64)
    np.maximum.at(last, book.customer, book.end)
    known = np.column_stack([np.ones(len(who)), (day - book.first_start[who]).clip(0), book.last_day - day])
    price = book.price[in_force(book, members.day, members.signs_up)[who]]
    return Stays(
        last[who] <= book.last_day, 1.0 * (last[who].clip(max=book.last_day) - day).clip(0), known, price
    )


def _in_order(table: Table, column: str) -> Ints:
    if table.holds_text(column):
        return same_values(table.text(column))[0]
    return np.unique(table.cells[column].to_numpy(), return_inverse=True)[1]
