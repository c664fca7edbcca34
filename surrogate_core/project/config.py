"""`campaign.toml`: a description as text."""

import os
import tomllib
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomli_w

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.limits import Limit
from surrogate_core.project.description import Description
from surrogate_core.project.disk import write_file
from surrogate_core.project.keys import DEFAULTS, SECTIONS, with_entries
from surrogate_core.readers.files.address import Address
from surrogate_core.readers.files.source import NamedBytes, load_file

FILE_NAME = "campaign.toml"
VERSION = 1
BYTES = Limit(1_000_000, "bytes", f"Choose a {FILE_NAME}.")
PREAMBLE = (
    f"# Repeat this campaign with: surrogate analyze --config {FILE_NAME} --out results\n"
    "# Keys are named as its options. Relative paths start from this file's folder.\n"
)


def read_description(source: str | os.PathLike[str] | NamedBytes) -> Description:
    """Read a `campaign.toml`.

    Parameters
    ----------
    source : path

    Returns
    -------
    Description
        What `run` takes.
    """
    file = source if isinstance(source, NamedBytes) else load_file(Path(source))
    BYTES.check(len(file.data), file.name)
    try:
        entries = tomllib.loads(file.data.decode("utf-8-sig"))
        if (version := entries.pop("format", VERSION)) != VERSION:
            raise InputError(f"It has format = {version!r}, and this release reads format = {VERSION}.")
        if heading := next((name for name, value in entries.items() if isinstance(value, dict)), None):
            raise InputError(f"Keys stand without sections. Remove the line [{heading}].")
        description = with_entries(DEFAULTS, entries)
        for role, name in [
            *description.files.paths.items(),
            *((key, each) for key in ("skip", "past") for each in getattr(description.files, key)),
        ]:
            if not name or not name.isprintable():
                raise InputError(f"{role} is {name!r}, which names no file. Put paths in 'single quotes'.")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{file.name}: this is not UTF-8 text, as TOML must be. Save it as UTF-8."
        ) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{file.name}: this is not valid TOML: {error}. Write decimals with a point, and put text and "
            "Windows paths in 'single quotes'."
        ) from error
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    if isinstance(source, NamedBytes):
        return description
    folder = Path(source).resolve().parent
    typed = _moved(description, lambda name: os.path.expanduser(name.replace("\\", "/")))
    return _moved(typed, lambda name: _seen_from(Path.cwd(), folder / name))


def write_description(description: Description, path: str | os.PathLike[str]) -> None:
    """Write a description as a `campaign.toml`.

    Parameters
    ----------
    description : Description
    path : path
        Where to write.
    """
    write_file(path, description_bytes(description, Path(path).resolve().parent))


def signed(text: bytes) -> bytes:
    """For a run's own copy, which the next run may replace unless it was edited."""
    return (
        text
        + b"\n# Checksum, by which a later run tells an edited file: "
        + sha256(text).hexdigest()[:16].encode()
        + b"\n"
    )


def refuse_edited(path: Path | None) -> None:
    if path is not None and path.is_file():
        text = load_file(path).data
        if signed(text[: -len(signed(b""))]) != text:
            raise InputError(f"{path} was written or edited by hand. Move it, or choose another place.")


def description_bytes(description: Description, folder: Path | None = None) -> bytes:
    """For a file in `folder`; without one, the names of the inputs stay as they are."""
    if description.settings.is_custom:
        raise InputError(
            f"A custom imputer or learner cannot be written to {FILE_NAME}. Only Python code can pass it."
        )
    if folder is not None:
        description = _moved(description, lambda name: _seen_from(folder, Path(name)))
    parts = [f"{PREAMBLE}format = {VERSION}\n"]
    for section in SECTIONS:
        if entries := section.entries(description):
            parts.append(f"# {section.title.partition(' (')[0].capitalize()}\n{tomli_w.dumps(entries)}")
    return "\n".join(parts).encode(errors="backslashreplace")


def _moved(description: Description, move: Callable[[str], str]) -> Description:
    paths = description.files.paths.items()
    moved: dict[str, Any] = {role: move(name) for role, name in paths if not Path(name).is_absolute()}
    skip = tuple(name if Path(name).is_absolute() else move(name) for name in description.files.skip)
    past = tuple(
        name if Path(name).is_absolute() or description.files.is_table(name) else move(name)
        for name in description.files.past
    )
    address = description.files.database and Address(description.files.database)
    if address and address.file and not Path(address.file).is_absolute():
        moved["database"] = f"{address.kind}:///{move(address.file)}"
    # Beside a database, a folder's bare name would be taken for a table's.
    moved |= {role: f"./{moved[role]}" for role in moved if description.files.is_table(moved[role])}
    return replace(description, files=replace(description.files, skip=skip, past=past, **moved))


def _seen_from(folder: Path, path: Path) -> str:
    # The last part may be a link, such as latest.csv, that is meant to be followed anew each time.
    folder, path = folder.resolve(), path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
