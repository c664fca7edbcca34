"""What a test of several offers showed. A saved model chooses among them from it, under any money."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.intervals import Z95, Interval
from surrogate_core.policy.allocation import Candidates, Policy, Prices
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.evidence import Evidence
from surrogate_core.policy.mix import Mix, z_for_best_of
from surrogate_core.policy.verdict import Action, best_guess


@dataclass(frozen=True, eq=False)
class MixEvidence:
    labels: tuple[str, ...]
    offers: tuple[Evidence, ...]
    economics: Economics
    guess: Action
    blanket: int
    """The offer that earns most when all get it. Both are from the test's customers, under `economics`."""

    @classmethod
    def of(cls, mix: Mix, economics: Economics) -> "MixEvidence":
        offers = tuple(
            Evidence.of(
                Decision(pricing, mix.economics.of_offer(place), mix.withheld), economics.of_offer(place)
            )
            for place, pricing in enumerate(mix.offers.each)
        )
        return cls(mix.experiment.offers, offers, economics, mix.verdict.best_guess, mix.best_blanket)

    @property
    def withheld(self) -> str | None:
        return self.offers[0].withheld

    @cached_property
    def outline(self) -> Experiment:
        """A test with one blank customer in each arm."""
        offer = np.arange(-1, len(self.labels))
        return replace(self.offers[0].outline.take((offer >= 0) * 1), offers=self.labels, offer=offer)

    def check(self, economics: Economics) -> None:
        economics.check(self.outline)
        for place, each in enumerate(self.offers):
            each.check(economics.of_offer(place))

    def expected(self, economics: Economics, effects: Floats) -> Floats:
        return np.column_stack(
            [
                each.expected(economics.of_offer(place), effects[:, place])
                for place, each in enumerate(self.offers)
            ]
        )

    def advice(
        self, economics: Economics, candidates: Candidates, sent: Flags | None, budget_per_head: float | None
    ) -> tuple[Policy, Action]:
        prices = [
            each.policy(economics.of_offer(place), candidates.of_offer(place)).prices
            for place, each in enumerate(self.offers)
        ]
        policy = Policy(candidates, economics, Prices.side_by_side(prices), sent)
        as_saved = self.withheld is not None or (economics == self.economics and budget_per_head is None)
        guess, blanket = (self.guess, self.blanket) if as_saved else self._judged(policy)
        return replace(policy, given=blanket) if guess == "treat_all" else policy, guess

    def _judged(self, policy: Policy) -> tuple[Action, int]:
        """By what the test makes one expect of these very customers."""
        economics, prices, count = policy.economics, policy.prices, len(self.offers)
        gains = prices.value * self.expected(economics, policy.candidates.effects) - prices.net_costs
        shares = np.array([replace(policy, given=place).affordable_share for place in range(count)])
        place = int(np.argmax(for_all := shares * gains.mean(axis=0)))
        seen = [each.for_offer(economics.of_offer(number)) for number, each in enumerate(self.offers)]
        measured = seen[place].average * float(np.mean(prices.value) * shares[place])
        reach = (measured.high - measured.low) / 2 * z_for_best_of(count) / Z95
        uniform, listed = (
            Interval(for_all[place], for_all[place] - reach, for_all[place] + reach),
            policy.worth_treating,
        )
        lead = float(np.mean(policy.of_offer(gains) * listed)) - max(uniform.estimate, 0.0)
        commonest = np.bincount(policy.offer, listed).max() / len(listed)
        chance = max(each.chance_of_ranking for each in seen)
        return best_guess(
            Interval(lead, -np.inf, np.inf), uniform, commonest, chance, any(each.projected for each in seen)
        ), place
