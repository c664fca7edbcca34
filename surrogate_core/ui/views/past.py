"""Past campaigns: choosing them, switching them on and off, and their track record."""

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.track_record import track_record
from surrogate_core.policy.economics import Economics
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.charts.track_record import record_charts, usual_period
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import counted, joined
from surrogate_core.report.names import TERMS
from surrogate_core.ui import messages
from surrogate_core.ui.figures import side_by_side
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.past import on_offer, start_choosing, switch_past
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.state.workspace import Dataset, Results, Workspace


def choose_past(workspace: Workspace, dataset: Dataset) -> None:
    past, names, key = workspace.past, workspace.past.names, f"past-{workspace.revision}"
    state = f"{len(names)} chosen" + ", switched off" * (not past.on) if names else "optional"
    with st.expander(f"Past campaigns ({state})", icon=":material/history:"), st.form(key, border=False):
        st.caption(TERMS["past"].help)
        if learned := not isinstance(past.campaigns, tuple):
            messages.paragraph(
                f"The saved project holds what was learned from {joined(names)}, but not their customers. "
                "What you choose here takes their place."
            )
        with st.container(horizontal=True):
            ticked = [
                fetch
                for name, fetch in on_offer(workspace, current_visit().kept.browser).items()
                if st.checkbox(markdown_text(name), name in names and not learned, f"{key}-tick-{name}")
            ]
        lists = ", or group lists that go with this order log" * bool(
            dataset.upload and dataset.upload.orders
        )
        label = f"Add customer tables or saved projects{lists}"
        files = st.file_uploader(label, accept_multiple_files=True, key=f"{key}-files")
        if st.form_submit_button("Learn from these"):
            start_choosing(workspace, ticked, [NamedBytes(each.name, each.getvalue()) for each in files])
            st.rerun()
    show_endings(workspace.jobs, Work.PAST)


def offer_switch(workspace: Workspace) -> None:
    if names := workspace.past.names:
        key = f"use-past-{workspace.revision}"
        st.toggle(
            f"Learn from {counted(len(names), 'past campaign')}",
            workspace.past.on,
            key,
            TERMS["past"].help,
            on_change=lambda: switch_past(workspace, st.session_state[key]),
        )


def show_track_record(results: Results, analysis: Analysis, economics: Economics) -> None:
    if (record := results.memo(track_record, analysis, economics)) is None:
        return
    period = st.segmented_control(
        f"Replay your past campaigns, deciding at {analysis.experiment.period_noun}",
        sorted({*record["period"].tolist()}),
        default=usual_period(record, analysis),
        required=True,
    )
    side_by_side(*((chart, None) for chart in record_charts(record, analysis, period)))
