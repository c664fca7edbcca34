"""The methods that the studies compare. Each is fitted on an experiment and scores other customers."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import lightgbm
import numpy as np
import pandas as pd

import surrogate_core as sc
from surrogate_core.domain.arrays import Floats

Method: TypeAlias = Callable[[sc.Experiment, sc.History | None, sc.Customers, int], tuple[Floats, Floats]]
"""From the data and a seed to scores and effects."""


def own(
    settings: sc.Settings, experiment: sc.Experiment, history: sc.History | None, others: sc.Customers, _: int
) -> tuple[Floats, Floats]:
    [scored] = sc.score_customers(experiment, history, others, settings).values()
    return scored.score, scored.effect


def papers_method(
    experiment: sc.Experiment, history: sc.History | None, others: sc.Customers, seed: int
) -> tuple[Floats, Floats]:
    settings = sc.Settings("separate", "causal-forest", t0=min(3, experiment.periods))
    return own(settings, experiment, history, others, seed)


def causal_forest_dml(
    experiment: sc.Experiment, _: sc.History | None, others: sc.Customers, seed: int
) -> tuple[Floats, Floats]:
    """The default forest on the long-term total, told the true chance of treatment."""
    from econml.dml import CausalForestDML
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import HistGradientBoostingRegressor

    values, fresh = _numbers(experiment, others)
    outcome_model = HistGradientBoostingRegressor(max_iter=40, max_depth=3, random_state=seed)
    forest = CausalForestDML(
        model_y=outcome_model, model_t=DummyClassifier(), discrete_treatment=True, n_jobs=1, random_state=seed
    )
    forest.fit(experiment.outcomes.sum(axis=1), experiment.treated.astype(int), X=values)
    effect = np.asarray(forest.effect(fresh))
    return effect, effect


def t_learner(
    experiment: sc.Experiment, _: sc.History | None, others: sc.Customers, seed: int
) -> tuple[Floats, Floats]:
    """LightGBM on each arm's long-term total."""
    (values, fresh), total = _numbers(experiment, others), experiment.outcomes.sum(axis=1)
    control, treated = (
        _boosted(values[arm], total[arm], fresh, seed) for arm in (~experiment.treated, experiment.treated)
    )
    return treated - control, treated - control


def heaviest_first(
    experiment: sc.Experiment, _: sc.History | None, others: sc.Customers, seed: int
) -> tuple[Floats, Floats]:
    """The same lift for all, as a share of the total that LightGBM predicts."""
    (values, fresh), total = _numbers(experiment, others), experiment.outcomes.sum(axis=1)
    usual = _boosted(values, total, fresh, seed)
    difference = total[experiment.treated].mean() - total[~experiment.treated].mean()
    return usual, usual * difference / total.mean()


def _numbers(experiment: sc.Experiment, others: sc.Customers) -> list[Floats]:
    both = pd.get_dummies(pd.concat([experiment.covariates, others.covariates])).to_numpy(dtype=float)
    return np.split(both, [len(experiment)])


def _boosted(values: Floats, outcome: Floats, fresh: Floats, seed: int) -> Floats:
    settings = {"learning_rate": 0.03, "num_leaves": 12, "min_data_in_leaf": 100, "feature_fraction": 0.6}
    settings |= {"seed": seed, "num_threads": 1, "verbose": -1}
    return np.asarray(lightgbm.train(settings, lightgbm.Dataset(values, outcome), 200).predict(fresh))


METHODS: dict[str, Method] = {
    "recommended": partial(own, sc.Settings()),
    "separate + causal forest": papers_method,
    "long-term + causal forest": partial(own, sc.Settings("long-term", "causal-forest", t0=3)),
    "CausalForestDML": causal_forest_dml,
    "LightGBM T-learner": t_learner,
    "heaviest buyers first": heaviest_first,
}
