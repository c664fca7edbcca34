"""A user's own learner: a regressor with `fit` and `predict`, or an EconML estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.errors import MethodError
from surrogate_core.estimation.learners.training import TrainingSet
from surrogate_core.estimation.models.centring import Profiles


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """A fitted copy of the user's estimator, held by the method that gives its effects."""

    effect: Callable[[Floats], Any]

    def predict(self, profiles: Profiles) -> Floats:
        return self.of_columns(*profiles.features.values.T)

    def of_columns(self, *columns: Floats) -> Floats:
        """Return each customer's effect from their encoded covariates, given one by one."""
        values = np.column_stack(columns).astype(float)
        effect = np.asarray(self.effect(values), dtype=float)
        if effect.size != len(values):
            raise MethodError("The learner must predict one number for each customer.")
        return effect.ravel()


def fit_custom(estimator: object, data: TrainingSet) -> FittedEstimator:
    """Fit a copy of the estimator in the way that its `fit` method asks for."""
    from surrogate_core.estimation.models.scikit import seeded_copy

    model, values, units = seeded_copy(estimator, data.plan.seed), data.values.astype(float), data.units
    arguments = list(signature(model.fit).parameters)[:2]
    if hasattr(model, "effect") or arguments == ["Y", "T"]:
        # EconML takes the lowest label as the control. Its policy learners have no `effect`.
        model.fit(data.outcome.copy(), units.treated.astype(int), X=values)
        return FittedEstimator(model.effect if hasattr(model, "effect") else model.predict_value)
    if arguments == ["X", "T"]:
        # The forests of econml.grf centre neither the treatment nor the outcome themselves.
        model.fit(values, units.treatment_residual.copy(), data.residual.copy())
    else:
        # This pseudo-outcome has the effect as its mean at any chance of treatment, so it needs no weights.
        model.fit(values, units.ipw_weight * data.residual)
    return FittedEstimator(model.predict)
