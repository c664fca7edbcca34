"""Who gets which offer, given what each earns and costs, under a budget and a cap."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.policy.knapsack import best_mix


@dataclass(frozen=True, eq=False)
class Limits:
    """A budget and a cap on one list of customers."""

    budget: float | None
    max_share: float
    tie_break: Ints
    """Each customer's place in a shuffle, which settles ties and draws random groups."""
    sent: Flags | None = None
    """Who gets the offer if targeted. The others are held out, and use none of the budget."""
    allowed: Flags | None = None
    """Who may be targeted at all. The cap is a share of these."""

    @cached_property
    def heads(self) -> int:
        return len(self.tie_break) if self.allowed is None else int(self.allowed.sum())

    @cached_property
    def most(self) -> int:
        return int(self.max_share * self.heads + 1e-9)

    def affordable_share(self, cost: Floats, wanted: Flags | None = None) -> float:
        """Return the largest random share of all customers, or of those `wanted`, that the limits allow."""
        wanted = self.allowed if wanted is None else wanted
        spent = self._spent(cost) if wanted is None else self._spent(cost)[wanted]
        capped = self.max_share * self.heads / max(len(spent), 1)
        total = float(spent.sum())
        return min(1.0, capped, 1.0 if self.budget is None or total <= self.budget else self.budget / total)

    def best_first(self, wanted: Flags, merit: Floats | None, cost: Floats) -> Flags:
        """Return as many of those `wanted` as the limits allow, by `merit` or else at random."""
        wanted = wanted if self.allowed is None else wanted & self.allowed
        if (share := self.affordable_share(cost, wanted)) == 1:
            return wanted
        rows = np.flatnonzero(wanted)
        # One whole number for both keys sorts several times faster.
        level = 0 if merit is None else np.unique(-merit[rows], return_inverse=True)[1]
        rows = rows[np.argsort(level * (int(self.tie_break.max()) + 1) + self.tie_break[rows])][: self.most]
        if self.budget is not None:
            spent = np.cumsum(self._spent(cost)[rows])
            # A budget of nothing buys no holdout either.
            rows = rows[(spent <= self.budget * (1 + 1e-9)) & (bool(share) | (cost[rows] == 0))]
        chosen = np.zeros(len(wanted), dtype=bool)
        chosen[rows] = True
        return chosen

    def _spent(self, cost: Floats) -> Floats:
        return cost if self.sent is None else cost * self.sent


@dataclass(frozen=True, eq=False)
class Policy:
    """Whom to treat, and with which offer."""

    treated: Flags | Floats
    """Flags, or each customer's chance of treatment."""
    offer: Ints
    """The place of the offer that each customer gets if treated."""

    def of_offer(self, by_offer: Floats) -> Floats:
        """Return each customer's entry for their own offer, from a table by customer and offer."""
        by_offer = np.broadcast_to(by_offer, (len(self.offer), by_offer.shape[1]))
        return by_offer[:, 0] if by_offer.shape[1] == 1 else by_offer[np.arange(len(by_offer)), self.offer]

    def chances(self, offers: int) -> Floats:
        """Return each customer's chance of each offer."""
        return np.asarray(np.eye(offers).take(self.offer, axis=0) * self.treated[:, None])

    @property
    def share(self) -> float:
        return float(self.treated.mean())


def with_offer(place: int, treated: Flags | Floats) -> Policy:
    return Policy(treated, np.broadcast_to(place, len(treated)))


def allocate(gains: Floats, costs: Floats, limits: Limits) -> Policy:
    """Return the policy that gains most within the limits. Both tables are by customer and offer."""
    if gains.shape[1] > 1:
        open_gains = gains if limits.allowed is None else gains * limits.allowed[:, None]
        offer = best_mix(open_gains, costs, limits.budget, limits.most, limits.tie_break, limits.sent)
        return Policy(offer >= 0, np.where(offer >= 0, offer, gains.argmax(axis=1)))
    # With one offer, a sort gives the same as the search for a shadow price, several times faster.
    gain, cost = gains[:, 0], costs[:, 0]
    merit = gain / (cost + 1e-9 * cost.max()) if limits.budget is not None and cost.any() else gain
    return with_offer(0, limits.best_first(gain > 0, merit, cost))
