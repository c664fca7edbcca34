"""The doubly robust (DR) scores that every method is judged against."""

from dataclasses import dataclass

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.intervals import EffectScores


@dataclass(frozen=True, eq=False)
class CouponUse:
    extra: Floats
    """Doubly robust scores for the coupons that treatment adds, one column an offer."""
    expected: Floats
    """The same, predicted from covariates by a model that did not see the customer."""
    untreated: Floats
    """Doubly robust scores for coupons used without treatment."""


@dataclass(frozen=True, eq=False)
class DRScores:
    """Arrays follow the experiment's rows."""

    effect: EffectScores
    total: Floats
    """The long-term total: observed, or projected halfway between the two readings."""
    untreated: Floats
    """Doubly robust scores for the total without treatment."""
    propensity: Floats
    coupons: CouponUse | None
    horizon: int
    periods_used: int
    matured_share: float
    """The share of customers observed for the whole horizon."""
