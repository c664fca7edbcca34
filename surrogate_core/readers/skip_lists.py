"""Read a list of people who must not be sent to. It may lack a header, and may have further columns."""

import csv
import io
import os
import re
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.ids import ROUNDED_ID, is_cut, is_rounded
from surrogate_core.readers.cells.numbers import is_one_of, matches
from surrogate_core.readers.contacts import EMAIL, kind_of
from surrogate_core.readers.files.delimited import DELIMITERS, delimiter_of
from surrogate_core.readers.files.encoding import encoding_of
from surrogate_core.readers.files.source import NamedBytes, Source, load_file, read_table
from surrogate_core.readers.files.workbook import EmptySheetError
from surrogate_core.readers.id_columns import names_customer
from surrogate_core.readers.orders.identifiers import NO_ID
from surrogate_core.readers.table import as_text, name_key

# Workbooks, Parquet, gzip and zstd.
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")
_HEADER = re.compile(r"[^\d@]*(mail|phone)[^\d@]*|id|customer|user|member|client|contact")
_DATE = r"^\d{4}-\d\d-\d\d([ T]|$)|^\d\d?[./]\d\d?[./]\d{4}"
TITLE_ROWS = 12


def read_entries(source: Source, formats: Formats) -> tuple[str, pd.DataFrame]:
    """Return the list's name, and the `row` and `value` of every cell that may identify someone."""
    if isinstance(source, str | os.PathLike) and not Path(source).is_dir():
        source = load_file(Path(source))
    parts, rows = [], 0
    for own in _each_sheet(source, formats):
        name, columns = _cells(source, own)
        entries = _entries(name, columns)
        parts.append(entries.assign(row=entries["row"] + rows))
        rows += len(columns[0])
    return name, pd.concat(parts, ignore_index=True)


def _each_sheet(source: Source, formats: Formats) -> list[Formats]:
    """Whoever is on any sheet of a workbook is left out, whichever sheet the other files are read at."""
    if not (isinstance(source, NamedBytes) and source.data.startswith(_NOT_TEXT[0])):
        return [formats]
    try:
        sheets = read_table(source, replace(formats, sheets=())).sheets
    except AmbiguityError as asked:
        sheets = read_table(source, replace(formats, sheets=asked.choices[:1])).sheets
    each = [replace(formats, sheets=(sheet,)) for sheet in sheets]
    return [own for own in each if not _is_empty(source, own)] or [formats]


def _is_empty(source: Source, formats: Formats) -> bool:
    try:
        read_table(source, formats)
    except EmptySheetError:
        return True
    return False


def _entries(name: str, columns: list[pa.ChunkedArray]) -> pd.DataFrame:
    top = [*zip(*(column.slice(0, TITLE_ROWS).to_pylist() for column in columns), strict=True)]
    header = next((place for place, row in enumerate(top) if any(map(_is_header, row))), None)
    titles = [""] * len(columns) if header is None else top[header]
    has_ids, parts = any(map(names_customer, titles)), []
    for title, column in zip(titles, columns, strict=True):
        # What looks like a header may be a person's row, with "email" as their channel. So only names go.
        filled = np.flatnonzero(~is_one_of(column, NO_ID))
        filled = filled[filled != header] if _is_header(title) else filled
        values = column.take(filled)
        # Where no header says which column is the id, any that tells people apart is taken for it.
        may_be_id = len(columns) == 1 or (not has_ids and 4 * len(values.unique()) > len(values))
        if names_customer(title) or may_be_id or kind_of(title, values) != "id":
            keep = ~matches(values, _DATE)
        else:
            keep = matches(values, f"^{EMAIL}$")
        if keep.any() and (spoilt := is_rounded(values) | is_cut(values)).any():
            raise InputError(f"{name}, {values.filter(spoilt)[0].as_py()!r}: {ROUNDED_ID}", "skip")
        parts.append(
            pd.DataFrame({"row": filled[keep], "value": pd.Series(values.filter(keep), dtype="str")})
        )
    return pd.concat(parts, ignore_index=True)


def _is_header(cell: str) -> bool:
    return names_customer(cell) or bool(_HEADER.fullmatch(name_key(cell)))


def _cells(source: Source, formats: Formats) -> tuple[str, list[pa.ChunkedArray]]:
    """Every row of the file. The reader of tables would take some for a title, a header or a footer."""
    if isinstance(source, NamedBytes) and source.data.strip() and not source.data.startswith(_NOT_TEXT):
        return source.name, _text_cells(source, formats)
    table = read_table(source, formats)
    if table.row_numbers[0] > 2 and not any(map(_is_header, table.columns)):
        raise InputError(f"{table.name}: its first rows are unclear. Give it the header customer_id.", "skip")
    return table.name, [
        pa.chunked_array([[name], *table.text(name).chunks], pa.string()) for name in table.columns
    ]


def _text_cells(file: NamedBytes, formats: Formats) -> list[pa.ChunkedArray]:
    text = file.data.decode(encoding_of(file.name, file.data, formats.encoding), "replace").lstrip("\ufeff")
    head = "".join(islice(io.StringIO(text, newline=None), 200))
    marks = [mark for mark in DELIMITERS if mark in head] or [","]
    delimiter = delimiter_of(file.name, file.data, formats.encoding) if marks[1:] else marks[0]
    try:
        rows = [*csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError(f"{file.name}: this is not a list ({error}). Export it again.", "skip") from error
    # Ids that were pasted side by side are a column.
    cells = rows if len(rows) == 1 else [*zip_longest(*rows, fillvalue="")] or [[""]]
    columns = [as_text(pa.chunked_array([each], pa.string())) for each in cells]
    if text.count('"') % 2 or (len(columns) == 1 and pc.any(pc.match_substring(columns[0], "\n")).as_py()):
        raise InputError(f"{file.name}: a quotation mark is never closed, which hides rows.", "skip")
    return columns
