"""CSV and its relatives."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from surrogate_core.domain import limits
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.layout import HEAD_ROWS, build_table, check_size, header_position
from surrogate_core.readers.table import Table

DELIMITERS = ("\t", ";", ",", "|")
HEAD_BYTES = 1_000_000
BLOCK_BYTES = 4_000_000
BATCH_CELLS = 500_000


def read_delimited(name: str, data: bytes) -> Table:
    encoding = _encoding(name, data)
    lines = list(islice(_lines(data[:HEAD_BYTES], encoding), HEAD_ROWS))
    try:
        delimiter = max(DELIMITERS, key=lambda candidate: _fit(lines, candidate))
        rows = list(_rows(iter(lines), delimiter))
    except csv.Error as error:
        raise InputError(f"{name}: this is not a table ({error}). Export it again as CSV.") from error
    if not any(rows):
        raise InputError(f"{name}: the file is empty.")
    position = header_position(rows)
    header = rows[position]
    limits.COLUMNS.check(sum(map(bool, header)), name)
    check_size(data.count(b"\n") - position - 1, min(len(header), limits.COLUMNS.most), name)
    try:
        columns = _read_regular(data, encoding, delimiter, len(header), position + 1)
    except pa.ArrowInvalid:
        columns = _read_ragged(name, data, encoding, delimiter, len(header), position + 1)
    return build_table(name, header, columns, position + 2)


def _encoding(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(f"{name}: this is not UTF-8, UTF-16 or Windows text. Save it as CSV UTF-8 or xlsx.")
    return match.encoding


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    # The head of a file may end inside a character.
    lines = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")
    return (line.removeprefix("\ufeff") for line in lines)


def _rows(lines: Iterator[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows split into a shape that fits the header, and how wide that is."""
    try:
        rows = list(_rows(iter(lines), delimiter))
    except csv.Error:
        return 0, 0
    position = header_position(rows)
    width = len(rows[position]) if rows else 0
    return sum(len(row) > 1 and not any(row[width:]) for row in rows[position:]), width


def _read_regular(data: bytes, encoding: str, delimiter: str, width: int, skip: int) -> list[pa.ChunkedArray]:
    """The fast way, for files whose rows all have the header's length."""
    names = [str(place) for place in range(width)]
    quoted = b'"' in data
    if quoted and (data.count(b'"') % 2 or f'{delimiter} "'.encode() in data[:HEAD_BYTES]):
        # Arrow would let an unclosed quote swallow the rest of the file, and keep quotes that follow a space.
        raise pa.ArrowInvalid
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=_lines_in(data, encoding, delimiter, skip),
            encoding=encoding.replace("_", "-"),
            block_size=BLOCK_BYTES,
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return list(table.columns)


def _lines_in(data: bytes, encoding: str, delimiter: str, rows: int) -> int:
    """How many lines the first rows take; a wrapped header takes several."""
    reader = csv.reader(_lines(data[:HEAD_BYTES], encoding), delimiter=delimiter)
    list(islice(reader, rows))
    return reader.line_num


def _read_ragged(
    name: str, data: bytes, encoding: str, delimiter: str, width: int, skip: int
) -> list[pa.ChunkedArray]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    rows = _padded_rows(name, _rows(_lines(data, encoding), delimiter, strict=True), width, skip)
    while batch := list(islice(rows, BATCH_CELLS // max(width, 1) + 1)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def _padded_rows(name: str, rows: Iterator[list[str]], width: int, skip: int) -> Iterator[list[str]]:
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if number <= skip:
                continue
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{name}, row {number}: {len(row)} cells under a header of {width}. "
                    "Put quotes around values that contain the separator, or export the file again."
                )
            yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error}). "
            "Correct that row, or export the file again."
        ) from error
