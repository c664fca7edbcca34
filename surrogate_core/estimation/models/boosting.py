"""Boosted trees on binned covariates, and their use to pick up what a simpler model has missed."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from surrogate_core.domain.arrays import Flags, Floats

BINS = 63
BINNED_ROWS = 20_000
MIN_CORRECTED_ROWS = 400
HELD_OUT_EVERY = 4
# Small trees at scikit-learn's default rate; early stopping ends nearly every fit before the last.
MAX_TREES, LEARNING_RATE, PATIENCE = 200, 0.1, 6
LEAVES, LARGE_DATA_LEAVES, LARGE_DATA_ROWS = 8, 16, 50_000
# A leaf holds at least this many customers, and at least one in this many.
MIN_LEAF, LEAF_DIVISOR = 10, 200
# A wrong correction to a nuisance model costs little, so a modest confirmation will do.
CONFIRMING_Z = 1.5


class BinnedTrees:
    """Rows must be in random order. Those in `held_out(rows)` decide when boosting stops."""

    def __init__(self, values: Floats, outcome: Floats, weights: Floats, seed: int) -> None:
        # scikit-learn bins weighted data a hundred times more slowly than it fits the trees.
        self._edges = [_edges(column) for column in values[:BINNED_ROWS].T]
        bins, held, weights = self._binned(values), held_out(len(values)), weights / weights.mean()
        self._unit = outcome.std() or 1.0
        self._trees = HistGradientBoostingRegressor(
            max_iter=MAX_TREES,
            learning_rate=LEARNING_RATE,
            max_leaf_nodes=LEAVES if len(values) < LARGE_DATA_ROWS else LARGE_DATA_LEAVES,
            min_samples_leaf=max(MIN_LEAF, len(values) // LEAF_DIVISOR),
            max_bins=BINS + 1,
            early_stopping=True,
            n_iter_no_change=PATIENCE,
            random_state=seed,
        ).fit(
            bins[~held],
            outcome[~held] / self._unit,
            sample_weight=weights[~held],
            X_val=bins[held],
            y_val=outcome[held] / self._unit,
            sample_weight_val=weights[held],
        )

    def predict(self, values: Floats) -> Floats:
        return self._trees.predict(self._binned(values)) * self._unit

    def _binned(self, values: Floats) -> np.ndarray:
        columns = zip(self._edges, values.T, strict=True)
        return np.column_stack([np.searchsorted(edges, column).astype(np.uint8) for edges, column in columns])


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
    trees, held = BinnedTrees(values, residual, weights, seed), held_out(len(values))
    plain = residual[held] - np.average(residual[~held], weights=weights[~held])
    gain = weights[held] * (plain**2 - (residual[held] - trees.predict(values[held])) ** 2)
    return Correction(trees if gain.mean() * np.sqrt(len(gain)) > least_z * gain.std() else None)


def _edges(column: Floats) -> Floats:
    return np.unique(np.quantile(column, np.arange(BINS) / BINS, method="lower"))
