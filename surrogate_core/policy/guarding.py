"""Keep a list within the guardrails' limits, as well as within a budget and a cap.

Each limit gets a shadow price. A small linear program mixes the lists found so far and sets the prices, at
which `allocate` finds a better list, until none is better (Dantzig and Wolfe's column generation).
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.policy.allocate import Limits, Policy, allocate
from surrogate_core.policy.harm import Harm, load, load_weights

# The search ends within this share of the best gain, or after so many lists.
CLOSE, MOST_LISTS = 1e-3, 60


@dataclass(frozen=True, eq=False)
class Guard:
    """The limits on one list of customers, with those of its guardrails."""

    limits: Limits
    harms: Sequence[Harm]
    most: Sequence[float]
    """The most extra events of each of the `harms`."""

    def only(self, place: int) -> "Guard":
        """Return the same limits, with the offer at this place as the only one."""
        harms = [
            Harm(
                each.guardrail, [each.posteriors[place]], each.risks[:, [place]], each.predictions[:, [place]]
            )
            for each in self.harms
        ]
        return replace(self, harms=harms)

    def loads(self, policy: Policy) -> list[float]:
        """Return how much of each limit a policy uses. The held out use none."""
        return [load(each) for each in self._draws(policy)]

    def room(self, policy: Policy) -> float:
        """Return the largest random share of a policy's customers that the guardrails allow."""
        shares = (
            most / used for most, used in zip(self.most, self.loads(policy), strict=True) if used > most
        )
        return min(shares, default=1.0)

    def best_first(self, policy: Policy, merit: Floats | None, costs: Floats) -> Policy:
        """Return as many of a policy's customers as all limits allow, by `merit` or else at random."""
        policy = replace(
            policy, treated=self.limits.best_first(policy.treated > 0, merit, policy.of_offer(costs))
        )
        if self.room(policy) == 1:
            return policy
        rows = np.flatnonzero(policy.treated)
        rows = rows[np.lexsort([self.limits.tie_break[rows], 0 * rows if merit is None else -merit[rows]])]

        def first(count: int) -> Policy:
            chosen: Flags = np.zeros(len(policy.treated), bool)
            chosen[rows[:count]] = True
            return replace(policy, treated=chosen)

        return first(bisect_left(range(len(rows)), True, key=lambda count: self.room(first(count + 1)) < 1))

    def allocate(self, gains: Floats, costs: Floats) -> Policy:
        """Return the policy that gains most within all limits. Both tables are by customer and offer."""
        free = allocate(gains, costs, self.limits)
        if self.room(free) == 1:
            return free
        lists, shares, charges = self._search(free, gains, costs)
        order = np.argsort(self.limits.tie_break, kind="stable")
        treated = np.array([each.treated > 0 for each in lists])
        offer = np.array([each.offer for each in lists])
        # Those on whom the lists differ are dealt out among them.
        open_ = order[np.ptp(np.where(treated, offer, -1), axis=0)[order] > 0]
        chosen, everyone = np.full(len(order), shares.argmax()), np.arange(len(order))
        chosen[open_] = np.searchsorted(shares.cumsum(), (np.arange(len(open_)) + 0.5) / len(open_))
        mixed = Policy(treated[chosen, everyone], offer[chosen, everyone])
        return self.best_first(mixed, -mixed.of_offer(charges) / mixed.of_offer(gains).clip(1e-100), costs)

    def _draws(self, policy: Policy) -> list[Floats]:
        sent = (
            policy
            if self.limits.sent is None
            else replace(policy, treated=np.multiply(policy.treated, self.limits.sent))
        )
        return [each.draws(sent) for each in self.harms]

    def _search(self, free: Policy, gains: Floats, costs: Floats) -> tuple[list[Policy], Floats, Floats]:
        """Return the lists of the best mix, their shares, and the events at their shadow prices."""
        from scipy.optimize import linprog

        def earned(policy: Policy) -> float:
            sent = 1.0 if self.limits.sent is None else self.limits.sent
            return float(np.sum(policy.of_offer(gains) * policy.treated * sent))

        lists = [replace(free, treated=np.zeros(len(gains), bool)), free]
        profits, draws = [*map(earned, lists)], np.array([*map(self._draws, lists)])
        shares, most, unit = np.array([0.0, 1.0]), np.array(self.most), abs(profits[1]) or 1.0
        sizes, places, cuts = np.abs(draws[1]).mean(axis=1) + 1e-100, list[int](), list[Floats]()
        for _ in range(MOST_LISTS):
            # Each limit that the mix breaks adds a row: its draws, weighted as in that mix's load.
            mixed = np.tensordot(shares, draws[: len(shares)], 1)
            slack = (CLOSE * most + 1e-6 * sizes) * bool(cuts)
            broken = np.flatnonzero([*map(load, mixed)] > most + slack)
            places, cuts = [*places, *broken], [*cuts, *map(load_weights, mixed[broken])]
            scale = sizes[places]
            rows = np.einsum("lcd,cd->cl", draws[:, places], cuts) / scale[:, None]
            found = linprog(-np.divide(profits, unit), rows, most[places] / scale, [[1] * len(lists)], [1])
            shares, prices = found.x, -found.ineqlin.marginals * unit / scale
            weights = np.eye(len(most))[places].T * prices @ np.array(cuts)
            charges = sum(each.weighed(own) for each, own in zip(self.harms, weights, strict=True))
            # No one who loses money is sent the offer to make room for others.
            tried = allocate(np.where(gains > 0, gains - charges, gains), costs, self.limits)
            own, profit = np.array(self._draws(tried)), earned(tried)
            bound, best = profit - np.sum(weights * own) + prices @ most[places], -found.fun * unit
            if not len(broken) and bound - best <= CLOSE * best + 1e-9 * unit:
                break
            lists, profits, draws = [*lists, tried], [*profits, profit], np.r_[draws, own[None]]
        used = np.flatnonzero(shares > 1e-9)
        return [lists[at] for at in used], shares[used] / shares[used].sum(), np.asarray(charges)
