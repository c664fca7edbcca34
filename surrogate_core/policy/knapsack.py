"""One offer or none for each customer, for the most gain within a budget and a cap.

Money gets a shadow price, at which each customer takes the offer that gains most after paying it. That buys
upgrades in order of their return on each extra unit spent, as a multi-armed Qini curve does.
"""

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints

# The shadow price is searched between these multiples of the average return, to one part in a million.
REACH, HALVINGS = 1e12, 26


def best_mix(
    gains: Floats, costs: Floats, budget: float | None, most: int, tie_break: Ints, sent: Flags | None = None
) -> Ints:
    """Return each customer's offer, or -1. Those who are not `sent` are chosen alike, but spend nothing."""
    rows = np.arange(len(gains))
    # One row an offer: NumPy is slow along an axis as short as theirs.
    gains, costs = np.ascontiguousarray(gains.T), np.ascontiguousarray(costs.T)

    def choice(price: float) -> Ints:
        net = gains - price * costs
        worth, offer, trailing = net.max(axis=0), np.zeros(len(rows), dtype=int), True
        for own in net[:-1]:
            offer += (trailing := trailing & (own < worth))
        chosen = worth > 0
        if chosen.sum() > most:
            cut = np.partition(worth, -most - 1)[-most - 1]
            chosen, tied = worth > cut, np.flatnonzero(worth == cut)
            chosen[tied[np.argsort(tie_break[tied])[: most - chosen.sum()]]] = True
        return np.asarray((offer + 1) * chosen - 1)

    def spent(offer: Ints) -> Floats:
        paid = (offer >= 0) if sent is None else (offer >= 0) & sent
        return np.asarray(costs.take(offer * len(rows) + rows) * paid)

    dear = choice(0.0)
    if budget is None or spent(dear).sum() <= (budget := budget * (1 + 1e-9)):
        return dear
    usual = gains.clip(0).mean() / costs.mean()
    low, high, cheap = usual / REACH, usual * REACH, np.full(len(rows), -1)
    for _ in range(HALVINGS):
        if spent(tried := choice(price := np.sqrt(low * high))).sum() <= budget:
            high, cheap = price, tried
        else:
            low, dear = price, tried

    # The rest of the budget goes to those who tie at that price. Under a cap, one enters as another leaves.
    step = np.full(len(rows), len(rows))
    for kind in (cheap < 0, dear < 0, (cheap >= 0) & (dear >= 0)):
        changing = np.flatnonzero(kind & (cheap != dear))
        step[changing[np.argsort(tie_break[changing])]] = np.arange(len(changing))
    total = spent(cheap).sum() + np.cumsum(np.bincount(step, spent(dear) - spent(cheap)))
    return np.where(step < np.argmax(total > budget), dear, cheap)
