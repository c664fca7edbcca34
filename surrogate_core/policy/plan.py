"""The advised action for the customers who will be sent it. Every headline figure is read from here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.allocation import Policy
from surrogate_core.policy.decision import Decision, advised_audience
from surrogate_core.policy.duration import AdviceIf, advice_by_length
from surrogate_core.policy.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Plan:
    """Money is the total over the recipients, against no campaign."""

    decision: Decision
    """On the test's customers, with the same budget per head."""
    policy: Policy
    """On the customers scored, who may be others."""
    saved_target: Flags | None = None

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @cached_property
    def advice_by_length(self) -> tuple[AdviceIf, ...]:
        return advice_by_length(self.decision)

    @property
    def for_others(self) -> bool:
        return self.policy.candidates is not self.decision.policy.candidates

    @property
    def in_money(self) -> bool:
        return self.policy.economics.is_entered(self.decision.experiment.money)

    @cached_property
    def target(self) -> Flags:
        return advised_audience(self.policy, self.verdict) if self.saved_target is None else self.saved_target

    @cached_property
    def recipients(self) -> Flags:
        return self.target if self.policy.sent is None else self.target & self.policy.sent

    @property
    def effect(self) -> Floats:
        """As the list takes it: before the horizon, over the course that the data suggests."""
        return self.policy.of_offer(self.policy.candidates.effects * self.policy.prices.stretch)

    @property
    def cost(self) -> float:
        return float(self.policy.cost[self.recipients].sum())

    @property
    def extra_revenue(self) -> float:
        """At list prices, so that its margin less the cost is the profit."""
        prices, of_offer = self.policy.prices, self.policy.of_offer
        at_list = self._effect * of_offer(prices.order_size) + of_offer(prices.taken_off)
        return (
            self.policy.economics.revenue_per_unit(self.decision.experiment)
            * float(at_list[self.recipients].sum())
            + 0.0
        )

    @property
    def gains(self) -> Floats:
        """What sending to each customer is expected to earn."""
        prices = self.policy.prices
        return self.policy.of_offer(prices.value) * self._effect - self.policy.of_offer(prices.net_costs)

    @cached_property
    def profit(self) -> Interval:
        """The interval is the one measured on the test's own audience, per recipient."""
        estimate, tested = float(self.gains[self.recipients].sum()), self.decision.audience
        if not self.recipients.any():
            return Interval(0.0, 0.0, 0.0)
        tested = tested if tested.any() else np.ones(len(tested), dtype=bool)
        measured = self.decision.gain_of(tested) * (self.recipients.sum() / tested.mean())
        shift = estimate - measured.estimate
        return Interval(estimate, float(measured.low + shift), float(measured.high + shift))

    @property
    def return_on_spend(self) -> float | None:
        return self.profit.estimate / self.cost if self.cost else None

    @property
    def improvement(self) -> float | None:
        """On all that the best blanket policy earns, as in the paper's Table 2. None without a list."""
        return self.decision.improvement if self.verdict.best_guess == "target" else None

    @cached_property
    def _effect(self) -> Floats:
        others = self.policy.candidates.effects if self.for_others else None
        return self.policy.of_offer(self.decision.expected(others))
