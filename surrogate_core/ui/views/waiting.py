"""The choices that go with the advice: to decide now, and the level that money is for."""

from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.policy.decision import Plan
from surrogate_core.policy.economics import LEVELS
from surrogate_core.report.names import TERMS
from surrogate_core.report.waiting import shown_list_note
from surrogate_core.ui import messages
from surrogate_core.ui.state.workspace import Workspace


def choose_to_decide(workspace: Workspace) -> None:
    term, key = TERMS["decide_now"], f"decide-now-{workspace.revision}"
    st.toggle(
        f"{term.label}, with today's best list",
        workspace.economics.decide_now,
        key,
        term.help,
        on_change=lambda: _set(workspace, decide_now=st.session_state[key]),
    )


def choose_level(workspace: Workspace, noun: str) -> None:
    term, key = TERMS["level"].per(noun), f"level-{workspace.revision}"
    st.radio(
        term.label,
        LEVELS,
        LEVELS.index(workspace.economics.level),
        {"normal": f"Normal {noun}s", "tested": f"{noun.capitalize()}s like those tested"}.__getitem__,
        key,
        term.help,
        on_change=lambda: _set(workspace, level=st.session_state[key]),
        horizontal=True,
    )


def say_which_list(plan: Plan) -> None:
    if note := shown_list_note(plan):
        messages.caption(note)


def _set(workspace: Workspace, **choice: Any) -> None:
    """A reset of the sliders leaves these choices alone."""
    workspace.edit(economics=replace(workspace.description.economics, **choice))
    workspace.typed_economics = replace(workspace.typed_economics, **choice)
