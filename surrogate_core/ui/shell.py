"""The script behind every page: navigation, the visitor's work in progress, then the page itself."""

import streamlit as st

from surrogate_core.domain.errors import SurrogateError
from surrogate_core.ui import messages
from surrogate_core.ui.pages import RESULTS, SECTIONS
from surrogate_core.ui.progress import show_running_jobs
from surrogate_core.ui.state.jobs import warm_up_soon
from surrogate_core.ui.state.visits import current_workspace

# A Material icon here would be fetched from Google.
st.set_page_config(page_icon="🎯", layout="wide", initial_sidebar_state=240)
st.html(
    "<style>.stMainBlockContainer {padding: 3.5rem 2.5rem 4rem; max-width: 1400px}"
    ".st-key-verdict h4 {padding: 0.1rem 0 1rem; line-height: 1.4}"
    "[data-testid=stBottomBlockContainer] {padding: 0.75rem 2.5rem; max-width: 1400px}</style>"
)
page = st.navigation(
    {section: [page.target() for page in pages] for section, pages in SECTIONS.items()}, expanded=True
)
st.set_page_config(page_title=f"{page.title} · Surrogate Targeting")

workspace = current_workspace()
workspace.jobs.collect()
if st.session_state.get("page") != page.title:
    # Several pages edit the same figures, so none may come back with the values it last showed.
    st.session_state["page"] = page.title
    workspace.revision += 1
if workspace.just_opened:
    workspace.just_opened = False
    RESULTS.open()
if workspace.dataset is not None:
    messages.caption(workspace.dataset.title, st.sidebar)

show_running_jobs(workspace.jobs)
try:
    page.run()
except SurrogateError as error:
    messages.error(str(error))
finally:
    warm_up_soon()
