"""The description's keys as options."""

import argparse
from collections.abc import Sequence
from typing import Any

from surrogate_core.project import keys
from surrogate_core.project.config import FILE_NAME, read_description
from surrogate_core.project.description import Description

# Whom to score is one decision, so an option for it overrides both keys of a file.
_NO_SCORING = {"score": None, "score-all": False}


def add_description_options(parser: argparse.ArgumentParser, sections: Sequence[keys.Section]) -> None:
    parser.add_argument("--config", metavar="FILE", help=f"a {FILE_NAME}; other options override it")
    for section in sections:
        group = parser.add_argument_group(section.title)
        for key in section.keys:
            how: dict[str, Any] = {"metavar": key.metavar, "choices": key.choices, "type": key.kind}
            if key.kind is bool:
                how = {"action": argparse.BooleanOptionalAction}
            elif section.takes_several(key):
                how |= {"nargs": "+", "action": "extend"}
            elif section.value(keys.DEFAULTS, key) == "auto":
                how["type"] = lambda text: int(text) if text.isdecimal() else text
            group.add_argument(f"--{key.name}", dest=key.name, help=key.help, **how)


def description_from(args: argparse.Namespace) -> Description:
    names = (key.name for section in keys.SECTIONS for key in section.keys)
    given = {name: value for name in names if (value := getattr(args, name, None)) is not None}
    if given.keys() & _NO_SCORING:
        given = _NO_SCORING | given
    return keys.with_entries(read_description(args.config) if args.config else keys.DEFAULTS, given)
