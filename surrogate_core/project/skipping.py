"""Find the customers whom a list or an earlier audience names. One who is missed would be sent the offer."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.project.formats.origin import adopt_neighbour
from surrogate_core.project.origin import sent_rows
from surrogate_core.project.spreadsheet import unescaped
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.cells.numbers import matches, read_flags
from surrogate_core.readers.contacts import PHONE
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.skip_lists import read_entries
from surrogate_core.readers.table import flags, listed

# Fewer strangers than this may just be people who never ordered.
FEW = 10
AUDIENCE_COLUMNS = ("customer_id", "score", "effect", "target")
# Phone numbers are compared by their last digits, since files differ in giving the country's code.
PHONE_DIGITS = 9


@dataclass(frozen=True, eq=False)
class SkipList:
    """People to leave out."""

    name: str
    entries: pd.DataFrame
    """Each `value` that may identify someone, with its `row`."""
    kind: Literal["list", "audience", "recorded"] = "list"
    """An audience has only ids. One with its record need not match a file of new customers."""

    @classmethod
    def of_audience(cls, name: str, audience: pd.DataFrame) -> "SkipList":
        """Return an audience's targets, held out or not, and those whom it explored."""
        chosen = (audience["target"] == 1) | sent_rows(audience)
        ids = audience["customer_id"][chosen].astype("str").reset_index(drop=True)
        entries = pd.DataFrame({"row": np.arange(len(ids)), "value": ids})
        entries.attrs = {}
        return cls(name, entries, "recorded" if "origin" in audience.attrs else "audience")


def read_skip_list(source: Source, formats: Formats) -> tuple[SkipList, pd.DataFrame | None]:
    """Return everyone in a list; or the targets of an audience that this program wrote, with the audience."""
    # Whatever cannot be read as an audience is a list, of which everyone is left out.
    with suppress(InputError):
        if (found := _own_audience(source, formats)) is not None:
            return SkipList.of_audience(*found), found[1]
    return SkipList(*read_entries(source, formats)), None


def loose_keys(ids: pa.Array) -> pa.Array:
    """Return ids without their case and leading zeros. To leave out a namesake is the lesser harm."""
    return pc.utf8_ltrim(pc.utf8_lower(matching_keys(ids)), "0").cast(pa.large_string())


def find_listed(
    lists: Sequence[SkipList], ids: pa.Array, contacts: pd.DataFrame | None, whole_log: bool
) -> tuple[Flags, list[str]]:
    """Return who among `ids` is on any list, and notes. `contacts` hold what else they are known by."""
    found, notes = np.zeros(len(ids), bool), list[str]()
    if not lists:
        return found, notes
    own = _Names("id", loose_keys(ids), np.arange(len(ids)))
    others = _other_names(ids, contacts) if any(each.kind == "list" for each in lists) else []
    for each in (each for each in lists if len(each.entries) or each.kind == "list"):
        values = pa.array(each.entries["value"], pa.large_string())
        keys = _keys_of(each.entries["value"]) if each.kind == "list" else {"id": loose_keys(values)}
        matched = own.has(keys)
        found[own.among(keys)] = True
        # Two kinds of id may share numbers, so another counts only where it fits the list better.
        least = matched.sum()
        for names in others if each.kind == "list" else ():
            if (hits := names.has(keys)).sum() > (least if names.kind == "id" else 0):
                matched |= hits
                found[names.among(keys)] = True
        rows = each.entries["row"].to_numpy()
        total, known = np.count_nonzero(np.bincount(rows)), np.count_nonzero(np.bincount(rows[matched]))
        if not known and (each.kind != "recorded" or (whole_log and total >= FEW)):
            raise InputError(
                f"{each.name} and these customers have no customer in common: one has "
                f"{listed(values[:2].to_pylist()) or 'no entry'}, the other {listed(ids[:2].to_pylist())}. "
                "Use the same ids in both, or leave the list out.",
                "skip",
            )
        if each.kind == "recorded":
            _refuse_lost_zeros(each.name, values, ids)
        if each.kind == "list" and not any(names.kind == "email" for names in others):
            _refuse_unknown_addresses(each, values, ids)
        if known < total:
            notes.append(f"{each.name}: {total - known:,} of its {total:,} are not among these customers.")
    return found, notes


