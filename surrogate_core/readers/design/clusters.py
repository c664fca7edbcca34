"""Find the groups, such as stores or households, that were randomized as wholes."""

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import NONE
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.numbers import GAPS, is_one_of
from surrogate_core.readers.design.names import says
from surrogate_core.readers.table import Table, same_values

# Groups may mix arms this much of what chance would give, since a few customers move or are mislabelled.
MIXING = 0.1
# The chance, had single customers been drawn, of groups this pure; and had the finer groups been drawn.
LOG_CHANCE, LOG_CHANCE_IF_COARSER = np.log(1e-6), np.log(1e-3)
# Most columns show within these rows that they mix arms.
FIRST_ROWS, ENOUGH_PAIRS = 20_000, 200
PLACES = (
    r"store|shop|outlet|branch|filiale|site\b|location|region|city|town|market\b|dma\b|geo|district|"
    r"zip|post ?code|"
    r"school|class\b|clinic|hospital|village|household|account|company|org|team|office|restaurant|cluster"
)


def group_codes(table: Table, column: str) -> Ints:
    """Numbered by the sorted values, whatever the row order. A blank is -1."""
    text = table.text(column)
    codes, filled = same_values(text)
    labels = text.take(np.unique(codes, return_index=True)[1])
    keys = np.array([label.casefold() for label in labels.to_pylist()], dtype=object)
    ranks = np.where(is_one_of(labels, GAPS), -1, np.argsort(np.argsort(keys)))
    return np.where(filled, ranks[codes], -1)


def as_clusters(codes: Ints) -> Ints:
    """A customer without a group is a group of one."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def find_clusters(table: Table, columns: list[str], treated: Flags, ignored: tuple[str, ...]) -> str | None:
    """Where groups nest, the widest whose purity chance cannot explain."""
    pure = {}
    for column in columns:
        if not _mixes_at_once(table.cells[column].slice(0, FIRST_ROWS), treated[:FIRST_ROWS]):
            codes = group_codes(table, column)
            if _could_be_the_unit(column, codes, treated) and _mixing(codes, treated) <= MIXING:
                pure[column] = codes
    found, units, bar = None, np.arange(len(treated)), LOG_CHANCE
    for column in sorted(
        pure, key=lambda name: (-len(np.unique(as_clusters(pure[name]))), not _named(name), name)
    ):
        codes = pure[column]
        if _log_chance(codes[units], treated[units]) < bar:
            if not _named(column) and _in_order_of_arm(table, column, treated):
                if column in ignored:
                    continue
                raise AmbiguityError(
                    f"{table.name}: low values of {column!r} are all in one arm and high values in "
                    "the other. If "
                    "they decided who was treated, this was no randomized test and its effect cannot be "
                    "estimated. Otherwise, does the column number groups that were drawn at random?",
                    "cluster-column",
                    column,
                    (column, NONE),
                )
            found, bar = column, LOG_CHANCE_IF_COARSER
            units = np.unique(as_clusters(codes), return_index=True)[1]
    return found


def _named(column: str) -> bool:
    return says(column, rf"{PLACES}|bucket|id\b")


def _mixes_at_once(cells: pa.ChunkedArray, treated: Flags) -> bool:
    codes, values = pd.factorize(cells.to_pandas())
    if len(values) < 2:
        return False
    # The commonest value may be a blank.
    codes[codes == np.bincount(codes[codes >= 0]).argmax()] = -1
    return (
        int(np.count_nonzero(codes >= 0)) - len(values) > ENOUGH_PAIRS
        and _mixing(codes, treated) > 5 * MIXING
    )


def _could_be_the_unit(column: str, codes: Ints, treated: Flags) -> bool:
    """A column with one value for a whole arm, such as a coupon code, only restates the arm."""
    fewest = min(len(np.unique(codes[arm & (codes >= 0)])) for arm in (treated, ~treated))
    return fewest >= (
        1 if says(column, PLACES) and not says(column, "treat|control|test|arm|group|offer|code") else 2
    )


def _mixing(codes: Ints, treated: Flags) -> float:
    """The arm's variance within groups, over what it would be had customers been drawn one by one."""
    sizes, sums = np.bincount(codes[codes >= 0]), np.bincount(codes[codes >= 0], treated[codes >= 0])
    expected = (sizes - 1).clip(0).sum() * treated.var()
    return float(np.sum(sums - sums**2 / sizes.clip(1)) / expected) if expected else 0.0


def _log_chance(codes: Ints, treated: Flags) -> float:
    sizes, share = np.bincount(codes[codes >= 0]), treated.mean()
    sizes = sizes[sizes > 1]
    return float(np.logaddexp(sizes * np.log(share), sizes * np.log1p(-share)).sum())


def _in_order_of_arm(table: Table, column: str, treated: Flags) -> bool:
    values = pd.to_numeric(table.text(column).to_pandas(), errors="coerce")
    one, other = values[treated], values[~treated]
    return bool(one.min() > other.max() or one.max() < other.min())
