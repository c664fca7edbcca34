"""After an upload: its problem or question, a look at its rows, and the choices that read it."""

from dataclasses import replace

import streamlit as st

from surrogate_core.domain.choices import Choices, Formats
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_table
from surrogate_core.ui.loading.order_rules import edit_order_columns, edit_order_rules
from surrogate_core.ui.loading.questions import ask
from surrogate_core.ui.loading.roles import edit_roles
from surrogate_core.ui.state.loading import start_upload
from surrogate_core.ui.state.uploads import Attempt
from surrogate_core.ui.state.workspace import Workspace

ORDER_TABS = ["How orders are counted", "Columns of the group list", "Columns of the order log"]


def show_obstacle(workspace: Workspace, attempt: Attempt) -> None:
    """Why the upload has not been loaded."""
    if attempt.problem is not None:
        messages.error(attempt.problem)
    if attempt.question is not None and (answer := ask(attempt.question, str(workspace.revision))):
        _read_again(workspace, attempt, attempt.upload.choices.answer(attempt.question, answer))
    edit_choices(workspace, attempt)
    if workspace.dataset is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            messages.note(f"{workspace.dataset.title} is still loaded, as shown below.")
            if st.button("Give up this change"):
                workspace.stalled = None
                workspace.revision += 1
                st.rerun()


def edit_choices(workspace: Workspace, attempt: Attempt) -> None:
    if attempt.preview is None:
        return
    choices, key, orders = attempt.upload.choices, str(workspace.revision), attempt.order_preview
    editor = st.expander(
        "Change columns and rules", attempt.problem is not None, key=f"choices-{key}", icon=":material/tune:"
    )
    with editor.form(f"choices-form-{key}", border=False):
        customer_columns = st.container()
        if attempt.upload.orders is not None:
            rules, customer_columns, order_columns = st.tabs(ORDER_TABS)
            with rules:
                choices = replace(choices, order_rules=edit_order_rules(choices.order_rules, f"rule-{key}"))
            with order_columns:
                if orders is None:
                    st.caption("The order log has not been opened yet.")
                else:
                    columns = edit_order_columns(attempt.order_columns, list(orders.columns), key)
                    choices = replace(choices, order_columns=columns)
        with customer_columns:
            roles, arms = edit_roles(attempt, list(attempt.preview.columns), key)
            choices = replace(choices, roles=roles, arms=arms)
        if choices.formats != Formats() and st.checkbox("Ask again about dates, decimals and blanks"):
            choices = replace(choices, formats=Formats())
        if st.form_submit_button("Apply the changes", type="primary"):
            _read_again(workspace, attempt, choices)
    with st.expander("First rows, as uploaded", icon=":material/table_rows:"):
        show_table(attempt.preview, "uploaded rows", rounded=False)
        if orders is not None:
            show_table(orders, "uploaded orders", rounded=False)


def _read_again(workspace: Workspace, attempt: Attempt, choices: Choices) -> None:
    start_upload(workspace, replace(attempt.upload, choices=choices))
    st.rerun()
