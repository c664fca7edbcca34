"""A widget for any key of the description. Its kind follows from the key; only its words are kept here."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import NONE, Arms
from surrogate_core.project import keys
from surrogate_core.readers.design.clusters import AND
from surrogate_core.readers.files.pairs import FILE_NAMES
from surrogate_core.readers.orders.zones import COMMON_ZONES
from surrogate_core.report.escaping import markdown_text
from surrogate_core.ui.fields import ask_for_date, clearable
from surrogate_core.ui.loading.questions import ANSWERS
from surrogate_core.ui.state.uploads import Attempt

AUTOMATIC = "Tell from the files"
NO_COLUMN = {NONE: "There is none"}
LABELS = {
    "customer": "Column with the customer's id",
    "order-customer": "The same id in the orders",
    "treatment": "Column with the group",
    "control": "Label of those left alone",
    "treated": "Label of those treated",
    "start-column": "Column with each customer's start",
    "start": "Or one start for all customers",
    "outcome": "The outcome's columns, in order of time",
    "period-column": "Column with the period, if each has a row",
    "signals": "Early signals",
    "guardrail": "Guardrails",
    "event-name": "Column with the event's name",
    "event-customer": "Column with the event's customer",
    "event-time": "Column with the event's time",
    "event-zone": "Time zone of the events",
    "order-time": "Column with the order's date",
    "log-zone": "Time zone of the orders",
    "start-zone": "Time zone of the starts",
    "measure": "What to count",
    "order-amount": "Column with the amount",
    "refunded-orders": "Orders that were refunded",
    "log-end": "Last day that the export covers in full",
    "in-money": "The outcome's unit",
    "period-length": "Unit of time",
    "period-unit": "One period is a",
    "horizon": "Horizon, in periods",
    "audience": "Whom the campaign was for",
    "history-cutoff": "Latest start of past customers",
    "history-outcome": "The history's period columns",
    "history-period-column": "Its column with the period, if each has a row",
    "history-customer": "Its column with the customer's id",
    "history-units": "Its units",
    "cluster-column": "Column of the groups that were drawn",
    "wave-column": "Column of the waves",
    "planned-share": "Share meant to be treated, such as 0.5",
    "lower-is-better": "The aim",
    "subscription-start": "Column with the day of signing up",
    "subscription-end": "Column with the day of cancelling",
    "subscription-price": "Column with the price",
    "subscription-interval": "Column with the billing interval",
    "subscription-trial-end": "Column with the trial's end",
    "subscription-customer": "The group list's id in the subscriptions",
    "price-per": "A longer plan's price is",
    "price-unit": "Prices are in",
    "overlaps": "Subscriptions that run at once",
    "sheet": "Sheet",
    "encoding": "Alphabet",
    "amount-unit": "Amounts are in",
    "decimal": "Decimal mark",
    "date-order": "Order of dates",
    "blank-periods": "Blank periods",
    "rising-periods": "Periods that never fall",
}
_NAME_HINTS = {
    "signals": "Visits and the like, measured after the start. For a column without a date, type the period "
    "after which it was known, as in activated=2.",
    "guardrail": "Unsubscribes and other events after the start that the offer should not raise.",
}


def key_field(name: str, value: Any, reading: Attempt | None, key: str, noun: str = "period") -> Any:
    """Shows `value`, and returns what the user leaves there."""
    section, spec = keys.key_named(name)
    file, _, option = name.partition("-") if section is keys.FILE_FORMATS else ("", "", name)
    label = LABELS.get(option, spec.help) + (f" of {FILE_NAMES[file]}" if file else "")
    label = label.replace("period", noun) if name == "horizon" else label
    label, wording = markdown_text(label), ANSWERS.get(option, {})
    optional = section.value(keys.DEFAULTS, spec) is None
    if spec.kind is bool:
        return pick(label, [None, False, True], value, key, {False: "No", True: "Yes", **wording})
    if spec.choices:
        return pick(label, [None] * optional + [*spec.choices], value, key, wording)
    if name == "planned-share":
        return st.number_input(
            label, 0.001, 0.999, None, 0.05, "%g", clearable(key, value), placeholder=AUTOMATIC
        )
    if spec.kind is not str:
        low = 1 if spec.kind is int else 0.0
        return st.number_input(label, low, None, None, key=clearable(key, value), placeholder=AUTOMATIC)
    if spec.metavar == "DATE" and _is_day(value):
        return ask_for_date(label, value, key)
    if spec.metavar == "ZONE":
        return pick_zone(label, value, key, AUTOMATIC)
    offered = [] if reading is None else reading.offered(name)
    if option == "sheet":
        sheet = pick(label, offered, next(iter(value), None), key)
        return (sheet,) if sheet else ()
    if name == "treated" and len(offered) > 2:
        return Arms(
            treated=st.multiselect(label, offered, Arms(treated=value).offers, key=key, wrap=True)
        ).treated
    if name in _NAME_HINTS:
        return _pick_names(label, offered, value, key, _NAME_HINTS[name])
    if section.takes_several(spec):
        return tuple(st.multiselect(label, dict.fromkeys([*offered, *value]), value, key=key, wrap=True))
    if name == "cluster-column":
        return _pick_groups(label, offered, value, key)
    if section is keys.DESIGN or name in (
        "event-name",
        "subscription-end",
        "subscription-price",
        "subscription-interval",
        "subscription-trial-end",
    ):
        return pick(label, [None, NONE, *offered], value, key, NO_COLUMN)
    if offered:
        return pick(label, [None, *offered], value, key)
    return st.text_input(label, value or "", key=key, placeholder=AUTOMATIC).strip() or None


def _pick_names(
    label: str, offered: Sequence[str], value: tuple[str, ...], key: str, hint: str
) -> tuple[str, ...]:
    """Clearing the field says that there are none, or they would be found again."""
    shown = () if NONE in value else value
    picked = st.multiselect(
        label,
        dict.fromkeys([*offered, *shown]),
        shown,
        key=key,
        help=f"{hint} You can also type an event's name.",
        accept_new_options=True,
        wrap=True,
    )
    return value if tuple(picked) == shown else tuple(picked) or (NONE,)


def _pick_groups(label: str, columns: Sequence[str], value: str | None, key: str) -> str | None:
    """One column, or two that name a group together."""
    first, _, second = (value, "", "") if value is None or value in columns else value.partition(AND)
    first = pick(label, [None, NONE, *columns], first, key, NO_COLUMN)
    second = pick(
        "Second column, if it takes two to name a group",
        [None, *columns],
        second or None,
        f"second-{key}",
        {None: "(none)"},
    )
    return first if first in (None, NONE) or second in (None, first) else f"{first}{AND}{second}"


def pick(
    label: str,
    options: Sequence[Any],
    value: Any,
    key: str,
    wording: Mapping[Any, str] | None = None,
    explanation: str | None = None,
) -> Any:
    """A select box that starts at `value`, and shows each option in its `wording` if it has one."""
    options, words = list(dict.fromkeys([*options, value])), {None: AUTOMATIC, **(wording or {})}
    place = options.index(value)
    return st.selectbox(label, options, place, lambda each: words.get(each, each), key, explanation)


def pick_zone(
    label: str, value: str | None, key: str, blank: str, explanation: str | None = None
) -> str | None:
    zones, field = dict.fromkeys(filter(None, [value, *COMMON_ZONES])), clearable(key, value)
    return st.selectbox(
        label, zones, None, key=field, help=explanation, placeholder=blank, accept_new_options=True
    )


def _is_day(value: str | None) -> bool:
    """A start may also carry a time and a zone, which a date field would lose."""
    try:
        return value is None or str(date.fromisoformat(value)) == value
    except ValueError:
        return False
