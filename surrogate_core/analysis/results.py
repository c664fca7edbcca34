"""What cross-fitting leaves behind: arrays, never models. Arrays follow the experiment's rows."""

from dataclasses import dataclass, replace
from functools import cached_property

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.domain.settings import Method
from surrogate_core.inference.borrowing import Borrowed
from surrogate_core.inference.ranking import Ranking
from surrogate_core.inference.scores import DRScores

# Every fold's model scores this many customers, which shows how much the folds disagree.
PROBE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class MethodResult:
    """One method's held-out output: each customer's comes from models that never saw their outcomes."""

    method: Method
    scores: Floats
    """The learner's raw output, turned so that higher is better to treat."""
    predictions: Floats
    """Rough effects on the total of the first `window` periods, on one scale for all folds."""
    priorities: Floats
    """Each score's percentile within its fold."""
    instability: float
    """From 0 to 1: how much of the ranking is noise from the training sample."""
    window: int
    signal_share: float = 0.0
    """The predictions also hold this share of the effect on what early signals foretell."""
    borrowed: Borrowed | None = None
    """What other campaigns add. `window` and `signal_share` are then of the test's own part."""
    shared: float = 0.0
    """For one of several offers, the weight of the predictions for any offer in the test's own part."""

    @property
    def own(self) -> Floats:
        """The predictions without what other campaigns add."""
        return self.predictions if self.borrowed is None else self.borrowed.own

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.priorities)

    def among(self, rows: Flags) -> "MethodResult":
        return replace(
            self,
            scores=self.scores[rows],
            predictions=self.predictions[rows],
            priorities=self.priorities[rows],
            borrowed=self.borrowed and self.borrowed.among(rows),
        )


@dataclass(frozen=True, eq=False)
class OfferResults:
    """One of several offers, against the control arm."""

    dr_scores: DRScores
    """The scores of the offer's own customers and the controls."""
    results: tuple[MethodResult, ...]
    spending: Floats
    """This and `results` cover the customers of every arm."""
    known_then: DRScores | None = None
    """For a point of the T0 sweep, the scores that its decision could go by."""


@dataclass(frozen=True, eq=False)
class GuardrailResult:
    """One guardrail's held-out predictions, which are all 0 where no offer seems to move it."""

    risks: Floats
    """Rough effects on its events, by customer and offer."""
    instability: tuple[float, ...]


@dataclass(frozen=True)
class Failure:
    method: Method
    reason: str


@dataclass(frozen=True, eq=False)
class Outliers:
    """Accounts that were left out of the analysis, with their rows in the experiment as it was given."""

    ids: Texts
    rows: Ints
