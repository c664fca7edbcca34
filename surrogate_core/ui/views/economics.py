"""The controls for what purchases earn and treatment costs: typed exactly, or on sliders."""

from dataclasses import replace
from math import ceil, floor, log10
from typing import Any, Literal, NoReturn

import numpy as np
import streamlit as st

from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import PERIODS_A_YEAR, Economics
from surrogate_core.report.names import TERMS, money_term
from surrogate_core.report.tables import FRACTIONS
from surrogate_core.ui import messages
from surrogate_core.ui.fields import clearable
from surrogate_core.ui.state.workspace import Results, Workspace
from surrogate_core.ui.views.guardrails import type_guardrails
from surrogate_core.ui.views.offer_kind import ask_offer_kind
from surrogate_core.ui.views.offers import type_offers

SLIDER_REACH = 3
# Below about 112 pixels a number field drops its two step buttons, which leaves room for its digits.
NARROW, WIDE = 110, 190
SHORT_LABEL = 11
SEVERAL = "several"
OFFERS = {
    "contact": "No discount",
    "amount": "An amount off one order",
    "order": "A percentage off one order",
    "periods": "A percentage off for a set time",
}
AMOUNTS_ARE = {
    None: "Tell from the data",
    "before-discount": "Before discounts",
    "after-discount": "After discounts",
}


def type_economics(
    workspace: Workspace, basis: MoneyBasis, with_limits: bool = True, unfinished: bool = False
) -> Economics:
    """Show the money fields, and end the page there while its money cannot be set against the outcome."""
    economics = ask_economics(workspace, basis, with_limits, unfinished)
    if economics.lacks_order_value(basis):
        _stop_for_order_value(basis)
    return economics


def ask_economics(
    workspace: Workspace,
    basis: MoneyBasis,
    with_limits: bool = True,
    unfinished: bool = False,
    currency_in_view: bool = False,
) -> Economics:
    """Under More, each field has its value as its default, since a closed popover loses any other state."""
    before, typed = workspace.economics, dict[str, Any]()

    def key(name: str) -> str:
        return f"typed-{name}-{workspace.revision}"

    def amount(name: str) -> None:
        term, value, share = money_term(name, basis), getattr(before, name), name in FRACTIONS
        scale = 100.0 if share else 1.0
        unknown = name == "order_value" and value is None
        shown = None if unknown else round((value or 0) * scale, 9)
        label = f"{term.label}, %" if share else term.label
        entered = st.number_input(
            label, 0.0, 100.0 if share else None, shown, 1.0, "%g", key(name), term.help
        )
        typed[name] = value if entered in (None, shown) else round(entered / scale, 11)

    def choice(name: str, wording: dict[Any, str]) -> None:
        term, place = TERMS[name], list(wording).index(getattr(before, name))
        typed[name] = st.selectbox(term.label, wording, place, wording.__getitem__, key(name), term.help)

    def text(name: str, width: int | Literal["stretch"] = "stretch") -> None:
        term, said = TERMS[name], getattr(before, name) or ""
        entered = st.text_input(term.label, said, 60, key(name), help=term.help, width=width)
        typed[name] = entered.strip() or None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        offer = _offer(before, basis, key("offer"), typed)
        for name in _inputs(offer, basis):
            with st.container(width=WIDE if len(money_term(name, basis).label) > SHORT_LABEL else NARROW):
                amount(name)
        if with_limits:
            typed["budget"] = _budget(before, basis, key("budget"))
        # Among several offers, the length decides whether a percentage is off one order or off all.
        prices_length = offer in ("periods", "order") or (offer == SEVERAL and bool(before.discount))
        if offer == "periods":
            typed["offer_periods"] = _offer_periods(before, basis, key("offer_periods"), NARROW)
        elif offer != "order" and (prices_length or not unfinished):
            # Otherwise the question about the kind of offer asks for it.
            typed["offer_periods"] = _offer_periods(
                replace(before, **typed), basis, key("acts"), NARROW, unless_stated=None
            )
        if currency_in_view:
            text("currency", NARROW)
        with st.popover("More", wrap=False):
            if with_limits:
                amount("max_share")
            if offer in ("amount", "order", SEVERAL) and not basis.records_coupons:
                amount("coupons_per_customer")
                typed["coupons_per_customer"] = typed["coupons_per_customer"] or None
            if basis.in_money:
                choice("amounts", AMOUNTS_ARE)
            amount("yearly_rate")
            if basis.period_length is None or before.period_unit:
                choice(
                    "period_unit", {None: "Not known"} | {unit: unit.capitalize() for unit in PERIODS_A_YEAR}
                )
            if not currency_in_view:
                text("currency")
            if offer != SEVERAL:
                text("offer_name")
            if with_limits and offer != SEVERAL:
                typed["rule"] = _rule(before, key("rule"))
    if offer == SEVERAL:
        typed |= type_offers(before, basis, key("offers"))
    typed["guardrails"] = type_guardrails(before, basis, key("guardrail"), with_limits)
    if unfinished:
        known = replace(before, offer_periods=typed.get("offer_periods", before.offer_periods)).offer
        typed |= ask_offer_kind(known, before.period_noun(basis), key("kind"), prices_length)
    if (after := replace(before, **typed)) != before:
        workspace.edit_economics(after)
        workspace.typed_economics = workspace.description.economics
    return after


