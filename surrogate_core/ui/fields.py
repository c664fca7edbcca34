"""Input fields that several pages use."""

from datetime import date
from typing import Literal
from uuid import uuid4

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui import messages
from surrogate_core.ui.state.visits import current_workspace

EARLIEST, LATEST = date(1970, 1, 1), date(2100, 1, 1)
PACKED_FROM_BYTES = 20_000_000


def ask_for_file(
    label: str, key: str, explanation: str | None = None, *, table: bool = False
) -> NamedBytes | None:
    """Any name will do, since the readers tell a file's kind by its content.

    A page change empties the widget, so the workspace keeps the file until it is replaced or removed.
    A large table is kept compressed, and a new widget takes the place of the one that holds it whole.
    """
    kept, widget = current_workspace().entered, st.session_state.get(f"widget-{key}", key)

    def keep() -> None:
        if st.session_state.get(f"widget-{key}", key) != widget:
            # The browser has reported once more on a widget that was replaced.
            return
        file = st.session_state[widget]
        kept[key] = None if file is None else NamedBytes(file.name, file.getvalue())
        if table and file is not None and file.size > PACKED_FROM_BYTES:
            kept[key] = kept[key].packed()
            _drop_upload(file.file_id)
            st.session_state[f"widget-{key}"] = f"{key}-{file.file_id}"

    shown = st.file_uploader(label, key=widget, help=explanation, on_change=keep)
    if shown is None and kept.get(key) is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            messages.paragraph(f"Using {kept[key].name}, uploaded earlier.")
            st.button("Remove", key=f"remove-{key}", on_click=kept.pop, args=(key, None), type="tertiary")
    return kept.get(key)


def empty_uploaders() -> None:
    """For when the kept files have changed places: new widgets name them as the workspace has them."""
    for key, kept in current_workspace().entered.items():
        if isinstance(kept, NamedBytes):
            st.session_state[f"widget-{key}"] = f"{key}-{uuid4()}"


def forget_files(*keys: str) -> None:
    """Empty these file fields, once what they held has been used."""
    for key in keys:
        current_workspace().entered[key] = None
        st.session_state[f"widget-{key}"] = f"{key}-{uuid4()}"


def _drop_upload(file_id: str) -> None:
    """Streamlit would keep it until the session ends."""
    context = get_script_run_ctx()
    assert context is not None and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager)
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)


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
