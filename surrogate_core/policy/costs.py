"""The cost model: what a unit of the outcome is worth on each customer, and what each offer costs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History, observed_total
from surrogate_core.domain.money import NOTHING_RECORDED, MoneyBasis, Recorded
from surrogate_core.inference.scores import DRScores, EffectScores, summed_over_offers
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.redemption import OrderFacts, Purchases, Redeemable, has_order_sizes

MAX_FITTED_ROWS = 100_000
PRICED_AT_ONCE = 500_000
# Of the mean cost. A budget would seek out whoever a linear fit says costs nothing.
LEAST_COST_SHARE = 0.1
# It also seeks out whoever the model of recorded use underrates, so their purchases alone get this much say.
BY_PURCHASES, RECORDED_INPUT = 0.15, 4


@dataclass(frozen=True, eq=False)
class Candidates:
    """Customers who may be sent an offer, as fitted models see them. One row a customer."""

    predictions: Floats
    """One column an offer. The posterior turns these into effects."""
    spending: Floats | None
    """Predictions of what each customer buys and redeems if treated: a block of columns for each offer."""
    tie_break: Ints
    money: Recorded = NOTHING_RECORDED
    risks: Floats | None = None
    """Predictions of the effect on guardrails: for each, a block with one column an offer."""

    def __len__(self) -> int:
        return len(self.predictions)

    def take(self, rows: Ints) -> "Candidates":
        spending, risks = (None if each is None else each[rows] for each in (self.spending, self.risks))
        places = self.tie_break[rows].argsort().argsort()
        return Candidates(self.predictions[rows], spending, places, self.money.take(rows), risks)

    def spending_with(self, place: int) -> Floats | None:
        return None if self.spending is None else np.hsplit(self.spending, self.predictions.shape[1])[place]


@dataclass(frozen=True, eq=False)
class Prices:
    """Money by customer and offer. An axis has length 1 where all along it are alike."""

    value: Floats
    """Profit on one more unit of the outcome."""
    costs: Floats
    taken_off: Floats
    """The part of the cost that revenue already lacks. It is added back, so that it counts once."""
    order_size: Floats
    """In multiples of the order value. `value` includes it."""
    charges: Floats | float = 0.0
    """The guardrails' extra events at their costs. They lower the profit, but use no budget."""

    @cached_property
    def net_costs(self) -> Floats:
        return self.costs - self.value * self.taken_off + self.charges

    def earned(self, offers: Sequence[EffectScores], chances: Floats) -> EffectScores:
        """Return the DR scores of what is earned by giving each customer each offer with these chances."""
        return summed_over_offers(offers, chances * self.value).less((chances * self.net_costs).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Discount:
    """What one offer gives away, as a linear function of a customer's predicted spending and response."""

    coefficients: Floats
    least: float
    net_of_discount: bool
    """Whether revenue in the data is net of it."""

    def given_to(self, predictions: Floats, spending: Floats | None) -> Floats:
        batches = (slice(at, at + PRICED_AT_ONCE) for at in range(0, len(predictions), PRICED_AT_ONCE))
        parts = [_inputs(predictions, spending, rows) @ self.coefficients for rows in batches]
        return np.asarray(np.concatenate(parts).clip(self.least))


class DiscountModel(Protocol):
    """Prices one offer's discount under any money."""

    def discount(self, economics: Economics, basis: MoneyBasis) -> Discount: ...


@dataclass(frozen=True, eq=False)
class Redemption:
    """What one offer adds to each redeemable quantity, fitted on the test's held-out predictions."""

    facts: OrderFacts
    coefficients: Mapping[Redeemable, Floats]
    """One row a period, one column an input."""
    mean_inputs: Floats

    @classmethod
    def fit(
        cls, experiment: Experiment, history: History | None, dr_scores: DRScores, own: Candidates
    ) -> "Redemption":
        """`experiment` is the offer's two-arm test, and `own` are its customers."""
        rows = np.flatnonzero(own.tie_break < MAX_FITTED_ROWS)
        experiment = experiment if len(rows) == len(experiment) else experiment.take(rows)
        purchases, basis = Purchases(experiment, history, dr_scores.horizon), experiment.basis
        inputs, chance = _inputs(own.predictions[:, 0], own.spending, rows), dr_scores.propensity[rows]

        def added(redeemed: Floats) -> Floats:
            found = _calibrated(inputs, redeemed, experiment.treated, chance)
            # Controls redeem only what the data records.
            if basis.records_discounts or basis.records_coupons:
                unrecorded = inputs * (np.arange(inputs.shape[1]) != RECORDED_INPUT)
                found += BY_PURCHASES * (
                    _calibrated(unrecorded, redeemed, experiment.treated, chance) - found
                )
                found -= _calibrated(inputs, redeemed, ~experiment.treated, 1 - chance)
            return found

        # Running totals are less sparse than single periods, and are what an offer of each length costs.
        coefficients = {
            name: np.diff([added(total) for total in by_period.cumsum(axis=1).T], axis=0, prepend=0)
            for name, by_period in purchases.redeemable.items()
        }
        return cls(purchases.facts, coefficients, inputs.mean(axis=0))

    def discount(self, economics: Economics, basis: MoneyBasis) -> Discount:
        terms = self.facts.terms(economics, basis)
        coefficients = terms.weights @ self.coefficients[terms.redeemable]
        least = LEAST_COST_SHARE * max(0.0, float(self.mean_inputs @ coefficients))
        return Discount(coefficients, least, terms.net_of_discount)


@dataclass(frozen=True, eq=False)
class CostModel:
    """All that prices take from a test. It holds no customer's row."""

    basis: MoneyBasis
    usual_sizes: tuple[float | None, ...]
    """For each offer, the mean predicted order size, if order sizes are predicted."""
    discounts: tuple[DiscountModel, ...]
    """One for each offer. They may be left out where no discount is to be priced."""

    def prices(self, economics: Economics, candidates: Candidates) -> Prices:
        basis, money = self.basis, candidates.money
        given_away, taken_off, sizes = (
            [np.full(1, start)] * len(self.usual_sizes) for start in (0.0, 0.0, 1.0)
        )
        for place, usual in enumerate(self.usual_sizes):
            own, spending = economics.of_offer(place), candidates.spending_with(place)
            if own.has_discount(basis):
                discount = self.discounts[place].discount(own, basis)
                given_away[place] = discount.given_to(candidates.predictions[:, place], spending)
                if discount.net_of_discount and basis.in_money:
                    taken_off[place] = given_away[place]
            # Large orders make a dear discount. Valued at the mean, the best customers would be dropped.
            if usual and spending is not None and economics.is_entered(basis):
                sizes[place] = spending[:, -1] / usual
        given, off, size = (
            np.column_stack(np.broadcast_arrays(*each)) for each in (given_away, taken_off, sizes)
        )
        margin = economics.margin if money.margin is None else money.margin[:, None]
        costs = np.add(economics.cost, given) + (0.0 if money.cost is None else money.cost[:, None])
        return Prices(margin * economics.revenue_per_unit(basis) * size, costs, off, size)


def usual_size(experiment: Experiment, spending: Floats | None) -> float | None:
    """Return the mean predicted order size, weighted by orders, or None if order sizes are not predicted."""
    if spending is None or not has_order_sizes(experiment):
        return None
    return float(np.average(spending[:, -1], weights=observed_total(experiment.outcomes).clip(1e-9)))


def _inputs(predictions: Floats, spending: Floats | None, rows: slice | Ints) -> Floats:
    """Those who respond more also redeem more, which the spending model may not have seen."""
    own = predictions[rows]
    if spending is None:
        return np.ones((len(own), 1))
    return np.column_stack([np.ones(len(own)), spending[rows].clip(0), own.clip(0)])


def _calibrated(inputs: Floats, redeemed: Floats, arm: Flags, chance: Floats) -> Floats:
    """Return coefficients, none negative, whose mean prediction is the arm's doubly robust mean."""
    from scipy.optimize import nnls

    own, used, root = inputs[arm], redeemed[arm], 1 / np.sqrt(chance[arm])
    if not used.any():
        return np.zeros(inputs.shape[1])
    first = own @ nnls(own * root[:, None], used * root)[0]
    # Dear customers vary most. Without weights they would set the cheap ones' cost too.
    root = root / np.sqrt(first + 0.2 * first.mean() + 1e-300)
    coefficients = nnls(own * root[:, None], used * root)[0]
    missed = np.average(used - own @ coefficients, weights=1 / chance[arm])
    return np.asarray(coefficients * (1 + missed / (inputs.mean(axis=0) @ coefficients + 1e-300)))
