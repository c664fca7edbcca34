"""An export of invoices or payments, which supplies the revenue of the subscriptions beside it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError, Question
from surrogate_core.readers.cells.dates import DAY, day_of
from surrogate_core.readers.cells.ids import matching_keys, places_among
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.names import says
from surrogate_core.readers.orders.columns import customer_column_for
from surrogate_core.readers.orders.continuity import LASTING_STEP
from surrogate_core.readers.orders.log import OrderLog, read_order_log
from surrogate_core.readers.orders.states import State
from surrogate_core.readers.table import Table

# Two columns hold the same ids if they share this much of all their values.
LEAST_SHARED = 0.2


@dataclass(frozen=True, eq=False)
class Payments:
    """Arrays have one entry for each payment or refund that counts."""

    name: str
    ids: pa.Array
    """The payers, as the subscriptions name their customers."""
    payer: Ints
    day: Ints
    amount: Floats
    last_day: int
    currency: str | None
    notes: tuple[str, ...]


def read_payments(table: Table, export: Table, key: str | None, choices: Choices) -> Payments:
    """Read them as an order log. `key` is the column of `export` that names the customer."""
    if key is None:
        raise InputError(f"{export.name} has no customer id to match payments by.", "subscription-customer")
    column, link = _link(table, export, key, choices)
    as_log = replace(
        choices.with_formats("orders", choices.file_formats.payments),
        roles=Roles(),
        order_columns=replace(choices.order_columns, customer=column),
        order_rules=replace(choices.order_rules, measure="revenue"),
    )
    try:
        log = _read_log(table, as_log)
    except AmbiguityError as asked:
        if asked.file is None:
            raise
        raise AmbiguityError(asked.message, asked.option, asked.column, asked.choices, "payments") from None
    ids, orders = log.ids, log.orders
    if link != key:
        rows = places_among(ids, export.text(link).combine_chunks())
        ids = export.text(key).take(pa.array(rows, mask=rows < 0)).combine_chunks().fill_null("")
    counts = orders.state == State.COUNTED
    counts |= (orders.state == State.REFUND_ROW) & (choices.order_rules.refunded_orders == "exclude")
    if not counts.any():
        raise InputError(f"{table.name}: no payment counts as paid. Check its statuses.", "status-means")
    note = (
        f"{table.name}: revenue is {log.columns.amount!r} in the month of {log.columns.time!r}, "
        f"matched by {column!r} to {link!r} of {export.name}."
    )
    paid = orders.customer[counts], orders.placed[counts] // DAY, orders.final_amount[counts]
    return Payments(table.name, ids, *paid, log.end // DAY - 1, log.currency, (*log.notes, note))


def _read_log(table: Table, choices: Choices) -> OrderLog:
    """Annual bills that fall together make a step in the amounts, so ask only about one within payers."""
    try:
        return read_order_log(table, choices)
    except Question as asked:
        kind, _, day = asked.choices[0].partition(":")
        if kind != "accept=step":
            raise
        log = _read_log(table, choices.answer(asked, asked.choices[0]))
        orders, paid = log.orders, (log.orders.state == State.COUNTED) & (log.orders.final_amount > 0)
        keys = [orders.customer[paid], orders.placed[paid] // DAY >= day_of(day)]
        sizes = pd.Series(np.log(orders.final_amount[paid])).groupby(keys).mean().unstack()
        if not abs((sizes[True] - sizes[False]).median()) < LASTING_STEP:
            raise
        return log


def _link(table: Table, export: Table, key: str, choices: Choices) -> tuple[str, str]:
    """Return a column of the payments and one of the subscriptions that hold the same ids."""

    def ids_in(file: Table, columns: list[str]) -> dict[str, pa.Array]:
        return {name: matching_keys(file.text(name).unique()).unique() for name in columns}

    def possible(file: Table) -> list[str]:
        few = len(export.head()) / 20
        varied = (name for name in file.columns if len(file.head().text(name).unique()) > few)
        return [name for name in varied if column_kind(file, name) != "date"]

    def shared(pair: tuple[str, str]) -> float:
        one, other = paying[pair[0]], known[pair[1]]
        both = pc.is_in(one, other).true_count
        return float(both / (len(one) + len(other) - both))

    said, known = choices.order_columns, ids_in(export, [key, *possible(export)])
    named = said.customer or customer_column_for(table, known[key], said.ignore) or table.find(key)
    named = named and table.require(named)
    paying = ids_in(table, [named] if named else [])
    # Subscriptions and customers may both be numbered from 1, so a name decides before the values do.
    if named and not says(named, "subscription") and shared((named, key)) >= LEAST_SHARED:
        return named, key
    paying = paying if said.customer else ids_in(table, possible(table))
    pairs = [
        (one, other) for one in paying for other in known if other != key or not says(one, "subscription")
    ]
    if not pairs or shared(best := max(pairs, key=shared)) < LEAST_SHARED:
        raise InputError(
            f"{table.name} and {export.name} share too few ids. Export the payments of all subscribers, with "
            "the customer's or the subscription's id.",
            "payments",
        )
    return best
