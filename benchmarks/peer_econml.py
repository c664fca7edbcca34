"""The six learners as EconML's documentation sets them up, with default settings and nothing shared.

`peer_econml.py experiment.csv scores.csv` fits each of the five forests 25 times: on five folds of five
outcomes, which are the totals of the first 2, 4, ... 10 periods. It writes the mean of their held-out scores.
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from econml.dml import CausalForestDML, SparseLinearDML
from econml.grf import RegressionForest
from econml.metalearners import SLearner, TLearner, XLearner
from econml.policy import DRPolicyForest

from surrogate_core.domain.arrays import Floats, Ints

FORESTS = ("s", "t", "x", "causal-forest", "dr-policy")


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


def main(source: str, target: str) -> None:
    warnings.simplefilter("ignore", FutureWarning)
    table = pd.read_csv(source)
    totals = table.filter(regex=r"^period_").cumsum(axis=1).to_numpy()[:, 1::2]
    values, treated = table.filter(regex=r"^x").to_numpy(), table["treatment"].to_numpy()
    fold, effect = np.arange(len(table)) % 5, np.zeros(len(table))
    for learner, outcome, label in product(FORESTS, totals.T, range(5)):
        held = fold == label
        effect[held] += plain_scores(learner, outcome[~held], treated[~held], values[~held], values[held], 0)
    table[["customer_id"]].assign(effect=effect / 25).to_csv(target, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
