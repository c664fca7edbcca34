"""Boosted trees on binned covariates, and their use to pick up what a simpler model has missed."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.estimation.models.layout import take_rows
from surrogate_core.estimation.models.native import lightgbm
from surrogate_core.estimation.programs.trees import LEAF, Trees

BINS = 63
BINNED_ROWS = 20_000
MIN_TESTED_ROWS = 400
HELD_OUT_EVERY = 4
# Small trees; early stopping ends nearly every fit before the last.
MAX_TREES, LEARNING_RATE, PATIENCE = 200, 0.1, 6
LEAVES, LARGE_DATA_LEAVES, LARGE_DATA_ROWS = 8, 16, 50_000
# A leaf holds at least this many customers, and at least one in this many.
MIN_LEAF, LEAF_DIVISOR = 10, 200
# A wrong correction to a nuisance model costs little, so a modest confirmation will do.
CONFIRMING_Z = 1.5


@dataclass(frozen=True, eq=False)
class BinnedTrees:
    trees: Trees

    @classmethod
    def fit(cls, values: Floats, outcome: Floats, weights: Floats, seed: int) -> "BinnedTrees":
        """Rows must be in random order. Those in `held_out(rows)` decide when boosting stops."""
        held, unit = held_out(len(values)), float(outcome.std()) or 1.0
        fitted, checked = (
            lightgbm.Dataset(
                take_rows(values, rows), outcome[rows] / unit, weight=weights[rows] / weights.mean()
            )
            for rows in (~held, held)
        )
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        settings = tree_settings(len(values), seed)
        booster = lightgbm.train(settings, fitted, MAX_TREES, [checked], callbacks=[stop])
        return cls(trees_of(booster, unit))

    def predict(self, values: Floats) -> Floats:
        return self.trees.predict(*values.T)[0]


def trees_of(booster: lightgbm.Booster, unit: float = 1.0) -> Trees:
    """As arrays, which predict several times faster. Each tree has its inner nodes first, then its leaves."""
    text = booster.model_to_string()

    def field(name: str) -> Floats:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), dtype=float)

    leaves = field("num_leaves").astype(int)
    sizes = 2 * leaves - 1
    roots = np.cumsum(sizes) - sizes
    root, first_leaf = np.repeat([roots, roots + leaves - 1], sizes, axis=1)
    inner = np.arange(len(root)) < first_leaf
    feature, (left, right) = np.full(len(root), LEAF), np.zeros((2, len(root)), dtype=int)
    threshold, values = np.zeros((2, len(root)))
    feature[inner], threshold[inner] = field("split_feature"), field("threshold")
    values[~inner] = field("leaf_value") * unit
    for side, name in [(left, "left_child"), (right, "right_child")]:
        # LightGBM writes a leaf's number with its bits inverted.
        child = field(name).astype(int)
        side[inner] = np.where(child < 0, first_leaf[inner] + ~child, root[inner] + child)
    return Trees(roots, feature, threshold, left, right, values[None])


def tree_settings(rows: int, seed: int = 0) -> dict[str, Any]:
    return {
        "learning_rate": LEARNING_RATE,
        "num_leaves": LEAVES if rows < LARGE_DATA_ROWS else LARGE_DATA_LEAVES,
        "min_data_in_leaf": max(MIN_LEAF, rows // LEAF_DIVISOR),
        "max_bin": BINS,
        "bin_construct_sample_cnt": BINNED_ROWS,
        "feature_pre_filter": False,
        # Sparse columns give the same boosted trees, a tenth more slowly.
        "is_enable_sparse": False,
        "seed": seed % 2**31,
        # LightGBM would otherwise choose its layout by a timing, and sums would differ from run to run.
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }


@dataclass(frozen=True, eq=False)
class Correction:
    """Trees that add to a simpler model, or None where they would not help."""

    trees: BinnedTrees | None = None

    def predict(self, values: Floats) -> Floats:
        return np.zeros(len(values)) if self.trees is None else self.trees.predict(values)


def held_out(rows: int) -> Flags:
    return np.arange(rows) % HELD_OUT_EVERY == 0


def fit_correction(
    values: Floats, residual: Floats, weights: Floats, seed: int = 0, least_z: float = CONFIRMING_Z
) -> Correction:
    """Return trees for the residual, if held-out rows confirm them by `least_z` standard errors."""
    if len(values) < MIN_TESTED_ROWS or not np.ptp(residual):
        return Correction()
    trees, held = BinnedTrees.fit(values, residual, weights, seed), held_out(len(values))
    plain = residual[held] - np.average(residual[~held], weights=weights[~held])
    gain = weights[held] * (plain**2 - (residual[held] - trees.predict(values[held])) ** 2)
    return Correction(trees if gain.mean() * np.sqrt(len(gain)) > least_z * gain.std() else None)
