"""Honest forests, and the binned trees that replace them on large data. The only importer of econml."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.boosting import BinnedTrees

# Beyond this, an honest forest takes a hundred times as long as binned trees.
MAX_HONEST_ROWS = 10_000
TUNED_TREES = 64
PLAIN_TREES = 100
# grf's node size. Its leaves may be smaller than that, unlike EconML's, so outcomes split from one more.
NODE_SIZE = 5
# Tuned forests grow their nodes as the root of the sample over these, found on benchmarks/accuracy.py.
OUTCOME_DIVISOR, EFFECT_DIVISOR, CAUSAL_DIVISOR = 4, 8, 3
# A tuned causal split leaves at least 12% of the node on each side.
BALANCE_TOLERANCE = 0.38


class Forest(Protocol):
    def predict(self, values: Floats) -> Floats: ...

    def out_of_bag(self, values: Floats) -> Floats:
        """Predict for the training rows, each by the trees that did not see it."""
        ...


@dataclass(frozen=True)
class ForestPlan:
    rows: int
    """Training customers in both arms."""
    tuned: bool
    """Otherwise forests are honest at any size, with more trees and with leaves that do not grow."""
    seed: int

    def of_outcomes(self, values: Floats, outcome: Floats) -> Forest:
        split_rows = max(NODE_SIZE + 1, self._leaf_rows(len(values), OUTCOME_DIVISOR))
        return self._regression(values, outcome, None, min_samples_leaf=2, min_samples_split=split_rows)

    def of_effects(self, values: Floats, effect: Floats, weights: Floats | None = None) -> Forest:
        return self._regression(
            values, effect, weights, min_samples_leaf=self._leaf_rows(len(values), EFFECT_DIVISOR)
        )

    def causal(self, values: Floats, treatment_residual: Floats, residual: Floats) -> Forest:
        if self._binned:
            return _Halves(values, residual / treatment_residual, treatment_residual**2, self.seed)
        from econml.grf import CausalForest

        tuning = {"criterion": "het", "min_balancedness_tol": BALANCE_TOLERANCE} if self.tuned else {}
        forest = CausalForest(
            min_samples_leaf=self._leaf_rows(len(values), CAUSAL_DIVISOR), **tuning, **self._shared
        )
        return _Honest(forest.fit(values, treatment_residual, residual))

    def _regression(self, values: Floats, outcome: Floats, weights: Floats | None, **sizes: int) -> Forest:
        if self._binned:
            return _Halves(values, outcome, weights, self.seed)
        from econml.grf import RegressionForest

        return _Honest(RegressionForest(**sizes, **self._shared).fit(values, outcome, sample_weight=weights))

    def _leaf_rows(self, rows: int, divisor: int) -> int:
        return max(NODE_SIZE, round(np.sqrt(rows) / divisor)) if self.tuned else NODE_SIZE

    @property
    def _binned(self) -> bool:
        return self.tuned and self.rows > MAX_HONEST_ROWS

    @property
    def _shared(self) -> dict[str, Any]:
        trees = TUNED_TREES if self.tuned else PLAIN_TREES
        return {
            "n_estimators": trees,
            "max_samples": 0.5,
            "inference": False,
            "n_jobs": 1,
            "random_state": self.seed,
        }


@dataclass(frozen=True)
class _Honest:
    forest: Any

    def predict(self, values: Floats) -> Floats:
        return self.forest.predict(values).ravel()

    def out_of_bag(self, values: Floats) -> Floats:
        return self.forest.oob_predict(values.astype(float)).ravel()


class _Halves:
    """One boosted model on the even rows and one on the odd."""

    def __init__(self, values: Floats, outcome: Floats, weights: Floats | None, seed: int) -> None:
        weights = np.ones(len(values)) if weights is None else weights
        self._models = [
            BinnedTrees.fit(values[half::2], outcome[half::2], weights[half::2], seed) for half in (0, 1)
        ]

    def predict(self, values: Floats) -> Floats:
        return np.mean([model.predict(values) for model in self._models], axis=0)

    def out_of_bag(self, values: Floats) -> Floats:
        predictions = np.empty(len(values))
        for half in (0, 1):
            predictions[half::2] = self._models[1 - half].predict(values[half::2])
        return predictions
