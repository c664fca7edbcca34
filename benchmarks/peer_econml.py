"""The six learners as EconML's documentation sets them up, with default settings and nothing shared."""

import numpy as np
from econml.dml import CausalForestDML, SparseLinearDML
from econml.grf import RegressionForest
from econml.metalearners import SLearner, TLearner, XLearner
from econml.policy import DRPolicyForest

from surrogate_core.domain.arrays import Floats, Ints


class FlatForest(RegressionForest):
    """The X-learner would broadcast the forest's column of predictions into a square."""

    def predict(self, values: Floats) -> Floats:
        return np.ravel(super().predict(values))


def plain_scores(
    learner: str, outcome: Floats, treated: Ints, values: Floats, others: Floats, seed: int
) -> Floats:
    forest = FlatForest(random_state=seed)
    if learner == "dr-policy":
        return DRPolicyForest(random_state=seed).fit(outcome, treated, X=values).predict_value(others).ravel()
    model = {
        "s": lambda: SLearner(overall_model=forest),
        "t": lambda: TLearner(models=forest),
        "x": lambda: XLearner(models=forest),
        "causal-forest": lambda: CausalForestDML(discrete_treatment=True, random_state=seed),
        "r-lasso": lambda: SparseLinearDML(discrete_treatment=True, random_state=seed),
    }[learner]()
    return np.ravel(model.fit(outcome, treated, X=values).effect(others))
