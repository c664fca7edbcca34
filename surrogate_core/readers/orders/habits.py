"""Labels of orders that customers keep to, such as a product category. Each becomes a trait."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.campaign import Habit
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import GAPS, is_one_of
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.orders.leftovers import FEWEST, Leftovers
from surrogate_core.readers.table import Table, flags

MOST_HABITS = 8
# This share of orders must have a label, and lack it, both early and late. An offer's own mark fails that.
COMMON = 0.03
# A column must differ between the orders of this share of repeat buyers.
VARYING = 0.05
# The least correlation between two orders of one customer, and its least number of standard errors.
LOYALTY, SURE = 0.05, 4.0


def find_habits(sales: Leftovers) -> tuple[Habit, ...]:
    """Return the labels that tell customers apart best. Neither arms nor outcomes have a say."""
    found = {
        Habit(column, label): spread
        for column in sales.of_kind("category")
        for label, spread in _kept_to(sales, column)
    }
    return tuple(sorted(found, key=lambda habit: -found[habit])[:MOST_HABITS])


def rows_of_habits(table: Table, habits: Sequence[Habit]) -> dict[Habit, Flags]:
    """Return the rows that have each habit's label."""
    rows = {}
    for name in dict.fromkeys(habit.column for habit in habits):
        if (column := table.find(name)) is None:
            raise InputError(
                f"{table.name} has no column {name!r}, from which the test's customers got traits. "
                "Export the orders with it."
            )
        words, codes = words_of(table, column)
        for habit in (each for each in habits if each.column == name):
            rows[habit] = flags(pc.equal(pc.utf8_lower(words), pc.utf8_lower(habit.label)))[codes]
            # Under a new name, no customer would seem to have the habit.
            if not rows[habit].any():
                raise InputError(
                    f"{table.name}, column {column!r}: no order has {habit.label!r}, from which the test's "
                    "customers got a trait. If it was renamed, give it its earlier name."
                )
    return rows


def _kept_to(sales: Leftovers, column: str) -> Iterator[tuple[str, float]]:
    """Each label that customers keep to, with the variance of its share among them."""
    words, codes = words_of(sales.table, column)
    labels = pc.utf8_lower(words).dictionary_encode().indices.to_numpy()[codes]
    filled = ~is_one_of(words, GAPS)[codes]
    _, first, order = np.unique(sales.order, return_index=True, return_inverse=True)
    # What stands alike on all of a customer's orders may be today's value, which the offer can have changed.
    each = pd.DataFrame({"order": order, "label": labels})[filled].groupby(sales.customer[filled]).nunique()
    if not (each["label"][each["order"] > 1] > 1).mean() > VARYING:
        return
    customer, time = pd.factorize(sales.customer[first])[0], sales.time[first]
    early, late = time <= np.quantile(time, 0.25), time >= np.quantile(time, 0.75)
    rows = np.bincount(labels[filled])
    common = np.flatnonzero(rows >= COMMON * len(first))
    # Of two labels, one says it all.
    for label in common[:1] if np.count_nonzero(rows) == 2 and filled.all() else common:
        has = np.bincount(order, labels == label) > 0
        lasting = all(COMMON <= has[when].mean() <= 1 - COMMON for when in (early, late))
        # A trait's name quotes its label, which must therefore be no one customer's own.
        shared = len(np.unique(customer[has])) >= FEWEST
        if lasting and shared and (spread := _spread(has, customer)):
            yield words[codes[np.argmax(labels == label)]].as_py(), spread


def _spread(has: Flags, customer: Ints) -> float:
    """The covariance between two orders of one customer, or 0 if it is small or may be chance."""
    centred, orders = has - has.mean(), np.bincount(customer)
    pairs = max(int((orders * (orders - 1)).sum()), 1)
    covariance = float(((np.bincount(customer, centred) ** 2).sum() - centred @ centred) / pairs)
    return covariance * bool(covariance > has.var() * max(LOYALTY, SURE / np.sqrt(pairs / 2)))
