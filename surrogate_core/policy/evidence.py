"""All that a decision takes from a test. An analysis and a saved model hold the same."""

from dataclasses import dataclass, field

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.posterior import EffectCurve, EffectPosterior, posteriors
from surrogate_core.inference.prior import EffectPrior
from surrogate_core.policy.costs import CostModel
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.memory import Memory


@dataclass(frozen=True, eq=False)
class EffectEvidence:
    """What a test and a prior say of each offer's effect."""

    moments: tuple[Moments, ...]
    correlation: Floats | None
    """With several offers, that of their errors for each term."""
    prior: EffectPrior
    _known: Memory = field(default_factory=Memory, init=False)

    def posteriors(
        self, offer_periods: int | None, worth: Floats | None = None
    ) -> tuple[EffectPosterior, ...]:
        """Return each offer's posterior. `worth` weighs each period, as for present values."""
        worth = None if worth is None or (worth == 1).all() else worth
        return self._known.once(
            (offer_periods, None if worth is None else worth.tobytes()),
            lambda: posteriors(self.moments, self.correlation, self.prior, offer_periods, worth),
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """A test's effects and costs. It holds no customer's row."""

    effects: EffectEvidence
    costs: CostModel
    customers: int
    """The size of the test."""
    withheld: str | None = None
    """Why the test supports no verdict."""

    @property
    def horizon(self) -> int:
        return len(self.effects.moments[0].usual)

    def curves(self, economics: Economics) -> list[EffectCurve]:
        """Return each offer's effect on the total, in present values."""
        return [each.total for each in self.in_present_values(economics)]

    def in_present_values(self, economics: Economics) -> tuple[EffectPosterior, ...]:
        """Return each offer's posterior, with later periods discounted at the yearly rate."""
        worth = economics.present_weights(self.costs.basis, self.horizon)
        return self.effects.posteriors(economics.offer_periods, worth)
