"""Keep or drop a file's rows by the value of a column, as the user asks."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.choices import RowChoices
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.table import Table, distinct, listed, spelling_key


def select_rows(table: Table, rows: RowChoices) -> Table:
    """Apply the entries whose column the table has. Selecting a second time changes nothing."""
    for keep, entries in ((True, rows.only), (False, rows.drop)):
        for column, values in _by_column(table, entries).items():
            words, codes = distinct(table.text(column))
            labels = words.to_pylist()
            named = np.isin([spelling_key(label) for label in labels], [*map(spelling_key, values)])
            if not (kept := (named == keep)[codes]).any():
                problem = f"no row is left. Its values are {listed(sorted(labels))}."
                option = "only-rows" if keep else "drop-rows"
                raise InputError(f"{table.name}, column {column!r}: {problem}", option)
            if not kept.all():
                which = f"{column!r} is {'not ' * keep}{listed(values)}"
                note = f"{table.name}: left out {(~kept).sum():,} rows whose {which}."
                table = replace(table.where(kept), notes=(*table.notes, note))
    return table


def require_selected_columns(rows: RowChoices, *tables: Table) -> None:
    """Refuse an entry that none of a campaign's files can follow, since its rows would stay."""
    for option, entries in (("only-rows", rows.only), ("drop-rows", rows.drop)):
        for entry in entries:
            if not any(_by_column(table, (entry,)) for table in tables):
                names = " or ".join(table.name for table in tables)
                raise InputError(f"There is no column {entry.partition('=')[0]!r} in {names}.", option)


def _by_column(table: Table, entries: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, _, value in (entry.partition("=") for entry in entries):
        if column := table.find(name):
            found.setdefault(column, []).append(value)
    return found
