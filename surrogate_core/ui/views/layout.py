"""A page's opening sentence, and the sections that wait to be opened."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from surrogate_core.report.escaping import markdown_text


def show_answer(sentence: str, tone: Literal["success", "info", "warning"], key: str = "verdict") -> None:
    with st.container(key=key):
        getattr(st, tone)(f"#### {markdown_text(sentence)}")


def fold(title: str, draw: Callable[[], None]) -> None:
    """A section that is computed only while it is open."""
    section = st.expander(title, key=f"fold-{title}", on_change="rerun")
    if section.open:
        with section:
            draw()
