"""Whether to decide today or to wait, by what later periods are expected to add to the list's profit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.posterior import EffectCurve
from surrogate_core.inference.preview import Preview
from surrogate_core.policy.allocate import Limits
from surrogate_core.policy.costs import Prices
from surrogate_core.policy.verdict import TIE

# The share of the stake that a wait for the whole horizon must add. It grows with the square of the time.
PRICE_OF_TIME = 0.35
# Time costs this much less while patience is due, in the first half of the horizon.
PATIENCE = 8
# No patience is due once past campaigns vouch so far for the projection.
FORESEEN = 0.5
# The next look can advise waiting again, so it comes once this share of the gain, and of the horizon, is in.
FIRST_GAIN, SHORTEST_WAIT = 0.4, 0.1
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


@dataclass(frozen=True, eq=False)
class Sample:
    """A few customers who stand for all. Arrays are by offer and customer, after any axis of futures."""

    terms: Floats
    """By offer, term and customer, the terms of the effect's curve."""
    luck: Floats
    """Standard normals: each customer's place among differences that today's model does not see."""
    value: Floats
    net_costs: Floats
    costs: Floats
    budget: float | None
    max_share: float

    @classmethod
    def of(
        cls,
        curves: Sequence[EffectCurve],
        predictions: Floats,
        prices: Prices,
        limits: Limits,
        other_terms: Floats | None = None,
    ) -> "Sample":
        """`other_terms`, with one row a customer, take the place of the curves' own."""
        among = np.arange(len(predictions)) if limits.allowed is None else np.flatnonzero(limits.allowed)
        rows = among[spread_over(predictions.sum(axis=1)[among], SAMPLED)]
        terms = [
            [np.interp(own, curve.knots, term) for term in curve.basis]
            if other_terms is None
            else list(other_terms[rows].T)
            for curve, own in zip(curves, predictions[rows].T, strict=True)
        ]
        luck = np.random.default_rng(0).standard_normal((len(curves), SAMPLED // 2))
        value, net_costs, costs = (
            np.broadcast_to(each, predictions.shape)[rows].T
            for each in (prices.value, prices.net_costs, prices.costs)
        )
        sent = len(among) if limits.sent is None else max(1, int(limits.sent[among].sum()))
        budget = None if limits.budget is None else limits.budget / sent * SAMPLED
        # Neighbours in the ranking get opposite luck, so that it adds nothing by chance.
        return cls(np.array(terms), np.kron(luck, [1, -1]), value, net_costs, costs, budget, limits.max_share)

    def gains(self, coefficients: Floats, unseen_sd: Floats) -> Floats:
        """Return what each offer earns on each customer, from arrays by offer and future."""
        effects = coefficients @ self.terms + unseen_sd[:, :, None] * self.luck[:, None, :]
        return np.asarray(effects.swapaxes(0, 1) * self.value - self.net_costs)

    def best_list(self, gains: Floats) -> Floats:
        """Return each customer's chance of each offer, in the list that gains most within the limits."""
        offer, gain = gains.argmax(axis=1), gains.max(axis=1)
        taken = (gain > 0) * 1.0
        if self.budget is not None or self.max_share < 1:
            cost = np.take_along_axis(self.costs, offer, axis=0) + 1e-100
            order = np.argsort(-(gain if self.budget is None else gain / cost), axis=1)
            cost = np.take_along_axis(cost, order, axis=1)
            # The last customer to fit counts in part, since each stands for many.
            room = self.max_share * SAMPLED - np.arange(SAMPLED) + 0 * cost
            if self.budget is not None:
                room = np.minimum(room, 1 + (self.budget - cost.cumsum(axis=1)) / cost)
            taken *= np.take_along_axis(room.clip(0, 1), order.argsort(axis=1), axis=1)
        return np.asarray((offer[:, None] == np.arange(len(self.costs))[:, None]) * taken[:, None])

    def worst_blanket(self, gains: Floats) -> Floats:
        """Return what the worse of treating everyone and no one earns in each future."""
        spent = self.costs.sum(axis=1) + 1e-100
        share = np.minimum(self.max_share, np.inf if self.budget is None else self.budget / spent)
        return np.asarray((gains.mean(axis=2) * share).max(axis=1).clip(max=0))


def weigh_waiting(previews: Sequence[Preview], sample: Sample, observed: int, patient: bool) -> Waiting:
    """Return the wait that adds most beyond the price of its time, or else the advice to decide.

    Each future counts by the share of its own stake that waiting gains. So a large profit in one future does
    not excuse a list that is wholly wrong in another.
    """
    truth, unseen, today, then, found = (
        np.array([getattr(each, name) for each in previews])
        for name in ("truth", "unseen", "today", "then", "found")
    )
    whole = sample.gains(truth, unseen)
    stake = earned(sample.best_list(whole), whole) - sample.worst_blanket(whole)
    # Where little can be earned or lost, a wrong list does not matter.
    stake = stake.clip(TIE * stake.mean() + 1e-100)
    now, added = sample.best_list(sample.gains(today[:, None], 0 * unseen[:, :1])), []
    for coefficients, sd in zip(then.swapaxes(0, 1), found.swapaxes(0, 1), strict=True):
        added.append(earned(sample.best_list(sample.gains(coefficients, sd)) - now, sample.gains(truth, sd)))
    periods, shares, gains = previews[0].periods, (added / stake).mean(axis=1), np.mean(added, axis=1).clip(0)
    # The futures allow for surprises that a good track record shows to be rare.
    foreseen = min(each.foreseen for each in previews)
    shares, patient = shares * (1 - foreseen), patient and foreseen < FORESEEN
    price = PRICE_OF_TIME / (PATIENCE if patient and 2 * observed < periods[-1] else 1)
    worth = shares - price * (periods**2 - observed**2) / periods[-1] ** 2
    looks = np.flatnonzero(periods >= min(observed + SHORTEST_WAIT * periods[-1], periods[-1]))
    if worth[best := looks[worth[looks].argmax()]] <= TIE / 2:
        return Waiting(risk=float(gains.max()))
    best = looks[np.argmax(shares[looks] >= FIRST_GAIN * shares[best])]
    return Waiting("wait", int(periods[best]), float(gains[best]), float(gains.max()))


def earned(chances: Floats, gains: Floats) -> Floats:
    """Return what lists earn per customer, from arrays by future, offer and customer."""
    return np.asarray((chances * gains).sum(axis=1).mean(axis=1))


def spread_over(ranking: Floats, count: int) -> Ints:
    """Return so many rows at even quantiles of a ranking. A long one is thinned first."""
    step = len(ranking) // count**2 + 1
    order = np.argsort(ranking[::step], kind="stable")
    return step * order[((np.arange(count) + 0.5) / count * len(order)).astype(int)]
