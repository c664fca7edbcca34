"""What the test's customers redeemed, or would have, under each kind of offer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment, History, observed_total, periods_observed
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics

Redeemable: TypeAlias = Literal["discounts", "coupons", "coupon_orders", "purchases", "contacts"]
"""What an offer's cost grows with: recorded discounts, coupons, the orders that those are used on, all
purchases, or nothing but the number of customers treated."""


@dataclass(frozen=True, eq=False)
class DiscountTerms:
    """An offer's cost, as weights on the periods of one redeemable quantity."""

    redeemable: Redeemable
    weights: Floats
    net_of_discount: bool
    """Whether revenue in the data is net of the discount."""


@dataclass(frozen=True, eq=False)
class OrderFacts:
    """What a test's orders show, whatever the money. Arrays have an entry for each length of the offer."""

    coupons: Floats
    """The share of the treated whose first purchase falls in each period."""
    treated_order: float | None
    """The mean first order of the treated, where the data has amounts."""
    control_order: Floats
    """The mean first order of the controls."""
    largest_share: Floats
    """The largest discount, as a share of an order, that the amounts seem to be net of."""
    recorded_discount: Floats | None
    """The mean recorded discount of the treated who bought."""

    def terms(self, economics: Economics, basis: MoneyBasis) -> DiscountTerms:
        """Return how to price the offer that `economics` describes."""
        # A share off what is bought shrinks with it in normal periods. A coupon costs the same in any.
        follows_level = economics.discount and (economics.offer_periods or basis.in_money)
        weigh = economics.period_worth if follows_level else economics.present_weights
        net, weights = self.net_of_discount(economics), weigh(basis, len(self.coupons))
        weights = weights * (np.arange(len(weights)) < (economics.offer_periods or len(weights)))
        if basis.records_discounts:
            return DiscountTerms("discounts", np.ones(1), net)
        share, stated = economics.discount, economics.coupons_per_customer
        follows_purchases = not (basis.records_coupons or basis.lower_is_better)
        off_everything = share and economics.offer_periods and follows_purchases
        # An order value that the user gave is a list price, and the data's own amounts may be what was paid.
        own_size = (off_everything and basis.in_money) or economics.order_value in (None, basis.order_value)
        size = economics.per_order
        if own_size and self.treated_order is not None:
            size = 1.0 if off_everything and basis.in_money else self.treated_order
            size /= max(1 - share, 0.01) if net else 1.0
        each = share * size if share else economics.coupon_amount
        redeemable: Redeemable = "coupon_orders" if share else "coupons"
        if off_everything:
            return DiscountTerms("purchases", each * weights, net)
        if basis.records_coupons:
            return DiscountTerms(redeemable, np.array([each]), net)
        if basis.lower_is_better:
            # The outcome is no purchase, so it does not show who redeems.
            return DiscountTerms("contacts", np.array([each * (stated or 1)]), net)
        if stated is None:
            return DiscountTerms(redeemable, each * weights, net)
        if usual := self.coupons @ weights:
            return DiscountTerms(redeemable, each * stated / usual * weights, net)
        return DiscountTerms("contacts", np.array([each * stated]), net)

    def net_of_discount(self, economics: Economics) -> bool:
        """Whether revenue in the data is net of the discount."""
        if economics.amounts is not None:
            return economics.amounts == "after-discount"
        length = min(economics.offer_periods or len(self.coupons), len(self.coupons)) - 1
        off = economics.coupon_amount if self.recorded_discount is None else self.recorded_discount[length]
        return bool(
            min(economics.discount or off / self.control_order[length], 0.9) < self.largest_share[length]
        )


