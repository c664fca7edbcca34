"""Whether to decide today or to wait, by what later periods are expected to add to the list's profit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.posterior import EffectCurve
from surrogate_core.inference.preview import Preview
from surrogate_core.policy.allocate import Limits
from surrogate_core.policy.costs import Prices
from surrogate_core.policy.verdict import TIE

# A wait must add this share of the stake if it lasts a whole horizon, and in proportion if it is shorter.
PRICE_OF_TIME = 0.25
# So many customers, spread evenly over the ranking, stand for all.
SAMPLED = 200


@dataclass(frozen=True)
class Waiting:
    """The advice on timing. Money is per customer, treated or not."""

    advice: Literal["decide", "wait"] = "decide"
    until: int | None = None
    """The period after which to look again."""
    gain: float = 0.0
    """What waiting until then is expected to add."""
    risk: float = 0.0
    """What deciding today is expected to give up against deciding at the horizon."""
    too_early: bool = False
    """Whether neither the outcome nor any signal has moved yet."""


def weigh_waiting(
    previews: Sequence[Preview],
    curves: Sequence[EffectCurve],
    predictions: Floats,
    prices: Prices,
    limits: Limits,
    observed: int,
    too_early: bool,
) -> Waiting:
    """Return the wait that adds most beyond the price of its time, or else the advice to decide."""
    order = np.argsort(predictions[:: len(predictions) // SAMPLED**2 + 1].sum(axis=1), kind="stable")
    rows = order[((np.arange(SAMPLED) + 0.5) / SAMPLED * len(order)).astype(int)]
    rows *= len(predictions) // SAMPLED**2 + 1
    value, net, cost = (
        np.broadcast_to(each, predictions.shape)[rows].T
        for each in (prices.value, prices.net_costs, prices.costs)
    )
    budget = None if limits.budget is None else limits.budget / _sent(limits) * SAMPLED
    unknown = np.random.default_rng(0).standard_normal(cost.shape)
    unknown = (unknown - unknown.mean(axis=1, keepdims=True)) / unknown.std(axis=1, keepdims=True)
    terms = [
        np.array([np.interp(own, curve.knots, term) for term in curve.basis])
        for curve, own in zip(curves, predictions[rows].T, strict=True)
    ]

    def earned(effects: Sequence[Floats]) -> float:
        """From each offer's effects, with one row a future."""
        return _best_list(np.stack(effects, axis=1) * value - net, cost, budget, limits.max_share)

    today = [
        curve.coefficients.mean(axis=0, keepdims=True) @ own for curve, own in zip(curves, terms, strict=True)
    ]
    periods, now = previews[0].periods, earned(today)
    gains = (
        np.array(
            [
                earned(
                    [
                        each.coefficients[look] @ own + np.outer(each.found[look], hidden)
                        for each, own, hidden in zip(previews, terms, unknown, strict=True)
                    ]
                )
                for look in range(len(periods))
            ]
        )
        - now
    )
    for_all = (np.vstack(today) * value - net).mean(axis=1) * [
        limits.affordable_share(each) for each in np.broadcast_to(prices.costs, predictions.shape).T
    ]
    stake = now + gains.max() - min(0.0, for_all.max())
    best = int(np.argmax(worth := gains - stake * PRICE_OF_TIME * (periods - observed) / periods[-1]))
    risk = max(0.0, float(gains.max()))
    if worth[best] <= 0 or gains[best] <= TIE * stake:
        return Waiting(risk=risk, too_early=too_early)
    return Waiting("wait", int(periods[best]), float(gains[best]), risk, too_early)


def _sent(limits: Limits) -> int:
    return len(limits.tie_break) if limits.sent is None else max(1, int(limits.sent.sum()))


def _best_list(gains: Floats, costs: Floats, budget: float | None, max_share: float) -> float:
    """Return the mean gain of each future's best list. `gains` are by future, offer and customer."""
    gain = gains.max(axis=1).clip(0)
    if budget is None and max_share == 1:
        return float(gain.mean())
    cost = np.take_along_axis(costs, gains.argmax(axis=1), axis=0) + 1e-100
    order = np.argsort(-(gain if budget is None else gain / cost), axis=1)
    gain, cost = (np.take_along_axis(each, order, axis=1) for each in (gain, cost))
    # The last customer to fit counts in part, since each stands for many.
    taken = (max_share * SAMPLED - np.arange(SAMPLED)).clip(0, 1)
    if budget is not None:
        taken = np.minimum(taken, (1 + (budget - cost.cumsum(axis=1)) / cost).clip(0, 1))
    return float((gain * taken).mean())
