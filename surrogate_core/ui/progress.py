"""Progress bars for the jobs under way, pinned to the foot of whichever page is open."""

import streamlit as st

from surrogate_core.report.escaping import markdown_text
from surrogate_core.ui import messages
from surrogate_core.ui.state.jobs import Jobs, Work

POLL_SECONDS = 0.25


def show_running_jobs(jobs: Jobs) -> None:
    if jobs.running:
        st.session_state["drawn_with_page"] = True
        with st.bottom:
            _progress_bars(jobs)


def show_endings(jobs: Jobs, *works: Work) -> None:
    """Why these jobs last stopped early, if they did."""
    for ending in filter(None, map(jobs.endings.get, works)):
        (messages.note if ending.cancelled else messages.error)(ending.message)


@st.fragment(run_every=POLL_SECONDS)
def _progress_bars(jobs: Jobs) -> None:
    running = list(jobs.running.items())
    # Rerunning from within the page's own run would lose the click that started it.
    polling = not st.session_state.pop("drawn_with_page", False)
    if polling and (not running or any(job.has_news for _, job in running)):
        st.rerun()
    for work, job in running:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            text = markdown_text(f"{work.value}. {job.step}…")
            st.progress(min(max(job.share_done, 0.0), 1.0), text)
            if st.button("Cancel", key=f"cancel-{work.name}"):
                jobs.cancel(work)
                st.rerun()
