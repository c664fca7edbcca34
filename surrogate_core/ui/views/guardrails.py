"""Each guardrail's cost and limit, its trade against profit, and who is spared."""

from dataclasses import replace
from functools import partial

import streamlit as st

from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import MOST_MONEY, Economics, Guardrail
from surrogate_core.policy.trade_off import with_guardrail
from surrogate_core.project.project import Project
from surrogate_core.report.charts.guardrails import guardrail_charts
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.guardrails import notable
from surrogate_core.report.names import guardrail_term
from surrogate_core.ui.fields import clearable
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.state.drawn import once
from surrogate_core.ui.state.workspace import Workspace

UNSET = {"cost": "Not priced", "limit": "No limit"}


def type_guardrails(
    economics: Economics, basis: MoneyBasis, key: str, with_limits: bool = True
) -> tuple[Guardrail, ...]:
    """Ask for each guardrail's cost and limit. An empty field leaves it without one."""
    for place, name in enumerate(basis.guardrails):
        own = economics.guardrail(name)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for field in list(UNSET)[: 1 + with_limits]:
                term, value = guardrail_term(field, name), getattr(own, field)
                entered = st.number_input(
                    markdown_text(term.label),
                    0.0,
                    MOST_MONEY,
                    None,
                    1.0,
                    "%.10g",
                    clearable(f"{key}-{field}-{place}", None if value is None else float(value)),
                    term.help,
                    placeholder=UNSET[field],
                    width=270,
                )
                own = replace(own, **{field: entered})  # type: ignore[arg-type]
        economics = with_guardrail(economics, own)
    return economics.guardrails


def show_trades(workspace: Workspace, project: Project) -> None:
    """Show profit against each notable guardrail's extra events. A click on a point sets that limit."""

    def pick(name: str, limit: float | None) -> None:
        said = workspace.economics
        workspace.edit_economics(with_guardrail(said, replace(said.guardrail(name), limit=limit)))
        workspace.reset_widgets()

    *trades, spared = once(guardrail_charts, project)
    for each, chart in zip(notable(project.plan.guardrails), filter(None, trades), strict=True):
        hint = " Click a point to set its limit, or type one."
        hint += " The cost applies too, so it may keep the list further left." * bool(each.guardrail.cost)
        show_chart(replace(chart, sentence=chart.sentence + hint), pick=partial(pick, each.guardrail.name))
    show_chart(spared, "Those whom a guardrail's cost or limit takes off the list.")
