from dataclasses import replace

import streamlit as st

from surrogate_core.domain.settings import Settings
from surrogate_core.report.formatting import counted
from surrogate_core.ui import pages
from surrogate_core.ui.gates import open_page, require_data, shown_campaign
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.views.settings import edit_settings

workspace = open_page(
    "Method", "The recommended settings suit most campaigns. The paper's methods are here to compare with."
)
dataset = require_data(workspace)
dataset = replace(dataset, campaign=shown_campaign(workspace, dataset))
noun = dataset.campaign.experiment.period_noun
workspace.edit(settings=edit_settings(workspace.settings, dataset, noun, str(workspace.revision)))
# How far ahead an order log is counted describes the campaign, not the method.
recommended = Settings(horizon=dataset.choices.order_rules.horizon)
with st.container(horizontal=True, vertical_alignment="center"):
    if st.button("Run the analysis", type="primary", icon=":material/play_arrow:"):
        start_analysis(workspace)
        pages.RESULTS.open()
    st.button("Use the recommended settings", on_click=workspace.change_settings, args=(recommended,))
    st.caption(f"{counted(len(workspace.settings.methods), 'method')}. Work already done is reused.")
show_endings(workspace.jobs, Work.ANALYSIS)
