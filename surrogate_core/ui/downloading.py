"""Buttons whose file is made on the click, and held until the browser has had time to fetch it."""

import mimetypes
from collections.abc import Callable
from threading import Timer
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit import runtime
from streamlit.runtime.media_file_storage import MediaFileKind

HELD_SECONDS = 60
# Streamlit files what is added outside a page's run under this session.
NO_SESSION = "dontcare"


def download_button(label: str, name: str, make: Callable[[], bytes | str], **look: Any) -> None:
    mime = mimetypes.guess_type(name)[0] or "application/octet-stream"

    def made() -> bytes:
        data = make()
        return _held(data.encode() if isinstance(data, str) else data, name, mime)

    # A rerun on the click would race the download, and could withdraw its file.
    st.download_button(label, made, name, mime, on_click="ignore", **look)


def _held(data: bytes, name: str, mime: str) -> bytes:
    """Streamlit would drop the file after two runs of any visitor's page, and pages poll."""
    files, place = runtime.get_instance().media_file_mgr, uuid4().hex
    # It knows a large file by its length and three samples, and would serve an earlier one that shares them.
    storage = files._storage
    storage.delete_file(storage.load_and_get_id(data, mime, MediaFileKind.DOWNLOADABLE, name))
    files.add(data, mime, place, name, is_for_static_download=True)

    def release() -> None:
        with files._lock:
            files._files_by_session_and_coord[NO_SESSION].pop(place, None)

    timer = Timer(HELD_SECONDS, release)
    timer.daemon = True
    timer.start()
    return data
