"""Who trains and who is held out. It depends on the seed and on who the customers are, never on row order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.estimation.models.ordering import by_content, level_sizes

FOLDS = 5
# The paper's split.
HELD_OUT_SHARE = 0.3
# In a small test the luck of one deal moves the list, so deals are averaged until they hold so many rows.
STEADY_ROWS, MOST_DEALS = 12_000, 4


def shuffled_order(
    covariates: pd.DataFrame, tie_breakers: list[np.ndarray | pa.Array], seed: int = 0
) -> Ints:
    """Sort the rows by content, then shuffle them. Category labels decide only where nothing else does."""
    columns = [covariates[name] for name in by_content(covariates)]
    keys = [level_sizes(each) if each.dtype.kind == "O" else each.to_numpy() for each in columns]
    labels = [pa.array(each.astype("str")) for each in columns if each.dtype.kind == "O"]
    table = pa.table({str(place): key for place, key in enumerate([*keys, *tie_breakers, *labels])})
    rows = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return _shuffled(rows.to_numpy().astype(int), seed)


def tie_break_order(ids: Texts | pd.Series, seed: int) -> Ints:
    """Each customer's place in a seeded shuffle of the ids."""
    by_id = pc.sort_indices(pa.chunked_array(pa.array(pd.Series(ids, dtype="str"))).combine_chunks())
    places = np.empty(len(ids), int)
    places[_shuffled(by_id.to_numpy(), seed)] = np.arange(len(ids))
    return places


def folds_by_arm(treated: Flags, cluster: Ints | None = None, seed: int = 0) -> Ints:
    """Deal customers, or whole clusters, to the folds at random, arm by arm."""
    treated, members = _randomized_units(treated, cluster)
    fold = np.empty(len(treated), dtype=np.int8)
    order = _shuffled(np.arange(len(treated)), seed)
    fold[order[np.argsort(treated[order], kind="stable")]] = np.arange(len(treated)) % FOLDS
    return fold[members]


def held_out_sets(treated: Flags, cluster: Ints | None, splits: int | None, seed: int) -> list[Ints]:
    """The five folds, or 70/30 splits. Every four splits go once round a shuffle, so they cover everyone."""
    if splits is None:
        fold = folds_by_arm(treated, cluster, seed)
        return [np.flatnonzero(fold == label) for label in range(FOLDS)]
    treated, members = _randomized_units(treated, cluster)
    rng = np.random.default_rng([seed, 1])
    places = [_places_in_arm(treated, rng)[members] for _ in range(-(-splits // 4))]
    return [
        np.flatnonzero((places[split // 4] - split % 4 / 4) % 1 < HELD_OUT_SHARE).astype(np.int32)
        for split in range(splits)
    ]


def further_folds(treated: Flags, cluster: Ints | None, seed: int) -> list[Ints]:
    """Return the held-out sets of further deals into five folds, of which a smaller test gets more."""
    deals = min(MOST_DEALS, -(-STEADY_ROWS // len(treated)))
    treated, members = _randomized_units(treated, cluster)
    rng = np.random.default_rng([seed, 3])
    folds = [(_places_in_arm(treated, rng) * FOLDS).astype(int)[members] for _ in range(deals - 1)]
    return [rows for fold in folds for label in range(FOLDS) if len(rows := np.flatnonzero(fold == label))]


def _shuffled(order: Ints, seed: int) -> Ints:
    return order[np.random.default_rng(seed).permutation(len(order))]


def _randomized_units(treated: Flags, cluster: Ints | None) -> tuple[Flags, Ints | slice]:
    """Each unit's arm, and each customer's unit."""
    return (treated, slice(None)) if cluster is None else (np.bincount(cluster, treated) > 0, cluster)


def _places_in_arm(treated: Flags, rng: np.random.Generator) -> Floats:
    places = np.empty(len(treated))
    for arm in (treated, ~treated):
        places[arm] = (rng.permutation(arm.sum()) + 0.5) / arm.sum()
    return places
