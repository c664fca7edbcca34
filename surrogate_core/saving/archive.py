"""The saved file: one zip of JSON and Parquet."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from surrogate_core.analysis import Analysis
from surrogate_core.data.files.source import NamedBytes
from surrogate_core.data.limits import Limit
from surrogate_core.disk import write_file
from surrogate_core.errors import InputError
from surrogate_core.saving.codec import Decoder, Encoder
from surrogate_core.saving.project import CONTAINS_CUSTOMER_DATA, Project

FORMAT = "surrogate-targeting-project"
FORMAT_VERSION = 1
MANIFEST = "project.json"
UNPACKED = Limit(4_000_000_000, "bytes once unpacked", "Save the project with fewer methods or T0s.")
MANIFEST_BYTES = Limit(50_000_000, f"bytes in {MANIFEST}", UNPACKED.remedy)
_BROKEN = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, pa.ArrowException, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


class _Refused(Exception):
    """Carries a message that must not be replaced by the one about damage."""


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    write_file(path, project_bytes(project))


def project_bytes(project: Project) -> bytes:
    buffer, unpacked = io.BytesIO(), 0
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, data: bytes) -> str:
            # ZipInfo's fixed date makes equal projects give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
            return name

        def store(table: pa.Table) -> str:
            nonlocal unpacked
            # Only the zip compresses, so that a reader knows the unpacked size before it unpacks.
            sink = io.BytesIO()
            pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
            unpacked += _footprint(sink.tell(), table.num_rows, table.num_columns)
            UNPACKED.check(unpacked, "The project")
            return add(f"tables/{len(archive.filelist)}.parquet", sink.getvalue())

        manifest = {"format": FORMAT, "version": FORMAT_VERSION, "notice": CONTAINS_CUSTOMER_DATA}
        text = json.dumps(manifest | {"project": Encoder(store).encode(project)}, allow_nan=False).encode()
        MANIFEST_BYTES.check(len(text), "The project")
        add(MANIFEST, text)
    return buffer.getvalue()


def open_project(source: str | os.PathLike[str] | NamedBytes) -> Project:
    name = source.name if isinstance(source, NamedBytes) else Path(source).name
    try:
        stream = io.BytesIO(source.data) if isinstance(source, NamedBytes) else Path(source).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(
            f"{source}: the file cannot be opened ({error.strerror}). Check the path."
        ) from error
    try:
        with stream:
            if stream.read(2) != b"PK":
                raise _foreign(name)
            with zipfile.ZipFile(stream) as archive:
                return _Reader(name, archive).project()
    except _Refused as refusal:
        raise InputError(str(refusal)) from None
    except _BROKEN as error:
        raise InputError(
            f"{name}: this saved project is damaged or cut short. Use another copy, or start again from the "
            "input files."
        ) from error


class _Reader:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive, self._unpacked = name, archive, 0

    def project(self) -> Project:
        if MANIFEST not in self._archive.namelist():
            raise _foreign(self._name)
        self._limit(MANIFEST_BYTES, self._archive.getinfo(MANIFEST).file_size)
        tables = (entry for entry in self._archive.infolist() if entry.filename != MANIFEST)
        self._limit(UNPACKED, sum(entry.file_size for entry in tables))
        manifest = json.loads(self._member(MANIFEST))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise _foreign(self._name)
        if manifest["version"] > FORMAT_VERSION:
            raise _Refused(
                f"{self._name}: this project was saved in format {manifest['version']} by a newer Surrogate "
                f"Targeting; this one reads format {FORMAT_VERSION}. Upgrade to open it."
            )
        project: Project = Decoder(self._table).decode(manifest["project"], Project)
        for analysis in filter(None, [project.analysis, *project.sweep]):
            _check_rows(analysis)
        return project

    def _member(self, name: str) -> bytes:
        entry = self._archive.getinfo(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("only deflate can be unpacked within a bound")
        with self._archive.open(entry) as stream:
            # Asking for the declared size keeps a false one from unpacking more.
            return stream.read(entry.file_size)

    def _table(self, name: str) -> pa.Table:
        data = self._member(name)
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(place) for place in range(file.num_row_groups)]
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        plain = all(
            chunk.compression == "UNCOMPRESSED" and {*chunk.encodings} <= {"PLAIN", "RLE"} for chunk in chunks
        )
        if not plain or any(pa.types.is_nested(field.type) for field in file.schema_arrow):
            raise ValueError(f"{name} is not plain Parquet")
        self._unpacked += _footprint(len(data), sum(group.num_rows for group in groups), len(file.schema))
        self._limit(UNPACKED, self._unpacked)
        return file.read()

    def _limit(self, limit: Limit, count: int) -> None:
        try:
            limit.check(count, self._name)
        except InputError as error:
            raise _Refused(str(error)) from None


def _footprint(size: int, rows: int, columns: int) -> int:
    """Gaps take almost no room in Parquet, but eight bytes each in memory."""
    return max(size, 8 * rows * columns)


def _foreign(name: str) -> _Refused:
    return _Refused(
        f"{name}: this is not a project saved by Surrogate Targeting. Choose a file that it saved."
    )


def _check_rows(analysis: Analysis) -> None:
    parts = [
        analysis,
        analysis.yardstick,
        analysis.yardstick.scores,
        analysis.yardstick.coupons,
        *analysis.results,
    ]
    arrays = [
        value
        for part in filter(None, parts)
        for value in vars(part).values()
        if isinstance(value, np.ndarray)
    ]
    if not analysis.results or any(
        len(array) != len(analysis.experiment) for array in arrays if array.ndim == 1
    ):
        raise ValueError("the results do not match the customers")
