"""Ask about a second id that gives the test's customers orders which their own id does not."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import Reply
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.cells.numbers import is_one_of, matches
from surrogate_core.readers.orders.identifiers import NO_ID, words_of
from surrogate_core.readers.orders.leftovers import FEWEST, MATERIAL, Leftovers
from surrogate_core.readers.orders.lines import Lines
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.table import Table, flags


def ask_about_links(
    table: Table, lines: Lines, sales: Leftovers, assigned: Flags, groups: Table | None
) -> None:
    """`assigned` marks the log's customers who are in the group list, `groups`."""
    anonymous = lines.customer == BLANK
    own = ~anonymous & assigned[lines.customer]
    if lines.order is not None and anonymous.any():
        # An order's later lines may leave its customer blank.
        anonymous &= (lines.order == BLANK) | ~pd.Index(lines.order).isin(lines.order[~anonymous])
    for column in sales.spare:
        # Strangers may share a name or a postcode with a customer, but no e-mail address.
        is_address = matches(sales.table.head().text(column), r"^\S+@\S+$").mean() > 0.5
        others = anonymous | (is_address & ~own & (lines.customer != BLANK))
        if others.sum() < max(FEWEST, MATERIAL * own.sum()) or not _names_customers(sales, column):
            continue
        words, codes = words_of(table, column)
        keys, filled = matching_keys(words), ~is_one_of(words, NO_ID)
        linked = flags(pc.is_in(keys, keys.take(np.unique(codes[own]))))
        shared = {name: _among(keys, groups, name) for name in groups.columns} if groups else {}
        listed = [name for name, found in shared.items() if found[linked & filled].mean() > 0.5][:1]
        linked = linked | np.any([shared[name] for name in listed], axis=0)
        if (lost := int((others & (linked & filled)[codes]).sum())) >= max(FEWEST, MATERIAL * own.sum()):
            raise sales.question(
                column,
                f"it shows that {lost:,} more rows are orders of the test's customers than "
                f"{sales.columns.customer!r} does, as when people buy as guests."
                + " To count them, add this column to the group list."
                * (not listed),
                *(Reply("customer", name, f"Know the customers by {name!r}") for name in listed),
            )


def _names_customers(sales: Leftovers, column: str) -> bool:
    """Whether each value belongs to one customer, and most customers have one value."""
    text = sales.table.text(column)
    filled = ~is_one_of(text, NO_ID)
    pairs = pd.DataFrame({"value": words_of(sales.table, column)[1], "customer": sales.customer})[filled]
    pairs = pairs.drop_duplicates()
    values, customers = pairs.nunique()
    return bool(len(pairs) >= FEWEST and values > 0.98 * len(pairs) and customers > 0.7 * len(pairs))


def _among(keys: pa.Array, groups: Table, column: str) -> Flags:
    return flags(pc.is_in(keys, matching_keys(groups.text(column)).combine_chunks()))
