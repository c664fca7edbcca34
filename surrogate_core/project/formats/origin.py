"""`audience.json`, which lies beside `targets.csv`, and travels with an audience's frame as text."""

import json
from pathlib import Path

import pandas as pd

from surrogate_core.domain.delivery import CRMS
from surrogate_core.domain.errors import InputError
from surrogate_core.project.formats.description import CHOICES, ECONOMICS
from surrogate_core.project.formats.schema import (
    FLAG,
    NAME,
    NAMES,
    NUMBER,
    TEXT,
    WHOLE,
    checked,
    optional,
    record,
    several,
)
from surrogate_core.project.origin import Origin, PromisedEvents, fingerprint
from surrogate_core.readers.files.source import load_file

FILE_NAME = "audience.json"
VERSION = 1
ORIGIN = record(
    Origin,
    horizon=WHOLE,
    seed=WHOLE,
    early=FLAG,
    of_subscribers=FLAG,
    for_others=FLAG,
    made=NAME,
    margin=optional(NUMBER),
    cost=optional(NUMBER),
    fingerprint=TEXT,
    offers=NAMES,
    blanket=FLAG,
    promised=optional(NUMBER),
    explored_profit=optional(NUMBER),
    spent=optional(NUMBER),
    order_value=optional(NUMBER),
    currency=NAME,
    crm=checked((None, *CRMS).__contains__),
    numbered=FLAG,
    spoils_test=FLAG,
    test_ends=NAME,
    guardrails=several(record(PromisedEvents, name=TEXT, extra=NUMBER, explored=NUMBER)),
    observed=optional(WHOLE),
    economics=ECONOMICS,
    choices=CHOICES,
)


def with_origin(audience: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    document = {"format": VERSION, "audience": ORIGIN.write(origin)}
    audience.attrs["origin"] = json.dumps(document, indent=2, default=lambda number: number.item()) + "\n"
    return audience


def origin_of(audience: pd.DataFrame) -> Origin | None:
    text = audience.attrs.get("origin")
    return None if text is None else read_origin(text)


def adopt(audience: pd.DataFrame, data: bytes) -> bool:
    """Attach the record, unless it is of another audience."""
    origin = read_origin(data)
    if fits := origin.fingerprint == fingerprint(audience):
        with_origin(audience, origin)
    return fits


def adopt_neighbour(audience: pd.DataFrame, targets: Path) -> None:
    beside = targets.with_name(FILE_NAME)
    if beside.is_file() and not adopt(audience, load_file(beside).data):
        audience.attrs["notes"] += (f"{beside} is of another audience, and is not used.",)


def read_origin(text: str | bytes) -> Origin:
    try:
        document = json.loads(text)
        if document["format"] != VERSION:
            raise ValueError("another format")
        origin: Origin = ORIGIN.read(document["audience"])
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{FILE_NAME} is damaged, or from a newer release. Use another copy.") from error
    return origin
