"""Whether the advice on an unfinished test hangs on how long the offer acts, which its data cannot show."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from surrogate_core.policy.decision import Decision
from surrogate_core.policy.verdict import Action

# Advice differs if this share of the customers would get another offer, or none.
DIFFERENT = 0.1
# So many lengths within the observed periods are tried, and the whole horizon.
ENDS_TRIED = 5


@dataclass(frozen=True)
class AdviceIf:
    offer_periods: int
    best_guess: Action
    share: float
    """Of the test's customers who would be treated."""
    offers: dict[str, float]
    """With several, the share that would get each."""


def advice_by_length(decision: Decision) -> tuple[AdviceIf, ...]:
    """For the two lengths whose advice differs most; empty unless it differs for many customers.

    With a percentage off one order, a length would describe another offer at another cost.
    """
    economics, scores = decision.economics, decision.dr_scores
    if decision.verdict.projection is None or economics.offer_periods or economics.discount:
        return ()
    lengths = [*np.unique(np.linspace(1, scores.periods_used, ENDS_TRIED).round()), scores.horizon]
    stated = {int(n): replace(decision, economics=replace(economics, offer_periods=int(n))) for n in lengths}
    sent = {n: np.where(each.audience, each.advised(each.policy).offer, -1) for n, each in stated.items()}
    changed, pair = max((np.mean(sent[a] != sent[b]), (a, b)) for a, b in combinations(stated, 2))
    if changed < DIFFERENT:
        return ()
    offers = decision.experiment.offers
    return tuple(
        AdviceIf(
            length,
            stated[length].verdict.best_guess,
            float(np.mean(sent[length] >= 0)),
            {label: float(np.mean(sent[length] == place)) for place, label in enumerate(offers)},
        )
        for length in pair
    )
