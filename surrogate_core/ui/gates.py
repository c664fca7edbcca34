"""What a page shows in place of its content while it lacks data or results."""

from collections.abc import Callable

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.campaign import Campaign
from surrogate_core.project.project import Project
from surrogate_core.report.units import analysis_in, campaign_in
from surrogate_core.simulation.samples import SAMPLES
from surrogate_core.ui import messages, pages
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.loading import start_sample
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.state.workspace import Dataset, Results, Workspace
from surrogate_core.ui.views.economics import require_order_value

FIRST_SAMPLE = next(iter(SAMPLES.values()))


def open_page(title: str, purpose: str) -> Workspace:
    st.title(title, anchor=False)
    st.caption(purpose)
    return current_workspace()


def start_button(label: str, start: Callable[[], None], *, key: str, disabled: bool = False) -> None:
    """A button that starts a job, then redraws the page so that its progress shows."""
    if st.button(label, key=key, type="primary", icon=":material/play_arrow:", disabled=disabled):
        start()
        st.rerun()


def require_data(workspace: Workspace) -> Dataset:
    if workspace.dataset is not None:
        return workspace.dataset
    if Work.LOADING not in workspace.jobs.running:
        show_endings(workspace.jobs, Work.LOADING)
        with st.container(border=True):
            st.subheader("No campaign is loaded yet", anchor=False)
            st.markdown("This page needs a campaign test: who was treated, and what they bought afterwards.")
            with st.container(horizontal=True, vertical_alignment="center"):
                start_button(
                    "Try it on a sample", lambda: start_sample(workspace, FIRST_SAMPLE, True), key="sample"
                )
                pages.DATA.link("Load your own data")
    st.stop()


def require_results(workspace: Workspace) -> Results:
    """Results always belong to the loaded data. If the settings have moved on, the page says so."""
    require_data(workspace)
    results, running = workspace.results, Work.ANALYSIS in workspace.jobs.running
    with st.container():
        show_endings(workspace.jobs, Work.ANALYSIS)
        if results is None:
            _offer_analysis(workspace, running)
            st.stop()
        _say_what_was_dropped(results)
        if results.analysis.settings != workspace.settings or not workspace.past.made(results.analysis):
            _say_settings_changed(workspace, results, running)
    require_order_value(workspace, results)
    return results


def shown_campaign(workspace: Workspace, dataset: Dataset) -> Campaign:
    campaign = dataset.memo(workspace.past.beside, dataset.campaign)
    return dataset.memo(campaign_in, workspace.economics.period_unit, campaign)


def shown_analysis(results: Results, project: Project) -> Analysis:
    return results.memo(analysis_in, project.economics.period_unit, project.finished_analysis())


def _say_what_was_dropped(results: Results) -> None:
    if results.notices:
        messages.warning(" ".join(results.notices))
        st.button("Understood", on_click=setattr, args=(results, "notices", ()), type="tertiary")


def _offer_analysis(workspace: Workspace, running: bool) -> None:
    with st.container(border=True):
        if running:
            st.markdown("The results will appear here. You can open other pages meanwhile.")
            return
        if workspace.results_outdated:
            st.subheader("The data has changed", anchor=False)
            st.markdown("The earlier results were for other data, so they are no longer shown or exported.")
        else:
            st.subheader("The campaign is loaded, but not analysed yet", anchor=False)
            st.markdown("The automatic method suits most campaigns.")
        with st.container(horizontal=True, vertical_alignment="center"):
            start_button("Run the analysis", lambda: start_analysis(workspace), key="analyse")
            pages.METHOD.link("Choose another method")


def _say_settings_changed(workspace: Workspace, results: Results, running: bool) -> None:
    st.warning(
        "New results are on their way. Until they arrive, this page shows and exports the earlier ones."
        if running
        else "The settings have changed. What you see and download here was made with the earlier ones.",
        icon=":material/history:",
    )
    if not running:
        with st.container(horizontal=True):
            start_button("Run with the new settings", lambda: start_analysis(workspace), key="analyse")
            if st.button("Go back to the earlier settings"):
                workspace.go_back_to(results.analysis)
                workspace.jobs.drop(Work.ANALYSIS)
                st.rerun()
