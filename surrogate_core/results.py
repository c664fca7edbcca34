"""What fitting leaves behind: arrays, never models. Arrays follow the experiment's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.arrays import Floats, Ints, Texts
from surrogate_core.evaluation.ranking import Ranking
from surrogate_core.settings import Method

PROBE_ROWS = 2000


@dataclass(frozen=True)
class Window:
    """One part of the recommended proxy."""

    t0: int
    forecast_share: float
    """0 counts purchases so far; 1 adds the whole forecast of the rest."""
    weight: float


@dataclass(frozen=True, eq=False)
class MethodResult:
    """Each customer's values come from models that never saw that customer's outcomes."""

    method: Method
    score: Floats
    effect: Floats
    """The expected extra outcome over the horizon."""
    priority: Floats
    """The score's percentile within its fold."""
    probe_effects: Floats
    """Each fold's effects (rows) for the same few customers: those first in the lottery."""
    instability: float
    """From 0 to 1: how much of the ranking is noise from the training sample."""

    @property
    def inflation(self) -> float:
        """Folds train on each other's outcomes, which at worst doubles the variance of a held-out mean."""
        return float(np.sqrt(1 + self.instability))

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.priority)


@dataclass(frozen=True)
class Failure:
    method: Method
    reason: str


@dataclass(frozen=True, eq=False)
class Scored:
    """Other customers, scored by one method fitted on the whole experiment."""

    method: Method
    ids: Texts
    score: Floats
    effect: Floats
    extra_coupons: Floats | None
    lottery: Ints
