import streamlit as st

from surrogate_core.report.reading import opening_sentence
from surrogate_core.ui.gates import shown_campaign
from surrogate_core.ui.loading.review import show_obstacle
from surrogate_core.ui.loading.sources import choose_source
from surrogate_core.ui.loading.summary import show_dataset
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.opening import say_first

st.title("Data", anchor=False)
workspace = current_workspace()
dataset = workspace.dataset
say_first(
    "Upload a test in which a random group got your offer, or try a sample or a simulation."
    if dataset is None
    else dataset.memo(opening_sentence, shown_campaign(workspace, dataset))
)
choose_source(workspace)
with st.container():
    show_endings(workspace.jobs, Work.LOADING)
    if workspace.stalled is not None:
        show_obstacle(workspace, workspace.stalled)
if dataset is not None:
    show_dataset(workspace, dataset)
