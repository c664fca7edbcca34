"""The controls for what purchases earn and treatment costs: typed exactly, or on sliders."""

from dataclasses import replace
from math import ceil, floor, log10
from typing import Any

import numpy as np
import streamlit as st

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.policy.economics import Economics
from surrogate_core.report.formatting import joined, money, percent
from surrogate_core.report.names import TERMS, money_term
from surrogate_core.report.tables import FRACTIONS
from surrogate_core.ui.fields import clearable
from surrogate_core.ui.state.workspace import Results, Workspace

SLIDER_REACH = 3


def type_economics(workspace: Workspace, experiment: Experiment, with_limits: bool = True) -> Economics:
    before, typed = workspace.economics, dict[str, Any]()

    def amount(name: str) -> None:
        term, value, share = money_term(name, experiment), getattr(before, name), name in FRACTIONS
        scale = 100.0 if share else 1.0
        shown = round(value * scale, 9)
        entered = st.number_input(
            f"{term.label}, %" if share else term.label,
            0.0,
            100.0 if share else None,
            shown,
            1.0,
            "%g",
            key=f"typed-{name}-{workspace.revision}",
            help=term.help,
        )
        typed[name] = value if entered == shown else round(entered / scale, 11)

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        for name in ("order_value", "margin", "cost", "discount"):
            amount(name)
        with st.popover("More", wrap=False):
            if experiment.coupons_used is None:
                amount("coupons_per_customer")
            else:
                st.caption("Coupon use comes from your data.")
            if with_limits:
                amount("max_share")
                typed["budget"] = _typed_budget(before.budget, f"typed-budget-{workspace.revision}")
                typed["rule"] = _rule(before, f"typed-rule-{workspace.revision}")
    if (after := replace(before, **typed)) != before:
        workspace.edit_economics(after)
        workspace.typed_economics = workspace.description.economics
    if with_limits and (limits := _limits_in_words(after)):
        st.caption(f"Also assumed: {joined(limits)}.")
    return after


def slide_economics(workspace: Workspace, results: Results) -> Economics:
    before, experiment, moved = workspace.economics, results.analysis.experiment, dict[str, Any]()
    anchor = workspace.typed_economics.for_experiment(experiment)

    def slider(name: str, typical: float = 0.0) -> None:
        term, value, key = (
            money_term(name, experiment),
            getattr(before, name),
            f"slider-{name}-{workspace.revision}",
        )
        if name in FRACTIONS:
            shown = round(100.0 * value, 9)
            chosen = st.slider(term.label, 0.0, 100.0, shown, 1.0, "%g%%", key, term.help)
            moved[name] = value if chosen == shown else round(chosen / 100, 11)
            return
        top, step = slider_range(typical)
        value = typical if value is None else value
        moved[name] = st.slider(term.label, 0.0, max(top, value), float(value), step, "%g", key, term.help)

    strong_effect = results.memo(_strong_effect, results)
    typical_cost = anchor.cost or strong_effect * abs(anchor.value(experiment)) / 2
    slider("order_value", anchor.per_order)
    slider("margin")
    slider("cost", typical_cost)
    slider("discount")
    slider("max_share")
    if st.toggle("Limit the budget", before.budget is not None, key=f"budgeted-{workspace.revision}"):
        slider("budget", anchor.budget or float(f"{typical_cost * len(experiment) / SLIDER_REACH:.2g}"))
    else:
        moved["budget"] = None
    moved["rule"] = _rule(before, f"slider-rule-{workspace.revision}")
    workspace.edit_economics(replace(before, **moved))
    return workspace.economics


def slider_range(typical: float) -> tuple[float, float]:
    """A round top a few times `typical`, and a power of ten that gives 30 to 300 steps."""
    reach = SLIDER_REACH * (typical if typical > 0 else 1.0)
    step = 10.0 ** floor(log10(reach / 30))
    return round(ceil(reach / step / 10 - 1e-9) * step * 10, 12), step


def economics_in_words(economics: Economics, experiment: Experiment) -> str:
    words = [
        f"{money(economics.per_order)} as the {money_term('order_value', experiment).label.lower()}",
        f"a margin of {percent(economics.margin)}",
        f"a cost of {money(economics.cost)} per treated customer",
        *([f"a discount of {percent(economics.discount)}"] if economics.discount else []),
        *_limits_in_words(economics),
    ]
    return f"This assumes {joined(words)}."


def _limits_in_words(economics: Economics) -> list[str]:
    words = []
    if economics.discount and economics.coupons_per_customer != 1:
        words.append(f"{economics.coupons_per_customer:g} coupons per treated customer")
    if economics.budget is not None:
        words.append(f"a budget of {money(economics.budget)}")
    if economics.max_share < 1:
        words.append(f"at most {percent(economics.max_share)} treated")
    if economics.rule != "profit":
        words.append("the paper's rule")
    return words


def _strong_effect(results: Results) -> float:
    return float(np.quantile(np.abs(results.analysis.result().effect), 0.9))


def _typed_budget(budget: float | None, key: str) -> float | None:
    term, field = TERMS["budget"], clearable(key, budget)
    return st.number_input(term.label, 0.0, None, None, 100.0, "%.2f", field, term.help, placeholder="None")


def _rule(economics: Economics, key: str) -> str:
    papers = st.toggle(
        "Use the paper's rule",
        economics.rule != "profit",
        key=key,
        help="List everyone whose effect is above zero, whatever they cost. "
        "Otherwise the list holds those whose extra margin exceeds their cost.",
    )
    return "positive-effect" if papers else "profit"
