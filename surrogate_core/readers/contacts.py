"""What else the user's files know a customer by: an e-mail address, a phone number or another id."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.choices import Choices, Formats, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import read_moments
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.cells.numbers import is_one_of, matches
from surrogate_core.readers.files.batches import read_batches
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.id_columns import names_customer
from surrogate_core.readers.orders.identifiers import NO_ID
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import Table, name_key

EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"
PHONE = r"\+?[\d(][\d ()./-]{5,}\d"
_PHONE_NAME = re.compile(r"phone|mobile|telefon|handy|whatsapp|msisdn|^(tel|cell|sms)(no|number)?$")
# A few slips or guests do not make a column of addresses something else.
MOSTLY = 0.8
CONTACT_COLUMNS = ("customer", "column", "kind", "value")


def kind_of(name: str, values: pa.Array | pa.ChunkedArray) -> str:
    """Return `email`, `phone` or `id`, for a column of this name with these values."""
    filled = values.filter(pc.not_equal(values, ""))
    sample = filled.take(np.arange(0, len(filled), len(filled) // 2000 + 1))
    sample = sample.filter(~is_one_of(sample, NO_ID))
    if not len(sample):
        return "id"
    if matches(sample, f"^{EMAIL}$").mean() >= MOSTLY:
        return "email"
    shape = f"^{PHONE}$" if _PHONE_NAME.search(name_key(name)) else r"^\+[\d ()./-]{7,}$"
    return "phone" if matches(sample, shape).mean() >= MOSTLY else "id"


def read_contacts(files: Sequence[tuple[str, Source]], choices: Choices, named: str | None) -> pd.DataFrame:
    """Return one row for each value that identifies a customer, with the `CONTACT_COLUMNS`.

    `files` come with their roles. Earlier files come first, and in a log the later orders. `named` is a
    column to read whatever it holds.
    """
    parts = [pd.DataFrame(columns=list(CONTACT_COLUMNS), dtype="str")]
    for role, source in files:
        with choices.reading(role) as own:
            for table in read_batches(source, own.formats):
                if (customer := _id_column(table, role, choices)) is not None:
                    parts += _pairs(_latest_first(table, role, choices, own.formats), customer, named)
    return pd.concat(parts, ignore_index=True).drop_duplicates(ignore_index=True)


def _id_column(table: Table, role: str, choices: Choices) -> str | None:
    own = {"score": choices.scoring.customer, "orders": choices.order_columns.customer}.get(role)
    for name in (own, choices.subscriptions.customer if role == "orders" else None, choices.roles.customer):
        if name and (column := table.find(name)):
            return column
    return suggest_roles(table, Roles(), assignments=True).customer


def _latest_first(table: Table, role: str, choices: Choices, formats: Formats) -> Table:
    """People move, so the address on their last order is the one to use."""
    if role == "orders" and (time := table.find(choices.order_columns.time or "")):
        with suppress(InputError):
            return table.take(np.argsort(read_moments(table, time, formats).local, kind="stable")[::-1])
    return table


def _pairs(table: Table, customer: str, named: str | None) -> Iterable[pd.DataFrame]:
    ids, wanted = matching_keys(table.text(customer)), named and table.find(named)
    for column in table.columns:
        is_id = column != customer and (names_customer(column) or name_key(column) == "id")
        if not (
            is_id or column == wanted or table.holds_text(column) or _PHONE_NAME.search(name_key(column))
        ):
            continue
        values = table.text(column)
        if (kind := kind_of(column, values)) != "id" or is_id or column == wanted:
            pairs = pa.table({"customer": ids, "value": values}).filter(~is_one_of(values, NO_ID))
            frame = pairs.to_pandas().drop_duplicates().assign(column=column, kind=kind)
            yield frame[list(CONTACT_COLUMNS)].astype("str")
