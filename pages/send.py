import streamlit as st

from surrogate_core.ui.gates import open_page, require_results
from surrogate_core.ui.views.audience import choose_whom, show_list
from surrogate_core.ui.views.downloads import offer_downloads
from surrogate_core.ui.views.grading import offer_audience_files, offer_grading
from surrogate_core.ui.views.next_send import show_next_send
from surrogate_core.ui.views.sends import show_sends

workspace = open_page("Send", "Get the recipients for your CRM, and see later what each send earned.")
# Sends and model files are of use without results, so the page goes on without any.
results = workspace.results and require_results(workspace)
files = None
if workspace.sends:
    files = show_sends(workspace)
    st.subheader("The next send", anchor=False)
opening = st.container()
if results and choose_whom(workspace, results):
    beside = show_list(workspace, results, opening)
else:
    show_next_send(workspace, opening if results and not workspace.sends else None)
    beside = st.container()
# Last, so that the report and the project hold what was chosen above.
with files or beside:
    offer_downloads(workspace)
offer_grading(workspace)
offer_audience_files(workspace)
if not (results or workspace.sends):
    with opening:
        require_results(workspace)
