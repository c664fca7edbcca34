"""The field for the order in which the team's own score is read."""

from dataclasses import replace

import streamlit as st

from surrogate_core.domain.choices import Choices
from surrogate_core.readers.rival import HIGHEST, LOWEST
from surrogate_core.ui.state.uploads import Attempt


def edit_rule_order(attempt: Attempt, choices: Choices, key: str) -> Choices:
    if (column := attempt.roles.current_rule) is None:
        return choices
    given = attempt.upload.choices
    order = st.selectbox(
        "Whom your score treats first",
        options := list(dict.fromkeys([HIGHEST, LOWEST, *filter(None, [given.design.rule_order])])),
        options.index(given.design.rule_order) if given.design.rule_order else None,
        key=f"rule-order-{key}",
        placeholder="Tell from the column, or ask",
        help="For labels, type them in order: Gold > Silver > Bronze.",
        accept_new_options=True,
    )
    # An answer about one column says nothing of another.
    stale = choices.roles.current_rule not in (column, given.roles.current_rule)
    order = None if stale and order == given.design.rule_order else order
    return replace(choices, design=replace(choices.design, rule_order=order))
