"""What the test's customers redeemed, or would have, under each kind of offer."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment, History, observed_total, periods_observed
from surrogate_core.policy.economics import PERIODS_A_YEAR, Economics
from surrogate_core.policy.memory import Memory

# Amounts count as lowered by the discount if they lie nearer to that than to list prices by this many errors.
CLEARLY = 1.0


def present_weights(economics: Economics, experiment: Experiment, horizon: int) -> Floats:
    """What money in the middle of each period is worth at the start."""
    if not economics.yearly_rate or (unit := economics.unit(experiment)) is None:
        return np.ones(horizon)
    return np.asarray((1 + economics.yearly_rate) ** (-(np.arange(horizon) + 0.5) / PERIODS_A_YEAR[unit]))


@dataclass(frozen=True)
class AmountsSeen:
    """Whether the treated paid less an order, as they would if amounts were after the discount."""

    largest_share: float
    """Of a discount that the amounts may already lack."""
    usual_order: float = 1.0
    recorded: float | None = None
    """The mean discount of those who bought."""

    def are_after(self, economics: Economics) -> bool:
        if economics.amounts is not None:
            return economics.amounts == "after-discount"
        off = economics.coupon_amount if self.recorded is None else self.recorded
        return min(economics.discount or off / self.usual_order, 0.9) < self.largest_share


@dataclass(frozen=True, eq=False)
class Purchases:
    """Periods that a customer has not reached yet are filled in from those who have the whole horizon."""

    experiment: Experiment
    history: History | None
    horizon: int
    _known: Memory = field(default_factory=Memory)

    def redeemed(self, economics: Economics) -> Floats:
        """Each customer's cost, per unit of the discount or of the coupon's amount unless it is recorded."""
        experiment, stated = self.experiment, economics.coupons_per_customer
        if experiment.money.discounts is not None:
            return experiment.money.discounts
        if experiment.lower_is_better:
            # The outcome is no purchase, so it does not show who redeems.
            used = (
                np.ones(len(experiment)) * (stated or 1)
                if experiment.coupons_used is None
                else experiment.coupons_used
            )
            return np.nan_to_num(used) * (economics.per_order if economics.discount else 1.0)
        weights = present_weights(economics, experiment, self.horizon)[: economics.offer_periods]
        size = self._order_size(economics) if economics.discount else 1.0
        if experiment.coupons_used is not None:
            return np.nan_to_num(experiment.coupons_used) * size
        if economics.discount and economics.offer_periods:
            spent = self._outcomes[:, : len(weights)].clip(0) @ weights
            return spent if experiment.in_money else spent * size
        coupons = self._known.once(weights.tobytes(), lambda: self._first_purchase(weights))
        if stated is None:
            return coupons * size
        usual = coupons[experiment.treated].mean()
        return stated * size * (coupons / usual if usual else np.ones(len(coupons)))

    def are_after_discount(self, economics: Economics) -> bool:
        return self.amounts_seen(economics.offer_periods).are_after(economics)

    def amounts_seen(self, offer_periods: int | None) -> AmountsSeen:
        """As recorded or seen. Otherwise tables hold list prices, and logs what was paid."""
        experiment = self.experiment
        if experiment.money.after_discount is not None or self._first_amount is None:
            return AmountsSeen(np.inf if experiment.money.after_discount else -np.inf)
        usually = experiment.money.first_order is not None
        early = np.nan_to_num(experiment.outcomes[:, :offer_periods]).any(axis=1)
        bought = early & (self._first_amount > 0)
        treated, control = (
            np.log(self._first_amount[bought & arm]) for arm in (experiment.treated, ~experiment.treated)
        )
        if min(len(treated), len(control)) < 2:
            return AmountsSeen(np.inf if usually else -np.inf)
        discounts = experiment.money.discounts
        error = np.sqrt(treated.var() / len(treated) + control.var() / len(control))
        halfway = treated.mean() - control.mean() + CLEARLY * (-error if usually else error)
        return AmountsSeen(
            float(-np.expm1(2 * halfway)),
            float(np.exp(control).mean()),
            None if discounts is None else float(discounts[bought & experiment.treated].mean()),
        )

    def sizes_are_as_paid(self, economics: Economics) -> bool:
        """Whether `redeemed` rests on the data's own amounts, and not on an order value that was given."""
        if self._first_amount is None:
            return False
        everything = (
            self.experiment.in_money and economics.offer_periods and self.experiment.coupons_used is None
        )
        return bool(everything or economics.order_value in (None, self.experiment.order_value))

    def _order_size(self, economics: Economics) -> Floats | float:
        """Each customer's own. An order value that was given sets their mean."""
        if (own := self._first_amount) is None or not (own > 0).any():
            return economics.per_order
        buyers = own > 0
        usual = own[
            buyers & self.experiment.treated if (buyers & self.experiment.treated).any() else buyers
        ].mean()
        sizes = np.where(buyers, own, usual)
        return sizes if self.sizes_are_as_paid(economics) else sizes * economics.per_order / usual

    def _first_purchase(self, weights: Floats) -> Floats:
        """The weight of the period of each first purchase, or its expectation if that may yet come."""
        outcomes = self.experiment.outcomes[:, : len(weights)]
        bought, seen = outcomes > 0, periods_observed(outcomes)
        later = np.zeros(len(weights) + 1)
        if seen.min() < len(weights):
            past = self._reference[:, : len(weights)] > 0
            firsts = np.bincount(
                np.where(past.any(axis=1), past.argmax(axis=1), len(weights)), minlength=len(later)
            )
            waiting = np.cumsum(firsts[::-1])[::-1].clip(1)
            later = np.cumsum((firsts * np.r_[weights, 0])[::-1])[::-1] / waiting
        return np.where(bought.any(axis=1), weights[bought.argmax(axis=1)], later[seen])

    @cached_property
    def _first_amount(self) -> Floats | None:
        experiment = self.experiment
        if experiment.money.first_order is not None:
            return np.nan_to_num(experiment.money.first_order)
        return first_positive(experiment.outcomes) if experiment.in_money else None

    @cached_property
    def _reference(self) -> Floats:
        cohort = self.experiment if self.history is None else self.history
        return cohort.outcomes[periods_observed(cohort.outcomes) >= self.horizon, : self.horizon]

    @cached_property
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
    """0 for a customer without one."""
    bought = outcomes > 0
    return np.where(bought.any(axis=1), outcomes[np.arange(len(outcomes)), bought.argmax(axis=1)], 0.0)
