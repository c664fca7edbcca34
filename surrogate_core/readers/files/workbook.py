"""Excel workbooks."""

import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import lru_cache, partial
from typing import Any
from xml.parsers.expat import ExpatError

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from surrogate_core.domain import limits
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.files.layout import HEAD_ROWS, build_table, check_size, header_position
from surrogate_core.readers.files.padding import padded_cells
from surrogate_core.readers.table import Table

# A spreadsheet has already rounded a longer number, and as an id it must be refused.
EXACT_DIGITS = 15
_DAMAGE = (zipfile.BadZipFile, zlib.error, CalamineError, ExpatError, SyntaxError, OSError, EOFError)


class EmptySheetError(InputError):
    """The sheet that was chosen has no filled cell."""


def read_workbook(name: str, data: bytes, sheets: Sequence[str], taken: str | None = None) -> Table:
    """`taken` is a sheet that already supplies another of the campaign's files."""
    try:
        rows, sheet, titles = _read_rows(name, data, sheets, taken)
    except InputError:
        raise
    except (*_DAMAGE, LookupError, ValueError, RuntimeError) as error:
        if "Cell limit exceeded" in str(error):
            raise InputError(
                f"{name}: a sheet has cells far outside its table. Delete them, or save the table as CSV."
            ) from error
        raise InputError(
            f"{name}: this is not a readable xlsx workbook. Unpack it if it is an archive, "
            "or save it again as xlsx or CSV."
        ) from error
    if not any(cell not in (None, "") for row in rows for cell in row):
        raise EmptySheetError(f"{name}: the sheet is empty.")
    position = header_position([[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    columns = list(zip(*rows[position:], strict=True))
    header = [_text(column[0]) for column in columns]
    table = build_table(name, header, [_column(column[1:]) for column in columns], position + 2)
    return replace(table, sheet=sheet, sheets=titles) if len(titles) > 1 else table


def _read_rows(
    name: str, data: bytes, wanted: Sequence[str], taken: str | None
) -> tuple[list[list[Any]], str, tuple[str, ...]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.WORKBOOK_BYTES.check(sum(entry.file_size for entry in archive.infolist()), name)
        # Calamine would unpack past a size that is stated too small.
        if archive.testzip() is not None:
            raise zipfile.BadZipFile
        book = load_workbook(io.BytesIO(data))
        load = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        chosen = load(_choose_sheet(name, sheets, load, wanted, taken))
        last_row, last_column = chosen.end or (0, 0)
        check_size(last_row, last_column + 1, name)
        rows = _rows(chosen)
        for row, column, digits in padded_cells(archive, chosen.name):
            if row < len(rows) and column <= last_column and _is_whole(cell := rows[row][column]):
                rows[row][column] = _text(cell).zfill(digits)
    return rows, chosen.name, tuple(sheet.name for sheet in sheets)


def _choose_sheet(
    name: str,
    sheets: Sequence[SheetMetadata],
    load: Callable[[str], CalamineSheet],
    wanted: Sequence[str],
    taken: str | None,
) -> str:
    titles = [sheet.name for sheet in sheets]
    for title in wanted:
        if title in titles and title != taken:
            return title
    filled = {
        sheet.name: [len(row) - row.count(None) for row in _rows(load(sheet.name), HEAD_ROWS)]
        for sheet in sheets
        if sheet.visible == SheetVisibleEnum.Visible
    }
    candidates = [title for title, counts in filled.items() if sum(count > 1 for count in counts) > 1]
    candidates = candidates or [title for title, counts in filled.items() if any(counts)] or [titles[0]]
    candidates = [title for title in candidates if title != taken] or candidates
    if len(candidates) > 1:
        raise AmbiguityError(
            f"{name}: several sheets hold a table. Which one is meant?", "sheet", None, tuple(candidates)
        )
    return candidates[0]


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[Any]]:
    """From cell A1, so that rows keep their numbers. An error such as #DIV/0! must not pass for a gap."""
    return sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True, empty_as_none=True)


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    kinds = set(map(type, cells))
    if str in kinds:
        # A formula may give empty text among numbers.
        cells = [None if cell == "" else cell for cell in cells]
        kinds = set(map(type, cells))
    kinds.discard(type(None))
    if kinds and kinds <= {int, float}:
        return pa.chunked_array([pa.array(cells, pa.float64())])
    if kinds and kinds <= {date, datetime}:
        return pa.chunked_array([pa.array(map(_with_time, cells), pa.timestamp("us"))])
    return pa.chunked_array([pa.array(map(_text, cells), pa.string())])


def _text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else str(int(cell) if _is_whole(cell) else _with_time(cell))


def _is_whole(cell: Any) -> bool:
    return type(cell) is float and cell.is_integer() and abs(cell) < 10**EXACT_DIGITS


def _with_time(cell: Any) -> Any:
    """Calamine gives midnight as a date alone."""
    return datetime.combine(cell, time()) if type(cell) is date else cell
