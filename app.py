"""The dashboard: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from surrogate_core.ui.access import Access
from surrogate_core.ui.server import SHELL, after_imports, lifespan, show_script_error

# As a plain script beside `pages/`, this file would be skipped by a deep link on a cold server.
app = st.App(
    SHELL,
    lifespan=lifespan,
    middleware=[Middleware(Access), Middleware(after_imports)],
    on_script_error=show_script_error,
)
