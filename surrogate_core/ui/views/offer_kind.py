"""The one question about the offer of a running test."""

from typing import Any

import streamlit as st

from surrogate_core.domain.offer import OFFER_KINDS, SHORT, STOCK_UP, Offer
from surrogate_core.report.names import TERMS
from surrogate_core.report.offer_kind import ANSWERS, QUESTION

# Options and earlier projects can state a length without a kind.
LENGTH_ONLY = "length"
# A widget takes None for no answer at all.
UNKNOWN = "unknown"


def ask_offer_kind(offer: Offer, noun: str, key: str, length_is_priced: bool) -> dict[str, Any]:
    """Return the answer as changes to the economics. A length that prices a discount is left alone."""
    periods = None if length_is_priced else offer.periods
    before = offer.kind or (LENGTH_ONLY if periods else UNKNOWN)
    answers = {kind or UNKNOWN: words for kind, words in ANSWERS.items()}
    if before == LENGTH_ONLY:
        answers[LENGTH_ONLY] = "I only know how long it runs"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox(
            QUESTION,
            answers,
            list(answers).index(before),
            answers.__getitem__,
            key,
            TERMS["offer_kind"].help,
            width=460,
        )
        stated = {"offer_kind": kind if kind in OFFER_KINDS else None}
        if length_is_priced:
            return stated
        if kind in (SHORT, STOCK_UP) or (periods and kind == before):
            label = f"For how many {noun}s?"
            periods = st.number_input(
                label, 1, None, periods, key=f"{key}-periods", placeholder="Not known", width=180
            )
        else:
            periods = None
    return {**stated, "offer_periods": periods}
