"""What each answer is about. An answer lapses when its subject, a column or a file, gives way to another."""

import re
from collections.abc import Collection
from typing import Any

from surrogate_core.project import keys
from surrogate_core.readers.table import name_key

ANSWERS_ABOUT = {
    "outcome": ("lower-is-better", "in-money", "history-units"),
    "treatment": ("control", "treated", "planned-share"),
    "start-column": ("start-zone",),
    "current-rule-column": ("current-rule-order",),
    "order-amount": ("amount-unit", "amount-per", "tax-and-shipping"),
    "order-time": ("log-zone", "log-end"),
    "order-status": ("status-means", "exclude-status"),
    "order-id": ("one-order-per",),
    "history-outcome": ("history-units",),
    "event-time": ("event-zone",),
    "subscription-price": ("price-unit", "price-per"),
}
"""By the key that names the column which they are about."""
NAMING_THEIR_COLUMN = ("timing", "only-rows", "drop-rows")
"""Each of their entries reads COLUMN=VALUE."""
PREFERENCES = (
    *("measure", "period-length", "lookback-days", "signals", "guardrail"),
    *("refunded-orders", "cancelled-orders", "failed-orders"),
    *(key.name for key in keys.FORMATS.keys),
)
"""They say what the user wants of any file. Every other key of the reading says something about one file."""


def file_about(name: str, files: Collection[str]) -> str | None:
    """The file that a key of the reading is about, in a campaign that has these files."""
    section, _ = keys.key_named(name)
    listing, export = ("assignments", "orders") if "orders" in files else ("experiment", "experiment")
    if name in PREFERENCES or section not in keys.READING:
        return None
    if section is keys.FILE_FORMATS:
        return name.partition("-")[0]
    if name.startswith("start") or name == "audience":
        return listing
    if section is keys.SUBSCRIPTIONS or name == "log-end":
        return export
    if section in (keys.ORDER_COLUMNS, keys.ORDER_RULES):
        return "payments" if "payments" in files else "orders"
    return {keys.HISTORY: "history", keys.EVENTS: "events"}.get(section, listing)


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else () if value is None else (value,)


def is_other_column(subject: str, earlier: Any, later: Any) -> bool:
    """Whether a key's two values name different things. Other periods of an outcome leave it the same."""

    def things(value: Any) -> set[str]:
        if not subject.endswith("outcome"):
            return {*map(name_key, as_tuple(value))}
        ends = (end for name in as_tuple(value) for end in name.split(".."))
        return {name_key(re.sub(r"\d+|\*", "", end)) for end in ends}

    return not things(earlier) & things(later)
