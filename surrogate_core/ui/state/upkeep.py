"""What lasts as long as the server: the worker pool, and the watch over work whose visitor has left."""

import asyncio
import gc
from math import inf
from time import monotonic

import streamlit as st
from streamlit import runtime

from surrogate_core.project.store import Store
from surrogate_core.readers.files.memory import release_memory
from surrogate_core.ui.state.jobs import POOL
from surrogate_core.ui.state.keeping import DISK, IN_MEMORY, flush
from surrogate_core.ui.state.visits import VISITS

WATCH_SECONDS = 1.0
EXPIRY_SECONDS = 3600


async def watch(store: Store | None) -> None:
    await asyncio.gather(_watch_visits(), *([_expire(store)] if store and store.most_days < inf else []))


def shut_down() -> None:
    for kept in list(IN_MEMORY):
        if kept.workspace.jobs.running:
            kept.workspace.jobs.collect()
            kept.save()
        kept.workspace.jobs.cancel_all()
    flush()
    POOL.shutdown()


async def _expire(store: Store) -> None:
    while True:
        DISK.submit(store.remove_expired)
        await asyncio.sleep(EXPIRY_SECONDS)


async def _watch_visits() -> None:
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        if tend_unattended_work():
            gc.collect()
            release_memory()


def tend_unattended_work() -> bool:
    """Store what finishes while no tab shows it, and later give up its memory. True if any was given up."""
    server, now, freed = runtime.get_instance(), monotonic(), False
    # Streamlit drops a disconnected session only when a later one disconnects, which may be never. And once
    # its time is up, it no longer finds the session, and would keep its uploads.
    patience = st.get_option("server.disconnectedSessionTTL") - 3 * WATCH_SECONDS
    for session_id, visit in list(VISITS.items()):
        if server.is_active_session(session_id):
            visit.last_seen = visit.kept.last_seen = now
        elif now - visit.last_seen > patience:
            del VISITS[session_id]
            server.close_session(session_id)
            freed = True
    for kept in list(IN_MEMORY):
        jobs = kept.workspace.jobs
        if kept.problem is not None and not kept.saving:
            kept.save()
        if kept.last_seen < now and any(job.has_news for job in list(jobs.running.values())):
            jobs.collect()
            kept.last_tab = None
            kept.save()
        worth_finishing = kept.slot is not None and bool(jobs.running)
        if now - kept.last_seen > patience and not (worth_finishing or kept.saving):
            kept.release()
            freed = True
    return freed
