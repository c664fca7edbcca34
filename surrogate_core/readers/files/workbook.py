"""Excel workbooks."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.files.layout import HEAD_ROWS, build_table, check_size, header_position
from surrogate_core.readers.table import Table

EXACT_DIGITS = 15
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, IndexError, SyntaxError, OSError, TypeError, ValueError)


def read_workbook(name: str, data: bytes, sheets: Sequence[str], taken: str | None = None) -> Table:
    """`taken` is a sheet that already supplies another of the campaign's files."""
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it would lose on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            rows, sheet, titles = _read_rows(name, data, sheets, taken)
    except InputError:
        raise
    except (*_DAMAGE, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name}: this is not a readable xlsx workbook. Unpack it if it is an archive, "
            "or save it again as xlsx or CSV."
        ) from error
    if not any(rows):
        raise InputError(f"{name}: the sheet is empty.")
    position = header_position([[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    columns = list(zip_longest(*rows[position:]))
    header = [_text(column[0]) for column in columns]
    table = build_table(name, header, [_column(column[1:]) for column in columns], position + 2)
    return replace(table, sheet=sheet, sheets=titles) if len(titles) > 1 else table


def _read_rows(
    name: str, data: bytes, sheets: Sequence[str], taken: str | None
) -> tuple[list[list[Any]], str, tuple[str, ...]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.WORKBOOK_BYTES.check(sum(entry.file_size for entry in archive.infolist()), name)
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        # Some exporters record a size that would cut the sheet short.
        sheet.reset_dimensions()
    rows: list[list[Any]] = []
    width = 0
    chosen = _choose_sheet(name, book.worksheets, sheets, taken)
    for cells in chosen.iter_rows():
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_size(len(rows) - 1, width, name)
    return rows, chosen.title, tuple(sheet.title for sheet in book.worksheets)


def _choose_sheet(name: str, sheets: Sequence[Any], wanted: Sequence[str], taken: str | None) -> Any:
    by_title = {sheet.title: sheet for sheet in sheets}
    for title in wanted:
        if title in by_title and title != taken:
            return by_title[title]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    candidates = [sheet for sheet in visible if _rows_with(sheet, 2) > 1]
    candidates = candidates or [sheet for sheet in visible if _rows_with(sheet, 1)] or [sheets[0]]
    candidates = [sheet for sheet in candidates if sheet.title != taken] or candidates
    if len(candidates) > 1:
        titles = tuple(sheet.title for sheet in candidates)
        raise AmbiguityError(
            f"{name}: several sheets hold a table. Which one is meant?", "sheet", None, titles
        )
    return candidates[0]


def _rows_with(sheet: Any, cells: int) -> int:
    head = islice(sheet.iter_rows(values_only=True), HEAD_ROWS)
    return sum(sum(cell is not None for cell in row) >= cells for row in head)


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int:
        shown_as = cell.number_format
        if len(shown_as) > 1 and not shown_as.strip("0"):
            return str(value).zfill(len(shown_as))
        if abs(value) >= 10**EXACT_DIGITS:
            # A spreadsheet has already rounded such a number, and as an id it must be refused.
            return float(value)
    return None if value == "" else value


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    kinds = {type(cell) for cell in cells} - {type(None)}
    if kinds and kinds <= {int, float}:
        return pa.chunked_array([pa.array(cells, pa.float64())])
    if kinds == {datetime}:
        return pa.chunked_array([pa.array(cells, pa.timestamp("us"))])
    return pa.chunked_array([pa.array([_text(cell) for cell in cells], pa.string())])


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)
