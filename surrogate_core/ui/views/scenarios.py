"""Pinned sets of economics, side by side."""

from itertools import count

import streamlit as st

from surrogate_core.project.project import Pin, Project
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.headline import whose
from surrogate_core.report.tables import pins_table, readable
from surrogate_core.ui import messages
from surrogate_core.ui.figures import download_table
from surrogate_core.ui.state.workspace import Workspace

MOST_PINS = 6


def pin_form(workspace: Workspace) -> None:
    pins, economics = workspace.pins, workspace.description.economics
    spare = next(
        name for name in map("Scenario {}".format, count(1)) if all(pin.name != name for pin in pins)
    )
    with st.form("pin", clear_on_submit=True, border=False):
        name = (
            st.text_input("Name of this scenario", max_chars=40, placeholder=spare, key="pin-name").strip()
            or spare
        )
        if st.form_submit_button("Pin scenario", icon=":material/push_pin:", disabled=len(pins) >= MOST_PINS):
            # Pinning the same figures again renames them.
            others = [pin for pin in pins if pin.economics != economics]
            taken = any(pin.name == name for pin in others)
            workspace.pins = (*others, Pin(f"{name} ({spare})" if taken else name, economics))


def show_pins(workspace: Workspace, project: Project) -> None:
    if not project.pins:
        return
    with st.container(border=True, key="pins"):
        st.subheader("Pinned scenarios", anchor=False)
        messages.caption(f"Totals for {whose(project.plan)}. Profit is over no campaign.")
        table = pins_table(project)
        grid = st.grid(3, min_column_width=230, border=True)
        for place, (pin, cells) in enumerate(
            zip(project.pins, readable(table).to_dict("records"), strict=True)
        ):
            with grid.container(gap="xsmall", height="stretch", vertical_alignment="distribute"):
                st.markdown(f"**{markdown_text(cells.pop('Scenario'))}**")
                messages.bullets(f"{name}: {cell}" for name, cell in cells.items() if cell)
                label = markdown_text(f"Remove {pin.name}")
                if st.button(label, f"unpin-{place}", type="tertiary", icon=":material/delete:", wrap=True):
                    workspace.pins = tuple(each for each in workspace.pins if each is not pin)
                    st.rerun()
        download_table(table, "pinned scenarios")
