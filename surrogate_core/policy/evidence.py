"""All that a decision takes from a test. An analysis and a saved model hold the same."""

from dataclasses import dataclass, field

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.harm import HarmPosterior
from surrogate_core.inference.intervals import Z95
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.posterior import EffectCurve, EffectPosterior, posteriors
from surrogate_core.inference.preview import Preview, preview
from surrogate_core.inference.prior import EffectPrior
from surrogate_core.policy.costs import CostModel
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.memory import Memory

# An effect has shown once it has a z-score of this size.
MOVED = 2.5


@dataclass(frozen=True, eq=False)
class EffectEvidence:
    """What a test and a prior say of each offer's effect."""

    moments: tuple[Moments, ...]
    correlation: Floats | None
    """With several offers, that of their errors for each term."""
    prior: EffectPrior
    _known: Memory = field(default_factory=Memory, init=False)

    @property
    def too_early(self) -> bool:
        """Whether neither the outcome nor any signal has moved yet."""
        return all(each.clarity < MOVED for each in self.moments)

    @property
    def outcome_unmoved(self) -> bool:
        return all(each.quiet.clarity < MOVED for each in self.moments)

    @property
    def too_small(self) -> bool:
        """Whether all the periods to come could not tell a lift of the usual size from chance."""
        return all(
            self.prior.late_lift_sd * each.unit * each.usual[each.periods :].sum()
            < Z95 * each.later_errors[-1]
            for each in self.moments
            if each.later_errors is not None
        )

    def posteriors(self, offer: Offer, worth: Floats | None = None) -> tuple[EffectPosterior, ...]:
        """Return each offer's posterior. `worth` weighs each period, as for present values."""
        worth = None if worth is None or (worth == 1).all() else worth
        return self._known.once(
            (offer, None if worth is None else worth.tobytes()),
            lambda: posteriors(self.moments, self.correlation, self.prior, offer, worth),
        )

    def previews(self, offer: Offer, worth: Floats) -> tuple[Preview, ...]:
        """Return what each offer's posterior may say after further periods."""
        own = enumerate(zip(self.moments, self.posteriors(offer, worth), strict=True))
        return self._known.once(
            ("previews", offer, worth.tobytes()), lambda: tuple(preview(*each, seed) for seed, each in own)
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
    harms: tuple[tuple[HarmPosterior, ...], ...] = ()
    """For each of the basis' guardrails, each offer's effect on it."""

    @property
    def horizon(self) -> int:
        return len(self.effects.moments[0].usual)

    @property
    def unfinished(self) -> bool:
        """Whether later periods have yet to show, of a test that supports a verdict."""
        return not self.withheld and any(each.periods < len(each.usual) for each in self.effects.moments)

    def previews(self, economics: Economics) -> tuple[Preview, ...]:
        return self.effects.previews(economics.offer, economics.period_worth(self.costs.basis, self.horizon))

    def curves(self, economics: Economics) -> list[EffectCurve]:
        """Return each offer's effect on the total, in present values."""
        return [each.total for each in self.in_present_values(economics)]

    def in_present_values(self, economics: Economics) -> tuple[EffectPosterior, ...]:
        """Return each offer's posterior, with later periods discounted at the yearly rate."""
        worth = economics.period_worth(self.costs.basis, self.horizon)
        return self.effects.posteriors(economics.offer, worth)
