"""Open any supported source as a table. A file's kind is told by its content, not its name."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.choices import UNDECIDED, Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.database import Query, read_query
from surrogate_core.readers.files.delimited import read_delimited
from surrogate_core.readers.files.layout import data_rows, without_footer
from surrogate_core.readers.files.memory import release_memory
from surrogate_core.readers.files.typed import is_part, parts_in, read_arrow, read_frame, read_parquet
from surrogate_core.readers.files.workbook import read_workbook
from surrogate_core.readers.table import Table

UNPACK_STEP = 16_000_000
_PACKINGS: list[tuple[bytes, str, Callable[[bytes], Any]]] = [
    (b"\x28\xb5\x2f\xfd", "zstd", lambda data: pa.input_stream(pa.py_buffer(data), "zstd")),
    (b"\x1f\x8b", "gzip", lambda data: gzip.GzipFile(fileobj=io.BytesIO(data))),
]


@dataclass(frozen=True)
class NamedBytes:
    """A file held in memory, such as an upload."""

    name: str
    data: bytes = field(repr=False)

    def packed(self) -> "NamedBytes":
        """The same table to `read_table`, compressed if that halves it."""
        data = pa.compress(self.data, "zstd", asbytes=True)
        return replace(self, data=data) if 2 * len(data) < len(self.data) else self


class Handover:
    """A table for one reading. Its reader can free it, while a caller that held it as such could not."""

    def __init__(self, table: Table) -> None:
        self.take = [table].pop


Source: TypeAlias = str | os.PathLike[str] | NamedBytes | pd.DataFrame | Query | Table | Handover
_KEPT_OPEN: ContextVar[dict[Hashable, Table] | None] = ContextVar("kept_open", default=None)


@contextmanager
def kept_open() -> Iterator[dict[Hashable, Table]]:
    """Meanwhile each file or query is opened once, however often it is read. Yields the opened tables."""
    tables: dict[Hashable, Table] = {}
    token = _KEPT_OPEN.set(tables)
    try:
        yield tables
    finally:
        _KEPT_OPEN.reset(token)


def read_table(source: Source, formats: Formats = UNDECIDED.formats, taken: str | None = None) -> Table:
    """Read CSV, TSV, gzipped text, xlsx, Parquet, a query or a data frame without interpreting any text."""
    if isinstance(source, Table):
        return source
    if isinstance(source, Handover):
        return source.take()
    if (tables := _KEPT_OPEN.get()) is None or isinstance(source, pd.DataFrame):
        return _open(source, formats, taken)
    key: Any = source, formats.sheets, formats.encoding, taken
    if key not in tables:
        tables[key] = _open(source, formats, taken)
    return tables[key]


def _open(
    source: str | os.PathLike[str] | NamedBytes | pd.DataFrame | Query, formats: Formats, taken: str | None
) -> Table:
    if isinstance(source, pd.DataFrame):
        table = data_rows(read_frame("data frame", source))
    elif isinstance(source, Query):
        table = data_rows(read_arrow(source.name, read_query(source)))
    elif not isinstance(source, NamedBytes) and Path(source).is_dir():
        table = data_rows(read_parquet(Path(source).resolve().name, parts_in(Path(source))))
    else:
        file = source if isinstance(source, NamedBytes) else load_file(Path(source))
        table = _read_bytes(file, formats, taken)
        release_memory()
    if not len(table):
        raise InputError(f"{table.name}: there are no rows of data. It needs a header with rows below it.")
    return table


def load_file(path: Path) -> NamedBytes:
    try:
        limits.BYTES.check(path.stat().st_size, path.name)
        return NamedBytes(path.name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: the file cannot be opened ({error.strerror}). Check the path.") from error


def _read_bytes(file: NamedBytes, formats: Formats, taken: str | None) -> Table:
    limits.BYTES.check(len(file.data), file.name)
    data = file.data
    for mark, kind, opened in _PACKINGS:
        if data.startswith(mark):
            data = _unpack(file.name, data, kind, opened)
    if data.startswith(b"PK\x03\x04"):
        if parts := _zipped_parts(file.name, data):
            return data_rows(read_parquet(file.name, parts))
        return without_footer(data_rows(read_workbook(file.name, data, formats.sheets, taken)))
    if data.startswith(b"PAR1"):
        return data_rows(read_parquet(file.name, {"": data}))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{file.name}: this is an old xls workbook or has a password. Save it as plain xlsx or CSV."
        )
    return without_footer(data_rows(read_delimited(file.name, data, formats.encoding)))


def _zipped_parts(name: str, data: bytes) -> dict[str, bytes]:
    """How a folder of Parquet parts is uploaded. A damaged zip is left to the workbook's reader to refuse."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not any(each.endswith(".parquet") for each in archive.namelist()):
                return {}
            parts = {each.filename: each for each in archive.infolist() if is_part(each.filename)}
            limits.UNPACKED_BYTES.check(sum(each.file_size for each in parts.values()), name)
            return {path: archive.open(parts[path]).read(parts[path].file_size) for path in sorted(parts)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return {}


def _unpack(name: str, data: bytes, kind: str, opened: Callable[[bytes], Any]) -> bytes:
    try:
        # Measured first and not kept, so that refusing a file costs no memory.
        size, stream = 0, opened(data)
        while part := stream.read(UNPACK_STEP):
            limits.UNPACKED_BYTES.check(size := size + len(part), name)
        return bytes(opened(data).read(size))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the {kind} file is damaged or cut short. Export it again.") from error
