"""Show plain text. Any message may quote a user's columns, values or file names, so all are escaped."""

from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.report.escaping import markdown_text


def paragraph(text: str) -> None:
    st.markdown(markdown_text(text))


def caption(text: str, place: DeltaGenerator | None = None) -> None:
    (place or st).caption(markdown_text(text))


def bullets(texts: Iterable[str]) -> None:
    if lines := [f"- {markdown_text(text)}" for text in texts]:
        st.markdown("\n".join(lines))


def note(text: str) -> None:
    st.info(markdown_text(text), icon=":material/info:")


def warning(text: str) -> None:
    st.warning(markdown_text(text), icon=":material/warning:")


def error(text: str) -> None:
    st.error(markdown_text(text), icon=":material/error:")
