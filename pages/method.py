from dataclasses import replace

import streamlit as st

from surrogate_core.domain.settings import Settings
from surrogate_core.report.methods import method_answer, planned_method
from surrogate_core.report.units import analysis_in
from surrogate_core.ui import messages, pages
from surrogate_core.ui.gates import require_data, shown_campaign
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.views.comparison import Comparison, offer_more_methods, show_failures, show_standing
from surrogate_core.ui.views.layout import show_answer
from surrogate_core.ui.views.offers import choose_offer
from surrogate_core.ui.views.settings import edit_settings, show_glossary

st.title("Method", anchor=False)
workspace = current_workspace()
dataset = require_data(workspace)
dataset = replace(dataset, campaign=shown_campaign(workspace, dataset))
results = workspace.results
comparable = results is not None and not results.analysis.withheld

opening, beside = st.container(), st.grid(1 + comparable, min_column_width=420)
with beside.container(border=True):
    noun = dataset.campaign.experiment.period_noun
    workspace.edit(settings=edit_settings(workspace.settings, dataset, noun, str(workspace.revision)))
    # How far ahead an order log is counted describes the campaign, not the method.
    automatic = Settings(horizon=dataset.choices.order_rules.horizon)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Run the analysis", type="primary", icon=":material/play_arrow:"):
            start_analysis(workspace)
            pages.RESULTS.open()
        st.button("Go back to Automatic", on_click=workspace.change_settings, args=(automatic,))
    st.caption("Work already done is reused.")
    if results is not None and results.analysis.settings != workspace.settings:
        messages.warning("The settings have changed. The results shown were made with the earlier ones.")
    show_endings(workspace.jobs, Work.ANALYSIS)

if results is None or not comparable:
    with opening:
        show_answer(planned_method(workspace.settings, results is not None), "info", "standing")
    show_glossary()
    st.stop()
whole = results.memo(analysis_in, workspace.economics.period_unit, results.analysis)
with beside.container():
    analysis = choose_offer(whole)
    show_standing(analysis, results.memo)
with opening:
    show_answer(method_answer(analysis, bool(whole.offers)), "info", "standing")

st.header("Compare methods", anchor=False)
with st.container(horizontal=True):
    offer_more_methods(workspace, whole.horizon)
show_failures(whole)
priced = not workspace.economics.lacks_order_value(whole.experiment.basis)
Comparison(analysis, as_project(workspace, results) if priced else None, results.memo).show()
show_glossary()
