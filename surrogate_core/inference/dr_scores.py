"""The doubly robust (DR) scores that every method is judged against."""

from dataclasses import dataclass

from surrogate_core.domain.arrays import Floats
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
