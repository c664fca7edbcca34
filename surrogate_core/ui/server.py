"""The server's start. It answers at once, and imports the pages' code while the browser loads its own."""

import asyncio
import ctypes
import os
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from threading import Lock
from types import ModuleType

import streamlit as st
from starlette.types import ASGIApp, Receive, Scope, Send

from surrogate_core.domain.errors import OUT_OF_MEMORY, lacks_memory
from surrogate_core.project.store import Store, configured_store
from surrogate_core.ui.owner_link import announce

SHELL = Path(__file__).with_name("shell.py")
_IMPORTING = Lock()
# glibc's options by number. Arrays above 8 MB stay out of the heap, where they would leave holes.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_HEAP = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 8_000_000, _M_TRIM_THRESHOLD: 64_000_000}


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    _use_one_heap()
    if store := configured_store():
        announce(store)
    watch = asyncio.create_task(_watch(store))
    yield
    watch.cancel()
    _upkeep().shut_down()


def after_imports(app: ASGIApp) -> ASGIApp:
    """No page runs before then: two threads within one library's circular imports can break each other."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await asyncio.to_thread(_upkeep)
        await app(scope, receive, send)

    return serve


def show_script_error(error: Exception) -> bool:
    from surrogate_core.ui.state.jobs import UNEXPECTED

    st.error(OUT_OF_MEMORY if lacks_memory(error) else UNEXPECTED, icon=":material/error:")
    return True


def _use_one_heap() -> None:
    """Arrow and glibc would give each job's thread a heap, and keep much of it after the job."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        for option, value in _HEAP.items():
            ctypes.CDLL(None).mallopt(option, value)


async def _watch(store: Store | None) -> None:
    await (await asyncio.to_thread(_upkeep)).watch(store)


def _upkeep() -> ModuleType:
    """It brings in pandas, the readers and the workspace."""
    with _IMPORTING:
        return import_module("surrogate_core.ui.state.upkeep")
