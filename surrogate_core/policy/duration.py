"""Whether the advice on an unfinished test hangs on how long the offer acts, which its data cannot show."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.policy.decision import Decision
from surrogate_core.policy.verdict import Action

# Two audiences count as different advice from this share of the customers.
DIFFERENT = 0.1
# So many lengths within the observed periods are tried, and the whole horizon.
ENDS_TRIED = 5


@dataclass(frozen=True)
class AdviceIf:
    offer_periods: int
    best_guess: Action
    share: float
    """Of the test's customers who would be treated."""


def advice_by_length(decision: Decision) -> tuple[AdviceIf, ...]:
    """For the two lengths that would treat fewest and most; empty unless their audiences differ.

    With a percentage off one order, a length would describe another offer at another cost.
    """
    economics, scores = decision.economics, decision.dr_scores
    if decision.verdict.projection is None or economics.offer_periods or economics.discount:
        return ()
    lengths = [*np.unique(np.linspace(1, scores.periods_used, ENDS_TRIED).round()), scores.horizon]
    stated = {int(n): replace(decision, economics=replace(economics, offer_periods=int(n))) for n in lengths}
    fewest, *_, most = sorted(stated, key=lambda length: stated[length].audience.mean())
    if np.mean(stated[fewest].audience != stated[most].audience) < DIFFERENT:
        return ()
    return tuple(
        AdviceIf(length, stated[length].verdict.best_guess, float(stated[length].audience.mean()))
        for length in sorted([fewest, most])
    )
