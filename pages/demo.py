import streamlit as st

from surrogate_core.report.tutorial import story
from surrogate_core.ui.figures import show_figure
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.demo import DEMO, SAMPLE
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.views.keeping import offer_sample
from surrogate_core.ui.views.opening import say_first
from surrogate_core.ui.views.trials import show_trials

visit = current_visit()
workspace = visit.kept.workspace
jobs, memo, analysis, project = workspace.jobs, workspace.memo, DEMO.analysis, DEMO.project
experiment, economics = DEMO.campaign.experiment, DEMO.description.economics
# Each gives None until its models are fitted.
STEPS = {
    "The question": lambda: memo(story.question, experiment, economics),
    "The noise": lambda: memo(story.noise, experiment),
    "Who responds": lambda: memo(story.proxy, analysis) if analysis else None,
    "The money": lambda: memo(story.money, analysis, economics) if analysis else None,
    "How early": lambda: memo(story.timing, project) if project else None,
}
place = st.session_state.get("demo-step", 0)
title, last = list(STEPS)[place], place == len(STEPS) - 1


def go_to(place: int) -> None:
    st.session_state["demo-step"] = place


st.title("Demo", anchor=False)
# Above the story, so that the buttons stay under the presenter's pointer.
with st.container(horizontal=True, vertical_alignment="center"):
    st.button("Back", on_click=go_to, args=(place - 1,), disabled=place == 0)
    st.button("Next", on_click=go_to, args=(place + 1,), disabled=last, type="primary")
    st.caption(f"Step {place + 1} of {len(STEPS)}: {title}", width="content")
with st.container(border=True, key="story"):
    if (step := STEPS[title]()) is not None:
        say_first(step.sentence, large=True)
        show_figure(step.chart)
    elif Work.DEMO in jobs.endings:
        show_endings(jobs, Work.DEMO)
        start_button("Go on with the demo", lambda: DEMO.start(jobs), key="demo")
    else:
        st.markdown("This step is being worked out from the sample, and will appear here.")
with st.container(horizontal=True, vertical_alignment="center"):
    offer_sample(visit, "Open this sample in Results", primary=last)
    st.caption("Every figure is computed from a simulated test.", help=SAMPLE.description, width="content")
more = st.expander("Does it hold in other campaigns?", key="trials", on_change="rerun")
if more.open:
    with more:
        show_trials(workspace)
# Last, so that the first step does not wait for it.
if project is None and Work.DEMO not in jobs.running and Work.DEMO not in jobs.endings:
    DEMO.start(jobs)
    st.rerun()
