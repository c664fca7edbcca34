"""Several offers: what each costs, and one of them at a time."""

from typing import Any

import streamlit as st

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.names import TERMS

TAKES_OFF = {"discount": "% off", "coupon_amount": "Amount off"}


def type_offers(economics: Economics, basis: MoneyBasis, key: str) -> dict[str, Any]:
    """Each offer's cost and discount, as changes to `economics`."""
    typed: dict[str, list[float]] = {"cost": [], "discount": [], "coupon_amount": []}
    with st.grid(min(len(basis.offers), 3), min_column_width=240, border=True):
        for place, label in enumerate(basis.offers):
            before, own = economics.of_offer(place), f"{key}-{place}"
            with st.container(key=f"offer-{place}", gap="xsmall"):
                st.markdown(f"**{markdown_text(label)}**")
                term = TERMS["cost"]
                typed["cost"].append(
                    st.number_input(
                        term.label, 0.0, None, float(before.cost), 1.0, "%g", f"cost-{own}", term.help
                    )
                )
                off = {"discount": before.discount, "coupon_amount": before.coupon_amount}
                if not basis.records_discounts:
                    off = _type_discount(before, own)
                for name, value in off.items():
                    typed[name].append(value)
    return typed


def _type_discount(before: Economics, key: str) -> dict[str, float]:
    fields = st.grid(2, min_column_width=110)
    size, unit = fields.container(), fields.container()
    kind = unit.selectbox(
        "Its unit",
        TAKES_OFF,
        bool(before.coupon_amount) * 1,
        TAKES_OFF.__getitem__,
        f"unit-{key}",
    )
    scale, value = (100.0 if kind == "discount" else 1.0), getattr(before, kind)
    shown = round(value * scale, 9)
    entered = size.number_input(
        "Discount", 0.0, 100.0 if kind == "discount" else None, shown, 1.0, "%g", f"{kind}-{key}"
    )
    return dict.fromkeys(TAKES_OFF, 0.0) | {kind: value if entered == shown else round(entered / scale, 11)}


def choose_offer(analysis: Analysis) -> Analysis:
    """A two-arm analysis as it is; of several offers, the one that the visitor picks."""
    if not analysis.offers:
        return analysis
    labels = analysis.experiment.offers
    return analysis.offer(
        st.segmented_control(
            "One offer at a time, against the control group",
            labels,
            default=labels[0],
            required=True,
            format_func=markdown_text,
        )
    )
