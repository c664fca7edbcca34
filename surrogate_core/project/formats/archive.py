"""The saved file: one zip of JSON and Parquet."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.limits import Limit, LimitError
from surrogate_core.project.disk import write_file
from surrogate_core.project.formats import format1, format2, format3
from surrogate_core.project.formats.consistency import check_consistent
from surrogate_core.project.formats.tables import UNPACKED, TableReader, TableWriter
from surrogate_core.project.project import CONTAINS_CUSTOMER_DATA, Project
from surrogate_core.readers.files.source import NamedBytes

FORMAT = "surrogate-targeting-project"
FORMAT_VERSION = 3
MANIFEST = "project.json"
MANIFEST_BYTES = Limit(50_000_000, f"bytes in {MANIFEST}", UNPACKED.remedy)
BROKEN = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, pa.ArrowException, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


class _UnsupportedError(InputError):
    """The file is whole, but not one that this release reads."""


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    """Write a project with its results and its customers' data to one file.

    Parameters
    ----------
    project : Project
    path : path
        Where to write.
    """
    write_file(path, project_bytes(project))


def project_bytes(project: Project) -> bytes:
    document = format3.PROJECT.write(
        replace(project, exported=project.export() if project.analysis else None)
    )
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "notice": CONTAINS_CUSTOMER_DATA}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        tables = TableWriter(archive)
        text = json.dumps(manifest | {"project": tables.pack(document)}, allow_nan=False).encode()
        MANIFEST_BYTES.check(len(text), "The project")
        tables.add(MANIFEST, text)
    return buffer.getvalue()


def open_project(source: str | os.PathLike[str] | NamedBytes) -> Project:
    """Open a project that `save_project` or the dashboard wrote. Nothing is fitted again.

    Parameters
    ----------
    source : path

    Returns
    -------
    Project
    """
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
                return _read(name, archive)
    except (_UnsupportedError, LimitError):
        raise
    except BROKEN as error:
        raise InputError(
            f"{name}: this saved project is damaged or cut short. Use another copy, or start again from the "
            "input files."
        ) from error


def _read(name: str, archive: zipfile.ZipFile) -> Project:
    if MANIFEST not in archive.namelist():
        raise _foreign(name)
    MANIFEST_BYTES.check(archive.getinfo(MANIFEST).file_size, name)
    tables = TableReader(name, archive)
    manifest = json.loads(tables.member(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(name)
    if manifest["version"] > FORMAT_VERSION:
        raise _UnsupportedError(
            f"{name}: this project was saved in format {manifest['version']} by a newer Surrogate "
            f"Targeting; this one reads up to format {FORMAT_VERSION}. Upgrade to open it."
        )
    if manifest["version"] == 1:
        document = format1.upgrade(format1.read(manifest["project"], tables))
    else:
        document = tables.unpack(manifest["project"])
    if manifest["version"] <= 2:
        document = format2.upgrade(document)
    project: Project = format3.PROJECT.read(document)
    check_consistent(project)
    return project


def _foreign(name: str) -> InputError:
    return _UnsupportedError(
        f"{name}: this is not a project saved by Surrogate Targeting. Choose a file that it saved."
    )
