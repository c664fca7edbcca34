import streamlit as st

from surrogate_core.report.charts import Chart
from surrogate_core.report.tutorial import charts
from surrogate_core.report.tutorial.trials import HORIZON, SEEDS, SIZES, T0, USUAL_SIZE, designs
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import open_page, start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.fitting import start_trials
from surrogate_core.ui.state.jobs import Work

workspace = open_page(
    "Demo",
    f"Simulated campaigns of {USUAL_SIZE:,} customers, in which each one's true response is known. "
    f"Every figure is computed here and averaged over {len(SEEDS)} campaigns. Your own data is not used.",
)
jobs, trials = workspace.jobs, workspace.trials
running = Work.TUTORIAL in jobs.running
finished = [size for size in SIZES if sum(t.design.customers == size for t in trials) == len(SEEDS)]
if USUAL_SIZE not in finished and not running and Work.TUTORIAL not in jobs.endings:
    start_trials(workspace, designs(USUAL_SIZE))
    st.rerun()
usual = [trial for trial in trials if trial.design.customers == USUAL_SIZE and USUAL_SIZE in finished]


def step(title: str, text: str, chart: Chart | None) -> None:
    words, picture = st.columns([1, 2.4], gap="medium")
    words.subheader(title, anchor=False)
    words.markdown(text)
    with picture:
        show_chart(chart)
        if chart is None:
            st.container(border=True).caption("This chart appears once its campaigns have been simulated.")


with st.container():
    show_endings(jobs, Work.TUTORIAL)
step(
    "1. Waiting adds noise",
    f"The offer runs for {T0} weeks, and most of its effect shows by then. Each later week adds "
    "purchases that depend on who happens to stay, which has little to do with the offer.",
    charts.noise_chart(),
)
step(
    "2. Noise misleads the model",
    f"A model that learns from the {HORIZON}-week total mistakes luck for response. It puts customers "
    "in the wrong fifths, so the top of its list gains less than it could.",
    charts.long_term_chart(usual) if usual else None,
)
step(
    "3. A proxy removes the noise",
    f"Past customers show what usually follows a given first {T0} weeks. Learning from that forecast, the "
    "surrogate index, keeps the effect and drops the later luck. This holds only if the offer works through "
    "the early weeks, which the Checks page tests on your data.",
    charts.proxy_chart(usual) if usual else None,
)
by_size = [trial for trial in trials if trial.design.customers in finished]
step(
    "4. What a larger test buys",
    f"More customers average the noise away too. This repeats the comparison for tests of {SIZES[0]:,} to "
    f"{SIZES[-1]:,} customers.",
    charts.sample_size_chart(by_size) if len(finished) > 1 else None,
)
if len(finished) < len(SIZES):
    start_button(
        "Simulate every size", lambda: start_trials(workspace, designs(*SIZES)), key="sizes", disabled=running
    )
