"""Why a proxy works, on many simulated campaigns and at several sizes."""

import streamlit as st

from surrogate_core.report.tutorial import charts
from surrogate_core.report.tutorial.trials import SEEDS, SIZES, T0, USUAL_SIZE, designs
from surrogate_core.ui.figures import show_chart, side_by_side
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.fitting import start_trials
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Workspace


def show_trials(workspace: Workspace) -> None:
    jobs, trials = workspace.jobs, workspace.trials
    running = Work.TUTORIAL in jobs.running
    finished = [size for size in SIZES if sum(t.design.customers == size for t in trials) == len(SEEDS)]
    if USUAL_SIZE not in finished and not running and Work.TUTORIAL not in jobs.endings:
        start_trials(workspace, designs(USUAL_SIZE))
        st.rerun()
    st.markdown(
        f"Each figure here is the mean of {len(SEEDS)} other simulated campaigns of {USUAL_SIZE:,} "
        f"customers, whose offer runs for {T0} weeks. Past customers show what usually follows a given "
        f"first {T0} weeks. Learning from that forecast (the proxy, or surrogate index) keeps the effect "
        "and drops the later luck. More customers average the luck away too."
    )
    show_endings(jobs, Work.TUTORIAL)
    show_chart(charts.noise_chart())
    if USUAL_SIZE in finished:
        usual = [trial for trial in trials if trial.design.customers == USUAL_SIZE]
        side_by_side((charts.long_term_chart(usual), None), (charts.proxy_chart(usual), None))
    if len(finished) > 1:
        show_chart(charts.sample_size_chart([each for each in trials if each.design.customers in finished]))
    if len(finished) < len(SIZES):
        label = f"Repeat with {SIZES[0]:,} to {SIZES[-1]:,} customers"
        start_button(label, lambda: start_trials(workspace, designs(*SIZES)), key="sizes", disabled=running)
