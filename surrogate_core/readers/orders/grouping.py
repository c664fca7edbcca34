"""Arithmetic on rows that are numbered by their order."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.readers.orders.states import BLANK


def all_repeat(values: Floats, order: Ints) -> bool:
    """Whether some order has several amounts, and no order has different ones."""
    filled = values > 0
    if not filled.any():
        return False
    values, order = values[filled], order[filled]
    return bool(np.bincount(order).max() > 1 and (per_order(values, order)[order] == values).all())


def once_each(values: Floats, order: Ints) -> Floats:
    """Keep each order's first positive value, and its refunds."""
    positive = np.flatnonzero(values > 0)
    _, first = np.unique(order[positive], return_index=True)
    kept = values.copy()
    kept[np.delete(positive, first)] = 0
    return kept


def numbered(order: Ints | None, rows: int) -> Ints:
    """Numbers from 0 with none skipped. A row without an order id is an order of its own."""
    if order is None:
        return np.arange(rows)
    order = np.where(order == BLANK, -1 - np.arange(rows), order)
    # An order's rows are usually together, so each run is looked up once.
    begins = np.flatnonzero(np.r_[True, order[1:] != order[:-1]])
    return np.repeat(pd.factorize(order[begins])[0], np.diff(begins, append=rows))


def fill_down(values: Ints, blank: Flags, order: Ints) -> Ints:
    """Exports often give an order's details on one of its rows only."""
    if not blank.any():
        return values
    known = np.full(order.max() + 1, values[blank.argmax()])
    known[order[~blank]] = values[~blank]
    return np.where(blank, known[order], values)


def split_by(order: Ints, values: Ints) -> Ints:
    if (per_order(values, order)[order] == values).all():
        return order
    return pd.factorize(order * (int(values.max()) + 2) + values + 1)[0]


def per_order(values: np.ndarray, order: Ints) -> np.ndarray:
    """The value on one of each order's rows."""
    picked = np.empty(order.max() + 1, values.dtype)
    picked[order] = values
    return picked


def least(values: Ints, order: Ints) -> Ints:
    least = per_order(values, order)
    np.minimum.at(least, order, values)
    return least


def sums(values: Floats, order: Ints) -> Floats:
    return np.asarray(np.bincount(order, values), dtype=float)
