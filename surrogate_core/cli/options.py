"""The description's keys as options."""

import argparse
from collections.abc import Sequence
from typing import Any

from surrogate_core.cli import terminal
from surrogate_core.domain.errors import InputError
from surrogate_core.project import keys
from surrogate_core.project.config import FILE_NAME, read_description
from surrogate_core.project.description import Description
from surrogate_core.project.subjects import ANSWERS_ABOUT, is_other_column

_ORDER_LOG = [key.name for key in keys.ORDER_COLUMNS.keys + keys.EVENTS.keys + keys.ORDER_RULES.keys]
_HISTORY = [key.name for key in keys.HISTORY.keys]
_READING = [key.name for section in (keys.FILES, *keys.READING) for key in section.keys]
# An option also overrides the keys of a file that cannot go with it.
_DISPLACES = {
    "experiment": ["data-from", "orders", "assignments", "events", "score-all", *_ORDER_LOG],
    "orders": ["data-from", "experiment", "history", "outcome", "period-column", "in-money", *_HISTORY],
    "data-from": [*_READING, "past", "score", "score-all"],
    "current-rule-column": ["current-rule-order"],
    "score": ["score-all"],
    "score-all": ["score"],
    "discount": ["coupon-amount"],
    "coupon-amount": ["discount"],
}


def add_description_options(parser: argparse.ArgumentParser, sections: Sequence[keys.Section]) -> None:
    parser.add_argument("--config", metavar="FILE", help=f"a {FILE_NAME}; other options override it")
    add_key_options(parser, sections)


def add_key_options(parser: argparse.ArgumentParser, sections: Sequence[keys.Section]) -> None:
    for section in sections:
        group = parser.add_argument_group(section.title)
        for key in section.keys:
            how: dict[str, Any] = {"metavar": key.metavar, "choices": key.choices, "type": key.kind}
            if key.kind is bool:
                how = {"action": argparse.BooleanOptionalAction}
            elif section.takes_several(key):
                how |= {"nargs": "+", "action": "extend"}
            elif key.per_offer:
                how |= {"nargs": "+", "action": "extend" if key.kind is str else "store"}
            elif section.value(keys.DEFAULTS, key) == "auto":
                how["type"] = lambda text: int(text) if text.isdecimal() else text
            group.add_argument(f"--{key.name}", dest=key.name, help=key.help, **how)


def description_from(args: argparse.Namespace, kept: Description = keys.DEFAULTS) -> Description:
    """Options override the configuration, and that overrides what was `kept` from an earlier run."""
    names = (key.name for section in keys.SECTIONS for key in section.keys)
    given = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    stated = keys.entries_of(read_description(args.config)) if args.config else {}
    entries = keys.entries_of(kept)
    for layer in (stated, given):
        _refuse_other_order(entries, layer)
        entries = _without_lapsed(entries, layer)
        displaced = {other for name in layer for other in _DISPLACES.get(name, ())}
        entries = {name: entries[name] for name in entries.keys() - displaced} | layer
    return keys.with_entries(keys.DEFAULTS, entries)


def _without_lapsed(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Drop the answers about each column that `later` replaces by another."""
    kept = dict(earlier)
    for subject, answers in ANSWERS_ABOUT.items():
        if (
            subject in earlier
            and subject in later
            and is_other_column(subject, earlier[subject], later[subject])
        ):
            if gone := [name for name in answers if kept.pop(name, None) is not None and name not in later]:
                terminal.later(
                    f"--{subject} names another column, so the earlier {', '.join(gone)} no longer applies."
                )
            if subject == "outcome" and "experiment" not in later and "signals" not in later:
                # It was measured after the start, and would otherwise be suggested as a trait.
                kept["ignore"] = (*kept.get("ignore", ()), *earlier[subject])
    return kept


def _refuse_other_order(earlier: dict[str, Any], later: dict[str, Any]) -> None:
    """Values for each offer are known by their place, so other labels would take them for their own."""
    if "treated" in earlier and "treated" in later and list(earlier["treated"]) != list(later["treated"]):
        for key in keys.MONEY.keys:
            if isinstance(earlier.get(key.name), tuple) and key.name not in later:
                raise InputError(f"The {key.name} was given for other offers. Give it again.", key.name)
