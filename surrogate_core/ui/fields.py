"""Input fields that several pages use."""

import streamlit as st

from surrogate_core.data.files.source import NamedBytes


def ask_for_file(label: str, key: str, explanation: str | None = None) -> NamedBytes | None:
    """Any name will do, since the readers tell a file's kind by its content."""
    file = st.file_uploader(label, key=key, help=explanation)
    return None if file is None else NamedBytes(file.name, file.getvalue())


def clearable(key: str, value: object) -> str:
    """The key for a field that starts at `value`. Given as its default, it could not be emptied again."""
    st.session_state.setdefault(key, value)
    return key
