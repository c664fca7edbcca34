"""Kinds of customer that a test lacks although each trait is in its range, as when it was a send's list."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrogate_core.checks.drift import decimals_for
from surrogate_core.checks.scope import JUDGED_ROWS, Hole, Scope, level_marks

QUANTILES = np.r_[0.002, 0.02, np.arange(1, 20) / 20, 0.98, 0.998]
# A hole has at most this share of the customers that it would have if the traits were unrelated.
EMPTY, LEAVES, FEWEST, SHUFFLES = 0.15, 80, 10, 4


def holes_in(covariates: pd.DataFrame) -> tuple[Hole, ...]:
    """Return each number's two ends, and the boxes where a tree tells the customers from shuffled ones."""
    from sklearn.tree import DecisionTreeClassifier

    covariates, rng = covariates[:: SHUFFLES * len(covariates) // JUDGED_ROWS + 1], np.random.default_rng(0)
    names = [name for name in covariates.columns if covariates[name].nunique() > 1]
    if not names:
        return ()
    steps, codes = zip(*(_coded(covariates[name]) for name in names), strict=True)
    sizes = np.array([len(each) + (each.dtype.kind == "f") for each in steps])
    shuffled = np.column_stack([rng.permutation(np.tile(each, SHUFFLES)) for each in codes])
    rows = np.vstack([np.column_stack(codes), shuffled])
    model = DecisionTreeClassifier(max_leaf_nodes=LEAVES, min_samples_leaf=FEWEST * SHUFFLES, random_state=0)
    tree = model.fit(rows, np.arange(len(rows)) >= len(covariates)).tree_

    def side(place: int, first: int, last: int) -> Scope:
        if steps[place].dtype.kind != "f":
            return Scope(names[place], None, None, level_marks(steps[place][first : last + 1]), 0, False)
        ends = [None, *steps[place].tolist(), None]
        return Scope(names[place], ends[first], ends[last + 1], None, 0, False)

    def empty(node: int, box: dict[int, tuple[int, int]]) -> Iterator[Hole]:
        place, (real, made) = tree.feature[node], tree.value[node][0]
        if real <= EMPTY * made / SHUFFLES:
            yield tuple(side(each, *ends) for each, ends in box.items())
        elif place >= 0:
            (first, last), cut = box.get(place, (0, sizes[place] - 1)), int(np.floor(tree.threshold[node]))
            yield from empty(tree.children_left[node], box | {place: (first, cut)})
            yield from empty(tree.children_right[node], box | {place: (cut + 1, last)})

    numbers = [place for place, each in enumerate(steps) if each.dtype.kind == "f"]
    return (*((side(at, end, end),) for at in numbers for end in (0, sizes[at] - 1)), *empty(0, {}))


def _coded(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return a number's cuts, which are no customer's value, or a category's levels; and each row's place."""
    if not pd.api.types.is_numeric_dtype(column):
        codes, levels = pd.factorize(column, sort=True)
        return levels.to_numpy(object), codes.clip(0)
    known = column.dropna().to_numpy()
    unit = 10.0 ** -(decimals_for(known) + 1)
    rounded = np.quantile(known, QUANTILES) / unit
    cuts = (
        np.unique([np.floor(rounded[0]) - 1, *np.floor(rounded[1:-1]), np.ceil(rounded[-1])]) + 0.5
    ) * unit
    return cuts.round(12), np.searchsorted(cuts, column.fillna(np.median(known)))
