"""Open an export with its groups, which are a list beside it or a column of its own."""

from dataclasses import replace
from typing import Any

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.roles import arm_column, no_treatment_column, suggest_roles
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.dates import read_days
from surrogate_core.readers.subscriptions.groups import matching_column, one_row_each, with_listed
from surrogate_core.readers.subscriptions.months import NEVER
from surrogate_core.readers.subscriptions.traits import DERIVED
from surrogate_core.readers.table import Table

# Roles whose column may be the export's, or worked out from it.
OF_ANY_FILE = ("current_rule", "margin", "cost")


def roles_in(table: Table, said: Roles, beside: Table | None = None) -> Roles:
    """The roles in the file with the arms, of which some that the user gave may be of other columns."""

    def own(columns: tuple[str, ...]) -> tuple[str, ...]:
        elsewhere = {name for name in columns if name in DERIVED or (beside and beside.find(name))}
        return tuple(name for name in columns if table.find(name) or name not in elsewhere)

    given = replace(
        said, covariates=own(said.covariates), categorical=own(said.categorical), ignore=own(said.ignore)
    )
    others: dict[str, Any] = {
        role: None for role in OF_ANY_FILE if (name := getattr(said, role)) and not own((name,))
    }
    given = replace(given, **others)
    given = replace(given, customer=names.subscriber_column(table, said.customer))
    given = replace(given, treatment=given.treatment or arm_column(table, given))
    start = said.start or next(iter(names.dated(table, *names.TEST_STARTS)), None)
    roles = suggest_roles(table, replace(given, start=start), assignments=True)
    if beside is None:
        roles = replace(roles, start=start and table.require(start))
    return replace(roles, lifetime=None, **{role: getattr(said, role) for role in others})


def open_test(export: Table, groups: Table | None, choices: Choices) -> tuple[Book, Table, Ints, Roles]:
    """The book, a row for each customer with an arm, whose each is, and the roles of its columns."""
    said, listing = choices.subscriptions, groups or export
    names.ask_for_end(export, said)
    roles = roles_in(listing, choices.roles, groups and export)
    if (arm := roles.treatment) is None:
        raise no_treatment_column(listing, roles)
    if groups is None:
        columns = names.find_columns(export, said, roles.start)
        key = export.require(said.customer) if said.customer else roles.customer
        with choices.reading("experiment") as own:
            export = _without_earlier_ends(export, columns, own)
            book = read_book(export, columns, key, own)
        roles = replace(roles, start=columns.test_start, customer=key)
        return book, *one_row_each(export, book.owners, arm), roles
    if (listed_by := roles.customer) is None:
        question = f"{groups.name}: which column names the customer?"
        raise AmbiguityError(question, "customer", None, groups.columns)
    if roles.start and not choices.roles.start and roles.start in map(groups.find, ("date", "timestamp")):
        if choices.order_rules.start is None:
            question = f"{groups.name}: {roles.start!r} may be the export's date. Is it the campaign's start?"
            raise AmbiguityError(question, "start-column", roles.start, (roles.start,))
        roles = replace(roles, start=None)
    likeliest = matching_column(export, groups.text(listed_by), names.subscriber_column(export, None))[0]
    if (key := said.customer or choices.order_columns.customer or likeliest) is None:
        question = f"{export.name}: which column names the customer, as {groups.name} does?"
        raise AmbiguityError(question, "subscription-customer", None, export.columns)
    with choices.reading("orders") as own:
        book = read_book(export, names.find_columns(export, said), export.require(key), own)
    book, customer = with_listed(book, groups, listed_by)
    return book, *one_row_each(groups, customer, arm), roles


def _without_earlier_ends(export: Table, columns: names.Columns, choices: Choices) -> Table:
    """Where the start is the campaign's own day, an end before it is no slip."""
    if not columns.ends or len(export.text(columns.start).unique()) > names.FEW_DAYS:
        return export
    start, end = (read_days(export, name, choices.formats)[0] for name in (columns.start, columns.ends[0]))
    if not 0 < (gone := (end < start) & (start < NEVER)).mean() < 0.5:
        return export
    note = f"{export.name}: left out {gone.sum():,} customers who had cancelled before their start."
    return replace(export.where(~gone), notes=(*export.notes, note))
