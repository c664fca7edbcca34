"""What a test showed, as means over groups of customers. A saved model decides from it under any money."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import Recorded
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.allocation import Candidates, Policy
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.pricing import Pricing, Tariff, discount_rate, has_discount
from surrogate_core.policy.redemption import AmountsSeen
from surrogate_core.policy.verdict import Action, best_guess

LEAST_GROUP, MOST_GROUPS = 5, 4000
# Customers with like effects are split this many ways by what they cost to treat.
BY_COST = 3
# An offer's length changes what it costs and how its effect is projected. These lengths are worked out.
MOST_OFFER_PERIODS = 13
# Stands for any order value that is not the data's own.
_OTHER_VALUE = float(np.pi)


@dataclass(frozen=True, eq=False)
class Usage:
    """How much is redeemed under one kind of offer."""

    share_off: bool
    counted: bool
    """The number of coupons is stated."""
    own_size: bool
    """Orders are of the size that the data shows."""
    coefficients: Floats
    least: float
    by_count: bool
    by_size: bool
    """Whether it grows in proportion to the stated number of coupons, and to the order value."""
    sizes_as_paid: bool


@dataclass(frozen=True, eq=False)
class OfferEffects:
    """For an offer that acts in the first `periods` periods."""

    periods: int | None
    timing: float
    stretch: float
    effects: Floats
    """Each group's, as the test makes one expect it."""
    at_ends: Floats
    """The same at the lowest and the highest prediction."""
    curve: Floats
    """Predicted effects in the first row, and expected ones in the second."""
    average: Interval
    chance_of_ranking: float
    amounts: AmountsSeen
    usages: tuple[Usage, ...]
    projected: bool = False


@dataclass(frozen=True, eq=False)
class Evidence:
    sizes: Ints
    groups: Candidates
    ends: Candidates
    """The groups with the lowest and the highest prediction, moved out to those."""
    by_length: tuple[OfferEffects, ...]
    economics: Economics
    guess: Action
    """From the customers themselves, under `economics`."""
    withheld: str | None
    in_money: bool
    lower_is_better: bool
    order_value: float | None
    period_length: str | None
    has_discounts: bool
    usual_size: float | None

    @classmethod
    def of(cls, decision: Decision, economics: Economics) -> "Evidence":
        pricing, experiment = decision.pricing, decision.experiment
        own, money = pricing.candidates, experiment.money
        group = _grouped(own)
        spending, margin, cost = (
            None if each is None else _means(each, group) for each in (own.spending, money.margin, money.cost)
        )
        groups = Candidates(
            _means(own.effects, group),
            _means(own.priorities, group),
            spending,
            _means(own.fold, group).round().astype(int),
            np.random.default_rng(0).permutation(group.max() + 1),
            Recorded(margin, cost, money.margin_column, money.cost_column, currency=money.currency),
        )
        rows = _ends(own)
        at = group[rows]
        ends = Candidates(
            own.effects[rows],
            groups.priorities[at],
            None if spending is None else spending[at],
            np.zeros(2, int),
            np.arange(2),
            groups.money.take(at),
        )
        lengths = [
            None,
            economics.offer_periods,
            *range(1, min(pricing.dr_scores.horizon, MOST_OFFER_PERIODS) + 1),
        ]
        priced = economics.for_experiment(experiment)
        return cls(
            np.bincount(group),
            groups,
            ends,
            tuple(
                _offer_effects(pricing, replace(priced, offer_periods=each), group)
                for each in dict.fromkeys(lengths)
            ),
            economics,
            decision.verdict.best_guess,
            decision.withheld,
            experiment.in_money,
            experiment.lower_is_better,
            experiment.order_value,
            experiment.period_length,
            money.discounts is not None,
            pricing.usual_size,
        )

    @cached_property
    def outline(self) -> Experiment:
        """A test of two blank customers, with all that money depends on."""
        money = replace(
            self.groups.money.take(np.zeros(2, int)), discounts=np.zeros(2) if self.has_discounts else None
        )
        return Experiment(
            np.array(["", ""], dtype=object),
            pd.DataFrame(index=range(2)),
            np.array([False, True]),
            np.zeros((2, 1)),
            self.in_money,
            order_value=self.order_value,
            lower_is_better=self.lower_is_better,
            money=money,
            period_length=self.period_length,
        )

    def for_offer(self, economics: Economics) -> OfferEffects:
        economics.check(self.outline)
        saved = self.economics
        if economics.yearly_rate != saved.yearly_rate or (
            saved.yearly_rate and economics.unit(self.outline) != saved.unit(self.outline)
        ):
            raise InputError(
                "Another yearly rate needs the test's own periods. Save the model again with it.",
                "yearly-rate",
            )
        if found := next((each for each in self.by_length if each.periods == economics.offer_periods), None):
            return found
        raise InputError(
            f"The model cannot price an offer of {economics.offer_periods} periods. Save it again with that.",
            "offer-periods",
        )

    def policy(self, economics: Economics, candidates: Candidates, sent: Flags | None = None) -> Policy:
        outline, offer = self.outline, self.for_offer(economics)
        economics = economics.for_experiment(outline)
        tariff = Tariff(offer.timing, offer.stretch, self.usual_size)
        if has_discount(economics, outline):
            count = economics.coupons_per_customer
            count = count or None if self.lower_is_better else count
            kind = (
                bool(economics.discount),
                count is not None,
                economics.order_value in (None, self.order_value),
            )
            usage = next(
                each for each in offer.usages if (each.share_off, each.counted, each.own_size) == kind
            )
            scale = (count or 0.0) ** usage.by_count * economics.per_order**usage.by_size
            as_paid = offer.amounts.are_after(economics)
            rate = discount_rate(economics, outline, as_paid and usage.sizes_as_paid)
            tariff = replace(
                tariff,
                usage=scale * usage.coefficients,
                least=scale * usage.least,
                rate=rate,
                as_paid=as_paid,
            )
        return Policy(candidates, economics, tariff.prices(outline, economics, candidates), sent)

    def advice(
        self, economics: Economics, candidates: Candidates, sent: Flags | None, budget_per_head: float | None
    ) -> tuple[Policy, Action]:
        return self.policy(economics, candidates, sent), self.best_guess(economics, budget_per_head)

    def expected(self, economics: Economics, effects: Floats) -> Floats:
        return np.interp(effects, *self.for_offer(economics).curve)

    def check(self, economics: Economics) -> None:
        self.for_offer(economics)

    def best_guess(self, economics: Economics, budget_per_head: float | None) -> Action:
        if self.withheld is not None or (economics == self.economics and budget_per_head is None):
            return self.guess
        budget = None if budget_per_head is None else budget_per_head * len(self.sizes)
        policy, offer = self.policy(replace(economics, budget=budget), self.groups), self.for_offer(economics)
        value, weights = policy.of_offer(policy.prices.value), self.sizes / self.sizes.sum()
        gains, listed = weights * _gains(policy, offer.effects), policy.worth_treating
        share = policy.affordable_share
        measured, everyone = offer.average * float(weights @ value), float(gains.sum())
        shift = everyone - measured.estimate
        uniform = Interval(everyone, measured.low + shift, measured.high + shift) * share
        lead, list_share = float(gains[listed].sum()) - max(uniform.estimate, 0.0), float(listed.mean())
        if share and list_share in (0, 1):
            # The list may still hold, or lack, fewer customers than a group has.
            ends = self.policy(economics, self.ends)
            change = ((ends.worth > 0) - list_share) / self.sizes.sum()
            lead, list_share = lead + change @ _gains(ends, offer.at_ends), list_share + change.sum()
        return best_guess(
            Interval(lead, -np.inf, np.inf), uniform, list_share, offer.chance_of_ranking, offer.projected
        )


