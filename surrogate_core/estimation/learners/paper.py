"""The paper's six learners."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import KFold

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.forests import Forest
from surrogate_core.estimation.learners.training import Fit, TrainingSet
from surrogate_core.estimation.models.centring import Profiles

LASSO_FOLDS, LASSO_PENALTIES = 5, 30
# Added to each stake, as a share of the mean one, so that a stake near zero cannot own the logarithm.
STAKE_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class ForestSum:
    """A weighted sum of forests, times a power of the baseline."""

    forests: tuple[Forest, ...]
    weights: tuple[float, ...] = (1.0,)
    power: float = 0.0

    def predict(self, profiles: Profiles) -> Floats:
        by_forest = np.array([forest.predict(profiles.features.values) for forest in self.forests])
        return np.array(self.weights) @ by_forest * profiles.baseline**self.power


@dataclass(frozen=True, eq=False)
class ArmContrast:
    """One forest whose last input is the arm."""

    forest: Forest

    def predict(self, profiles: Profiles) -> Floats:
        return _treated_less_control(self.forest.predict, profiles.features.values)


@dataclass(frozen=True, eq=False)
class Linear:
    slopes: Floats
    intercept: float

    def predict(self, profiles: Profiles) -> Floats:
        return profiles.features.values @ self.slopes + self.intercept


def s_learner(data: TrainingSet) -> Fit:
    forest = data.plan.of_outcomes(np.column_stack([data.values, data.units.treated]), data.forest_outcome)
    return Fit(ArmContrast(forest), _treated_less_control(forest.out_of_bag, data.values))


def t_learner(data: TrainingSet) -> Fit:
    control, treated = data.expected_by_arm
    return Fit(ForestSum(data.arm_forests, (-1.0, 1.0)), treated - control)


def x_learner(data: TrainingSet) -> Fit:
    control, treated = data.expected_by_arm
    imputed = np.where(data.units.treated, data.forest_outcome - control, treated - data.forest_outcome)
    forests = data.fit_by_arm(data.plan.of_effects, imputed)
    share = float(data.units.treated.mean())
    weights = share, 1 - share
    return Fit(ForestSum(forests, weights), np.array(weights) @ np.array(data.predict_by_arm(forests)))


def causal_forest(data: TrainingSet) -> Fit:
    forest = data.plan.causal(data.values, data.units.treatment_residual, data.residual)
    return Fit(ForestSum((forest,)), forest.out_of_bag(data.values))


def r_lasso(data: TrainingSet) -> Fit:
    treatment_residual, values = data.units.treatment_residual, data.values.astype(float)
    pseudo, weights = data.residual / treatment_residual, treatment_residual**2
    folds = KFold(LASSO_FOLDS)
    tuned = LassoCV(alphas=LASSO_PENALTIES, cv=folds).fit(values, pseudo, sample_weight=weights)
    training = np.empty(len(values))
    for fitted, held in folds.split(values):
        lasso = Lasso(alpha=tuned.alpha_).fit(values[fitted], pseudo[fitted], sample_weight=weights[fitted])
        training[held] = values[held] @ lasso.coef_ + tuned.intercept_
    # At the largest penalty, rounding can leave a coefficient of 1e-17 that would still rank customers.
    slopes = np.where(np.abs(tuned.coef_) > 1e-9 * pseudo.std(), tuned.coef_, 0)
    return Fit(Linear(slopes, tuned.intercept_), training)


def dr_policy(data: TrainingSet) -> Fit:
    """Classify the sign of the doubly robust score, with its size as the cost of an error."""
    rewards = data.units.doubly_robust(data.forest_outcome, *data.expected_by_arm)
    stakes = np.abs(rewards) + 1e-12
    forest = data.plan.of_effects(data.values, np.sign(rewards) * stakes.mean(), stakes / stakes.mean())
    # The vote says whom to treat. Times the usual stake of such a customer, it also ranks them.
    baseline = data.units.profiles.baseline
    offset = np.log(baseline) - np.log(baseline).mean()
    power = offset @ np.log(stakes + STAKE_FLOOR * stakes.mean()) / (offset @ offset + 1.0)
    return Fit(ForestSum((forest,), power=power), forest.out_of_bag(data.values) * baseline**power)


def _treated_less_control(predict: Callable[[Floats], Floats], values: Floats) -> Floats:
    control, treated = (predict(np.column_stack([values, np.full(len(values), arm)])) for arm in (0, 1))
    return treated - control


LEARNERS: dict[str, Callable[[TrainingSet], Fit]] = {
    "s": s_learner,
    "t": t_learner,
    "x": x_learner,
    "causal-forest": causal_forest,
    "r-lasso": r_lasso,
    "dr-policy": dr_policy,
}
