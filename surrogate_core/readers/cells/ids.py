"""Customer ids, which stay text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints, Texts
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import matches
from surrogate_core.readers.table import Table, distinct, flags, listed

LEAST_CUT = 5
ROUNDED_ID = (
    "a spreadsheet has rounded this id to a number. Export the file again with the ids stored as text."
)


def read_ids(table: Table, column: str) -> pa.ChunkedArray:
    ids = table.text(column)
    table.refuse(column, flags(pc.equal(ids, "")), "the customer id is blank. Fill it in or remove the row.")
    table.refuse(column, is_rounded(ids) | is_cut(ids), ROUNDED_ID)
    return ids


def read_unique_ids(table: Table, column: str | None) -> Texts:
    """Without an id column, rows are numbered from 1."""
    if column is None:
        return np.arange(1, len(table) + 1).astype(str).astype(object)
    ids = read_ids(table, column)
    _, codes = distinct(ids)
    repeated = np.bincount(codes)[codes] > 1
    table.refuse(column, repeated, "duplicate customer ids. Keep one row for each customer.")
    return np.asarray(ids.to_numpy(), dtype=object)


def is_rounded(ids: pa.Array | pa.ChunkedArray) -> Flags:
    return matches(ids, r"^\d([.,]\d+)?[eE]\+\d+$")


def is_cut(ids: pa.Array | pa.ChunkedArray) -> Flags:
    """A spreadsheet keeps 15 digits and writes zeros for the rest, which only a whole column shows."""
    cut = matches(ids, r"^[1-9]\d{14}0+$")
    if not cut.any():
        return cut
    # Ids that were made round have zeros before that, too.
    by_the_limit = pc.count_distinct(ids.filter(cut & matches(ids, r"^\d{14}[1-9]"))).as_py()
    return cut & (by_the_limit >= LEAST_CUT and cut.sum() == matches(ids, r"^[1-9]\d{15,}$").sum())


def matching_keys(ids: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Ids as compared between files: e-mail addresses in any case, and 17850.0 as 17850."""
    keys = pc.if_else(pc.match_substring(ids, "@"), pc.utf8_lower(ids), ids)
    if flags(pc.ends_with(keys, ".0")).any():
        return pc.replace_substring_regex(keys, r"^(\d+)\.0$", r"\1")
    return keys


def places_among(ids: pa.Array, known: pa.Array) -> Ints:
    """Each id's place among the `known` ids of another file, or -1."""
    return np.asarray(pc.index_in(matching_keys(ids), matching_keys(known)).fill_null(-1))


def refuse_respelled(files: str, ids: pa.Array, known: pa.Array, places: Ints) -> None:
    """Refuse ids that fail to match only by their spelling. They would pass for customers who never bought.

    `places` are those of `ids` among `known`, and `files` names the two files and their id columns.
    """
    spare = np.ones(len(known), dtype=bool)
    spare[places[places >= 0]] = False
    unmatched, others = ids.filter(places < 0), known.filter(spare)
    loose = (pc.utf8_ltrim(pc.utf8_lower(each), "0") for each in (unmatched, matching_keys(others)))
    twins = pc.index_in(*loose)
    found = twins.is_valid()
    # Among many case-sensitive ids, a few differ only in case by chance.
    if found.true_count > 0.01 * len(unmatched):
        mine, theirs = unmatched.filter(found)[0], others[twins.filter(found)[0].as_py()]
        raise InputError(
            f"{files}: {found.true_count:,} ids differ only in leading zeros or case, such as "
            f"{mine.as_py()!r} and {theirs.as_py()!r}. Export both files with the ids as text, spelled alike."
        )


def no_one_in_common(files: str, ids: pa.Array, known: pa.Array, *options: str) -> InputError:
    return InputError(
        f"{files} have no customer in common: one has {listed(ids[:2].to_pylist())}, the other "
        f"{listed(known[:2].to_pylist())}. Choose matching columns.",
        *options,
    )
