"""Whom the team's own rule or score would treat, and how an audience compares with that."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.inference.intervals import Interval, smaller_of
from surrogate_core.inference.scores import EffectScores
from surrogate_core.policy.allocate import Limits

Cut: TypeAlias = Literal["as_given", "at_limit", "same_size", "same_spend", "own_best"]
Standing: TypeAlias = Literal["beats", "trails", "unclear", "same"]
CUTS_TRIED = 50


@dataclass(frozen=True, eq=False)
class Rival:
    """A team's own rule or score. Money is per customer and measured, as the posterior favours its list."""

    cut: Cut
    treated: Floats
    """Each customer's chance of treatment, which is a fraction where a tie straddles the cut."""
    gain: Interval
    """Over no campaign."""
    lead: Interval
    """Of the audience over the rival."""
    offer: str | None = None
    """Of several, the one with which the rival earns most."""

    @property
    def is_score(self) -> bool:
        return self.cut not in ("as_given", "at_limit")

    @property
    def total_lead(self) -> Interval:
        return self.lead * len(self.treated)

    @property
    def standing(self) -> Standing:
        """How the advised audience stands against the rival."""
        if self.lead.excludes_zero:
            return "beats" if self.lead.low > 0 else "trails"
        return "same" if self.lead.low == self.lead.high else "unclear"


def priority_of(current_rule: Flags | Floats) -> Floats:
    return np.nan_to_num(current_rule.astype(float), nan=-np.inf)


def strongest(rivals: Sequence[Rival]) -> Rival:
    """Return the rival that the audience leads least, with an interval for the lead over them all."""
    lead = reduce(smaller_of, (each.lead for each in rivals))
    return replace(min(rivals, key=lambda each: each.lead.estimate), lead=lead)


def rival_to(
    current_rule: Flags | Floats,
    audience: Flags,
    spent: Floats,
    cost: Floats,
    net: EffectScores,
    lead_over: Callable[[Floats], Interval],
    limits: Limits,
    harms_allow: Callable[[Floats], bool],
    fold: Ints,
) -> Rival:
    """Return the rule or score with one offer, under the same limits. A score gets the better of two cuts.

    `spent` is what the audience's offer costs on each customer. `cost` and `net` are the cost and the
    measured gain of the rival's offer, and `lead_over` measures the audience against any list with it.
    `harms_allow` says whether such a list keeps to the guardrails' limits.
    """
    _, place = np.unique(-priority_of(current_rule), return_inverse=True)
    budget, heads = limits.budget, np.ones(len(place))

    def top(weights: Floats, total: float) -> Floats:
        each = np.bincount(place, weights)
        room = total - np.cumsum(each) + each
        return np.divide(room, each, out=(room >= 0) * 1.0, where=each > 0).clip(0, 1)[place]

    allowed = top(heads, limits.max_share * len(place))
    if budget is not None:
        allowed = np.minimum(allowed, top(cost, budget))
    is_rule = np.isin(current_rule, (0, 1)).all()
    if not harms_allow(reach := allowed * current_rule if is_rule else allowed):
        counts = range(1, int(reach.sum()) + 1)
        most = bisect_left(counts, True, key=lambda count: not harms_allow(top(heads, count)))
        allowed = np.minimum(allowed, top(heads, most))
    lists: dict[Cut, Floats]
    if is_rule:
        lists = {"at_limit" if (allowed < current_rule).any() else "as_given": allowed * current_rule}
    else:
        # A score knows no costs, so under a budget its equal is what spends as much.
        by_spend = budget is not None and bool(np.ptp([cost, spent]))
        alike = top(cost, spent[audience].sum()) if by_spend else top(heads, audience.sum())
        alike = np.minimum(allowed, alike)
        _, fold = np.unique(fold, return_inverse=True)
        sizes = np.linspace(0, allowed.sum(), CUTS_TRIED + 1)
        earned = np.array([np.bincount(fold, net.values * top(heads, size)) for size in sizes])
        # Like our own list, each fold's cut is chosen without its outcomes.
        best = sizes[np.argmax(earned.sum(axis=1, keepdims=True) - earned, axis=0)]
        own = np.sum([top(heads, size) * (fold == at) for at, size in enumerate(best)], axis=0)
        lists = {"same_spend" if by_spend else "same_size": alike, "own_best": own}
        if audience.all() or not audience.any():
            # Everyone or no one is no use of the score.
            lists = {"own_best": own}
    return strongest([Rival(cut, each, net.mean(each), lead_over(each)) for cut, each in lists.items()])
