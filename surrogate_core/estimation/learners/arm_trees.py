"""Boosted trees on each arm's outcome, cross-fitted, so that their worth can be judged on held-out rows."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.boosting import tree_settings, trees_of
from surrogate_core.estimation.models.centring import Profiles, Units
from surrogate_core.estimation.models.features import SEARCHED_COLUMNS
from surrogate_core.estimation.models.layout import side_by_side, take_rows
from surrogate_core.estimation.programs.trees import Trees

FOLDS = 3
# A fixed number of trees: stopping on the held-out rows would flatter them. It doubles on large data.
TREES, MORE_TREES_FROM = 40, 100_000
MIN_LEAF, COLUMN_SHARE = 60, 0.6


@dataclass(frozen=True, eq=False)
class ArmTrees:
    contrast: Trees
    """The trees of the treated less those of the controls, averaged over the folds."""

    def predict(self, profiles: Profiles) -> Floats:
        return self.contrast.predict(*_inputs(profiles).T)[0]


def fit_arm_trees(
    units: Units, outcome: Floats, weights: Floats, judged: int, seed: int
) -> tuple[ArmTrees, Floats]:
    """With the first `judged` customers' held-out predictions, untreated and treated.

    If there are others, they alone teach, and no folds are needed. Rows must be in random order.
    """
    inputs, unit = _inputs(units.profiles), float(outcome.std()) or 1.0
    share = COLUMN_SHARE * min(1, SEARCHED_COLUMNS / inputs.shape[1])
    settings = tree_settings(judged, seed) | {"feature_fraction": share}
    settings["min_data_in_leaf"] = max(MIN_LEAF, settings["min_data_in_leaf"] // 4)
    binned = lightgbm.Dataset(inputs, outcome / unit, weight=weights / weights.mean(), params=settings)
    fold, count = np.empty(len(units), dtype=int), TREES * (1 + (len(units) >= MORE_TREES_FROM))
    for arm in (units.treated, ~units.treated):
        fold[arm] = np.arange(arm.sum()) % FOLDS
    folds = [fold == label for label in range(FOLDS)]
    folds = [np.arange(len(units)) < judged] if judged < len(units) else folds
    signed, held_out = [], np.empty((2, len(units)))
    for held in folds:
        columns = take_rows(inputs, held).T
        for side, sign in enumerate((-1, 1)):
            own = binned.subset(np.flatnonzero((units.treated == side) & ~held).tolist())
            trees = trees_of(lightgbm.train(settings, own, count, keep_training_booster=True), unit)
            held_out[side, held] = trees.predict(*columns)[0]
            signed.append((trees, sign / len(folds)))
    return ArmTrees(Trees.added(signed)), held_out[:, :judged]


def _inputs(profiles: Profiles) -> Floats:
    return side_by_side(profiles.features.values, profiles.baseline)
