"""The loaded campaign at a glance: its figures, how it was read, and the money that the advice needs."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.project import keys
from surrogate_core.project.description import with_horizon
from surrogate_core.project.overview import Overview
from surrogate_core.readers.signal_names import entries_for
from surrogate_core.report.charts.arms import arrival_charts
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import in_currency
from surrogate_core.report.names import TERMS, paper_view
from surrogate_core.report.questions import total_label, total_text
from surrogate_core.report.reading import Statement, is_unfinished, statements
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import show_figure, show_table, side_by_side
from surrogate_core.ui.gates import shown_campaign
from surrogate_core.ui.loading.key_fields import key_field
from surrogate_core.ui.loading.review import edit_choices
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.loading import apply_changes
from surrogate_core.ui.state.workspace import NAME_LENGTH, Dataset, Workspace
from surrogate_core.ui.views.economics import ask_economics, ask_for_order_value
from surrogate_core.ui.views.past import choose_past

PREVIEW_ROWS = 20


def show_dataset(workspace: Workspace, dataset: Dataset) -> None:
    for notice in workspace.notices:
        messages.note(notice)
    check, money = st.columns([3, 2])
    with money.container(border=True, key="money"):
        _ask_for_money(workspace, dataset)
    campaign = shown_campaign(workspace, dataset)
    outcome, *staying = dataset.memo(arrival_charts, campaign)
    said = statements(campaign, workspace.description)
    with check.container(border=True, key="at-a-glance"):
        st.subheader("1. Do these figures match your own?", anchor=False)
        orders = dataset.files.orders
        messages.caption(f"Loaded: {dataset.title}" + f" and {orders}" * bool(orders))
        _show_totals(campaign, dataset.memo(Overview.of, campaign.experiment))
        show_figure(outcome)
        _confirm(workspace, dataset, [each for each in said if each.matters])
    with st.expander("Everything else about how the data was read", icon=":material/fact_check:"):
        _confirm(workspace, dataset, [each for each in said if not each.matters])
        messages.bullets(campaign.notes)
        if campaign.reconciliation is not None:
            st.markdown("**What became of each row of the log**")
            show_table(campaign.reconciliation.table(), "reconciliation")
    if dataset.reading is not None and workspace.stalled is None:
        edit_choices(workspace, dataset.reading)
    with st.expander("The customers, as the model sees them", icon=":material/person_search:"):
        _show_counts(campaign)
        show_table(_first_customers(campaign.experiment), "first customers", rounded=False)
        side_by_side(*((chart, paper_view("figure 3")) for chart in staying))
    choose_past(workspace, dataset)


def _ask_for_money(workspace: Workspace, dataset: Dataset) -> None:
    basis = dataset.campaign.experiment.basis
    st.subheader("2. What does the offer earn and cost?", anchor=False)
    st.caption("The advice rests on these. You can change them later.")
    unfinished = is_unfinished(shown_campaign(workspace, dataset), workspace.description)
    economics = ask_economics(workspace, basis, unfinished=unfinished, currency_in_view=not basis.currency)
    name = st.text_input(
        "Name of this campaign",
        workspace.name or "",
        NAME_LENGTH,
        f"name-{workspace.revision}",
        placeholder=dataset.name,
    )
    if name != (workspace.name or ""):
        workspace.rename(name)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "See the results" if workspace.results else "Run the analysis"
        if st.button(label, type="primary", icon=":material/play_arrow:"):
            if workspace.results is None:
                start_analysis(workspace)
            pages.RESULTS.open()
        pages.METHOD.link("Choose the method")
    # Below the button, which must not move between leaving a field and the click.
    if economics.lacks_order_value(basis):
        ask_for_order_value(basis)
    elif not economics.is_entered(basis):
        messages.note("Enter your margin and cost. Without them, the advice takes the offer to be free.")


def _show_totals(campaign: Campaign, overview: Overview) -> None:
    with st.container(horizontal=True):
        if overview.mean_order:
            hint = "If it is 100 times too large, open Everything else, below, and change Totals."
            st.metric(
                "Mean order", markdown_text(in_currency(overview.mean_order, overview.currency)), help=hint
            )
        label = markdown_text(total_label(overview))
        st.metric(label, markdown_text(total_text(overview)), help="Of both groups, since the start.")
        st.metric("Treated (sent it)", f"{campaign.experiment.n_treated:,}")
        st.metric("Control (left alone)", f"{campaign.experiment.n_control:,}")


def _show_counts(campaign: Campaign) -> None:
    experiment, history = campaign.experiment, campaign.history
    with st.grid(3, min_column_width=140):
        if experiment.periods > 1 or experiment.period_length:
            st.metric(f"{experiment.period_noun.capitalize()}s observed", experiment.periods)
        st.metric(TERMS["covariates"].label, experiment.covariates.shape[1], help=TERMS["covariates"].help)
        past = "None" if history is None else f"{len(history):,}"
        st.metric(TERMS["history"].label, past, help=TERMS["history"].help)


def _first_customers(experiment: Experiment) -> pd.DataFrame:
    rows = slice(PREVIEW_ROWS)
    groups = ["treated" if treated else "control" for treated in experiment.treated[rows]]
    who = pd.DataFrame({"Customer": experiment.ids[rows], "Group": groups})
    noun = experiment.period_noun.capitalize()
    periods = pd.DataFrame(experiment.outcomes[rows]).rename(columns=lambda place: f"{noun} {int(place) + 1}")
    traits = experiment.covariates[rows].rename(
        columns=lambda name: f"{name} (trait)" if name in {*who.columns, *periods.columns} else name
    )
    return pd.concat([who, traits, periods], axis=1)


def _confirm(workspace: Workspace, dataset: Dataset, said: list[Statement]) -> None:
    with st.container(gap="xsmall"):
        for statement in said:
            key = f"statement-{statement.topic}"
            with st.container(key=key, horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(f"**{statement.topic}.** {markdown_text(statement.sentence)}", width="stretch")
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
            if name == "signals":
                columns = dataset.campaign.choices.roles.signal_columns
                shown = shown or entries_for(dataset.campaign.experiment.signals, columns)
            if name == "guardrail":
                shown = shown or dataset.campaign.experiment.guardrails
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
