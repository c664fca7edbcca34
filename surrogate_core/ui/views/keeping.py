"""What is kept and where, and this browser's campaigns."""

import time
from math import inf
from typing import Literal

import streamlit as st

from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.project import CONTAINS_CUSTOMER_DATA, SAVED_NAME
from surrogate_core.project.store import DAMAGED, Listing, configured_store
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import counted
from surrogate_core.ui import messages, pages
from surrogate_core.ui.downloading import download_button
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.demo import sample_campaign
from surrogate_core.ui.state.projects import whole_project
from surrogate_core.ui.state.visits import PARAMETER, Visit
from surrogate_core.ui.state.workspace import NAME_LENGTH, ONLY_SENDS, PLANNED, UNREAD, Workspace

POLL_SECONDS = 2


def show_keeping(visit: Visit) -> None:
    """On every page."""
    workspace = visit.kept.workspace
    if workspace.title is not None:
        visit.problem = None
    with st.container():
        if visit.problem is not None:
            messages.note(visit.problem)
    with st.sidebar:
        # Only a widget's parameter stays in the address from page to page.
        st.session_state[PARAMETER] = workspace.id if workspace.title else ""
        st.text_input("Campaign", key=PARAMETER, bind="query-params")
        _status(visit)


@st.fragment(run_every=POLL_SECONDS)
def _status(visit: Visit) -> None:
    """A page that polls is also redrawn when its connection comes back, which revives its downloads."""
    kept = visit.kept
    if visit.outdated and time.time() - kept.used > POLL_SECONDS:
        st.rerun()
    if kept.workspace.title is None:
        return
    messages.caption(kept.workspace.title)
    if kept.problem is not None:
        messages.warning(f"Your latest work is not saved. {kept.problem}")
    elif configured_store() is None or kept.browser is None:
        st.caption(":material/cloud_off: Not saved")
    else:
        st.caption(":material/sync: Saving…" if kept.saving else ":material/check: Saves as you work")


def say_what_is_kept(visit: Visit) -> None:
    if (store := configured_store()) is None or visit.kept.browser is None:
        why = (
            "Saving is switched off" if store is None else "This browser refuses the cookie that saving needs"
        )
        messages.caption(
            f"{why}. Your data stays in the memory of the computer that runs this dashboard, and is dropped "
            "soon after you close the tab. Save a project to keep your work."
        )
        return
    access = (
        "You came by the dashboard's private link, so the campaigns of every browser are listed."
        if store.is_owner(visit.kept.browser)
        else "They open in this browser. Whoever started the dashboard can also open them from any other, "
        "with the private link that it gave then."
    )
    expiry = f" or leave it unused for {store.most_days:g} days" * (store.most_days < inf)
    messages.caption(
        "Your uploaded files, settings and results are saved as you work, on the computer that runs this "
        f"dashboard, in {store.folder}. {access} A campaign is kept until you delete it{expiry}, and all "
        f"together may take {store.most_bytes / 1e9:g} GB."
    )


def offer_sample(visit: Visit, label: str, primary: bool = False) -> None:
    """A button that opens the demo's sample on Results, as a campaign of its own."""
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    if st.button(label, type=kind, icon=":material/insights:"):
        visit.switch(sample_campaign(visit.kept.browser))
        pages.RESULTS.open()
    if visit.kept.workspace.title and (configured_store() is None or visit.kept.browser is None):
        st.caption("This closes your campaign, which is not saved. Save a project first to keep it.")


def resume(workspace: Workspace) -> None:
    usual = pages.RESULTS if workspace.dataset else pages.DATA
    every = (page for section in pages.SECTIONS.values() for page in section)
    next((page for page in every if page.name == workspace.page != pages.DEMO.name), usual).open()


def show_campaigns(visit: Visit) -> None:
    if listings := keeping.listings(visit.kept.browser):
        with st.container(border=True, key="campaigns"):
            st.subheader("Your campaigns", anchor=False)
            for listing in listings:
                _show_campaign(visit, listing)


def _show_campaign(visit: Visit, listing: Listing) -> None:
    browser, id = visit.kept.browser, listing.id
    facts = [listing.stage, f"used {_ago(listing.used)}"]
    facts += [f"{max(listing.size / 1e6, 0.1):,.1f} MB"] * bool(listing.size)
    facts += ["from another browser"] * (not listing.own)
    facts += ["open now"] * (id == visit.kept.workspace.id)
    with st.container(horizontal=True, vertical_alignment="center", key=f"listed-{id}"):
        with st.container(gap=None):
            st.markdown(f"**{markdown_text(listing.name.strip())}**")
            messages.caption(" · ".join(facts))
        if st.button("Open", f"open-{id}"):
            visit.switch(keeping.reopen(browser, id))
            resume(visit.kept.workspace)
        with st.popover("Rename", key=f"rename-{id}-{listing.name}"), st.form(f"name-{id}", border=False):
            name = st.text_input("Name", listing.name[:NAME_LENGTH], NAME_LENGTH, f"new-name-{id}")
            if st.form_submit_button("Save the name"):
                kept = keeping.reopen(browser, id)
                kept.workspace.rename(name)
                kept.save()
                st.rerun()
        download_button(
            "Export",
            SAVED_NAME,
            lambda: project_bytes(whole_project(keeping.reopen(browser, id).workspace)),
            key=f"export-{id}",
            help=CONTAINS_CUSTOMER_DATA,
            disabled=listing.stage in (UNREAD, PLANNED, ONLY_SENDS, DAMAGED),
        )
        with st.popover("Delete", key=f"delete-{id}"):
            messages.paragraph(f"Delete {listing.name}, with its files and results? This cannot be undone.")
            if st.button("Delete for good", f"confirm-{id}", type="primary"):
                keeping.delete(browser, id)
                st.rerun()


def _ago(moment: float) -> str:
    minutes = (time.time() - moment) / 60
    for unit, length in [("day", 1440), ("hour", 60), ("minute", 1)]:
        if minutes >= length:
            return f"{counted(int(minutes // length), unit)} ago"
    return "just now"
