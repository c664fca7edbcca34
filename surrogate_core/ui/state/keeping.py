"""Campaigns in memory, which a browser's tabs share, and their way to and from the store."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from surrogate_core.domain.errors import InputError, lacks_memory
from surrogate_core.project.formats.archive import BROKEN
from surrogate_core.project.store import Listing, Slot, configured_store
from surrogate_core.ui.state.jobs import explained
from surrogate_core.ui.state.stored import WORKSPACE
from surrogate_core.ui.state.workspace import Workspace

# One thread, so that no page waits for the disk, and saves, loads and deletions keep their order.
DISK = ThreadPoolExecutor(1, "store")
_OPENING = Lock()
# A failed save packs every new table again, which is too slow for each move of a slider.
RETRY_SECONDS = 10
DAMAGED = "That campaign is damaged. Delete it, and load its files again."


@dataclass(eq=False)
class Kept:
    workspace: Workspace = field(default_factory=Workspace)
    browser: str | None = None
    """The secret in its cookie. Without one, nothing is stored."""
    slot: Slot | None = None
    problem: str | None = None
    """Why the last save failed."""
    used: float = field(default_factory=time.time)
    last_seen: float = field(default_factory=time.monotonic)
    last_tab: str | None = None
    """The tab that made any change since its run began. None if that is not known."""
    running_tabs: set[str] = field(default_factory=set)
    _saving: Future[None] | None = None
    _retry_at: float = 0.0
    _lock: Lock = field(default_factory=Lock)

    @property
    def saving(self) -> bool:
        return self._saving is not None and not self._saving.done()

    def save(self) -> None:
        """Returns at once."""
        with self._lock:
            workspace = copy(self.workspace)
            while workspace.left_behind:
                self._queue(workspace.left_behind.pop(0))
            if self.problem is None or time.monotonic() > self._retry_at:
                self._queue(workspace)

    def _queue(self, workspace: Workspace) -> None:
        if (store := configured_store()) is None or self.browser is None:
            return
        if self.slot is None or self.slot.folder.name != workspace.id:
            self.slot = store.slot(self.browser, workspace.id)
        elif self._saving is not None:
            self._saving.cancel()
        if workspace.title is not None:
            parts = workspace.title, workspace.stage, WORKSPACE.write(workspace)
            self._saving = DISK.submit(self._write, self.slot, *parts)
        elif self._saving is not None or self.slot.folder.exists():
            self._saving, self.problem = None, None
            DISK.submit(self.slot.delete)

    def _write(self, slot: Slot, *parts: Any) -> None:
        try:
            slot.save(*parts)
            self.problem = None
        except OSError as error:
            self.problem = f"{slot.store.folder} cannot be written ({error.strerror})."
        except Exception as error:
            self.problem = explained(error)
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def release(self) -> None:
        """Give up the memory. What is in the store stays."""
        with self._lock:
            IN_MEMORY.discard(self)
            self.workspace.clear()
            self.slot = None


IN_MEMORY: set[Kept] = set()


def begin(browser: str | None) -> Kept:
    IN_MEMORY.add(kept := Kept(browser=browser))
    return kept


def listings(browser: str | None) -> list[Listing]:
    """This browser's campaigns, or all for the store's owner, the latest first."""
    store = configured_store()
    found = {each.id: each for each in store.listings(browser)} if store and browser else {}
    for id, kept in _in_memory(browser).items():
        if (title := kept.workspace.title) is not None:
            used, size = (found[id].used, found[id].size) if id in found else (0, 0)
            # While it is open here it counts as this browser's own, so that a second tab shows it too.
            found[id] = Listing(id, title, kept.workspace.stage, max(used, kept.used), size)
    return sorted(found.values(), key=lambda each: -each.used)


def reopen(browser: str | None, id: str) -> Kept:
    with _OPENING:
        if (kept := _in_memory(browser).get(id)) is None:
            slot = _slot(browser, id)
            if slot is None:
                raise InputError(
                    "That campaign is not kept for this browser. If you started the dashboard, open the link "
                    "that it gave then. To share a campaign, export it and send the file."
                )
            _close(slot)
            try:
                kept = Kept(WORKSPACE.read(DISK.submit(slot.load).result()), browser, slot)
            except (*BROKEN, MemoryError) as error:
                known = lacks_memory(error) or isinstance(error, InputError)
                raise InputError(explained(error) if known else DAMAGED) from error
            IN_MEMORY.add(kept)
        kept.last_seen = time.monotonic()
        return kept


def delete(browser: str | None, id: str) -> None:
    with _OPENING:
        if (kept := _in_memory(browser).get(id)) is not None:
            kept.release()
        flush()
        if (slot := _slot(browser, id)) is not None:
            _close(slot)
            DISK.submit(slot.delete).result()


def flush() -> None:
    DISK.submit(int).result()


def _close(slot: Slot) -> None:
    """Save and close a campaign that another browser has open.

    Two copies would overwrite each other, and a shared one would show each browser what the other loads next.
    """
    for kept in list(IN_MEMORY):
        if kept.slot is not None and kept.slot.folder == slot.folder:
            kept.save()
            flush()
            kept.release()


def _in_memory(browser: str | None) -> dict[str, Kept]:
    return {kept.workspace.id: kept for kept in list(IN_MEMORY) if browser and kept.browser == browser}


def _slot(browser: str | None, id: str) -> Slot | None:
    """The id may come from the address bar, so it names a folder only if it is listed."""
    store = configured_store()
    if store is None or browser is None or all(each.id != id for each in store.listings(browser)):
        return None
    return store.slot(browser, id)
