"""Tables of customers are stored column by column, where NumPy is several times faster on few columns."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from surrogate_core.domain.arrays import Flags, Floats, Ints

# Small enough for a chunk's columns to stay in the processor's cache.
CHUNK_ROWS, CHUNK_CELLS = 16_384, 2**21


def chunks(rows: int, width: int = 1) -> Iterator[slice]:
    size = min(CHUNK_ROWS, CHUNK_CELLS // width + 1)
    return (slice(start, start + size) for start in range(0, max(rows, 1), size))


def cuts_below(cuts: Floats, values: Floats) -> Ints:
    """As `np.searchsorted`, whose branches make it three times slower on shuffled values."""
    halvings = len(cuts).bit_length()
    padded, places = np.full(2**halvings, np.inf), np.zeros(len(values), dtype=np.intp)
    padded[: len(cuts)] = cuts
    for rows in chunks(len(values)):
        own, place = values[rows].astype(float), places[rows]
        for step in 2 ** np.arange(halvings)[::-1]:
            place += step * ~(own <= padded[step - 1 :].take(place))
    return places.clip(max=len(cuts), out=places)


def side_by_side(*parts: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    """From single columns and from tables."""
    return np.vstack([part.T for part in parts], dtype=dtype).T


def take_rows(table: np.ndarray, rows: Ints | Flags | slice) -> np.ndarray:
    """Flags that are all set, like a slice, make no copy."""
    if isinstance(rows, slice):
        return table[rows]
    if rows.dtype == bool:
        return table if rows.all() else table.T.compress(rows, axis=-1).T
    return table.T.take(rows, axis=-1).T
