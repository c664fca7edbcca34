"""Several offers on one test: each one's prices and posterior, carried over to the customers of every arm."""

from dataclasses import dataclass, field, replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.belief import Belief
from surrogate_core.inference.shared_control import JointScores, for_everyone
from surrogate_core.policy.allocation import Candidates, Prices
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.memory import Memory
from surrogate_core.policy.pricing import Effects, Pricing


@dataclass(frozen=True, eq=False)
class JointBelief:
    """As `Belief`, for all offers at once."""

    scores: JointScores
    measured: JointScores
    """For comparing methods, which each posterior would favour its own of."""
    readings: tuple[JointScores, ...]
    chance_of_ranking: float


@dataclass(frozen=True, eq=False)
class Offers:
    whole: Pricing
    """Any offer against the control arm."""
    each: tuple[Pricing, ...]
    """On an offer's own customers and the controls."""
    candidates: Candidates
    _known: Memory = field(default_factory=Memory)

    @property
    def inflation(self) -> float:
        return max(each.inflation for each in self.each)

    def prices(self, economics: Economics, candidates: Candidates) -> Prices:
        return Prices.side_by_side(
            [
                each.prices(economics.of_offer(place), candidates.of_offer(place))
                for place, each in enumerate(self.each)
            ]
        )

    def expected(self, economics: Economics, effects: Floats) -> Floats:
        own = zip(self.each, np.hsplit(effects, len(self.each)), strict=True)
        return np.hstack([each.effects(economics).expected(column) for each, column in own])

    def belief(self, economics: Economics) -> JointBelief:
        effects = tuple(each.effects(economics) for each in self.each)
        return self._known.once(effects, lambda: self._joint(effects))

    def _joint(self, effects: tuple[Effects, ...]) -> JointBelief:
        beliefs = [self._widened(place, own) for place, own in enumerate(effects)]
        projected = beliefs[0].measured.projected
        return JointBelief(
            JointScores([each.scores for each in beliefs]),
            JointScores([each.projected if projected else each.measured for each in beliefs]),
            tuple(map(JointScores, zip(*(each.readings for each in beliefs if projected), strict=True))),
            max(each.chance_of_ranking for each in beliefs),
        )

    def _widened(self, place: int, effects: Effects) -> Belief:
        belief, fold = effects.belief, self.candidates.fold
        rows, whole = self.whole.experiment.compared(place), self.whole.dr_scores
        predicted = effects.timing * self.candidates.effects[:, place]
        if np.ptp(predicted):
            # The posterior takes each fold's level out of the predictions.
            shift = np.bincount(fold[rows], belief.effects - predicted[rows], fold.max() + 1)
            predicted = predicted + (shift / np.bincount(fold[rows], minlength=len(shift)).clip(1))[fold]
        # A control is one in both tests, which gives the chance of being in this offer's.
        weight = (1 - self.each[place].dr_scores.propensity) / (1 - whole.propensity[rows])
        modelled = belief.expected(predicted)[:, None]
        measured = for_everyone(belief.measured, rows, weight, modelled, whole.effect.cluster)
        return replace(belief, measured=measured, effects=predicted)