@dataclass(frozen=True, eq=False)
class _Names:
    """One column by which customers are known."""

    kind: str
    keys: pa.Array
    places: np.ndarray
    """The customer that each key belongs to."""

    def has(self, entries: dict[str, pa.Array]) -> Flags:
        """Return which of a list's entries are here. The list is the smaller side, so it is hashed."""
        theirs = self._comparable(entries)
        return flags(pc.is_in(theirs, self.keys.filter(pc.is_in(self.keys, theirs)))).copy()

    def among(self, entries: dict[str, pa.Array]) -> np.ndarray:
        """Return the customers whom a list's entries name."""
        return np.asarray(self.places[flags(pc.is_in(self.keys, self._comparable(entries)))])

    def _comparable(self, entries: dict[str, pa.Array]) -> pa.Array:
        return entries["phone" if self.kind == "phone" else "id"]


def _keys_of(values: pd.Series) -> dict[str, pa.Array]:
    bare = unescaped(values).str.replace(r"(?i)^(?:.*<|mailto:)([^<>\s]+@[^<>\s]+)>?$", r"\1", regex=True)
    text = pa.array(bare.str.strip("'\""), pa.large_string())
    return {"id": loose_keys(text), "phone": _phone_keys(text)}


def _phone_keys(values: pa.Array) -> pa.Array:
    digits = pc.utf8_slice_codeunits(pc.replace_substring_regex(values, r"\(0\)|\D", ""), -PHONE_DIGITS)
    return pc.if_else(matches(values, f"^{PHONE}$"), digits, values).cast(pa.large_string())


def _other_names(ids: pa.Array, contacts: pd.DataFrame | None) -> list[_Names]:
    if contacts is None:
        return []
    owners = pa.array(contacts["customer"], pa.large_string())
    places = np.asarray(pc.index_in(owners, matching_keys(ids).cast(pa.large_string())).fill_null(-1))
    known, found = contacts.assign(place=places)[places >= 0], []
    for (_, kind), own in known.groupby(["column", "kind"], sort=False):
        values = pa.array(own["value"], pa.large_string())
        keys = _phone_keys(values) if kind == "phone" else loose_keys(values)
        found.append(_Names(str(kind), keys, own["place"].to_numpy()))
    return found


def _refuse_lost_zeros(name: str, sent: pa.Array, ids: pa.Array) -> None:
    """The CRM knows people as an earlier send spelled them, and would find none of these."""
    padded = sent.filter(pc.starts_with(sent, "0"))
    if not len(padded):
        return
    own = ids.cast(pa.large_string())
    missing = padded.filter(pc.invert(pc.is_in(padded, own.filter(pc.starts_with(own, "0")))))
    bare = own.filter(pc.is_in(own, pc.utf8_ltrim(missing, "0")))
    if len(bare) > len(padded) / 2:
        raise InputError(
            f"Ids such as {bare[0].as_py()!r} have lost the leading zeros that they have in {name}. Export "
            "the file again, and do not open it in a spreadsheet."
        )


def _refuse_unknown_addresses(skipped: SkipList, values: pa.Array, ids: pa.Array) -> None:
    """A list may give some by id and others only by an address, which the customers' files lack."""
    rows, is_address = skipped.entries["row"].to_numpy(), matches(values, "@")
    alone = np.setdiff1d(rows[is_address], rows[~is_address])
    if len(alone) and not matches(ids, "@").any():
        raise InputError(
            f"{skipped.name} gives {len(alone):,} people only by e-mail address, and the customers' files "
            "have no addresses, so they would not be left out. Add the addresses, or list their ids.",
            "skip",
        )


def _own_audience(source: Source, formats: Formats) -> tuple[str, pd.DataFrame] | None:
    """An audience is known by its record, or by all of its columns. A `target` alone proves nothing."""
    table = read_table(source, formats)
    if not {"customer_id", "target"} <= {*table.columns}:
        return None
    ids = pd.Series(read_ids(table, "customer_id"), dtype="str")
    audience = pd.DataFrame({"customer_id": ids if isinstance(source, pd.DataFrame) else unescaped(ids)})
    for name in {"target", "treatment"} & {*table.columns}:
        audience[name] = read_flags(table, name, formats).astype(int)
    if "offer" in table.columns:
        audience["offer"] = unescaped(pd.Series(table.text("offer"), dtype="str"))
    audience.attrs["notes"] = ()
    if isinstance(source, pd.DataFrame) and "origin" in source.attrs:
        audience.attrs["origin"] = source.attrs["origin"]
    elif isinstance(source, str | os.PathLike):
        adopt_neighbour(audience, Path(source))
    # The record of an empty audience fits any list whose `target` is all zeros.
    recorded = "origin" in audience.attrs and sent_rows(audience).any()
    return (table.name, audience) if recorded or {*AUDIENCE_COLUMNS} <= {*table.columns} else None
