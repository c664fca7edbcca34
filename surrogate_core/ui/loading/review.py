"""After an upload: its problem or question, a look at its rows, and the choices that read it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import UNDECIDED, Choices, OrderRules
from surrogate_core.project import keys
from surrogate_core.project.description import Description, with_horizon
from surrogate_core.project.questions import OpenQuestion
from surrogate_core.ui import messages
from surrogate_core.ui.fields import empty_uploaders
from surrogate_core.ui.figures import show_table
from surrogate_core.ui.loading.key_fields import key_field
from surrogate_core.ui.loading.order_rules import edit_order_columns, edit_order_rules
from surrogate_core.ui.loading.questions import ask_all
from surrogate_core.ui.loading.roles import edit_roles, edit_rule_order
from surrogate_core.ui.state.loading import start_change, start_swapped, start_upload
from surrogate_core.ui.state.uploads import Attempt
from surrogate_core.ui.state.workspace import Workspace

ORDER_TABS = ["How orders are counted", "Columns of the group list", "Columns of the order log"]
SUBSCRIPTION_TABS = ["How subscriptions are read", "Groups and traits"]
SUBSCRIPTION_KEYS = ["audience", "start", "log-end", *(each.name for each in keys.SUBSCRIPTIONS.keys)]


def show_obstacle(workspace: Workspace, attempt: Attempt) -> None:
    """Why the upload has not been loaded."""
    for notice in attempt.notices:
        messages.note(notice)
    if attempt.problem is not None:
        messages.error(attempt.problem)
    if attempt.question is not None:
        _ask(workspace, attempt, attempt.open_questions or (OpenQuestion(attempt.question),))
    if attempt.swapped and st.button("Swap the two files", type="primary", icon=":material/swap_horiz:"):
        start_swapped(workspace, attempt)
        empty_uploaders()
        st.rerun()
    edit_choices(workspace, attempt)
    if workspace.dataset is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            messages.note(f"{workspace.dataset.title} is still loaded, as shown below.")
            if st.button("Give up this change"):
                workspace.stalled = None
                workspace.reset_widgets()
                st.rerun()


def _ask(workspace: Workspace, attempt: Attempt, questions: Sequence[OpenQuestion]) -> None:
    choices = attempt.upload.choices
    if answers := ask_all(questions, workspace.revision):
        for place, answer in answers.items():
            choices = choices.answer(questions[place].asked, answer)
        start_upload(workspace, replace(attempt.upload, choices=choices), attempt.earlier)
        st.rerun()


def edit_choices(workspace: Workspace, attempt: Attempt) -> None:
    if not attempt.heads:
        return
    choices, key, heads = attempt.upload.choices, str(workspace.revision), attempt.heads
    unfolded = attempt.problem is not None and not attempt.swapped
    editor = st.expander("Change columns and rules", unfolded, key=f"choices-{key}", icon=":material/tune:")
    with editor.form(f"choices-form-{key}", border=False):
        customer_columns = st.container()
        if attempt.of_subscriptions:
            rules, customer_columns = st.tabs(SUBSCRIPTION_TABS)
            with rules, st.grid(4):
                choices = _edited(SUBSCRIPTION_KEYS, {}, attempt, choices, f"subscriptions-{key}")
        elif attempt.upload.orders is not None:
            rules, customer_columns, order_columns = st.tabs(ORDER_TABS)
            with rules:
                choices = replace(choices, order_rules=_edited_rules(workspace, choices.order_rules, key))
            with order_columns:
                if "orders" not in heads:
                    st.caption("The order log has not been opened yet.")
                else:
                    columns = edit_order_columns(attempt.order_columns, heads["orders"].columns, key)
                    changed = columns != attempt.order_columns
                    choices = replace(choices, order_columns=columns) if changed else choices
        with customer_columns:
            columns_read = attempt.columns
            if attempt.of_subscriptions:
                # Some traits are worked out from the export.
                others = (*attempt.roles.covariates, *attempt.upload.choices.roles.ignore)
                columns_read = tuple(dict.fromkeys((*columns_read, *others)))
            roles, arms = edit_roles(attempt, columns_read, key)
            choices = edit_rule_order(attempt, replace(choices, roles=roles, arms=arms), key)
        if workspace.stalled is not None:
            choices = _edited_files(attempt, choices, key)
        forget = attempt.upload.choices != UNDECIDED and st.checkbox("Forget my answers, and ask again")
        if st.form_submit_button("Apply the changes", type="primary"):
            if forget:
                start_upload(workspace, replace(attempt.upload, choices=UNDECIDED))
            else:
                start_change(workspace, attempt, replace(attempt.upload, choices=choices))
            st.rerun()
    with st.expander("First rows, as uploaded", icon=":material/table_rows:"):
        for file, head in heads.items():
            messages.caption(head.name)
            show_table(head.preview(), f"uploaded {file}", rounded=False)


def _edited_rules(workspace: Workspace, rules: OrderRules, key: str) -> OrderRules:
    if workspace.stalled is None:
        rules = replace(rules, horizon=workspace.settings.horizon)
    return edit_order_rules(rules, f"rule-{key}")


def _edited_files(attempt: Attempt, choices: Choices, key: str) -> Choices:
    """Sheets, signals and other files' columns. Once the files are loaded, the confirmation offers these."""
    shown = {f"{file}-sheet": (head.sheet,) for file, head in attempt.heads.items() if head.sheet}
    sections = {"history": keys.HISTORY, "events": keys.EVENTS}
    names = [each.name for file in sections if file in attempt.heads for each in sections[file].keys]
    if choices.roles.signals or {"experiment", "events"} & {*attempt.heads}:
        names.append("signals")
    names += ["guardrail"] * bool(choices.roles.guardrails)
    return _edited(names, shown, attempt, choices, f"stalled-{key}")


def _edited(names: list[str], shown: dict[str, Any], attempt: Attempt, choices: Choices, key: str) -> Choices:
    """A field for each of these keys, after those whose values are `shown`."""
    said = Description(choices=with_horizon(choices, None))
    values = shown | {spec.name: section.value(said, spec) for section, spec in map(keys.key_named, names)}
    picked = {name: key_field(name, value, attempt, f"{name}-{key}") for name, value in values.items()}
    changes = {name: value for name, value in picked.items() if value != values[name]}
    return with_horizon(keys.with_entries(said, changes).choices, choices.order_rules.horizon)
