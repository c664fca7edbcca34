"""Each browser tab has a workspace of its own."""

from dataclasses import dataclass, field
from time import monotonic
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from surrogate_core.ui.state.workspace import Workspace


@dataclass(eq=False)
class Visit:
    workspace: Workspace = field(default_factory=Workspace)
    last_seen: float = field(default_factory=monotonic)

    def end(self) -> None:
        self.workspace.clear()


VISITS: WeakValueDictionary[str, Visit] = WeakValueDictionary()
"""By session id, so that the server can end the visits whose browser has gone."""


def current_workspace() -> Workspace:
    if "visit" not in st.session_state:
        context = get_script_run_ctx()
        assert context is not None
        st.session_state["visit"] = VISITS[context.session_id] = Visit()
    visit: Visit = st.session_state["visit"]
    return visit.workspace
