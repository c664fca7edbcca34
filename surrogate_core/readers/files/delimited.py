"""CSV and its relatives."""

import csv
import io
import re
from codecs import BOM_UTF8
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Not on first use: beside another thread's imports, its look-up of codecs can fail until a restart.
from clevercsv import Detector

from surrogate_core.domain import limits
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.encoding import encoding_of
from surrogate_core.readers.files.layout import HEAD_ROWS, build_table, check_size, equals, header_position
from surrogate_core.readers.table import Table

DELIMITERS = ["\t", ";", ",", "|"]
HEAD_BYTES = 1_000_000
SAMPLE_CHARACTERS = 10_000


def read_delimited(name: str, data: bytes, code_page: str | None, delimiter: str | None = None) -> Table:
    encoding = encoding_of(name, data, code_page)
    head = _head(data, encoding)
    delimiter = delimiter or _delimiter("".join(head))
    try:
        # pandas pads short rows, so it cannot tell how long the header is.
        rows = list(csv.reader(head, delimiter=delimiter, skipinitialspace=True))
        if not any(rows):
            raise InputError(f"{name}: the file is empty.")
        position = header_position(rows)
        header, lines = rows[position], data.count(b"\n") - position - 1
        check_size(lines, sum(map(bool, header)), name)
        _check_quotes(name, data, encoding, delimiter)
        columns = _parse(name, data, encoding, delimiter, lines, max(map(len, rows)))[position + 1 :].columns
    except (csv.Error, pd.errors.ParserError, UnicodeError) as error:
        raise InputError(f"{name}: this is not a table ({error}). Export it again as CSV.") from error
    surplus = [~equals(cells, "") for cells in columns[len(header) :]]
    if filled := [(int(flags.argmax()), place) for place, flags in enumerate(surplus, 1) if flags.any()]:
        row = min(filled)[0]
        cells = len(header) + max(place for first, place in filled if first == row)
        raise InputError(
            f"{name}, row {position + 2 + row}: {cells} cells under a header of {len(header)}. "
            "Put quotes around values that contain the separator, or export the file again."
        )
    return build_table(name, header, columns[: len(header)], position + 2)


def delimiter_of(name: str, data: bytes, code_page: str | None) -> str:
    return _delimiter("".join(_head(data, encoding_of(name, data, code_page))))


def _head(data: bytes, encoding: str) -> list[str]:
    # The head of a file may end inside a character.
    text = data[:HEAD_BYTES].decode(encoding, "replace").removeprefix("\ufeff")
    return list(islice(io.StringIO(text, newline=None), HEAD_ROWS))


def _delimiter(head: str) -> str:
    # The comma of "Jan 5, 2025" or of a title would win over a semicolon.
    dialect = Detector().detect(head[:SAMPLE_CHARACTERS].replace("\0", "").replace(", ", " "), DELIMITERS)
    # A single column has none.
    return (dialect and dialect.delimiter) or ","


def _parse(name: str, data: bytes, encoding: str, delimiter: str, lines: int, width: int) -> pa.Table:
    """Every row as text, padded to `width` cells or more."""
    while True:
        limits.CELLS.check(lines * width, name)
        try:
            frame = pd.read_csv(
                io.BytesIO(data),
                encoding=encoding,
                sep=delimiter,
                names=range(width),
                # Arrow strings are filled directly, several times faster than `str`.
                dtype=pd.ArrowDtype(pa.string()),
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
            return pa.Table.from_pandas(frame)
        except pd.errors.ParserError as error:
            if not (longer := re.search(r"line (\d+), saw (\d+)", str(error))):
                raise
            # A late row may have more trailing delimiters than any in the head, so make room for it.
            limits.COLUMNS.check(int(longer[2]), f"{name}, row {longer[1]}")
            width = int(longer[2]) + width // 4


def _check_quotes(name: str, data: bytes, encoding: str, delimiter: str) -> None:
    """Refuse a stray quotation mark, which a parser pairs with the next one, joining all cells between."""
    if b'"' not in data:
        return
    text = data.decode(encoding).encode() if encoding == "utf-16" else data
    ends, space = rf"{delimiter}\r\n", " \t".replace(delimiter, "")
    # Text may follow a closing quote, as in `"Big" Joe`, only if the quotes hold no end of a cell.
    word = rf'(?:"[^"{ends}]*")'
    after = rf'(?:[^"{space}{ends}]|[{space}]+[^{space}{ends}])'
    cell = rf' *(?:(?:"[^"]*")+[{space}]*|(?:[^ "{ends}]|{word}+{after})[^{ends}]*)?'
    cells = rf"{cell}(?:[{delimiter}]{cell})*"
    row = rf"{cells}(?:\r\n?|\n)"
    start = len(BOM_UTF8) * text.startswith(BOM_UTF8)
    # Arrow's expressions are many times faster than Python's, but do not say where they fail.
    bounds = pa.array([start, len(text)]).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(text)])
    if pc.match_substring_regex(whole, rf"^(?:{row})*{cells}$")[0].as_py():
        return
    number, next_row = 1, re.compile(row.encode()).match
    while found := next_row(text, start):
        number, start = number + 1, found.end()
    raise InputError(
        f"{name}, row {number}: a quotation mark is misplaced or never closed. "
        "Correct that row, or export the file again."
    )
