"""A log's customers and order ids as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Ints
from surrogate_core.readers.cells.ids import ROUNDED_ID, is_cut, is_rounded, matching_keys
from surrogate_core.readers.cells.numbers import is_one_of
from surrogate_core.readers.orders.database import connect
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.table import PADDING, Table, as_text, distinct

NO_ID = (
    *("", "null", "nan", "n/a", "#n/a", "<na>", "\\n", "-", "none", "(none)", "(not set)", "not set"),
    *("undefined", "unknown", "guest", "anonymous"),
)
NO_PARENT = (*NO_ID, "0", "0.0")
_STEP = 250_000
# Customer 0 stands for all guests if it has this many rows, and this many times anyone else's.
_GUEST_ROWS, _GUEST_RATIO = 20, 3


def words_of(table: Table, column: str) -> tuple[pa.Array, Ints]:
    """Like `distinct`, trimming each value once and not in every row; trimmed values may repeat."""
    cells = table.cells[column]
    words, codes = distinct(cells if table.holds_text(column) and not cells.null_count else as_text(cells))
    return pc.utf8_trim(words, PADDING), codes


def read_customers(table: Table, column: str, guest: str | None) -> tuple[pa.Array, pa.Array, Ints]:
    """Each customer's id as first spelled, its matching key, and every row's place among them."""
    words, codes = words_of(table, column)
    table.refuse(column, (is_rounded(words) | is_cut(words))[codes], ROUNDED_ID)
    named = ~is_one_of(words, NO_ID if guest is None else (*NO_ID, guest))
    if (zero := is_one_of(words, ("0", "0.0", "-1"))).any():
        rows = np.bincount(codes)
        named &= ~(zero & (rows >= max(_GUEST_ROWS, _GUEST_RATIO * rows[named & ~zero].max(initial=0))))
    encoded = matching_keys(words.filter(named)).dictionary_encode()
    places = np.full(len(words), BLANK, np.int32)
    places[named] = encoded.indices.to_numpy()
    _, first = np.unique(places[named], return_index=True)
    return words.filter(named).take(first), encoded.dictionary, places[codes]


def order_hashes(table: Table, column: str, blanks: tuple[str, ...] = NO_ID) -> Ints:
    """A dictionary of millions of ids would take more memory than the log itself.

    Two ids with one hash would merge only if they belonged to the same customer.
    """
    hashes = np.empty(len(table), np.int64)
    with connect() as database:
        for begin in range(0, len(table), _STEP):
            part = table.rows(begin, _STEP)
            ids = part.text(column)
            part.refuse(column, is_rounded(ids), ROUNDED_ID)
            keys = pa.table({"id": ids})
            # A column with gaps often comes as 1001.0 beside the other's 1001.
            bare = "CASE WHEN ends_with(id, '.0') THEN id[:-3] ELSE id END"
            hashed = database.from_arrow(keys).select(f"(hash({bare}) >> 1)::BIGINT AS hashed")
            hashes[begin : begin + _STEP] = np.where(
                is_one_of(ids, blanks), BLANK, hashed.fetchnumpy()["hashed"]
            )
    return hashes
