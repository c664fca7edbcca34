"""Leave earlier audiences out of a new one. An id that fails to match would be sent the offer twice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.choices import UNDECIDED, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.project.spreadsheet import unescaped
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.cells.numbers import read_flags
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import listed

# Fewer strangers than this may just be people who never ordered.
FEW = 10


class Skipped:
    """Each audience's targets, held out or not, and everyone in any other list."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._lists = [_read(source) for source in sources]
        self._keys = pd.Index(np.concatenate([np.empty(0, object), *(keys for _, keys in self._lists)]))
        self._keys = self._keys.unique()
        self._found = np.zeros(len(self._keys), bool)

    def __bool__(self) -> bool:
        return bool(len(self._keys))

    def rows_to_keep(self, ids: pa.Array) -> Ints:
        places = self._keys.get_indexer(matching_keys(ids).to_pandas().astype(object))
        self._found[places[places >= 0]] = True
        return np.flatnonzero(places < 0)

    def account(self, kept: pa.ChunkedArray, whole_log: bool) -> list[str]:
        """Notes once all are read. A list of customers may be all new, but a whole log holds earlier ones."""
        if not self._lists:
            return ["No earlier audience is left out, so anyone who has had the offer may get it again."]
        notes = [f"Left out {self._found.sum():,} customers of earlier audiences."]
        for name, keys in self._lists:
            missed = keys[~self._found[self._keys.get_indexer(keys)]]
            if not len(missed):
                continue
            _refuse_unpadded(name, pa.array(missed, pa.large_string()), kept)
            if whole_log and len(missed) == len(keys) >= FEW:
                raise InputError(
                    f"{name} and the order log have no customer in common: one has {listed(missed[:2])}, "
                    f"the other {listed(kept[:2].to_pylist())}. Use the same ids in both.",
                    "skip",
                )
            notes.append(f"{name}: {len(missed):,} of its {len(keys):,} are not among these customers.")
        return notes


def _read(source: Source) -> tuple[str, pd.Index]:
    table = read_table(source)
    column = (
        table.columns[0]
        if len(table.columns) == 1
        else suggest_roles(table, Roles(), assignments=True).customer
    )
    ids = pd.Series(read_ids(table, column or table.require("customer_id")), dtype="str")
    if (target := table.find("target")) is not None:
        ids = ids[read_flags(table, target, UNDECIDED.formats)]
    return table.name, pd.Index(matching_keys(pa.array(unescaped(ids))).to_pandas(), dtype=object).unique()


def _refuse_unpadded(name: str, missed: pa.Array, kept: pa.ChunkedArray) -> None:
    twins = kept.filter(pc.is_in(pc.utf8_ltrim(kept, "0"), pc.utf8_ltrim(missed, "0")))
    if len(twins):
        raise InputError(
            f"{name} spells {len(twins):,} customers, such as {twins[0].as_py()!r}, with other leading "
            "zeros, so they would not be left out. Use files that no spreadsheet has saved.",
            "skip",
        )
