"""What cross-fitting leaves behind: arrays, never models. Arrays follow the experiment's rows."""

from dataclasses import dataclass
from functools import cached_property

from surrogate_core.domain.arrays import Floats, Ints, Texts
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Predictions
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


@dataclass(frozen=True)
class Failure:
    method: Method
    reason: str


@dataclass(frozen=True, eq=False)
class Outliers:
    """Accounts that were left out of the analysis, with their rows in the experiment as it was given."""

    ids: Texts
    rows: Ints
