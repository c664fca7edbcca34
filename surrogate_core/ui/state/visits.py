"""Each browser tab shows one campaign, and other tabs of that browser may show the same."""

from dataclasses import dataclass, field
from secrets import token_hex
from time import monotonic, time
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from surrogate_core.domain.errors import InputError
from surrogate_core.ui.access import COOKIE, browser_in
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.keeping import Kept
from surrogate_core.ui.state.workspace import TAB_REVISION, Workspace

PARAMETER = "campaign"


@dataclass(eq=False)
class Visit:
    kept: Kept
    problem: str | None = None
    """Why the campaign that the address names is not shown."""
    last_seen: float = field(default_factory=monotonic)
    page: str | None = None
    revision: str = ""
    shown: object = None
    name: str = field(default_factory=token_hex)

    @property
    def outdated(self) -> bool:
        """Another tab has changed what this one shows."""
        return self.shown is not None and self.kept.last_tab != self.name and self.shown != self._state()

    def switch(self, kept: Kept) -> None:
        self.kept.running_tabs.discard(self.name)
        self.kept, self.page, self.shown, self.problem = kept, None, None, None

    def begin_page(self, page: str) -> None:
        # Several pages and tabs edit the same figures, so none may come back with the values it last showed.
        if self.outdated or page != self.page:
            self.page, self.revision = page, f"-{token_hex(4)}"
        TAB_REVISION.set(self.revision)
        alone = self.kept.running_tabs <= {self.name}
        self.kept.running_tabs.add(self.name)
        self.kept.last_tab, self.shown = self.name if alone else None, self._state()
        keeping.IN_MEMORY.add(self.kept)

    def end_page(self) -> None:
        self.kept.running_tabs.discard(self.name)
        # If another tab ran meanwhile, a change may be its own, and this page may not show it.
        if self.kept.last_tab == self.name:
            self.shown = self._state()
        self.kept.used = time()
        self.kept.save()

    def _state(self) -> object:
        work, results = self.kept.workspace, self.kept.workspace.results
        chosen = results and (id(results), results.whom, id(results.chosen_list), tuple(results.sweep.points))
        return work.resets, work.description, work.pins, id(work.graded), work.sends, work.send_terms, chosen


VISITS: WeakValueDictionary[str, Visit] = WeakValueDictionary()
"""By session id, so that the server can end the visits whose browser has gone."""


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        context = get_script_run_ctx()
        assert context is not None
        browser = browser_in(st.context.cookies.get(COOKIE))
        st.session_state["visit"] = VISITS[context.session_id] = _arrive(
            browser, st.query_params.get(PARAMETER)
        )
    visit: Visit = st.session_state["visit"]
    return visit


def current_workspace() -> Workspace:
    return current_visit().kept.workspace


def _arrive(browser: str | None, asked: str | None) -> Visit:
    """At the campaign that the address names, or else at this browser's latest."""
    asked = asked or next((each.id for each in keeping.listings(browser) if each.own), None)
    try:
        return Visit(keeping.reopen(browser, asked) if asked else keeping.begin(browser))
    except InputError as error:
        return Visit(keeping.begin(browser), str(error))
