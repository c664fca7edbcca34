"""Who trains and who is held out. It depends on the seed and on who the customers are, never on row order."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.estimation.models.features import by_name

FOLDS = 5
# The paper's split.
HELD_OUT_SHARE = 0.3


def shuffled_order(covariates: pd.DataFrame, tie_breakers: list[np.ndarray | pa.Array], seed: int) -> Ints:
    """Sort by content, then shuffle."""
    columns = [covariates[name] for name in by_name(covariates)]
    keys = [
        pd.factorize(each, sort=True)[0] if each.dtype.kind == "O" else each.to_numpy() for each in columns
    ]
    table = pa.table({str(place): key for place, key in enumerate([*keys, *tie_breakers])})
    by_content = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return _shuffled(by_content.to_numpy().astype(int), seed)


def tie_break_order(ids: Texts | pd.Series, seed: int) -> Ints:
    """Each customer's place in a seeded shuffle of the ids."""
    by_id = pc.sort_indices(pa.chunked_array(pa.array(pd.Series(ids, dtype="str"))).combine_chunks())
    places = np.empty(len(ids), int)
    places[_shuffled(by_id.to_numpy(), seed)] = np.arange(len(ids))
    return places


def folds_by_arm(treated: Flags, cluster: Ints | None = None) -> Ints:
    """Deal shuffled customers, or whole clusters, to the folds, arm by arm."""
    treated, members = _randomized_units(treated, cluster)
    fold = np.empty(len(treated), dtype=np.int8)
    fold[np.argsort(treated, kind="stable")] = np.arange(len(treated)) % FOLDS
    return fold[members]


def held_out_sets(treated: Flags, cluster: Ints | None, splits: int | None, seed: int) -> list[Ints]:
    """The five folds, or 70/30 splits. Every four splits go once round a shuffle, so they cover everyone."""
    if splits is None:
        fold = folds_by_arm(treated, cluster)
        return [np.flatnonzero(fold == label) for label in range(FOLDS)]
    treated, members = _randomized_units(treated, cluster)
    rng = np.random.default_rng([seed, 1])
    places = [_places_in_arm(treated, rng)[members] for _ in range(-(-splits // 4))]
    return [
        np.flatnonzero((places[split // 4] - split % 4 / 4) % 1 < HELD_OUT_SHARE).astype(np.int32)
        for split in range(splits)
    ]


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
