"""Boosted trees on each arm's outcome, cross-fitted, so that their worth can be judged on held-out rows."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.boosting import tree_settings
from surrogate_core.estimation.models.centring import Profiles, Units

FOLDS = 3
# A fixed number of trees: stopping on the held-out rows would flatter them. It doubles on large data.
TREES, MORE_TREES_FROM = 40, 100_000
MIN_LEAF, COLUMN_SHARE = 60, 0.6


@dataclass(frozen=True, eq=False)
class ArmTrees:
    pairs: tuple[tuple[lightgbm.Booster, lightgbm.Booster], ...]
    """For each fold, the trees of the controls and of the treated."""
    unit: float

    def predict(self, profiles: Profiles) -> Floats:
        inputs = _inputs(profiles)
        by_fold = [_predict(treated, inputs) - _predict(control, inputs) for control, treated in self.pairs]
        return np.mean(by_fold, axis=0) * self.unit


def fit_arm_trees(units: Units, outcome: Floats, weights: Floats, seed: int) -> tuple[ArmTrees, Floats]:
    """With each customer's held-out predictions, untreated and treated. Rows must be in random order."""
    inputs, unit = _inputs(units.profiles), float(outcome.std()) or 1.0
    settings = tree_settings(len(units), seed) | {"feature_fraction": COLUMN_SHARE}
    settings["min_data_in_leaf"] = max(MIN_LEAF, settings["min_data_in_leaf"] // 4)
    binned = lightgbm.Dataset(inputs, outcome / unit, weight=weights / weights.mean(), params=settings)
    fold, count = np.empty(len(units), dtype=int), TREES * (1 + (len(units) >= MORE_TREES_FROM))
    for arm in (units.treated, ~units.treated):
        fold[arm] = np.arange(arm.sum()) % FOLDS
    pairs, held_out = [], np.empty((2, len(units)))
    for held in (fold == label for label in range(FOLDS)):
        control, treated = (
            lightgbm.train(settings, binned.subset(np.flatnonzero(arm & ~held).tolist()), count)
            for arm in (~units.treated, units.treated)
        )
        held_out[:, held] = [_predict(trees, inputs[held]) for trees in (control, treated)]
        pairs.append((control, treated))
    return ArmTrees(tuple(pairs), unit), held_out * unit


def _inputs(profiles: Profiles) -> Floats:
    return np.hstack([profiles.features.values, profiles.baseline[:, None]], dtype=np.float32)


def _predict(trees: lightgbm.Booster, inputs: Floats) -> Floats:
    return np.asarray(trees.predict(inputs, num_threads=1))
