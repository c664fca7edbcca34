"""What goes into a learner and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.forests import Forest, ForestPlan
from surrogate_core.estimation.models.centring import Profiles, Units


class Predictor(Protocol):
    """A fitted learner, which gives each customer's effect on the proxy."""

    def predict(self, profiles: Profiles) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Sum:
    """The effects on two parts of an outcome, added up."""

    first: Predictor
    second: Predictor

    def predict(self, profiles: Profiles) -> Floats:
        return self.first.predict(profiles) + self.second.predict(profiles)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Training customers with one outcome. Its learners share its fits."""

    units: Units
    outcome: Floats
    plan: ForestPlan

    @property
    def values(self) -> Floats:
        return self.units.profiles.features.values

    @cached_property
    def residual(self) -> Floats:
        # Of an outcome that is the same for all, centring would leave rounding errors to be fitted.
        return self.units.centre(self.outcome) * bool(np.ptp(self.outcome))

    @property
    def forest_outcome(self) -> Floats:
        """Tuned forests learn only what centring leaves. The rest is alike in both arms, and cancels."""
        return self.residual if self.plan.tuned else self.outcome

    @cached_property
    def arm_forests(self) -> tuple[Forest, Forest]:
        return self.fit_by_arm(self.plan.of_outcomes, self.forest_outcome)

    @cached_property
    def expected_by_arm(self) -> tuple[Floats, Floats]:
        """Each arm's expected `forest_outcome` for all training customers, out of bag in their own arm."""
        predictions = np.empty((2, len(self.units)))
        for arm, forest in enumerate(self.arm_forests):
            own = self.units.treated == arm
            predictions[arm, own] = forest.out_of_bag(self.values[own])
            predictions[arm, ~own] = forest.predict(self.values[~own])
        return predictions[0], predictions[1]

    def fit_by_arm(self, fit: Callable[[Floats, Floats], Forest], outcome: Floats) -> tuple[Forest, Forest]:
        treated = self.units.treated
        return fit(self.values[~treated], outcome[~treated]), fit(self.values[treated], outcome[treated])
