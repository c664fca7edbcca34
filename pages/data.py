import streamlit as st

from surrogate_core.ui.gates import open_page
from surrogate_core.ui.loading.review import show_obstacle
from surrogate_core.ui.loading.sources import choose_source
from surrogate_core.ui.loading.summary import show_dataset
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work

workspace = open_page("Data", "Bring a test in which customers were treated or left alone at random.")
choose_source(workspace)
with st.container():
    show_endings(workspace.jobs, Work.LOADING)
    if workspace.stalled is not None:
        show_obstacle(workspace, workspace.stalled)
if workspace.dataset is not None:
    show_dataset(workspace, workspace.dataset)
