"""Find the table among a sheet's titles, blank rows, repeated headers and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.table import PADDING, Table, as_text, flags

HEAD_ROWS = 200
FOOTER_ROWS = 10
UNNAMED = "Unnamed: "
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)

_TITLE_ROWS = 12
_COLUMN_NAME = re.compile(
    r"(customer|user|client|kunden?|member|contact|order|test|start)?[ _-]?"
    r"(u?id|key|number|nummer|e-?mail( address)?|group|gruppe|arm|variant"
    r"|treatment|segment|hold.?out|date|customer)",
    re.IGNORECASE,
)


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that spans the columns which most rows use."""
    filled = [{place for place, cell in enumerate(row) if cell.strip(PADDING)} for row in rows]
    body = [places for places in filled if len(places) > 1] or [places for places in filled if places]
    uses = Counter(place for places in body for place in places)
    common = {place for place, count in uses.items() if 2 * count > len(body)}
    spanning = []
    for position, places in enumerate(filled):
        unnamed = common - places
        # A saved index has no name, and a wide table may lack a few more.
        index_only = unnamed == {0} and len(common) > 1
        if places and (index_only or len(unnamed) <= len(common) // 5):
            spanning.append(position)
    if not spanning or len(common) > 3:
        return min(spanning, default=0)
    # A title such as "Spring mailing, 2025" is as wide as a narrow list, so the words must decide.
    counts = Counter(cell for row in rows for cell in row)

    def names(position: int) -> int:
        cells = (cell for cell in rows[position] if counts[cell] <= 2)
        return sum(bool(_COLUMN_NAME.fullmatch(cell.strip(PADDING))) for cell in cells)

    return max(spanning[:_TITLE_ROWS], key=names)


def build_table(
    name: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], first_row: int
) -> Table:
    """Name the columns, leaving out unnamed empty ones and exact copies."""
    kept: dict[str, pa.ChunkedArray] = {}
    for place, (title, cells) in enumerate(zip(header, columns, strict=True)):
        title = " ".join(title.strip(PADDING).split())
        if not title and equals(cells, "").all():
            continue
        title = title or f"{UNNAMED}{place}"
        if title in kept and not kept[title].equals(cells):
            raise InputError(f"{name}: two columns are named {title!r}. Rename or remove one.")
        kept[title] = cells
    limits.COLUMNS.check(len(kept), name)
    body = pa.table(kept)
    check_size(body.num_rows, body.num_columns, name)
    return Table(name, body, np.arange(first_row, first_row + body.num_rows, dtype=np.int32))


def check_size(rows: int, columns: int, name: str) -> None:
    limits.COLUMNS.check(columns, name)
    limits.ROWS.check(rows, name)
    limits.CELLS.check(rows * columns, name)


def gathered(name: str, parts: Iterable[pa.Table], most_bytes: limits.Limit) -> list[pa.Table]:
    """All parts of a table, refused as soon as they exceed a size limit together."""
    kept, rows, size = [], 0, 0
    for part in parts:
        rows, size = rows + len(part), size + part.nbytes
        check_size(rows, part.num_columns, name)
        most_bytes.check(size, name)
        kept.append(part)
    return kept


def data_rows(table: Table) -> Table:
    """Leave out blank rows and repeats of the header."""
    if not len(table):
        return table
    blank = _rows_equal(table, [""] * len(table.columns))
    titles = ["" if column.startswith(UNNAMED) else column for column in table.columns]
    keep = ~(blank | _rows_equal(table, titles))
    count = int(keep.sum())
    return table.head(count) if keep[:count].all() else table.where(keep)


def without_footer(table: Table) -> Table:
    """Leave out totals and remarks below the table, with a note for each."""
    last = table.rows(max(len(table) - FOOTER_ROWS, 0), FOOTER_ROWS)
    upwards = list(zip(*(last.text(column).to_pylist() for column in last.columns), strict=True))[::-1]
    suspects = list(takewhile(_is_footer, upwards))
    above = table.head(len(table) - len(suspects))
    footer = list(takewhile(lambda cells: not _is_data(cells, table, above), suspects))[::-1]
    count = len(table) - len(footer)
    notes = tuple(
        f"{table.name}: left out row {number} ({next(filter(None, cells))[:60]!r}) as a total or remark."
        for number, cells in zip(table.row_numbers[count:], footer, strict=True)
    )
    return replace(table.head(count), notes=notes)


def _is_data(cells: Sequence[str], table: Table, above: Table) -> bool:
    """A category may be called Total. Its rows are as complete as those above, and their words recur."""
    pairs = list(zip(table.columns, cells, strict=True))
    complete = all(cell or equals(above.cells[column], "").any() for column, cell in pairs)
    words = [(column, cell) for column, cell in pairs if any(map(str.isalpha, cell))]
    return complete and any(equals(table.cells[column], word).sum() > 1 for column, word in words)


def _is_footer(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    is_no_id = len(cells[0].split()) > 2 or not any(map(str.isalnum, filled[0]))
    is_remark = len(cells) > 1 and len(filled) == 1 and is_no_id
    return is_remark or bool(_TOTAL.fullmatch(filled[0]))


def _rows_equal(table: Table, values: Sequence[str]) -> Flags:
    equal = equals(table.cells.column(0), values[0])
    for cells, value in zip(table.cells.columns[1:], values[1:], strict=True):
        if not equal.any():
            break
        equal[equal] = equals(cells.filter(equal), value)
    return equal


def equals(cells: pa.ChunkedArray, value: str) -> Flags:
    parts = [flags(pc.equal(as_text(chunk), value)) for chunk in cells.chunks]
    return np.concatenate([np.empty(0, dtype=bool), *parts])
