"""What cross-fitting leaves behind: arrays, never models. Arrays follow the experiment's rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Predictions
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.ranking import Ranking

# Every fold's model scores this many customers, which shows how much the folds disagree.
PROBE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class MethodResult(Predictions):
    """Each customer's values come from models that never saw that customer's outcomes."""

    method: Method
    priorities: Floats
    """Each score's percentile within its fold."""
    probe_effects: Floats
    """Each fold's effects (first axis) for the same few customers: those first in the shuffle."""
    instability: float
    """From 0 to 1: how much of the ranking is noise from the training sample."""

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.priorities[:, 0])

    def among(self, rows: Flags, tie_break: Ints) -> "MethodResult":
        probe = rows[np.argsort(tie_break)[: self.probe_effects.shape[1]]]
        return replace(
            self,
            scores=self.scores[rows],
            effects=self.effects[rows],
            priorities=self.priorities[rows],
            probe_effects=self.probe_effects[:, probe],
        )


@dataclass(frozen=True, eq=False)
class OfferResults:
    """One of several offers, against the control arm."""

    dr_scores: DRScores
    """Of its own customers and the controls."""
    results: tuple[MethodResult, ...]
    spending: Floats
    """Both for the customers of every arm."""


@dataclass(frozen=True)
class Failure:
    method: Method
    reason: str


@dataclass(frozen=True, eq=False)
class Outliers:
    """Accounts that were left out of the analysis, with their rows in the experiment as it was given."""

    ids: Texts
    rows: Ints
