"""Refuse ids that fail to match the log's, since they would pass for customers who never ordered."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.table import listed


def refuse_respelled(log: OrderLog, ids: pa.Array, customer: Ints, where: str) -> None:
    """`customer` is each id's place in the log, and `where` names the ids' file and column."""
    files = f"{where} and {log.name} ({log.columns.customer!r})"
    spare = np.ones(len(log.keys), dtype=bool)
    spare[customer[customer != BLANK]] = False
    refuse_twins(files, ids.filter(customer == BLANK), log.ids.filter(spare))


def refuse_twins(files: str, unmatched: pa.Array, others: pa.Array) -> None:
    """Of each file's ids that the other lacks."""
    loose, loose_log = (pc.utf8_ltrim(pc.utf8_lower(ids), "0") for ids in (unmatched, matching_keys(others)))
    twins = pc.index_in(loose, loose_log)
    if twins.null_count < len(twins):
        found = twins.is_valid()
        mine, theirs = unmatched.filter(found)[0], others[twins.filter(found)[0].as_py()]
        count = len(twins) - twins.null_count
        # Among many case-sensitive ids, a few differ only in case by chance.
        if count > 0.01 * len(unmatched):
            raise InputError(
                f"{files}: {count:,} ids differ only in leading zeros or case, such as {mine.as_py()!r} and "
                f"{theirs.as_py()!r}. Export both files with the ids as text, spelled alike."
            )


def no_one_in_common(log: OrderLog, ids: pa.Array, where: str, *options: str) -> InputError:
    return InputError(
        f"{where} and {log.name} ({log.columns.customer!r}) have no customer in common: one has "
        f"{listed(ids[:2].to_pylist())}, the other {listed(log.ids[:2].to_pylist())}. "
        "Choose matching columns.",
        *options,
    )
