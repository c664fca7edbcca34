"""A test's DR scores joined with the posterior of its effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import EffectScores
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.inference.posterior import Moments, Posterior, posterior

# A ranking is real if the true effect rises by at least this share of the predicted one.
REAL_SLOPE = 0.05


@dataclass(frozen=True, eq=False)
class Belief:
    """About one method's held-out effects."""

    measured: EffectScores
    posterior: Posterior
    effects: Floats
    """The predictions, without the differences between folds."""
    stretch: float
    """From a predicted effect, halfway to the index, to one over the course that the data suggests."""

    def expected(self, effects: Floats) -> Floats:
        """The true effect of customers with these predictions."""
        return np.asarray(self.posterior.curve.at(effects) @ self.posterior.mean)

    @cached_property
    def chance_of_ranking(self) -> float:
        """That the true effect rises with the predicted one."""
        return float(np.mean(self.posterior.draws[:, 1] > REAL_SLOPE * self.effects.std()))

    @cached_property
    def scores(self) -> EffectScores:
        """Estimates are posterior means, which change smoothly with the audience."""
        mean = self.posterior.mean
        return replace(
            self.measured,
            smoothed=self._along(mean),
            directions=np.ascontiguousarray(self._basis.T)[:, :, None],
            deviations=self.posterior.draws - mean,
            foreseeable=self.posterior.foreseeable,
        )

    @cached_property
    def projected(self) -> EffectScores:
        """For judging a ranking: only the course over time comes from the posterior."""
        so_far = self.measured.if_effect_stops.central
        level = so_far.mean() + self.posterior.mean[0] - self.posterior.so_far[0]
        return replace(
            self.scores, smoothed=level + (so_far - so_far.mean()) * max(self.posterior.stretch, 1)
        )

    @cached_property
    def readings(self) -> tuple[EffectScores, EffectScores, EffectScores]:
        """If the effect stops now, if the index holds, and if the effect goes on."""
        measured, so_far = self.measured, self._along(self.posterior.so_far)
        stops, holds, going_on = (
            measured.if_effect_stops,
            measured.if_index_holds,
            self.posterior.if_it_goes_on,
        )
        return (
            replace(stops, smoothed=so_far),
            replace(holds, smoothed=so_far + holds.central - stops.central),
            replace(self.scores, smoothed=self._along(going_on), deviations=self.posterior.draws - going_on),
        )

    @cached_property
    def _basis(self) -> Floats:
        return self.posterior.curve.at(self.effects)

    def _along(self, coefficients: Floats) -> Floats:
        return np.asarray(self._basis @ coefficients[:, None])


@dataclass(frozen=True, eq=False)
class Beliefs:
    """One for each length of the offer."""

    measured: EffectScores
    moments: Moments
    effects: Floats
    halfway: float

    @classmethod
    def of(
        cls, measured: EffectScores, periods: PeriodScores, effects: Floats, fold: Ints, instability: float
    ) -> "Beliefs":
        # Each fold has its own model, so only differences within a fold say how well it ranks.
        level = np.bincount(fold, effects) / np.bincount(fold).clip(1)
        effects = effects - level[fold] + effects.mean() if np.ptp(effects) else effects
        halfway = 1.0
        if measured.half_gap is not None:
            so_far = measured.if_effect_stops.central[:, 0]
            halfway += max(0.0, float(measured.half_gap[:, 0] @ so_far / (so_far @ so_far + 1e-300)))
        return cls(measured, Moments.of(periods, effects, np.sqrt(1 + instability)), effects, halfway)

    def lasting(self, offer_periods: int | None) -> Belief:
        found = posterior(self.moments, offer_periods, 2 * (self.halfway - 1))
        stretch = max(found.stretch, 1) / self.halfway if self.measured.projected else 1.0
        return Belief(self.measured, found, self.effects, stretch)
