"""The doubly robust (DR) scores that every method is judged against."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import EffectScores


@dataclass(frozen=True, eq=False)
class DRScores:
    """Arrays follow the experiment's rows."""

    effect: EffectScores
    total: Floats
    """The long-term total: observed, or projected halfway between the two readings."""
    untreated: Floats
    """Doubly robust scores for the total without treatment."""
    propensity: Floats
    spending: Floats | None
    """What each customer buys and redeems if treated, from models that did not see them."""
    horizon: int
    periods_used: int
    matured_share: float
    """The share of customers observed for the whole horizon."""

    def take(self, rows: Ints) -> "DRScores":
        arrays: dict[str, Any] = {
            name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        return replace(self, effect=self.effect.take(rows), **arrays)