def _budget(economics: Economics, basis: MoneyBasis, key: str) -> float | None:
    term = money_term("budget", basis)
    field = clearable(key, None if economics.budget is None else float(economics.budget))
    return st.number_input(
        term.label, 0.0, None, None, 1.0, "%.10g", field, term.help, placeholder="No limit", width=NARROW
    )


def require_order_value(workspace: Workspace, results: Results) -> None:
    """Show the money fields in place of a page, while its money cannot be set against the outcome."""
    basis = results.analysis.experiment.basis
    if workspace.economics.lacks_order_value(basis):
        type_economics(workspace, basis, unfinished=results.analysis.evaluated_on == "projected")
        st.rerun()


def ask_for_order_value(basis: MoneyBasis) -> None:
    messages.note(
        f"Enter the {money_term('order_value', basis).label.lower()} above. The outcome is a count, and your "
        "data does not show what one is worth, so there is no advice in money without it."
    )


def _stop_for_order_value(basis: MoneyBasis) -> NoReturn:
    ask_for_order_value(basis)
    st.stop()


def slide_economics(workspace: Workspace, results: Results) -> None:
    before, basis, moved = workspace.economics, results.analysis.experiment.basis, dict[str, Any]()
    if before.order_value is None and not basis.in_money:
        # A slider would have to start from a value that no one gave.
        if type_economics(workspace, basis).order_value is None:
            _stop_for_order_value(basis)
        st.rerun()
    anchor = workspace.typed_economics.with_order_value(basis)

    def key(name: str) -> str:
        return f"slider-{name}-{workspace.revision}"

    def slider(name: str, typical: float = 0.0) -> None:
        term, value = money_term(name, basis), getattr(before, name)
        if name in FRACTIONS:
            shown = round(100.0 * value, 9)
            chosen = st.slider(term.label, 0.0, 100.0, shown, 1.0, "%g%%", key(name), term.help)
            moved[name] = value if chosen == shown else round(chosen / 100, 11)
            return
        top, step = slider_range(typical)
        value = typical if value is None else value
        moved[name] = st.slider(
            term.label, 0.0, max(top, value), float(value), step, "%g", key(name), term.help
        )

    earned = results.memo(_strong_effect, results) * anchor.margin * abs(anchor.revenue_per_unit(basis))
    cost = float(np.mean(anchor.cost)) or earned / 2
    usual = {
        "order_value": anchor.order_value or results.memo(_usual_amount, results),
        "cost": cost,
        "coupon_amount": anchor.coupon_amount or earned,
    }
    offer = _offer(before, basis, key("offer"), moved, "stretch")
    for name in _inputs(offer, basis):
        slider(name, usual.get(name, 0.0))
    if offer == "periods":
        moved["offer_periods"] = _offer_periods(before, basis, key("offer_periods"), "stretch")
    if offer == SEVERAL:
        moved |= type_offers(before, basis, key("offers"))
    moved["guardrails"] = type_guardrails(before, basis, key("guardrail"))
    slider("max_share")
    if st.toggle("Limit the budget", before.budget is not None, key=key("budgeted")):
        slider("budget", anchor.budget or float(f"{cost * len(results.analysis.fold) / SLIDER_REACH:.2g}"))
    else:
        moved["budget"] = None
    if offer != SEVERAL:
        moved["rule"] = _rule(before, key("rule"))
    workspace.edit_economics(replace(before, **moved))


