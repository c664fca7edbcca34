"""Honest forests, and the binned trees that replace them on large data. The only importer of econml."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from surrogate_core.arrays import Floats
from surrogate_core.models.boosting import binned_trees

TREES = 56
LEAF_ROWS = 8
MAX_HONEST_ROWS = 10_000


class Forest(Protocol):
    def predict(self, values: Floats) -> Floats: ...

    def out_of_bag(self, values: Floats) -> Floats:
        """Predict for the training rows, each by the trees that did not see it."""
        ...


@dataclass(frozen=True)
class ForestPlan:
    honest: bool
    seed: int

    def regression(self, values: Floats, outcome: Floats, weights: Floats | None = None) -> Forest:
        if not self.honest:
            return _Halves(values, outcome, weights, self.seed)
        from econml.grf import RegressionForest

        return _Honest(RegressionForest(**self._options()).fit(values, outcome, sample_weight=weights))

    def causal(self, values: Floats, surprise: Floats, residual: Floats) -> Forest:
        if not self.honest:
            return _Halves(values, residual / surprise, surprise**2, self.seed)
        from econml.grf import CausalForest

        return _Honest(CausalForest(**self._options()).fit(values, surprise, residual))

    def _options(self) -> dict[str, Any]:
        return {
            "n_estimators": TREES,
            "min_samples_leaf": LEAF_ROWS,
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
        weights = np.ones(len(values)) if weights is None else weights / weights.mean()
        self._models = [
            binned_trees(len(values) // 2, seed)
            .set_params(validation_fraction=0.2)
            .fit(values[half::2], outcome[half::2], sample_weight=weights[half::2])
            for half in (0, 1)
        ]

    def predict(self, values: Floats) -> Floats:
        return np.mean([model.predict(values) for model in self._models], axis=0)

    def out_of_bag(self, values: Floats) -> Floats:
        predictions = np.empty(len(values))
        for half in (0, 1):
            predictions[half::2] = self._models[1 - half].predict(values[half::2])
        return predictions
