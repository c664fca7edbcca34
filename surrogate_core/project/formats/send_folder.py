"""A campaign's sends on disk: one folder for each, named by its day."""

import json
import os
from pathlib import Path

import pandas as pd

from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import read_audience
from surrogate_core.project.auditing import Audit
from surrogate_core.project.disk import write_file
from surrogate_core.project.formats.archive import BROKEN, open_project, project_bytes
from surrogate_core.project.formats.format3 import describe
from surrogate_core.project.formats.origin import FILE_NAME
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send
from surrogate_core.readers.files.source import NamedBytes, load_file

GRADE, OPT_OUTS, TRAITS, OUTCOMES = "grade.json", "opt-outs", "traits.parquet", "outcomes.zip"
_DAY = "[0-9]" * 4 + "-[0-9][0-9]" * 2


def read_sends(folder: str | os.PathLike[str], whole: bool = False) -> tuple[Send, ...]:
    """Return the sends in a campaign's folder, oldest first. A damaged one is refused, not passed over.

    Their customers' traits and outcomes are read only if they are wanted `whole`.

    Parameters
    ----------
    folder : path
    whole : bool, default=False

    Returns
    -------
    tuple of Send
    """
    if not Path(folder).is_dir():
        # A mistyped name would otherwise begin a campaign that knows no earlier send.
        raise InputError(f"There is no folder {folder}. Check its name or, for a new campaign, create it.")
    return tuple(read_send(each, whole) for each in sorted(Path(folder).glob(_DAY)) if each.is_dir())


def send_folders(path: Path) -> list[Path]:
    """Return the sends that a path names: a campaign's folder, one send's, or that send's targets.csv."""
    own = path.resolve().parent if path.name.endswith("targets.csv") else path.resolve()
    if own.match(_DAY) and (own / FILE_NAME).is_file():
        return [own]
    return sorted(each for each in path.glob(_DAY) if each.is_dir()) if path.is_dir() else []


def send_paths(folder: Path, send: Send, files: list[str]) -> dict[str, Path]:
    """Return the place of each of a send's files. The lists are named by campaign and day."""
    campaign = folder.resolve().name
    return {
        file: folder / send.day / (send.file_name(campaign, file) if file.endswith(("csv", "xlsx")) else file)
        for file in files
    }


def kept_opt_outs(folder: Path) -> list[Path]:
    """Return the lists that earlier sends left out. They hold for every later one."""
    return sorted(each for each in (folder / OPT_OUTS).glob("[!.]*") if each.is_file())


def opt_outs_to_keep(folder: Path, day: str, lists: list[NamedBytes]) -> dict[Path, bytes]:
    """Return the place and contents of each list that the folder does not hold yet."""
    kept = {load_file(each).data for each in kept_opt_outs(folder)}
    new = [each for each in lists if each.data not in kept]
    return {folder / OPT_OUTS / f"{day}-{at}-{each.name}": each.data for at, each in enumerate(new, 1)}


def write_grade(folder: Path, send: Send) -> None:
    if send.campaign is not None:
        write_file(folder / send.day / OUTCOMES, project_bytes(Project(send.campaign)))
    write_file(
        folder / send.day / GRADE, json.dumps(describe.known[Audit].write(send.grade), indent=2).encode()
    )


def read_send(folder: Path, whole: bool) -> Send:
    found = [*folder.glob("*targets.csv")]
    audience = read_audience(found[0]) if len(found) == 1 else None
    if audience is None or "origin" not in audience.attrs:
        raise InputError(
            f"{folder} should hold one targets.csv and its {FILE_NAME}, as they were written. Without them, "
            "its recipients cannot be left out. Put them back, or delete the folder if nothing was sent."
        )
    grade = None
    if (path := folder / GRADE).is_file():
        try:
            grade = describe.known[Audit].read(json.loads(load_file(path).data))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is damaged. Delete it, and grade the send again.") from error
    traits = None
    if whole and (path := folder / TRAITS).is_file():
        try:
            traits = pd.read_parquet(path).astype({"customer_id": "str"})
        except BROKEN as error:
            raise InputError(f"{path} is damaged. Use another copy, or delete it.") from error
    campaign = open_project(path).campaign if whole and (path := folder / OUTCOMES).is_file() else None
    return Send(folder.name, audience, audience.attrs["origin"], None, grade, None, traits, campaign)
