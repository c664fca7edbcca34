"""The advice under other money, and pinned sets of figures side by side."""

from dataclasses import replace
from itertools import count

import streamlit as st

from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Pin, Project
from surrogate_core.report.charts import action_map_chart, break_even_chart, profit_curve_chart
from surrogate_core.report.charts.offers import allocation_chart
from surrogate_core.report.charts.sensitivity import sensitivity_chart
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.guardrails import notable
from surrogate_core.report.headline import whose
from surrogate_core.report.names import TERMS
from surrogate_core.report.tables import pins_table, readable
from surrogate_core.report.timing import differs_from_test
from surrogate_core.ui import messages
from surrogate_core.ui.figures import download_table, once_at_rest, show_chart
from surrogate_core.ui.state.drawn import once
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.workspace import Results, Workspace
from surrogate_core.ui.views.economics import slide_economics
from surrogate_core.ui.views.guardrails import show_trades
from surrogate_core.ui.views.layout import fold
from surrogate_core.ui.views.verdict import has_money_to_show, show_doubts, show_headline, show_verdict
from surrogate_core.ui.views.waiting import say_which_list

MOST_PINS = 6


def try_money(workspace: Workspace, results: Results) -> None:
    opening, (controls, outcome) = st.container(), st.columns([1, 2.6])
    with controls, st.container(border=True):
        slide_economics(workspace, results)
        st.caption("These figures also apply to Results and Send.")
        st.button("Reset", on_click=workspace.reset_economics, type="tertiary")
    project, analysis, memo = as_project(workspace, results), results.analysis, results.memo
    economics, priced = project.test_economics, has_money_to_show(project)

    def show_sensitivity() -> None:
        show_chart(memo(break_even_chart, analysis, economics), TERMS["break_even"].help)
        show_chart(once(sensitivity_chart, project))

    with opening:
        show_verdict(project)
    with outcome:
        show_headline(project, workspace)
        say_which_list(project.plan)
        if priced:
            whole = "For all the test's customers, with no one held out or left out."
            show_chart(
                memo(profit_curve_chart, analysis, economics), meaning=whole * differs_from_test(project)
            )
        show_doubts(project)
        if notable(project.plan.guardrails):
            fold("Trade profit against a guardrail", lambda: show_trades(workspace, project))
        if analysis.offers and project.plan.today.recipients.any():
            fold("Who gets which offer", lambda: show_chart(allocation_chart(analysis, project.plan)))
        fold("Pin and compare scenarios", lambda: _compare_pins(workspace, project))
        if priced:
            fold("What if your figures are off?", show_sensitivity)
        if priced and not analysis.offers:
            fold(
                "The advice at every margin and cost",
                lambda: show_chart(once_at_rest(memo, action_map_chart, analysis, economics)),
            )


def _compare_pins(workspace: Workspace, project: Project) -> None:
    _pin_form(workspace)
    if not project.pins:
        return
    messages.caption(f"Totals for {whose(project.plan)}. Profit is over no campaign.")
    table = once(pins_table, project)
    grid = st.grid(3, min_column_width=230, border=True)
    for place, pin in enumerate(project.pins):
        currency = pin.economics.currency or project.plan.basis.currency
        cells = readable(table.iloc[[place]], currency).iloc[0].to_dict()
        with grid.container(
            key=f"pin-{place}", gap="xsmall", height="stretch", vertical_alignment="distribute"
        ):
            st.markdown(f"**{markdown_text(cells.pop('Scenario'))}**")
            messages.bullets(f"{name}: {cell}" for name, cell in cells.items() if cell)
            with st.container(horizontal=True, vertical_alignment="center"):
                in_use, both = _loaded(workspace, pin) == workspace.description.economics, (workspace, pin)
                label = "In use" if in_use else "Use these figures"
                st.button(label, f"use-pin-{place}", on_click=_use, args=both, disabled=in_use)
                st.button("Remove", f"unpin-{place}", on_click=_remove, args=both, type="tertiary")
    download_table(table, "pinned scenarios")


def _pin_form(workspace: Workspace) -> None:
    pins, economics = workspace.pins, workspace.description.economics
    if same := next((pin for pin in pins if _loaded(workspace, pin) == economics), None):
        messages.paragraph(f"These figures are pinned as {same.name!r}. Change one to pin another scenario.")
        return
    if len(pins) >= MOST_PINS:
        st.markdown(f"There is room for {MOST_PINS} scenarios. Remove one to pin another.")
        return
    names = {pin.name for pin in pins}
    spare = next(name for name in map("Scenario {}".format, count(1)) if name not in names)
    with (
        st.form("pin", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Name of this scenario", "", 40, "pin-name", placeholder=spare, width=280)
        if st.form_submit_button("Pin scenario", icon=":material/push_pin:"):
            name = name.strip() or spare
            workspace.pins = (*pins, Pin(f"{name} ({spare})" if name in names else name, economics))
            st.rerun()


def _loaded(workspace: Workspace, pin: Pin) -> Economics:
    """A pin is about money, and never overrules the advice to wait."""
    return replace(pin.economics, decide_now=workspace.description.economics.decide_now)


def _use(workspace: Workspace, pin: Pin) -> None:
    workspace.edit(economics=_loaded(workspace, pin))
    workspace.reset_widgets()


def _remove(workspace: Workspace, pin: Pin) -> None:
    workspace.pins = tuple(each for each in workspace.pins if each is not pin)
