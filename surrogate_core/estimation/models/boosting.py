"""Boosted trees on binned covariates, and their use to pick up what a simpler model has missed."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from surrogate_core.domain.arrays import Flags, Floats

BINS = 63
BINNED_ROWS = 20_000
MIN_CORRECTED_ROWS = 400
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
    booster: lightgbm.Booster
    unit: float

    @classmethod
    def fit(cls, values: Floats, outcome: Floats, weights: Floats, seed: int) -> "BinnedTrees":
        """Rows must be in random order. Those in `held_out(rows)` decide when boosting stops."""
        held, unit = held_out(len(values)), float(outcome.std()) or 1.0
        fitted, checked = (
            lightgbm.Dataset(values[rows], outcome[rows] / unit, weight=weights[rows] / weights.mean())
            for rows in (~held, held)
        )
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        return cls(
            lightgbm.train(tree_settings(len(values), seed), fitted, MAX_TREES, [checked], callbacks=[stop]),
            unit,
        )

    def predict(self, values: Floats) -> Floats:
        return np.asarray(self.booster.predict(values, num_threads=1)) * self.unit


def tree_settings(rows: int, seed: int) -> dict[str, float]:
    return {
        "learning_rate": LEARNING_RATE,
        "num_leaves": LEAVES if rows < LARGE_DATA_ROWS else LARGE_DATA_LEAVES,
        "min_data_in_leaf": max(MIN_LEAF, rows // LEAF_DIVISOR),
        "max_bin": BINS,
        "bin_construct_sample_cnt": BINNED_ROWS,
        "feature_pre_filter": False,
        "seed": seed % 2**31,
        # LightGBM would otherwise choose its layout by a timing, and sums would differ from run to run.
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }


@dataclass(frozen=True, eq=False)
class Correction:
    trees: BinnedTrees | None = None

    def predict(self, values: Floats) -> Floats:
        return np.zeros(len(values)) if self.trees is None else self.trees.predict(values)


def held_out(rows: int) -> Flags:
    return np.arange(rows) % HELD_OUT_EVERY == 0


def fit_correction(
    values: Floats, residual: Floats, weights: Floats, seed: int, least_z: float = CONFIRMING_Z
) -> Correction:
    """Keep the trees only if held-out rows confirm them by `least_z` standard errors."""
    if len(values) < MIN_CORRECTED_ROWS or not np.ptp(residual):
        return Correction()
    trees, held = BinnedTrees.fit(values, residual, weights, seed), held_out(len(values))
    plain = residual[held] - np.average(residual[~held], weights=weights[~held])
    gain = weights[held] * (plain**2 - (residual[held] - trees.predict(values[held])) ** 2)
    return Correction(trees if gain.mean() * np.sqrt(len(gain)) > least_z * gain.std() else None)
