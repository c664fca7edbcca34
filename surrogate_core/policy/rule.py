"""A short rule that imitates the model's list, for a CRM that cannot run a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.allocate import Policy
from surrogate_core.policy.conditions import Condition, find_conditions, imitate, meeting

SEARCHED_ROWS = 2000


@dataclass(frozen=True)
class Clause:
    """One offer, for the customers who meet all its conditions and no earlier clause."""

    offer: str | None
    conditions: tuple[Condition, ...]
    share: float


@dataclass(frozen=True)
class Rule:
    """One clause for each offer that is sent, to be tried in order."""

    clauses: tuple[Clause, ...]
    affordable: float
    """The random share of the rule's customers that the limits allow."""
    gain: Interval
    """The rule's lead per customer over the best blanket policy, within those limits."""
    share_of_gain: float | None
    """That lead as a share of the list's; None unless the list's is clearly above zero."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of the first clause, which with one offer is the only one."""
        return self.clauses[0].conditions

    @property
    def share(self) -> float:
        return sum(clause.share for clause in self.clauses)


def crm_rule(advice: Advice, covariates: pd.DataFrame, dates: tuple[str, ...]) -> Rule | None:
    """Return the rule, or None where the list is a blanket policy or no conditions imitate it."""
    listed, gains, labels = advice.listed, advice.gains_by_offer, advice.basis.offers
    sizes = np.bincount(listed.offer, listed.treated, gains.shape[1])
    order = [int(place) for place in np.argsort(-sizes, kind="stable") if sizes[place]]
    if advice.evidence.withheld or sizes.max() in (0, len(gains)):
        return None
    by_gain = advice.economics.rule == "profit" and all(each.treated[0] == 1 for each in advice.blankets)
    offer, clauses = np.full(len(gains), -1), list[Clause]()
    for turn, place in enumerate(order):
        left = np.flatnonzero((offer < 0) & (advice.candidates.tie_break < SEARCHED_ROWS))
        if not len(left):
            break
        sample, later = covariates.iloc[left], gains[left][:, order[turn + 1 :]].max(axis=1, initial=0)
        if by_gain:
            conditions = find_conditions(sample, gains[left, place] - later, dates)
        else:
            conditions = imitate(sample, (listed.treated * (listed.offer == place))[left] > 0, dates)
        # Without conditions a clause takes all who are left, which only the last of several may do.
        if conditions or (clauses and place == order[-1] and gains[left, place].sum() > 0):
            chosen = meeting(conditions, covariates) & (offer < 0)
            offer[chosen] = place
            clauses.append(Clause(labels[place] if labels else None, conditions, float(chosen.mean())))
    if not clauses:
        return None
    whole = Policy(offer >= 0, offer.clip(0))
    affordable = advice.limits.affordable_share(whole.of_offer(advice.costs), offer >= 0)
    affordable = min(affordable, advice.guard.room(whole))
    gain, of_list = advice.lead_of(Policy(whole.treated * affordable, whole.offer)), advice.choice.list_gain
    return Rule(
        tuple(clauses), affordable, gain, gain.estimate / of_list.estimate if of_list.low > 0 else None
    )
