"""Open a campaign's files, each with its own answers. One workbook may supply two of them."""

import os
from dataclasses import replace
from pathlib import Path

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.files.selection import select_rows
from surrogate_core.readers.files.source import NamedBytes, Source, read_table
from surrogate_core.readers.table import Table

FILE_NAMES = {
    "experiment": "the campaign test",
    "history": "the past customers",
    "orders": "the orders",
    "assignments": "the group list",
    "events": "the events",
    "payments": "the payments",
    "score": "the customers to score",
    "past": "the past campaigns",
}
_OF_THE_TEST = ("experiment", "orders", "assignments", "payments")


def open_file(
    file: str, source: Source, choices: Choices, beside: tuple[Source, Table] | None = None
) -> Table:
    """`beside` is the file opened before. Its sheet is not read again unless this file's answer names it."""
    shared = beside is not None and _same_file(source, beside[0])
    taken = beside[1].sheet if beside and shared else None
    if taken in getattr(choices.file_formats, file).sheets:
        taken = None
    with choices.reading(file) as own:
        try:
            table = read_table(source, own.formats, taken)
        except AmbiguityError as asked:
            question = asked.message.replace("is meant?", f"holds {FILE_NAMES[file]}?")
            raise asked.restated(question, None) from None
    table = replace(table, name=f"{table.name} ({table.sheet})") if shared and table.sheet else table
    return select_rows(table, choices.rows) if file in _OF_THE_TEST else table


def with_sheets(choices: Choices, **sheets: str | None) -> Choices:
    """Record the sheet that each file was read from."""
    for file, sheet in sheets.items():
        if sheet is not None:
            choices = choices.with_formats(
                file, replace(getattr(choices.file_formats, file), sheets=(sheet,))
            )
    return choices


def _same_file(one: Source, other: Source) -> bool:
    if isinstance(one, NamedBytes) and isinstance(other, NamedBytes):
        return one.data == other.data
    if isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike):
        return Path(one).resolve() == Path(other).resolve()
    return False
