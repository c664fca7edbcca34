"""A table from an upload, or from a database that was named when the dashboard was started."""

import streamlit as st

from surrogate_core.domain.errors import InputError
from surrogate_core.project.connections import address_of, fetch, named_databases
from surrogate_core.readers.files.database import table_names
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui import messages
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.state.visits import current_workspace


def ask_for_table(label: str, key: str) -> NamedBytes | None:
    kept, databases = current_workspace().entered, named_databases()
    if not databases or not st.toggle(f"{label}: from a database", key=f"database-{key}"):
        return ask_for_file(label, key, table=True)
    try:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            database = st.selectbox("Database", databases, key=f"database-name-{key}")
            table = st.selectbox(
                f"{label}: table or view", table_names(address_of(database)), None, key=f"table-{key}"
            )
            again = st.button("Fetch again", key=f"fetch-{key}", disabled=table is None)
            picked, fetched = (database, table), st.session_state.get(f"fetched-{key}")
            if table is not None and (again or picked != fetched or kept.get(key) is None):
                # Should the fetch fail, the earlier table must not be read in this one's place.
                kept[key] = None
                with st.spinner("Fetching the table"):
                    kept[key] = fetch(database, table)
                st.session_state[f"fetched-{key}"] = picked
    except InputError as error:
        messages.error(str(error))
    if kept.get(key) is not None:
        messages.paragraph(f"Using {kept[key].name}. Fetch again for newer rows.")
    return kept.get(key)
