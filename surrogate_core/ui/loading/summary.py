"""The loaded campaign at a glance."""

import pandas as pd
import streamlit as st

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.report.charts import arm_charts
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.names import TERMS, paper_view
from surrogate_core.ui import messages, pages
from surrogate_core.ui.figures import show_chart, show_table, side_by_side
from surrogate_core.ui.gates import shown_campaign
from surrogate_core.ui.loading.confirmation import confirm_reading
from surrogate_core.ui.loading.review import edit_choices
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.workspace import Dataset, Workspace

PREVIEW_ROWS = 20


def show_dataset(workspace: Workspace, dataset: Dataset) -> None:
    campaign = shown_campaign(workspace, dataset)
    experiment, history = campaign.experiment, campaign.history
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(markdown_text(f"Loaded: {dataset.title}"), anchor=False)
        if workspace.results is not None:
            pages.RESULTS.link("See the results")
        elif st.button("Run the analysis", type="primary", icon=":material/play_arrow:"):
            start_analysis(workspace)
            pages.RESULTS.open()
    for notice in workspace.notices:
        messages.note(notice)
    confirm_reading(workspace, dataset)
    with st.grid(5, min_column_width=140, border=True):
        st.metric("Treated", f"{experiment.n_treated:,}")
        st.metric("Control", f"{experiment.n_control:,}")
        if experiment.periods > 1 or experiment.period_length:
            st.metric(f"{experiment.period_noun.capitalize()}s observed", experiment.periods)
        st.metric(TERMS["covariates"].label, experiment.covariates.shape[1], help=TERMS["covariates"].help)
        past = "None" if history is None else f"{len(history):,}"
        st.metric(TERMS["history"].label, past, help=TERMS["history"].help)
    messages.bullets(campaign.notes)
    if dataset.reading is not None and workspace.stalled is None:
        edit_choices(workspace, dataset.reading)
    with st.expander("First customers, as the model sees them", icon=":material/person_search:"):
        show_table(_first_customers(experiment), "first customers", rounded=False)
    if campaign.reconciliation is not None:
        st.subheader("What became of each row of the log", anchor=False, help="The reconciliation.")
        show_table(campaign.reconciliation.table(), "reconciliation")
    outcome, *staying = dataset.memo(arm_charts, experiment, history)
    show_chart(outcome)
    side_by_side(*((chart, paper_view("figure 3")) for chart in staying))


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
