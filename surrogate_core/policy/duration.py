"""Whether the advice on an unfinished test hangs on how long the offer acts, which its data cannot show."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.policy.decision import Decision
from surrogate_core.policy.verdict import Action

# Two audiences count as different advice from this share of the customers.
DIFFERENT = 0.1


@dataclass(frozen=True)
class AdviceIf:
    offer_periods: int
    best_guess: Action
    share: float
    """Of the test's customers who would be treated."""


def advice_by_length(decision: Decision) -> tuple[AdviceIf, ...]:
    """For an offer that has ended and for one that acts throughout; empty unless they differ.

    With a percentage off one order, a length would describe another offer at another cost.
    """
    economics, scores = decision.economics, decision.dr_scores
    if decision.verdict.projection is None or economics.offer_periods or economics.discount:
        return ()
    lengths = scores.periods_used, scores.horizon
    ended, lasting = (replace(decision, economics=replace(economics, offer_periods=n)) for n in lengths)
    one, other = (np.where(each.audience, each.advised(each.policy).offer, -1) for each in (ended, lasting))
    if np.mean(one != other) < DIFFERENT:
        return ()
    return tuple(
        AdviceIf(length, each.verdict.best_guess, float(each.audience.mean()))
        for length, each in zip(lengths, (ended, lasting), strict=True)
    )
