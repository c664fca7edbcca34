"""The forests of the paper's learners: tuned ones on LightGBM, or EconML's. The only importer of econml."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.binned_forest import BinnedForest
from surrogate_core.estimation.models.boosting import BinnedTrees

# Beyond this, boosted trees rank better than a forest.
MAX_FOREST_ROWS = 10_000
PLAIN_TREES = 100
# grf's node size. Its leaves may be smaller than that, unlike EconML's, so outcomes split from one more.
NODE_SIZE = 5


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
    """Otherwise forests are EconML's at any size, with leaves that do not grow."""
    seed: int

    def of_outcomes(self, values: Floats, outcome: Floats) -> Forest:
        return self._regression(values, outcome, None, min_samples_leaf=2, min_samples_split=NODE_SIZE + 1)

    def of_effects(self, values: Floats, effect: Floats, weights: Floats | None = None) -> Forest:
        return self._regression(values, effect, weights, min_samples_leaf=NODE_SIZE)

    def causal(self, values: Floats, treatment_residual: Floats, residual: Floats) -> Forest:
        if self.tuned:
            return self.of_effects(values, residual / treatment_residual, treatment_residual**2)
        from econml.grf import CausalForest

        forest = CausalForest(min_samples_leaf=NODE_SIZE, **self._shared)
        return _Honest(forest.fit(values, treatment_residual, residual))

    def _regression(self, values: Floats, outcome: Floats, weights: Floats | None, **sizes: int) -> Forest:
        if self.tuned:
            boosted = self.rows > MAX_FOREST_ROWS or not np.ptp(values, axis=0).any()
            fit = _Halves if boosted else BinnedForest.fit
            return fit(values, outcome, np.ones(len(values)) if weights is None else weights, self.seed)
        from econml.grf import RegressionForest

        return _Honest(RegressionForest(**sizes, **self._shared).fit(values, outcome, sample_weight=weights))

    @property
    def _shared(self) -> dict[str, Any]:
        return {
            "n_estimators": PLAIN_TREES,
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

    def __init__(self, values: Floats, outcome: Floats, weights: Floats, seed: int) -> None:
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
