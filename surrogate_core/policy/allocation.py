"""Whom to treat, given predicted effects and costs. No outcome is involved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.ranking import percentiles_within
from surrogate_core.policy.economics import Economics


@dataclass(frozen=True, eq=False)
class Candidates:
    """Effects, priorities and coupons have one row a customer and one column an offer."""

    effects: Floats
    priorities: Floats
    extra_coupons: Floats | None
    fold: Ints
    tie_break: Ints
    """A seeded order that breaks ties."""


@dataclass(frozen=True, eq=False)
class Policy:
    candidates: Candidates
    economics: Economics
    value: float
    direction: int = 1
    overrun: float = 1.0
    """Measured over predicted cost of the customers that a budget picks."""

    @cached_property
    def costs(self) -> Floats:
        """What each offer is expected to cost for each customer."""
        coupons = self.candidates.extra_coupons
        cost = self.economics.cost_of(None if coupons is None else coupons.clip(0))
        return np.broadcast_to(cost, self.candidates.effects.shape)

    @cached_property
    def offer(self) -> Ints:
        """What each customer gets if treated: the offer that is expected to earn most."""
        return np.argmax(self.value * self.candidates.effects - self.costs, axis=1)

    @cached_property
    def effect(self) -> Floats:
        return self.of_offer(self.candidates.effects)

    @cached_property
    def cost(self) -> Floats:
        return self.of_offer(self.costs)

    def of_offer(self, by_offer: Floats) -> Floats:
        return by_offer[:, 0] if by_offer.shape[1] == 1 else by_offer[np.arange(len(by_offer)), self.offer]

    @cached_property
    def priority(self) -> Floats:
        """The model's own order, unless costs differ between customers."""
        if self.economics.rule != "profit" or not np.ptp(self.cost):
            return self.of_offer(self.candidates.priorities)
        net = self.value * self.effect - self.cost
        if self.economics.budget is not None:
            net = net / (self.cost + 1e-9 * self.cost.max())
        return percentiles_within(net, self.candidates.fold)

    @property
    def affordable_share(self) -> float:
        """The largest random share that the cap and the budget allow."""
        budget, everyone = self.economics.budget, self.cost.sum()
        return min(
            self.economics.max_share, 1.0 if budget is None or everyone <= budget else budget / everyone
        )

    @cached_property
    def worth_treating(self) -> Flags:
        effect = self.effect
        return self.within_limits(
            effect * self.value > self.cost
            if self.economics.rule == "profit"
            else effect * self.direction > 0
        )

    def within_limits(self, wanted: Flags) -> Flags:
        if self.affordable_share == 1:
            return wanted
        rows = np.flatnonzero(wanted)
        rows = rows[np.lexsort([self.candidates.tie_break[rows], -self.priority[rows]])]
        rows = rows[: int(self.economics.max_share * len(wanted) + 1e-9)]
        if self.economics.budget is not None:
            rows = rows[self.overrun * np.cumsum(self.cost[rows]) <= self.economics.budget * (1 + 1e-9)]
        chosen = np.zeros(len(wanted), dtype=bool)
        chosen[rows] = True
        return chosen
