"""Files that are safe in a spreadsheet. In CSV, text that would run as a formula gets an apostrophe."""

import io
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell inside our cells too.
_CELL_START = r"(^|[;\t\r\n])"
# Apostrophes already there count as part of the formula, so that removing one always undoes adding one.
_FORMULA = r"""('*[ "]*[-=+@－＝＋＠])"""
_SIGNED_NUMBER = r"[-+][0-9]+(\.[0-9]+)?"
_NEEDS_CARE = r'^[-=+@－＝＋＠\' ]|[;\t\r\n",]'
# A workbook spells these as _x0001_, and so must escape an underscore that would read as such.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
BATCH = 250_000
SHEET_ROWS = 1_048_575


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, without the index. Numbers stay numbers, negative ones too.

    Parameters
    ----------
    table : DataFrame

    Returns
    -------
    bytes
        The CSV file.
    """
    return b"".join(csv_parts(table))


def csv_parts(table: pd.DataFrame) -> Iterator[bytes]:
    """What pandas would write, ten times as fast and a batch at a time."""
    header = _cells(pd.Series(list(map(str, table.columns))))
    yield _lines([header.slice(place, 1) for place in range(len(header))])
    for begin in range(0, len(table), BATCH):
        yield _lines([_cells(column) for _, column in table.iloc[begin : begin + BATCH].items()])


def xlsx_bytes(table: pd.DataFrame) -> bytes:
    """Every cell is text, so that long ids keep their digits. A full sheet goes on in the next.

    Parameters
    ----------
    table : DataFrame

    Returns
    -------
    bytes
        The workbook.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    for begin in range(0, max(len(table), 1), SHEET_ROWS):
        sheet = book.create_sheet()
        sheet.column_dimensions["A"].width = 36
        for row in [table.columns, *table.iloc[begin : begin + SHEET_ROWS].to_numpy()]:
            texts = (_NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)) for value in row)
            cells = [WriteOnlyCell(sheet, text) for text in texts]
            for cell in cells:
                cell.data_type, cell.number_format = "s", "@"
            sheet.append(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def unescaped(cells: pd.Series) -> pd.Series:
    """The text that `csv_bytes` was given."""
    return cells.astype("str").str.replace(f"{_CELL_START}'{_FORMULA}", r"\1\2", regex=True)


def _lines(columns: list[pa.Array]) -> bytes:
    rows = pc.binary_join_element_wise(*columns, ",")
    if len(columns) == 1:
        rows = pc.if_else(pc.equal(rows, ""), '""', rows)
    return (
        pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\r\n")[0].as_buffer().to_pybytes()
        + b"\r\n"
    )


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    if column.dtype == np.float64:
        values = column.to_numpy()
        text, size = pa.array(values, from_pandas=True).cast(pa.string()), np.abs(values)
        text = pc.if_else(values == values.round(), pc.binary_join_element_wise(text, ".0", ""), text)
        # Outside this range Arrow and Python differ on when to write an exponent.
        odd = (size >= 1e9) | ((size < 1e-4) & (size > 0))
        spelled = pa.array(map(repr, values[odd].tolist()), pa.string())
        return pc.replace_with_mask(text, odd, spelled).fill_null("")
    words = column.astype("str")
    if not pd.api.types.is_numeric_dtype(column) and words.str.contains(_NEEDS_CARE).any():
        marked = words.str.replace(_CELL_START + _FORMULA, r"\1'\2", regex=True)
        words = words.where(words.str.fullmatch(_SIGNED_NUMBER), marked)
        words = words.mask(words.str.contains('[\r\n",]'), '"' + words.str.replace('"', '""') + '"')
    return pa.chunked_array(pa.array(words)).combine_chunks().cast(pa.string()).fill_null("")
