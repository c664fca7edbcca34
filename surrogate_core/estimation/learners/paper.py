"""The paper's six learners."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.forests import Forest
from surrogate_core.estimation.learners.training import Predictor, TrainingSet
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
        values = profiles.features.values
        control, treated = (self.forest.predict(np.c_[values, np.full(len(values), arm)]) for arm in (0, 1))
        return treated - control


@dataclass(frozen=True, eq=False)
class Linear:
    slopes: Floats
    intercept: float

    def predict(self, profiles: Profiles) -> Floats:
        return profiles.features.values @ self.slopes + self.intercept


def s_learner(data: TrainingSet) -> Predictor:
    forest = data.plan.of_outcomes(np.column_stack([data.values, data.units.treated]), data.forest_outcome)
    return ArmContrast(forest)


def t_learner(data: TrainingSet) -> Predictor:
    return ForestSum(data.arm_forests, (-1.0, 1.0))


def x_learner(data: TrainingSet) -> Predictor:
    control, treated = data.expected_by_arm
    imputed = np.where(data.units.treated, data.forest_outcome - control, treated - data.forest_outcome)
    forests = data.fit_by_arm(data.plan.of_effects, imputed)
    share = float(data.units.treated.mean())
    return ForestSum(forests, (share, 1 - share))


def causal_forest(data: TrainingSet) -> Predictor:
    forest = data.plan.causal(data.values, data.units.treatment_residual, data.residual)
    return ForestSum((forest,))


def r_lasso(data: TrainingSet) -> Predictor:
    from surrogate_core.estimation.models.scikit import LassoCV

    treatment_residual, values = data.units.treatment_residual, data.values.astype(float)
    pseudo, weights = data.residual / treatment_residual, treatment_residual**2
    tuned = LassoCV(alphas=LASSO_PENALTIES, cv=LASSO_FOLDS).fit(values, pseudo, sample_weight=weights)
    # At the largest penalty, rounding can leave a coefficient of 1e-17 that would still rank customers.
    slopes = np.where(np.abs(tuned.coef_) > 1e-9 * pseudo.std(), tuned.coef_, 0)
    return Linear(slopes, tuned.intercept_)


def dr_policy(data: TrainingSet) -> Predictor:
    """Classify the sign of the doubly robust score, with its size as the cost of an error."""
    rewards = data.units.doubly_robust(data.forest_outcome, *data.expected_by_arm)
    stakes = np.abs(rewards) + 1e-12
    forest = data.plan.of_effects(data.values, np.sign(rewards) * stakes.mean(), stakes / stakes.mean())
    # The vote says whom to treat. Times the usual stake of such a customer, it also ranks them.
    baseline = data.units.profiles.baseline
    offset = np.log(baseline) - np.log(baseline).mean()
    power = offset @ np.log(stakes + STAKE_FLOOR * stakes.mean()) / (offset @ offset + 1.0)
    return ForestSum((forest,), power=power)


LEARNERS: dict[str, Callable[[TrainingSet], Predictor]] = {
    "s": s_learner,
    "t": t_learner,
    "x": x_learner,
    "causal-forest": causal_forest,
    "r-lasso": r_lasso,
    "dr-policy": dr_policy,
}
