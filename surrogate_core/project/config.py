"""`campaign.toml`: a description as text."""

import os
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.limits import Limit
from surrogate_core.project.description import Description
from surrogate_core.project.disk import write_file
from surrogate_core.project.keys import DEFAULTS, SECTIONS, with_entries
from surrogate_core.readers.files.source import NamedBytes, load_file

FILE_NAME = "campaign.toml"
VERSION = 1
BYTES = Limit(1_000_000, "bytes", f"Choose a {FILE_NAME}.")
PREAMBLE = (
    f"# Repeat this campaign with: surrogate analyze --config {FILE_NAME} --out results\n"
    "# Each key is an option of that command. Relative paths start from this file's folder.\n"
)


def read_description(source: str | os.PathLike[str] | NamedBytes) -> Description:
    file = source if isinstance(source, NamedBytes) else load_file(Path(source))
    BYTES.check(len(file.data), file.name)
    try:
        entries = tomllib.loads(file.data.decode("utf-8-sig"))
        if (version := entries.pop("format", VERSION)) != VERSION:
            raise InputError(
                f"It is in format {version!r}, and this release reads format {VERSION}. Upgrade."
            )
        description = with_entries(DEFAULTS, entries)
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
    return _moved(description, lambda name: _seen_from(Path.cwd(), folder / name))


def write_description(description: Description, path: str | os.PathLike[str]) -> None:
    write_file(path, description_bytes(description, Path(path).resolve().parent))


def refuse_foreign(path: Path | None) -> None:
    """A run replaces the description that an earlier run left, but never one that a user wrote."""
    if path is not None and path.is_file() and not load_file(path).data.startswith(PREAMBLE[:30].encode()):
        raise InputError(f"{path} exists and is not from an earlier run. Move it, or choose another place.")


def description_bytes(description: Description, folder: Path | None = None) -> bytes:
    """For a file in `folder`; without one, the names of the inputs stay as they are."""
    if not isinstance(description.settings.imputer, str):
        raise InputError(f"A custom imputer cannot be written to {FILE_NAME}. Only Python code can pass it.")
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
    return replace(description, files=replace(description.files, **moved))


def _seen_from(folder: Path, path: Path) -> str:
    # The last part may be a link, such as latest.csv, that is meant to be followed anew each time.
    folder, path = folder.resolve(), path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
