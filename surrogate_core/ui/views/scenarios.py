"""Pinned sets of economics, side by side."""

import streamlit as st

from surrogate_core.project.project import Pin
from surrogate_core.report.tables import pins_table, readable
from surrogate_core.ui.figures import download_table
from surrogate_core.ui.state.workspace import Results, Workspace

MOST_PINS = 6


def pin_button(workspace: Workspace) -> None:
    pins, economics = workspace.pins, workspace.economics
    pressed = st.button("Pin scenario", icon=":material/push_pin:", disabled=len(pins) >= MOST_PINS)
    if pressed and all(pin.economics != economics for pin in pins):
        workspace.pins = (*pins, Pin(f"Scenario {len(pins) + 1}", economics))


def show_pins(workspace: Workspace, results: Results) -> None:
    if not workspace.pins:
        return
    with st.container(border=True, key="pins"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("Pinned scenarios", anchor=False)
            if st.button("Remove all", type="tertiary", icon=":material/delete:"):
                workspace.pins = ()
                st.rerun()
        table = results.memo(pins_table, results.analysis, workspace.pins)
        st.dataframe(readable(table).set_index("Scenario").T, placeholder="", alt="Pinned scenarios")
        download_table(table, "pinned scenarios")
