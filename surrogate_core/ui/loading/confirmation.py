"""What was taken from the files, one sentence a row, each changeable in place."""

from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.project import keys
from surrogate_core.project.description import with_horizon
from surrogate_core.report.reading import Statement, statements
from surrogate_core.ui import messages
from surrogate_core.ui.gates import shown_campaign
from surrogate_core.ui.loading.key_fields import key_field
from surrogate_core.ui.state.loading import apply_changes
from surrogate_core.ui.state.workspace import Dataset, Workspace


def confirm_reading(workspace: Workspace, dataset: Dataset) -> None:
    with st.container(border=True, key="confirmation", gap="xsmall"):
        st.subheader("Is this how your test was run?", anchor=False)
        for statement in statements(shown_campaign(workspace, dataset), workspace.description):
            row = st.container(key=f"statement-{statement.topic}")
            topic, sentence, change = row.columns([1, 7, 1.3], vertical_alignment="center")
            topic.markdown(f"**{statement.topic}**")
            with sentence:
                messages.paragraph(statement.sentence)
            with change:
                _offer_change(workspace, dataset, statement)


def _offer_change(workspace: Workspace, dataset: Dataset, statement: Statement) -> None:
    # Without the uploaded files nothing can be read again.
    rereadable = dataset.reading is not None and workspace.stalled is None
    names = [name for name in statement.keys if rereadable or keys.key_named(name)[0] not in keys.READING]
    if not names:
        return
    as_read = replace(workspace.description, choices=with_horizon(dataset.campaign.choices, None))
    noun = shown_campaign(workspace, dataset).experiment.period_noun
    key = f"change-{statement.topic}-{workspace.revision}"
    with st.popover("Change", key=key, type="tertiary"), st.form(f"form-{key}", border=False, width=420):
        changes: dict[str, Any] = {}
        for name in names:
            section, spec = keys.key_named(name)
            shown = section.value(as_read, spec)
            if name == "planned-share":
                shown = round(dataset.campaign.experiment.planned_share, 3)
            if name == "cluster-column":
                shown = shown or dataset.campaign.experiment.design.cluster_column
            if (value := key_field(name, shown, dataset.reading, f"{name}-{key}", noun)) != shown:
                changes[name] = value
        if st.form_submit_button("Apply", type="primary"):
            apply_changes(workspace, changes)
            # Or Reset, on the What-if page, would forget it.
            workspace.typed_economics = replace(
                workspace.typed_economics, period_unit=workspace.economics.period_unit
            )
            st.rerun()
