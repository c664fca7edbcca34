"""Whom to treat, given predicted effects and costs. No outcome is involved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.money import NOTHING_RECORDED, Recorded
from surrogate_core.inference.ranking import percentiles_within
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.knapsack import best_mix


@dataclass(frozen=True, eq=False)
class Candidates:
    """Effects and priorities have one row a customer and one column an offer."""

    effects: Floats
    priorities: Floats
    spending: Floats | None
    """Predictions of what each customer buys and redeems if treated: a block of columns for each offer."""
    fold: Ints
    tie_break: Ints
    money: Recorded = NOTHING_RECORDED

    def of_offer(self, place: int) -> "Candidates":
        count, own = self.effects.shape[1], slice(place, place + 1)
        spending = None if self.spending is None else np.hsplit(self.spending, count)[place]
        return replace(
            self, effects=self.effects[:, own], priorities=self.priorities[:, own], spending=spending
        )


@dataclass(frozen=True, eq=False)
class Prices:
    """Each is one number for all, or has one row a customer and perhaps one column an offer."""

    value: Floats | float
    """Profit on one more unit of the outcome."""
    costs: Floats
    taken_off: Floats | float = 0.0
    """The part of the cost that revenue already lacks. It is added back, so that it counts once."""
    timing: Floats | float = 1.0
    direction: int = 1
    stretch: Floats | float = 1.0
    """Carries predicted effects over the course that an unfinished test suggests."""
    order_size: Floats | float = 1.0
    """In multiples of the order value. `value` includes it."""

    @classmethod
    def side_by_side(cls, offers: Sequence["Prices"]) -> "Prices":
        def stacked(name: str) -> Any:
            parts = np.broadcast_arrays(*(getattr(each, name) for each in offers))
            return np.hstack(parts)

        names = "value", "costs", "taken_off", "timing", "stretch", "order_size"
        return replace(offers[0], **{name: stacked(name) for name in names})

    @cached_property
    def net_costs(self) -> Floats:
        return self.costs - self.value * self.taken_off


@dataclass(frozen=True, eq=False)
class Policy:
    candidates: Candidates
    economics: Economics
    prices: Prices
    sent: Flags | None = None
    """Who gets the offer if targeted. The others are held out, and use none of the budget."""
    given: Ints | int | None = None
    """Of several offers, the only one that a customer can get."""

    @cached_property
    def gains(self) -> Floats:
        """What each offer is predicted to earn on each customer."""
        prices = self.prices
        return prices.value * (prices.timing * prices.stretch) * self.candidates.effects - prices.net_costs

    @cached_property
    def offer(self) -> Ints:
        """What each customer gets if treated."""
        if self.given is not None or self.gains.shape[1] == 1:
            return np.broadcast_to(0 if self.given is None else self.given, len(self.gains))
        best = np.argmax(self.gains, axis=1)
        return best if self._mix is None else np.where(self._mix < 0, best, self._mix)

    @cached_property
    def _mix(self) -> Ints | None:
        if self.given is not None or self.gains.shape[1] == 1:
            return None
        budget, most = self.economics.budget, int(self.economics.max_share * len(self.gains) + 1e-9)
        return best_mix(self.gains, self.prices.costs, budget, most, self.candidates.tie_break, self.sent)

    def of_offer(self, by_offer: Floats | float) -> Floats:
        by_offer = np.broadcast_to(by_offer, self.gains.shape)
        return by_offer[:, 0] if by_offer.shape[1] == 1 else by_offer[np.arange(len(by_offer)), self.offer]

    @cached_property
    def cost(self) -> Floats:
        return self.of_offer(self.prices.costs)

    @cached_property
    def worth(self) -> Floats:
        """Customers are listed where this is above zero."""
        if self.economics.rule == "profit":
            return self.of_offer(self.gains)
        return self.of_offer(self.candidates.effects) * self.prices.direction

    @cached_property
    def merit(self) -> Floats:
        """What a limit keeps the highest of: under a budget, the gain on each unit spent."""
        if self.economics.rule != "profit" or self.economics.budget is None or not self.cost.any():
            return self.worth
        return self.worth / (self.cost + 1e-9 * self.cost.max())

    @cached_property
    def priority(self) -> Floats:
        """The model's own order, unless prices differ between customers."""
        alike = not (np.ptp(self.cost) or np.ptp(self.prices.value))
        if alike or self.economics.rule != "profit":
            return self.of_offer(self.candidates.priorities)
        fold = self.candidates.fold
        return percentiles_within(self.merit, fold) if fold.any() else self.merit

    @cached_property
    def affordable_share(self) -> float:
        """The largest random share that the cap and the budget allow."""
        budget, everyone = self.economics.budget, self._spent.sum()
        return min(
            self.economics.max_share, 1.0 if budget is None or everyone <= budget else budget / everyone
        )

    @cached_property
    def worth_treating(self) -> Flags:
        return self.within_limits(self.worth > 0) if self._mix is None else self._mix >= 0

    def within_limits(self, wanted: Flags) -> Flags:
        if self.affordable_share == 1:
            return wanted
        rows = np.flatnonzero(wanted)
        # One whole number for both keys sorts several times faster.
        tie_break, level = self.candidates.tie_break, np.unique(-self.priority[rows], return_inverse=True)[1]
        rows = rows[np.argsort(level * (int(tie_break.max(initial=0)) + 1) + tie_break[rows])]
        rows = rows[: int(self.economics.max_share * len(wanted) + 1e-9) * bool(self.affordable_share)]
        if self.economics.budget is not None:
            rows = rows[np.cumsum(self._spent[rows]) <= self.economics.budget * (1 + 1e-9)]
        chosen = np.zeros(len(wanted), dtype=bool)
        chosen[rows] = True
        return chosen

    @property
    def _spent(self) -> Floats:
        return self.cost if self.sent is None else self.cost * self.sent


def offer_column(labels: tuple[str, ...], offer: Ints, target: Flags) -> dict[str, np.ndarray]:
    """With several offers, each target's label."""
    return {"offer": np.array([*labels, ""], object)[np.where(target, offer, -1)]} if labels else {}
