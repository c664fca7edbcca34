"""Find the groups, such as stores or households, that were randomized as wholes."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import NONE
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.numbers import GAPS, is_one_of
from surrogate_core.readers.design.names import WAVES, says
from surrogate_core.readers.table import Table, same_values

# Groups may mix arms this much of what chance would give, since a few customers move or are mislabelled.
MIXING = 0.1
# Among this many groups, more may stray (about 8% of customers): few else would mix so little.
MANY_GROUPS, MIXING_OF_MANY = 16, 0.3
# A number whose order says this much about the arm decided it, and is no label.
ORDERED = 0.5
# Joins two columns that name a group together, as a region and a store's number within it do.
AND = " + "
# Pairs grow with the square of the columns, so only this many are tried, places first.
MOST_PAIRED = 24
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


def parts_of(table: Table, name: str) -> list[str]:
    return [table.require(part) for part in ([name] if table.find(name) else name.split(AND))]


def unit_codes(table: Table, name: str, treated: Flags) -> Ints:
    """The groups of one column or of two. A catch-all such as "online", with both arms, is no group."""
    first, *others = parts_of(table, name)
    codes = group_codes(table, first)
    for other in others:
        codes = crossed(codes, group_codes(table, other))
    if others or codes.max() < MANY_GROUPS:
        return codes
    largest = codes == np.bincount(codes[codes >= 0]).argmax()
    worded = any(letter.isalpha() for letter in table.text(first)[int(largest.argmax())].as_py())
    mixed = treated[largest].var() > MIXING_OF_MANY * treated.var()
    return np.where(largest, -1, codes) if worded and mixed else codes


def as_clusters(codes: Ints) -> Ints:
    """A customer without a group is a group of one."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def crossed(one: Ints, other: Ints) -> Ints:
    """A code for each pair of two groupings' codes; -1 where either is blank."""
    both = np.unique(one * (other.max() + 1) + other, return_inverse=True)[1]
    return np.where((one < 0) | (other < 0), -1, both)


def group_means(codes: Ints, values: Floats | Flags) -> Floats:
    """For each row, the mean of the values in its group."""
    return np.asarray((np.bincount(codes, values) / np.bincount(codes).clip(1))[codes])


def find_clusters(table: Table, columns: list[str], treated: Flags, ignored: tuple[str, ...]) -> str | None:
    """Where groups nest, the widest whose purity chance cannot explain."""
    pure, leaky = {}, {}
    for column in columns:
        if not _mixes_at_once(table.cells[column].slice(0, FIRST_ROWS), treated[:FIRST_ROWS]):
            codes = unit_codes(table, column, treated)
            if not _could_be_the_unit(column, codes, treated):
                continue
            if (mixing := _mixing(codes, treated)) <= MIXING:
                pure[column] = codes
            elif mixing <= MIXING_OF_MANY and _labels_many_groups(table, column, codes, treated):
                leaky[mixing, column] = codes
    # A trait of the groups mixes a little too, so leaky groups are a last resort, and only the purest.
    if leaky and not any(_log_chance(codes, treated) < LOG_CHANCE for codes in pure.values()):
        pure = {min(leaky)[1]: leaky[min(leaky)]}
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
    return found or _find_pair(table, [column for column in columns if column not in pure], treated)


def _labels_many_groups(table: Table, column: str, codes: Ints, treated: Flags) -> bool:
    if len(np.unique(codes)) < MANY_GROUPS or says(column, WAVES):
        return False
    if says(column, PLACES):
        return True
    values = pd.to_numeric(table.text(column).to_pandas(), errors="coerce")
    order = values.rank().fillna(0).to_numpy() if values.nunique() > 1 else codes
    return bool(abs(np.corrcoef(order, treated)[0, 1]) < ORDERED)


def _find_pair(table: Table, columns: list[str], treated: Flags) -> str | None:
    """One of the two must be a place: two plain traits that fix the arm are a rule, and no draw."""
    columns = sorted(columns, key=lambda name: (not says(name, PLACES), name))[:MOST_PAIRED]
    pairs = [pair for pair in combinations(columns, 2) if says(pair[0], PLACES)]
    if not pairs:
        return None
    first = {name: pd.factorize(table.cells[name].slice(0, FIRST_ROWS).to_pandas())[0] for name in columns}
    found = {}
    for one, other in pairs:
        if _mixing(crossed(first[one], first[other]), treated[:FIRST_ROWS]) > MIXING:
            continue
        parts = group_codes(table, one), group_codes(table, other)
        # A column that restates the arm would make pure groups of any other.
        if min(_mixing(part, treated) for part in parts) <= MIXING_OF_MANY:
            continue
        codes, name = crossed(*parts), f"{one}{AND}{other}"
        if _mixing(codes, treated) <= MIXING and _log_chance(codes, treated) < LOG_CHANCE:
            found[name] = codes.max()
    return min(found, key=found.__getitem__, default=None)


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
