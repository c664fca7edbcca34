"""A planned test, with the fields that change it at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.planning.experiment_plan import GROUPS_FILE, RECIPIENTS_FILE, ExperimentPlan
from surrogate_core.project import config
from surrogate_core.project.description import Description
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.report import planning as words
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.headline import Figure
from surrogate_core.ui import messages
from surrogate_core.ui.downloading import download_button
from surrogate_core.ui.fields import ask_for_date, clearable
from surrogate_core.ui.figures import show_chart, show_figure, show_table
from surrogate_core.ui.state.drafts import Planned
from surrogate_core.ui.state.visits import current_workspace
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.terms import OwnTerms

FIELD_WIDTH = 180


def kept_number(label: str, low: Any, high: Any, usual: Any, explanation: str | None = None) -> Any:
    """It outlasts a change of page. Left empty, it is `usual`."""
    entered, key = current_workspace().entered, f"plan-{label}"
    entered[key] = st.number_input(
        label,
        low,
        high,
        None,
        type(low)(1),
        "%g" if isinstance(low, float) else None,
        clearable(key, entered.get(key, usual)),
        explanation,
        placeholder="Automatic" if usual is None else f"{usual:g}",
        width=FIELD_WIDTH,
    )
    return usual if entered[key] is None else entered[key]


def kept_choice(label: str, options: Sequence[str], wording: Mapping[str, str], usual: str = "") -> str:
    entered, key = current_workspace().entered, f"plan-{label}"
    clearable(key, entered.get(key, usual or options[0]))
    entered[key] = st.selectbox(label, options, format_func=wording.__getitem__, key=key, width=FIELD_WIDTH)
    return entered[key]


def edit_plan(workspace: Workspace, planned: Planned) -> ExperimentPlan:
    """Ask for the split, size, start and money, none of which needs the customers to be measured again."""
    plan = planned.plan
    st.subheader("3. Split and money", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        share = kept_number("Share sent the offer, %", 1.0, 99.0, 50.0)
        usual = "By default enough to learn whom to send to, or all there are."
        size = kept_number("Customers to draw", 1, None, None, usual)
        start = None
        if plan.base.log_end and plan.base.today is not None:
            start = workspace.entered["plan-start"] = ask_for_date(
                "Start, if known", workspace.entered.get("plan-start"), "plan-start", width=FIELD_WIDTH
            )
    basis = plan.base.past.basis
    own = OwnTerms(workspace, "plan", Description(economics=plan.economics), basis)
    type_economics(own, basis, with_limits=False)
    plan = replace(
        plan, economics=own.description.economics, share=round(share / 100, 9), size=size, start=start
    )
    plan = replace(plan, size=size or words.advised_size(plan))
    workspace.planned = replace(planned, plan=plan)
    return plan


def show_plan(plan: ExperimentPlan) -> None:
    first, *others = words.plan_charts(plan)
    with st.container(border=True):
        for warning in words.plan_warnings(plan):
            messages.warning(warning)
        _show_figures(words.group_figures(plan))
        show_figure(first)
        _downloads(plan)
        messages.caption(f"{words.next_step(plan)} Load it in this campaign to keep this horizon and money.")
    with st.expander("Why this size, and other sizes"):
        _show_figures(words.size_figures(plan))
        messages.bullets(words.plan_statements(plan))
        for chart in others:
            show_chart(chart)
        for title, sentence, table in words.plan_tables(plan):
            st.subheader(title, anchor=False)
            messages.caption(sentence)
            show_table(table, title)
    with st.expander("How the file was read"):
        messages.bullets(plan.base.notes)


def _show_figures(figures: Sequence[Figure]) -> None:
    with st.container(horizontal=True):
        for figure in figures:
            with st.container(gap=None, width=FIELD_WIDTH):
                st.metric(figure.label, markdown_text(figure.value), help=figure.help or None)
                messages.caption(figure.detail)


def _downloads(plan: ExperimentPlan) -> None:
    files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
        "Download the group list": (GROUPS_FILE, lambda: csv_bytes(plan.groups())),
        "Recipients": (RECIPIENTS_FILE, lambda: csv_bytes(plan.recipients())),
        "Report": (words.REPORT_FILE, lambda: words.render_plan(plan)),
        "Settings for the analysis": (
            config.FILE_NAME,
            lambda: config.description_bytes(plan.description(plan.base.past.source, GROUPS_FILE)),
        ),
        "JSON": (words.JSON_FILE, lambda: words.plan_json(plan)),
    }
    if plan.base.today is None:
        del files["Recipients"]
    with st.container(horizontal=True):
        for label, (name, make) in files.items():
            kind: Any = "primary" if name == GROUPS_FILE else "secondary"
            download_button(label, name, make, type=kind, icon=":material/download:")