def _gains(policy: Policy, effects: Floats) -> Floats:
    return policy.of_offer(policy.prices.value) * effects - policy.of_offer(policy.prices.net_costs)


def _ends(candidates: Candidates) -> Ints:
    return np.array([candidates.effects[:, 0].argmin(), candidates.effects[:, 0].argmax()])


def _grouped(candidates: Candidates) -> Ints:
    """Groups of one size, each within a fold, alike in predicted effect and then in cost."""
    effect, money = candidates.effects[:, 0], candidates.money
    size = max(LEAST_GROUP, len(effect) // MOST_GROUPS)
    spending = effect if candidates.spending is None else candidates.spending[:, -1]
    cost = next(each for each in (money.cost, money.margin, spending) if each is not None)
    group, count = np.empty(len(effect), int), 0
    for label in np.unique(candidates.fold):
        rows = np.flatnonzero(candidates.fold == label)
        rows = rows[np.lexsort([candidates.tie_break[rows], effect[rows]])]
        own = np.arange(len(rows)) * max(len(rows) // size, 1) // len(rows)
        group[rows[np.lexsort([cost[rows], own // BY_COST])]] = count + own
        count += own[-1] + 1
    return group


def _means(values: Floats | Ints, group: Ints) -> Floats:
    means = pd.DataFrame(values).groupby(group).mean().to_numpy()
    return means if values.ndim == 2 else means[:, 0]


def _offer_effects(pricing: Pricing, economics: Economics, group: Ints) -> OfferEffects:
    effects = pricing.effects(economics)
    belief, points = effects.belief, effects.belief.posterior.curve.knots / effects.timing
    far = 100 * (np.ptp(points) or 1.0)
    points = np.r_[points[0] - far, points, points[-1] + far]
    assert belief.scores.smoothed is not None
    return OfferEffects(
        economics.offer_periods,
        effects.timing,
        belief.stretch,
        _means(belief.scores.smoothed[:, 0], group),
        belief.scores.smoothed[_ends(pricing.candidates), 0],
        np.array([points, effects.expected(points[:, None])[:, 0]]),
        belief.scores.mean(),
        belief.chance_of_ranking,
        pricing.purchases.amounts_seen(economics.offer_periods),
        tuple(_usages(pricing, economics)),
        belief.measured.projected,
    )


def _usages(pricing: Pricing, saved: Economics) -> Iterator[Usage]:
    purchases = pricing.purchases
    for share_off, counted, own_size in product([False, True], repeat=3):
        economics = replace(
            saved,
            discount=0.5 * share_off,
            coupon_amount=1.0 - share_off,
            coupons_per_customer=1.0 if counted else None,
            order_value=pricing.experiment.order_value if own_size else _OTHER_VALUE,
        )
        redeemed = purchases.redeemed(economics)
        more_coupons, larger = (
            replace(economics, coupons_per_customer=2.0),
            replace(economics, order_value=2 * _OTHER_VALUE),
        )
        by_count = counted and not np.array_equal(redeemed, purchases.redeemed(more_coupons))
        by_size = not own_size and not np.array_equal(redeemed, purchases.redeemed(larger))
        coefficients, least = pricing.usage(redeemed / _OTHER_VALUE**by_size)
        as_paid = purchases.sizes_are_as_paid(economics)
        yield Usage(share_off, counted, own_size, coefficients, least, by_count, by_size, as_paid)
