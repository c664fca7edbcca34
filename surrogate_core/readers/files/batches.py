"""A table of any length, a part at a time."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.database import Query, query_batches
from surrogate_core.readers.files.delimited import delimiter_of, read_delimited
from surrogate_core.readers.files.layout import data_rows, without_footer
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.files.typed import parquet_batches, parts_in, read_arrow
from surrogate_core.readers.table import Table

BATCH_BYTES = 16_000_000
# Workbooks, zips, zstd and UTF-16 cannot be cut at a line's end.
_WHOLE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff")


def read_batches(source: Source, formats: Formats) -> Iterator[Table]:
    """Rows keep the numbers that they have in the whole. Each part must settle its own formats."""
    rows = 0
    for table in _batches(source, formats):
        limits.ROWS.check(rows := rows + len(table), table.name)
        if len(table):
            yield table
    if not rows:
        raise InputError("The table to be scored has no rows of data.")


def _batches(source: Source, formats: Formats) -> Iterable[Table]:
    if isinstance(source, Query):
        return _numbered(source.name, query_batches(source))
    if isinstance(source, str | Path):
        path = Path(source)
        if path.is_dir():
            return _numbered(path.name, parquet_batches(path.name, parts_in(path)))
        if path.is_file() and path.stat().st_size > BATCH_BYTES:
            return _of_file(path, formats)
    return [read_table(source, formats)]


def _numbered(name: str, parts: Iterable[pa.Table]) -> Iterator[Table]:
    before = 0
    for part in parts:
        table = read_arrow(name, part)
        yield data_rows(replace(table, row_numbers=table.row_numbers + before))
        before += len(part)


def _of_file(path: Path, formats: Formats) -> Iterator[Table]:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            start = stream.peek(4096)[:4096]
            if start.startswith(b"PAR1"):
                yield from _numbered(path.name, parquet_batches(path.name, {"": path}))
                return
            if start.startswith(_WHOLE) or b"\0" in start:
                yield read_table(path, formats)
                return
            head, before, delimiter = b"", 0, None
            while data := stream.read(BATCH_BYTES) + stream.readline():
                # An odd number of quotes leaves a cell open, unless one stands astray.
                quotes, end = data.count(b'"'), len(data) + BATCH_BYTES // 100
                while quotes % 2 and len(data) < end and (line := stream.readline()):
                    data, quotes = data + line, quotes + line.count(b'"')
                delimiter = delimiter or delimiter_of(path.name, data, formats.encoding)
                table = read_delimited(path.name, head + data, formats.encoding, delimiter)
                head = head or b"".join(data.splitlines(keepends=True)[: table.row_numbers[0] - 1])
                part = data_rows(replace(table, row_numbers=table.row_numbers + before))
                yield part if stream.peek(1) else without_footer(part)
                before += len(table)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path.name}: the file cannot be read to its end. Export it again.") from error
