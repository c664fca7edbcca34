"""The list of who was in which arm, and from when."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import label_key
from surrogate_core.readers.cells.dates import Moments, read_moments
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.log import read_date
from surrogate_core.readers.reading import left_out_notes, no_treatment_column
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import Table, distinct


@dataclass(frozen=True, eq=False)
class Assignments:
    table: Table
    """One row a customer."""
    roles: Roles
    treatment: str
    ids: pa.Array
    start: Moments
    notes: tuple[str, ...]


def read_assignments(source: Source, choices: Choices) -> Assignments:
    table = read_table(source, choices.formats)
    roles = suggest_roles(table, choices.roles, assignments=True)
    if roles.customer is None:
        question = f"{table.name}: there is no column 'customer_id'. Which column names the customer?"
        raise AmbiguityError(question, "customer", None, table.columns)
    if roles.treatment is None:
        raise no_treatment_column(table, roles)
    notes = table.notes + left_out_notes(table, roles)
    ids, start = read_ids(table, roles.customer), _starts(table, roles, choices)
    _, customers = distinct(matching_keys(ids))
    by_time = np.argsort(start.in_utc(), kind="stable")
    _, earliest = np.unique(customers[by_time], return_index=True)
    first = by_time[earliest]
    if len(first) < len(table):
        labels, codes = distinct(table.text(roles.treatment))
        arms = np.array([label_key(label) for label in labels.to_pylist()], dtype=object)[codes]
        table.refuse(
            roles.customer,
            arms != arms[first][customers],
            "duplicate customers with different arms. Remove them, since neither arm describes them.",
        )
        notes += (f"{table.name}: {len(table) - len(first):,} rows repeat a customer; the earliest is used.",)
    start = Moments(start.local[first], None if start.offset is None else start.offset[first])
    return Assignments(
        table.take(first), roles, roles.treatment, ids.take(first).combine_chunks(), start, notes
    )


def _starts(table: Table, roles: Roles, choices: Choices) -> Moments:
    if choices.order_rules.start is not None:
        start = read_date(choices.order_rules.start, "start", choices.formats)
        offset = None if start.offset is None else start.offset.repeat(len(table))
        return Moments(start.local.repeat(len(table)), offset)
    if roles.start is None:
        problem = f"{table.name}: there is no column 'start_date'."
        if dates := tuple(column for column in table.columns if column_kind(table, column) == "date"):
            question = f"{problem} Unless one start date holds for all, which column has the start?"
            raise AmbiguityError(question, "start-column", None, dates)
        raise InputError(f"{problem} Add one, or give one start date for everyone.", "start")
    starts = read_moments(table, roles.start, choices.formats)
    table.refuse(
        roles.start,
        ~starts.known,
        "the start is blank. Control customers need one too: when they would have been treated.",
    )
    return starts