@dataclass(frozen=True, eq=False)
class Purchases:
    """A test's purchases. Periods that a customer has not reached are filled in from those who have."""

    experiment: Experiment
    history: History | None
    horizon: int

    @cached_property
    def redeemable(self) -> dict[Redeemable, Floats]:
        """Each quantity that an offer on this test may be priced on, by customer and, if known, by period."""
        experiment, size = self.experiment, self._relative_sizes[:, None]
        if experiment.money.discounts is not None:
            return {"discounts": experiment.money.discounts[:, None]}
        if experiment.coupons_used is not None:
            used = np.nan_to_num(experiment.coupons_used)[:, None]
            return {"coupons": used, "coupon_orders": used * size}
        contacts = np.ones((len(experiment), 1))
        if experiment.lower_is_better:
            return {"contacts": contacts}
        first, bought = self._first_purchases, self._outcomes.clip(0)
        purchases = bought if experiment.in_money else bought * size
        return {"contacts": contacts, "coupons": first, "coupon_orders": first * size, "purchases": purchases}

    @cached_property
    def facts(self) -> OrderFacts:
        """Unless the data records or shows otherwise, tables hold list prices and logs what was paid."""
        experiment, amounts, money = self.experiment, self._first_amounts, self.experiment.money
        coupons = self._first_purchases[experiment.treated].mean(axis=0)
        if amounts is None:
            largest = np.full(self.horizon, np.inf if money.after_discount else -np.inf)
            return OrderFacts(coupons, None, np.ones(self.horizon), largest, None)
        active = np.nan_to_num(experiment.outcomes[:, : self.horizon]) != 0
        bought, first = active.any(axis=1) & (amounts > 0), active.argmax(axis=1)

        def running_means(values: Floats | float, arm: bool) -> Floats:
            """Among those of an arm who had bought by each period."""
            rows = bought & (experiment.treated == arm)
            sums = np.bincount(first[rows], np.broadcast_to(values, len(rows))[rows], self.horizon).cumsum()
            return sums / counts[int(arm)].clip(1)

        arms, logs = (False, True), np.log(np.where(bought, amounts, 1))
        counts = np.array(
            [np.bincount(first[bought & (experiment.treated == arm)], None, self.horizon) for arm in arms]
        ).cumsum(axis=1)
        mean, square = (np.array([running_means(each, arm) for arm in arms]) for each in (logs, logs**2))
        error = np.sqrt(((square - mean**2).clip(0) / counts.clip(1)).sum(axis=0))
        # Amounts count as net if they lie nearer to that than to list prices, by a standard error either way.
        usually = 1 if money.first_order is not None else -1
        largest = np.where(
            counts.min(axis=0) < 2, usually * np.inf, -np.expm1(2 * (mean[1] - mean[0] - usually * error))
        )
        if money.after_discount is not None:
            largest = np.full(self.horizon, np.inf if money.after_discount else -np.inf)
        control = running_means(amounts, False)
        recorded = None if money.discounts is None else running_means(money.discounts, True)
        return OrderFacts(coupons, self._usual_order, np.where(control > 0, control, 1), largest, recorded)

    @cached_property
    def _first_amounts(self) -> Floats | None:
        experiment = self.experiment
        if experiment.lower_is_better:
            return None
        if experiment.money.first_order is not None:
            return np.nan_to_num(experiment.money.first_order)
        return first_positive(experiment.outcomes) if experiment.in_money else None

    @cached_property
    def _usual_order(self) -> float | None:
        if (amounts := self._first_amounts) is None or not (buyers := amounts > 0).any():
            return None
        treated = buyers & self.experiment.treated
        return float(amounts[treated if treated.any() else buyers].mean())

    @property
    def _relative_sizes(self) -> Floats:
        if (amounts := self._first_amounts) is None or self._usual_order is None:
            return np.ones(len(self.experiment))
        return np.where(amounts > 0, amounts / self._usual_order, 1.0)

    @cached_property
    def _first_purchases(self) -> Floats:
        """A 1 in the period of each first purchase, or its chance in each period where it may yet come."""
        outcomes, period = self.experiment.outcomes[:, : self.horizon], np.arange(self.horizon)
        bought, seen = outcomes > 0, periods_observed(outcomes)
        chances = np.zeros((self.horizon + 1, self.horizon))
        if seen.min() < self.horizon:
            past = self._reference > 0
            firsts = np.bincount(
                np.where(past.any(axis=1), past.argmax(axis=1), self.horizon), None, len(chances)
            )
            waiting = np.cumsum(firsts[::-1])[::-1].clip(1)
            chances = np.triu(firsts[:-1] / waiting[:, None])
        return np.where(
            bought.any(axis=1, keepdims=True), bought.argmax(axis=1)[:, None] == period, chances[seen]
        )

    @cached_property
    def _reference(self) -> Floats:
        cohort = self.experiment if self.history is None else self.history
        return cohort.outcomes[periods_observed(cohort.outcomes) >= self.horizon, : self.horizon]

    @property
    def _outcomes(self) -> Floats:
        known = self.experiment.outcomes[:, : self.horizon]
        if known.shape[1] == self.horizon and not np.isnan(known).any():
            return known
        outcomes = np.pad(known, [(0, 0), (0, self.horizon - known.shape[1])], constant_values=np.nan)
        pace = self._reference.mean(axis=0).clip(1e-12)
        # A customer's own start says something of their later pace, but as much again is luck.
        own = observed_total(outcomes) / np.cumsum(pace)[periods_observed(outcomes) - 1]
        return np.where(np.isnan(outcomes), np.outer((1 + own) / 2, pace), outcomes)


def has_order_sizes(experiment: Experiment) -> bool:
    """Whether orders are counted and their amounts known. Spending then ends with each one's order size."""
    return experiment.money.first_order is not None and not (
        experiment.in_money or experiment.lower_is_better
    )


def first_positive(outcomes: Floats) -> Floats:
    """Return each customer's first outcome above zero, or 0 where there is none."""
    bought = outcomes > 0
    return np.where(bought.any(axis=1), outcomes[np.arange(len(outcomes)), bought.argmax(axis=1)], 0.0)
