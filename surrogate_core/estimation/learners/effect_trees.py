"""A T-learner and an R-learner of boosted trees, cross-fitted so that held-out customers can judge them."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.models.boosting import tree_settings, trees_of
from surrogate_core.estimation.models.centring import Profiles, Units
from surrogate_core.estimation.models.features import SEARCHED_COLUMNS
from surrogate_core.estimation.models.layout import side_by_side, take_rows
from surrogate_core.estimation.models.native import lightgbm
from surrogate_core.estimation.programs.trees import Trees

# A fixed number for each arm, and half for the R-loss: stopping on the held-out rows would flatter them.
TREES, LEARNING_RATE = 26, 0.15
MIN_LEAF = 60


@dataclass(frozen=True, eq=False)
class EffectTrees:
    """The two learners, each averaged over the folds, and the training customers' held-out predictions."""

    learners: tuple[Trees, Trees]
    effects: Floats
    """One row a learner."""
    outcome: Floats
    """The expected outcome over both arms."""


def tree_inputs(profiles: Profiles) -> Floats:
    """Return the columns that the trees split on: the covariates and the baseline."""
    return side_by_side(profiles.features.values, profiles.baseline)


def fit_effect_trees(units: Units, outcome: Floats, weights: Floats, fold: Ints) -> EffectTrees:
    """Fit trees to each arm's outcome, and then to the R-loss of what their held-out predictions leave."""
    inputs, unit = tree_inputs(units.profiles), float(outcome.std()) or 1.0
    share = min(1, SEARCHED_COLUMNS / inputs.shape[1])
    settings = tree_settings(len(units)) | {"feature_fraction": share, "min_data_in_leaf": MIN_LEAF}
    settings["learning_rate"] = LEARNING_RATE
    binned, folds = lightgbm.Dataset(inputs, params=settings), [fold == label for label in np.unique(fold)]

    def cross_fit(rows: Flags | bool, target: Floats, weight: Floats, count: int) -> tuple[Trees, Floats]:
        parts, held_out = [], np.empty(len(units))
        for held in folds:
            taught = np.flatnonzero(rows & ~held)
            own = binned.subset(taught.tolist()).construct()
            own.set_label(target[taught] / unit).set_weight(weight[taught] / weight.mean())
            trees = trees_of(lightgbm.train(settings, own, count, keep_training_booster=True), unit)
            held_out[held] = trees.predict(*take_rows(inputs, held).T)[0]
            parts.append((trees, 1 / len(folds)))
        return Trees.added(parts), held_out

    control, if_control = cross_fit(~units.treated, outcome, weights, TREES)
    treated, if_treated = cross_fit(units.treated, outcome, weights, TREES)
    expected, dose = if_control + units.propensity * (if_treated - if_control), units.treatment_residual
    direct, effect = cross_fit(True, (outcome - expected) / dose, weights * dose**2, TREES // 2)
    contrast = Trees.added([(treated, 1), (control, -1)])
    return EffectTrees((contrast, direct), np.array([if_treated - if_control, effect]), expected)
