"""The paper's six learners."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import KFold

from surrogate_core.arrays import Floats
from surrogate_core.learners.forests import Forest
from surrogate_core.learners.lesson import Lesson, Scores
from surrogate_core.models.centring import Profiles


def s_learner(lesson: Lesson, others: Profiles) -> Scores:
    forest = lesson.plan.of_outcomes(np.column_stack([lesson.values, lesson.trial.treated]), lesson.outcome)

    def difference(predict: Callable[[Floats], Floats], values: Floats) -> Floats:
        control, treated = (predict(np.column_stack([values, np.full(len(values), arm)])) for arm in (0, 1))
        return treated - control

    return Scores(
        difference(forest.out_of_bag, lesson.values), difference(forest.predict, others.features.values)
    )


def t_learner(lesson: Lesson, others: Profiles) -> Scores:
    control, treated = (forest.predict(others.features.values) for forest in lesson.arm_forests)
    return Scores(lesson.expected_by_arm[1] - lesson.expected_by_arm[0], treated - control)


def x_learner(lesson: Lesson, others: Profiles) -> Scores:
    control, treated = lesson.expected_by_arm
    imputed = np.where(lesson.trial.treated, lesson.outcome - control, treated - lesson.outcome)
    forests = lesson.fit_by_arm(lesson.plan.of_effects, imputed)
    share = lesson.trial.treated.mean()
    weights = np.array([share, 1 - share])
    for_others = [forest.predict(others.features.values) for forest in forests]
    return Scores(weights @ np.array(lesson.predict_by_arm(forests)), weights @ np.array(for_others))


def causal_forest(lesson: Lesson, others: Profiles) -> Scores:
    return _scores(lesson.plan.causal(lesson.values, lesson.trial.surprise, lesson.residual), lesson, others)


def r_lasso(lesson: Lesson, others: Profiles) -> Scores:
    surprise, values = lesson.trial.surprise, lesson.values.astype(float)
    pseudo, weights = lesson.residual / surprise, surprise**2
    folds = KFold(5)
    tuned = LassoCV(alphas=30, cv=folds).fit(values, pseudo, sample_weight=weights)
    training = np.empty(len(values))
    for fitted, held in folds.split(values):
        lasso = Lasso(alpha=tuned.alpha_).fit(values[fitted], pseudo[fitted], sample_weight=weights[fitted])
        training[held] = values[held] @ lasso.coef_ + tuned.intercept_
    # At the largest penalty, rounding can leave a coefficient of 1e-17 that would still rank customers.
    slopes = np.where(np.abs(tuned.coef_) > 1e-9 * pseudo.std(), tuned.coef_, 0)
    return Scores(training, others.features.values @ slopes + tuned.intercept_)


def dr_policy(lesson: Lesson, others: Profiles) -> Scores:
    """Classify the sign of the doubly robust score, with its size as the cost of an error."""
    rewards = lesson.trial.doubly_robust(lesson.outcome, *lesson.expected_by_arm)
    stakes = np.abs(rewards) + 1e-12
    forest = lesson.plan.of_effects(lesson.values, np.sign(rewards) * stakes.mean(), stakes / stakes.mean())
    vote, baseline = _scores(forest, lesson, others), lesson.trial.profiles.baseline
    # The vote says whom to treat. Times the usual stake of such a customer, it also ranks them.
    offset = np.log(baseline) - np.log(baseline).mean()
    power = offset @ np.log(stakes + 0.1 * stakes.mean()) / (offset @ offset + 1.0)
    return Scores(vote.training * baseline**power, vote.others * others.baseline**power)


def _scores(forest: Forest, lesson: Lesson, others: Profiles) -> Scores:
    return Scores(forest.out_of_bag(lesson.values), forest.predict(others.features.values))


LEARNERS: dict[str, Callable[[Lesson, Profiles], Scores]] = {
    "s": s_learner,
    "t": t_learner,
    "x": x_learner,
    "causal-forest": causal_forest,
    "r-lasso": r_lasso,
    "dr-policy": dr_policy,
}
