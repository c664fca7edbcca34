"""The form in which a user changes what each column is for."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import Arms, Choices, OrderColumns, Roles
from surrogate_core.readers.rival import HIGHEST, LOWEST
from surrogate_core.report.names import TERMS, Term
from surrogate_core.ui.loading.key_fields import pick
from surrogate_core.ui.state.uploads import Attempt

SPECIAL_COLUMNS = {
    "coupons_used": Term("Coupons used", "How many coupons each customer used; it prices the discount."),
    "discount": Term("Discount received", "Money that each customer got off during the campaign."),
    "margin": Term("Margin of each customer", "A fraction, such as 0.3 or 30%."),
    "cost": Term("Cost of treating each customer", "What it would cost, for the control group too."),
    "propensity": Term("Chance of treatment", "The propensity, if the design recorded it for each customer."),
    "current_rule": Term(
        "Current rule or score", "Whom you would treat today: yes or no, a score or grades."
    ),
    "lifetime": Term("Periods until cancellation", "The lifetime, where a subscription records it."),
    "true_effect": Term("True effect", "Known only in simulated data."),
}
OUTCOME_KINDS = {None: "Tell from the columns", False: "Counts, such as purchases", True: "Money"}


def pick_column(term: Term, columns: Sequence[str], chosen: str | None, key: str) -> str | None:
    return pick(
        term.label, [None, *columns], chosen if chosen in columns else None, key, {None: "(none)"}, term.help
    )


def named_columns(roles: Roles | OrderColumns) -> set[str]:
    """Every column that has a role."""
    values = [getattr(roles, field.name) for field in fields(roles) if field.name != "ignore"]
    groups = [value if isinstance(value, tuple) else (value,) for value in values]
    return {name for group in groups for name in group if isinstance(name, str)}


def to_ignore(columns: Sequence[str], released: Iterable[str], now: Roles | OrderColumns) -> tuple[str, ...]:
    """A column that lost its role must be ignored, or the role would be suggested again."""
    unused = set(released) - named_columns(now)
    return tuple(column for column in columns if column in unused)


def edit_roles(attempt: Attempt, columns: Sequence[str], key: str) -> tuple[Roles, Arms]:
    before, from_orders = attempt.roles, attempt.upload.orders is not None or attempt.of_subscriptions
    said = attempt.upload.choices.roles
    picked: dict[str, Any] = {
        role: getattr(before, role)
        for role in ("signals", "signal_columns", "guardrails", "guardrail_columns")
    }

    def one(role: str, term: Term) -> None:
        picked[role] = pick_column(term, columns, getattr(before, role), f"{role}-{key}")

    def several(role: str, term: Term) -> None:
        chosen = [name for name in getattr(before, role) if name in columns]
        picked[role] = tuple(
            st.multiselect(term.label, columns, chosen, key=f"{role}-{key}", help=term.help, wrap=True)
        )

    with st.grid(4):
        one("customer", Term("Customer id", "Stays text from upload to export."))
        one("treatment", Term("Group", "The column that says who was treated: the arm."))
        arms = _edit_arms(attempt, key)
    if not from_orders:
        several("outcomes", Term("Outcome columns", "One column a period in order of time, or one outcome."))
    several("covariates", TERMS["covariates"])
    several("categorical", Term("Traits whose numbers are codes", "Read as categories, such as a store."))
    with st.grid(4):
        if from_orders:
            one("start", Term("Start date", "When each customer entered the campaign."))
        else:
            one("period", Term("Period column", "Only for a long table: one row a customer and period."))
            hint = "Money is not multiplied by the order value."
            picked["in_money"] = pick(
                "The outcome is", list(OUTCOME_KINDS), said.in_money, f"in_money-{key}", OUTCOME_KINDS, hint
            )
        for role, term in SPECIAL_COLUMNS.items():
            one(role, term)
    roles = settled_roles(before, Roles(**picked), columns)
    if not said.covariates and {*roles.covariates} <= {*before.covariates}:
        # Naming covariates vouches for them, which leaving the suggested ones in place does not.
        roles = replace(roles, covariates=())
    # Only what was changed counts as said, so that the next export gets suggestions of its own.
    changes = {name: value for name, value in vars(roles).items() if value != getattr(before, name)}
    changes |= {"in_money": roles.in_money, "signals": said.signals, "signal_columns": ()}
    changes |= {"guardrails": said.guardrails, "guardrail_columns": ()}
    return replace(said, **changes), arms


def settled_roles(before: Roles, picked: Roles, columns: Sequence[str]) -> Roles:
    """A trait that was given another role stops being a trait, and nothing cleared is suggested again."""
    taken = named_columns(replace(picked, covariates=(), categorical=(), signals=()))
    # The model may see the team's score too, if that is then picked as a trait.
    taken -= {before.current_rule} & {picked.current_rule}
    traits = tuple(name for name in picked.covariates if name not in taken)
    roles = replace(
        picked, covariates=traits, categorical=tuple(name for name in picked.categorical if name in traits)
    )
    released = {*before.ignore, *named_columns(before)}
    return replace(roles, ignore=to_ignore(columns, released if traits else columns, roles))


def _edit_arms(attempt: Attempt, key: str) -> Arms:
    given, labels = attempt.upload.choices.arms, [None, *attempt.arms]

    def arm(label: str, chosen: str | None) -> str | None:
        chosen = chosen if chosen in labels else None
        return pick(label, labels, chosen, f"{label}-{key}", {None: "Tell from the labels"})

    control, offers = arm("Control group", given.control), [each for each in given.offers if each in labels]
    if len(attempt.arms) <= 2:
        return Arms(control, arm("Treated group", next(iter(offers), None)))
    explanation = "With several, each customer gets the best offer or none."
    return Arms(
        control, st.multiselect("Treated groups", attempt.arms, offers, key=f"offers-{key}", help=explanation)
    )


def edit_rule_order(attempt: Attempt, choices: Choices, key: str) -> Choices:
    if attempt.roles.current_rule is None:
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
    return replace(choices, design=replace(choices.design, rule_order=order))
