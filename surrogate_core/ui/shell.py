"""The script behind every page: navigation, the visitor's work in progress, then the page itself."""

from pathlib import Path

import streamlit as st

from surrogate_core.domain.errors import SurrogateError
from surrogate_core.ui import messages
from surrogate_core.ui.pages import RESULTS, SECTIONS, START
from surrogate_core.ui.progress import show_running_jobs
from surrogate_core.ui.state.jobs import warm_up_soon
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.views.keeping import show_keeping

# Streamlit closes the menu after a choice on phones only, but in any narrow window on a press beside it.
CLOSE_MENU = """<script>
window.closeMenu ??= event => event.target.closest("[data-testid=stSidebarNavLink]") && setTimeout(() =>
    document.querySelector(".stMain").dispatchEvent(new MouseEvent("mousedown", {bubbles: true})));
document.addEventListener("click", window.closeMenu, true);
</script>"""

# A Material icon here would be fetched from Google.
st.set_page_config(page_icon="🎯", layout="wide", initial_sidebar_state=240)
st.html(Path(__file__).with_name("shell.css"))
with st.container(key="script"):
    st.html(CLOSE_MENU, unsafe_allow_javascript=True)
page = st.navigation(
    {section: [page.target() for page in pages] for section, pages in SECTIONS.items()}, expanded=True
)
st.set_page_config(page_title=f"{page.title} · Surrogate Targeting")

visit = current_visit()
workspace = visit.kept.workspace
if visit.outdated and visit.page == page.title:
    st.toast("This campaign was changed in another tab. The page now shows it as it stands.")
visit.begin_page(page.title)
try:
    workspace.jobs.collect()
    if workspace.just_opened:
        workspace.just_opened = False
        RESULTS.open()
    if page.title != START.title:
        workspace.page = page.url_path
    show_keeping(visit)
    show_running_jobs(workspace.jobs)
    page.run()
except SurrogateError as error:
    messages.error(str(error))
finally:
    visit.end_page()
    warm_up_soon()
