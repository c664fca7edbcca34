"""What a fitted model tells. It loads without the libraries that fit one."""

from dataclasses import dataclass

import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints, Texts
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import NOTHING_RECORDED, Recorded
from surrogate_core.domain.settings import Method


@dataclass(frozen=True)
class Window:
    """One part of the recommended proxy."""

    t0: int
    forecast_share: float
    """0 counts purchases so far; 1 adds the whole forecast of the rest."""
    weight: float


def _only_column(values: Floats) -> Floats:
    if values.shape[1] > 1:
        raise InputError("There are several offers. `scores` and `effects` have a column for each.")
    return values[:, 0]


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row a customer and one column an offer. `score` and `effect` are for a single offer."""

    scores: Floats
    """The learner's raw output, by which customers are ranked."""
    effects: Floats
    """The expected change in the outcome: rough from one fold's model, and from the posterior once scored."""

    @property
    def score(self) -> Floats:
        return _only_column(self.scores)

    @property
    def effect(self) -> Floats:
        return _only_column(self.effects)


@dataclass(frozen=True, eq=False)
class Scored(Predictions, Brief, shows="customers method"):
    """Other customers, scored by one method fitted on the whole experiment."""

    method: Method
    ids: Texts
    spending: Floats | None
    tie_break: Ints
    predictions: Floats
    """What the posterior turns into effects, for any length of the offer."""
    money: Recorded = NOTHING_RECORDED
    numbered: bool = False
    risks: Floats | None = None
    """Predictions of the effect on guardrails: for each, a block with one column an offer."""
    offers: tuple[str, ...] = ()
    """Their labels, if there are several."""

    @property
    def customers(self) -> int:
        return len(self.ids)

    def to_frame(self) -> pd.DataFrame:
        """Return `customer_id`, `score` and `effect`; with several offers, such as `effect_mail` for each."""
        count = self.scores.shape[1]
        ends = [f"_{label}" for label in self.offers or range(1, count + 1)] if count > 1 else [""]
        columns = {
            name + end: column
            for name, values in [("score", self.scores), ("effect", self.effects)]
            for end, column in zip(ends, values.T, strict=True)
        }
        return pd.DataFrame({"customer_id": self.ids, **columns})
