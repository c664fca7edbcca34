"""The list against the team's own rule or score."""

import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.report.charts.rival import rival_charts
from surrogate_core.ui.figures import in_pairs
from surrogate_core.ui.state.workspace import Memo

HELP = "Both are measured on the same held-out customers. Tied customers count alike."


def show_rival(project: Project, memo: Memo) -> None:
    if charts := memo(rival_charts, project.finished_analysis(), project.test_economics):
        st.header("Against what you use today", anchor=False)
        in_pairs(charts, HELP)
