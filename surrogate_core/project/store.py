"""Where the dashboard keeps work between visits: a folder for each browser, and in it one for each campaign.

A campaign is a small JSON document beside its tables. A table is written once, so a change of money rewrites
only the document. The document is replaced last, so a crash leaves the earlier state whole.

A browser is known by a secret. The one in the store's own link is the owner's, and reaches every folder.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from math import inf
from pathlib import Path
from secrets import compare_digest, token_hex
from typing import Any
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_data_path

from surrogate_core.domain.errors import InputError
from surrogate_core.project.disk import write_new

VARIABLE, OFF = "SURROGATE_STORE", "off"
DEFAULT_GB = 10
DOCUMENT, LINK = "work.json", "link.txt"
VERSION = 2
DAMAGED = "It cannot be opened"
# Only folders with names like these are ours to remove.
_NAME = "[0-9a-f]" * 32


def new_id() -> str:
    return uuid4().hex


@dataclass(frozen=True)
class Listing:
    id: str
    name: str
    stage: str
    used: float
    """Seconds since 1970."""
    size: int = 0
    own: bool = True
    """False for another browser's, which only the store's owner is shown."""


@dataclass(frozen=True)
class Store:
    folder: Path
    most_bytes: float = DEFAULT_GB * 1e9
    most_days: float = inf
    """For which an unused campaign is kept."""

    @property
    def link_file(self) -> Path:
        return self.folder / LINK

    def write_link(self, address: str) -> str:
        """Return the owner's link to this address. Its secret lasts until the file is deleted."""
        with self.locked():
            link = f"{address}#{self._owner_secret() or token_hex(32)}"
            write_new(partial := self.folder / f"{new_id()}.partial", f"{link}\n".encode(), 0o600)
            partial.replace(self.link_file)
        return link

    def is_owner(self, browser: str | None) -> bool:
        secret = self._owner_secret()
        return bool(browser and secret and compare_digest(browser.encode(), secret.encode()))

    def slot(self, browser: str, campaign: str) -> "Slot":
        """A campaign stays in the folder of the browser that began it."""
        stored = (each.parent for each in self._documents(browser) if each.parent.name == campaign)
        return Slot(self, next(stored, self._folder_of(browser) / campaign))

    def listings(self, browser: str) -> list[Listing]:
        found = []
        for document in self._documents(browser):
            name, stage = "A damaged campaign", DAMAGED
            with suppress(OSError):
                with suppress(ValueError, LookupError, TypeError):
                    saved = json.loads(document.read_bytes())
                    name, stage = saved["name"], saved["stage"]
                folder, used = document.parent, document.stat().st_mtime
                own = folder.parent == self._folder_of(browser)
                found.append(Listing(folder.name, name, stage, used, _size(folder), own))
        return found

    def remove_expired(self) -> None:
        oldest = time.time() - self.most_days * 86_400
        for folder in self.folder.glob(f"{_NAME}/{_NAME}"):
            with suppress(OSError), self.locked():
                if folder.stat().st_mtime < oldest:
                    shutil.rmtree(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two dashboards on one computer share the store."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        with FileLock(self.folder / "lock", mode=0o600):
            yield

    def _owner_secret(self) -> str | None:
        try:
            found = re.search(rb"#([0-9a-f]{64})\s*$", self.link_file.read_bytes())
        except OSError:
            return None
        return found[1].decode() if found else None

    def _documents(self, browser: str) -> Iterator[Path]:
        folders = _NAME if self.is_owner(browser) else self._folder_of(browser).name
        return self.folder.glob(f"{folders}/{_NAME}/{DOCUMENT}")

    def _folder_of(self, browser: str) -> Path:
        # A path in a message must not give the secret away.
        return self.folder / sha256(browser.encode()).hexdigest()[:32]


class Slot:
    """One campaign's folder."""

    def __init__(self, store: Store, folder: Path) -> None:
        self.store, self.folder = store, folder
        self._tables: dict[str, Any] = {}
        """By file name, the objects that the folder holds. Nothing changes them in place."""
        self._text, self._taken = b"", 0

    def save(self, name: str, stage: str, work: Any) -> None:
        # Late, so that the server's start does not wait for pandas.
        from surrogate_core.project.formats.tables import Packer

        with self.store.locked():
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(0o700, exist_ok=True)
            before = set(os.listdir(self.folder))
            packer = Packer(self._add, {file: part for file, part in self._tables.items() if file in before})
            keep, self._taken = before, 0
            try:
                document = {"version": VERSION, "name": name, "stage": stage, "work": packer.pack(work)}
                text = json.dumps(document).encode()
                if text == self._text and DOCUMENT in before:
                    return
                write_new(partial := self.folder / new_id(), text, 0o600)
                partial.replace(self.folder / DOCUMENT)
                self._tables, self._text, keep = packer.used, text, {DOCUMENT, *packer.used}
            finally:
                for file in set(os.listdir(self.folder)) - keep:
                    (self.folder / file).unlink()

    def load(self) -> Any:
        from surrogate_core.project.formats.format2 import upgrade_workspace
        from surrogate_core.project.formats.tables import Unpacker

        with self.store.locked():
            document = json.loads((self.folder / DOCUMENT).read_bytes())
            if document["version"] > VERSION:
                raise InputError("A newer Surrogate Targeting kept this campaign. Upgrade to open it.")
            unpacker = Unpacker(lambda file: (self.folder / file).read_bytes())
            work = unpacker.unpack(document["work"])
        self._tables = unpacker.read
        return upgrade_workspace(work) if document["version"] == 1 else work

    def delete(self) -> None:
        with self.store.locked(), suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _add(self, data: bytes) -> str:
        # Making room would throw away work, and on a shared server other people's.
        self._taken = (self._taken or _size(self.store.folder)) + len(data)
        if self._taken > self.store.most_bytes:
            raise InputError(
                f"The store's {self.store.most_bytes / 1e9:g} GB are full. Delete a campaign on Start."
            )
        write_new(self.folder / (file := new_id()), data, 0o600)
        return file


def configured_store() -> Store | None:
    place = os.environ.get(VARIABLE) or user_data_path("surrogate-targeting", appauthor=False)
    if str(place).lower() == OFF:
        return None
    folder = Path(place).expanduser().resolve() / "campaigns"
    return Store(folder, _bound("GB", DEFAULT_GB) * 1e9, _bound("DAYS", inf))


def _bound(unit: str, default: float) -> float:
    text = os.environ.get(f"{VARIABLE}_{unit}") or default
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f"{VARIABLE}_{unit} is {text!r}; it must be a number above zero.")


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
