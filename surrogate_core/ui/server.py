"""What lasts as long as the server: the worker pool, and the watch for visitors who have left."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

import pyarrow as pa
import streamlit as st
from streamlit import runtime

from surrogate_core.ui.state.jobs import POOL, UNEXPECTED
from surrogate_core.ui.state.visits import VISITS

SHELL = Path(__file__).with_name("shell.py")
WATCH_SECONDS = 1.0


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    watch = asyncio.create_task(_close_abandoned_visits())
    yield
    watch.cancel()
    for visit in list(VISITS.values()):
        visit.workspace.jobs.cancel_all()
    POOL.shutdown()


def show_script_error(error: Exception) -> bool:
    st.error(UNEXPECTED, icon=":material/error:")
    return True


async def _close_abandoned_visits() -> None:
    """Streamlit drops a disconnected session only when a later one disconnects, which may be never."""
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        if close_overdue_visits():
            gc.collect()
            pa.default_memory_pool().release_unused()


def close_overdue_visits() -> bool:
    server, now, closed = runtime.get_instance(), monotonic(), False
    # Once its time is up, Streamlit no longer finds the session, and would keep its uploads.
    patience = st.get_option("server.disconnectedSessionTTL") - 3 * WATCH_SECONDS
    for session_id, visit in list(VISITS.items()):
        if server.is_active_session(session_id):
            visit.last_seen = now
        elif now - visit.last_seen > patience:
            del VISITS[session_id]
            visit.end()
            server.close_session(session_id)
            closed = True
    return closed
