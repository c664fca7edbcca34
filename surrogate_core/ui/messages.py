"""Show plain text. Any message may quote a user's columns, values or file names, so all are escaped."""

import re
from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.presentation.escaping import markdown_text

_COMMAND_LINE_HINT = re.compile(r" \(--[a-z][^()]*\)")


def as_markdown(text: str) -> str:
    return markdown_text(_COMMAND_LINE_HINT.sub("", text))


def paragraph(text: str) -> None:
    st.markdown(as_markdown(text))


def caption(text: str, place: DeltaGenerator | None = None) -> None:
    (place or st).caption(as_markdown(text))


def bullets(texts: Iterable[str]) -> None:
    if lines := [f"- {as_markdown(text)}" for text in texts]:
        st.markdown("\n".join(lines))


def note(text: str) -> None:
    st.info(as_markdown(text), icon=":material/info:")


def warning(text: str) -> None:
    st.warning(as_markdown(text), icon=":material/warning:")


def error(text: str) -> None:
    st.error(as_markdown(text), icon=":material/error:")
