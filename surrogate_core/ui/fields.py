"""Input fields that several pages use."""

from datetime import date
from typing import Literal

import streamlit as st

from surrogate_core.readers.files.source import NamedBytes

EARLIEST, LATEST = date(1970, 1, 1), date(2100, 1, 1)


def ask_for_file(label: str, key: str, explanation: str | None = None) -> NamedBytes | None:
    """Any name will do, since the readers tell a file's kind by its content."""
    file = st.file_uploader(label, key=key, help=explanation)
    return None if file is None else NamedBytes(file.name, file.getvalue())


def ask_for_date(
    label: str,
    value: str | None,
    key: str,
    explanation: str | None = None,
    width: int | Literal["stretch"] = "stretch",
) -> str | None:
    """Dates come and go as 2025-03-31."""
    field = clearable(key, value and date.fromisoformat(value))
    chosen = st.date_input(
        label, None, EARLIEST, LATEST, field, explanation, format="YYYY-MM-DD", width=width
    )
    return None if chosen is None else str(chosen)


def clearable(key: str, value: object) -> str:
    """The key for a field that starts at `value`. Given as its default, it could not be emptied again."""
    st.session_state.setdefault(key, value)
    return key
