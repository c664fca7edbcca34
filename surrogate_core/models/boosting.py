"""Binned trees that pick up what a simpler model has missed, and only where held-out rows confirm it."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from surrogate_core.arrays import Floats

MIN_ROWS = 1500
HELD_OUT_EVERY = 4


@dataclass(frozen=True, eq=False)
class Correction:
    trees: HistGradientBoostingRegressor | None = None

    def predict(self, values: Floats) -> Floats:
        return np.zeros(len(values)) if self.trees is None else self.trees.predict(values)


def binned_trees(rows: int, seed: int) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(
        max_iter=200,
        learning_rate=0.1,
        max_leaf_nodes=8 if rows < 50_000 else 16,
        min_samples_leaf=max(10, rows // 200),
        max_bins=63,
        early_stopping=True,
        n_iter_no_change=6,
        random_state=seed,
    )


def fit_correction(
    values: Floats, residual: Floats, weights: Floats, seed: int, least_z: float = 1.5
) -> Correction:
    """Rows must be in random order."""
    if len(values) < MIN_ROWS or not np.ptp(residual):
        return Correction()
    held = np.arange(len(values)) % HELD_OUT_EVERY == 0
    weights, unit = weights / weights.mean(), np.average(residual, weights=weights)
    trees = binned_trees(len(values), seed).fit(
        values[~held],
        residual[~held],
        sample_weight=weights[~held],
        X_val=values[held],
        y_val=residual[held],
        sample_weight_val=weights[held],
    )
    gain = weights[held] * (
        (residual[held] - unit) ** 2 - (residual[held] - trees.predict(values[held])) ** 2
    )
    return Correction(trees if gain.mean() * np.sqrt(len(gain)) > least_z * gain.std() else None)