def _offer(
    economics: Economics,
    basis: MoneyBasis,
    key: str,
    changes: dict[str, Any],
    width: int | Literal["stretch"] = 240,
) -> str:
    """Ask what the offer is. Another kind clears in `changes` what belonged to the earlier one."""
    if basis.offers:
        return SEVERAL
    if basis.records_discounts:
        st.selectbox("The offer", ["The discounts in your data"], disabled=True, key=key, width=width)
        return "contact"
    kind = (
        "amount"
        if economics.coupon_amount
        else "contact"
        if not economics.discount
        else "periods"
        if economics.offer_periods
        else "order"
    )
    chosen: str = st.selectbox(
        "The offer", OFFERS, list(OFFERS).index(kind), OFFERS.__getitem__, key, width=width
    )
    if chosen != kind:
        changes["coupon_amount"] = economics.coupon_amount * (chosen == "amount")
        changes["discount"] = economics.discount * (chosen in ("order", "periods"))
        if chosen == "order" or kind == "periods":
            changes["offer_periods"] = None
    return chosen


def _inputs(offer: str, basis: MoneyBasis) -> list[str]:
    names = ["order_value"] * (not basis.in_money or offer in ("order", SEVERAL))
    names += ["margin"] * (not basis.own_margins)
    if offer == SEVERAL:
        return names
    return [*names, "cost", *{"contact": [], "amount": ["coupon_amount"]}.get(offer, ["discount"])]


def _offer_periods(
    economics: Economics,
    basis: MoneyBasis,
    key: str,
    width: int | Literal["stretch"],
    unless_stated: int | None = 1,
) -> int | None:
    term = TERMS["offer_periods"].per(economics.period_noun(basis))
    field = clearable(key, economics.offer_periods or unless_stated)
    return (
        st.number_input(
            term.label,
            1,
            None,
            None,
            key=field,
            help=term.help,
            placeholder=str(unless_stated or "Unknown"),
            width=width,
        )
        or unless_stated
    )


def slider_range(typical: float) -> tuple[float, float]:
    """A round top a few times `typical`, and a power of ten that gives 30 to 300 steps."""
    reach = SLIDER_REACH * (typical if typical > 0 else 1.0)
    step = 10.0 ** floor(log10(reach / 30))
    return round(ceil(reach / step / 10 - 1e-9) * step * 10, 12), step


def _strong_effect(results: Results) -> float:
    return float(np.quantile(np.abs(results.analysis.effects()), 0.9))


def _usual_amount(results: Results) -> float:
    outcomes = results.analysis.experiment.outcomes
    return float(f"{np.median(outcomes[outcomes > 0]):.2g}") if (outcomes > 0).any() else 1.0


def _rule(economics: Economics, key: str) -> str:
    papers = st.toggle(
        "Use the paper's rule",
        economics.rule != "profit",
        key=key,
        help="List everyone whose effect is above zero, whatever they cost. "
        "Otherwise the list holds those whose extra margin exceeds their cost.",
    )
    return "positive-effect" if papers else "profit"
