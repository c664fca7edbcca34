"""From predictions to each customer's value and cost, calibrated on the test's held-out customers."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment, observed_total, periods_observed
from surrogate_core.inference.belief import Belief, Beliefs
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores
from surrogate_core.inference.period_scores import PeriodScores
from surrogate_core.policy.allocation import Candidates, Prices
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.memory import Memory
from surrogate_core.policy.redemption import Purchases, has_order_sizes, present_weights

MAX_FITTED_ROWS = 100_000
PRICED_AT_ONCE = 500_000
# Of the mean cost. A budget would seek out whoever a linear fit says costs nothing.
LEAST_COST_SHARE = 0.1
# It also seeks out whoever the model of recorded use underrates, so their purchases alone get this much say.
BY_PURCHASES, RECORDED_INPUT = 0.15, 4


@dataclass(frozen=True, eq=False)
class Effects:
    """What the test shows of the effects, in present values."""

    belief: Belief
    timing: float
    """A predicted effect's present value over its plain sum."""

    def expected(self, effects: Floats) -> Floats:
        return self.belief.expected(self.timing * effects[:, 0])[:, None]


@dataclass(frozen=True, eq=False)
class Tariff:
    """All that prices take from the test's customers."""

    timing: float
    stretch: float
    usual_size: float | None
    """The mean of the order sizes with which spending ends, if it does."""
    usage: Floats | None = None
    least: float = 0.0
    rate: float = 0.0
    """Money given away for each unit of usage."""
    as_paid: bool = False
    """The outcome already lacks it."""

    def prices(self, experiment: Experiment, economics: Economics, candidates: Candidates) -> Prices:
        money, given_away = candidates.money, np.zeros((1, 1))
        if self.usage is not None:
            used = [
                _inputs(candidates, slice(at, at + PRICED_AT_ONCE)) @ self.usage
                for at in range(0, len(candidates.effects), PRICED_AT_ONCE)
            ]
            given_away = self.rate * np.concatenate(used).clip(self.least)[:, None]
        margin = economics.margin if money.margin is None else money.margin[:, None]
        cost = economics.cost + given_away + (0.0 if money.cost is None else money.cost[:, None])
        size: Floats | float = 1.0
        # Large orders make a dear discount. Valued at the mean, the best customers would be dropped.
        if self.usual_size and candidates.spending is not None and economics.is_entered(experiment.money):
            size = candidates.spending[:, -1:] / self.usual_size
        return Prices(
            margin * economics.revenue_per_unit(experiment) * size,
            np.broadcast_to(cost, candidates.effects.shape),
            given_away if self.as_paid and experiment.in_money else 0.0,
            self.timing,
            experiment.direction,
            self.stretch,
            size,
        )


def has_discount(economics: Economics, experiment: Experiment) -> bool:
    recorded = experiment.money.discounts is not None and economics.is_entered(experiment.money)
    return bool(economics.discount or economics.coupon_amount or recorded)


def discount_rate(economics: Economics, experiment: Experiment, sizes_as_paid: bool) -> float:
    if experiment.money.discounts is not None:
        return 1.0
    if economics.discount and sizes_as_paid:
        return economics.discount / max(1 - economics.discount, 0.01)
    return economics.discount or economics.coupon_amount


def _inputs(candidates: Candidates, rows: slice = slice(None)) -> Floats:
    """Those who respond more also redeem more, which the spending model may not have seen."""
    effects = candidates.effects[rows, 0]
    if candidates.spending is None:
        return np.ones((len(effects), 1))
    return np.column_stack([np.ones(len(effects)), candidates.spending[rows].clip(0), effects.clip(0)])


@dataclass(frozen=True, eq=False)
class Pricing:
    """One method on one test. It remembers what a change of margin or cost leaves the same."""

    purchases: Purchases
    dr_scores: DRScores
    candidates: Candidates
    periods: PeriodScores
    instability: float = 0.0
    inflation: float = 1.0
    """Widens the interval of an audience that the predictions chose."""
    _known: Memory = field(default_factory=Memory)

    @property
    def experiment(self) -> Experiment:
        return self.purchases.experiment

    @cached_property
    def usual_size(self) -> float | None:
        tested, experiment = self.candidates.spending, self.experiment
        if tested is None or not has_order_sizes(experiment):
            return None
        return float(np.average(tested[:, -1], weights=observed_total(experiment.outcomes).clip(1e-9)))

    def prices(self, economics: Economics, candidates: Candidates) -> Prices:
        effects = self.effects(economics)
        tariff = Tariff(effects.timing, effects.belief.stretch, self.usual_size)
        if self.has_discount(economics):
            purchases = self.purchases
            key = replace(economics, margin=1, cost=0, budget=None, max_share=1, rule="profit")
            (usage, least), as_paid = self._known.once(
                key,
                lambda: (self.usage(purchases.redeemed(economics)), purchases.are_after_discount(economics)),
            )
            rate = discount_rate(
                economics, self.experiment, as_paid and purchases.sizes_are_as_paid(economics)
            )
            tariff = replace(tariff, usage=usage, least=least, rate=rate, as_paid=as_paid)
        return tariff.prices(self.experiment, economics, candidates)

    def effects(self, economics: Economics) -> Effects:
        key = economics.yearly_rate and (economics.yearly_rate, economics.unit(self.experiment))
        beliefs, timing = self._known.once(key, lambda: self._beliefs(economics))
        length = economics.offer_periods
        return self._known.once((key, "lasting", length), lambda: Effects(beliefs.lasting(length), timing))

    def has_discount(self, economics: Economics) -> bool:
        return has_discount(economics, self.experiment)

    def usage(self, redeemed: Floats) -> tuple[Floats, float]:
        """Coefficients for what treatment adds to it, and the least that anyone is charged."""
        experiment, chance = self.experiment, self.dr_scores.propensity
        inputs, few = _inputs(self.candidates), self.candidates.tie_break < MAX_FITTED_ROWS
        added = _calibrated(inputs, redeemed, experiment.treated, chance, few)
        # Controls redeem only what the data records.
        if experiment.money.discounts is not None or experiment.coupons_used is not None:
            unrecorded = inputs * (np.arange(inputs.shape[1]) != RECORDED_INPUT)
            added += BY_PURCHASES * (
                _calibrated(unrecorded, redeemed, experiment.treated, chance, few) - added
            )
            added -= _calibrated(inputs, redeemed, ~experiment.treated, 1 - chance, few)
        return added, LEAST_COST_SHARE * max(0.0, float(inputs.mean(axis=0) @ added))

    def _beliefs(self, economics: Economics) -> tuple[Beliefs, float]:
        weights = present_weights(economics, self.experiment, self.dr_scores.horizon)
        scores, timing, periods = self.dr_scores.effect, 1.0, self.periods
        if weights[-1] < 1:
            (scores, timing), periods = self._present(weights), periods.weighted(weights)
        effects, fold = timing * self.candidates.effects[:, 0], self.candidates.fold
        return Beliefs.of(scores, periods, effects, fold, self.instability), timing

    def _present(self, weights: Floats) -> tuple[EffectScores, float]:
        """Scale the scores by the usual weight, and add the effect on how far a customer's timing departs."""
        experiment, dr = self.experiment, self.dr_scores
        outcomes = experiment.outcomes[:, : dr.periods_used]
        later = np.r_[np.cumsum(weights[::-1])[::-1] / np.arange(len(weights), 0, -1), weights[-1]]
        known = np.nan_to_num(outcomes)
        rest = (dr.total - known.sum(axis=1)) * later[periods_observed(outcomes)]
        present = known @ weights[: known.shape[1]] + rest
        usual = float(np.clip(present @ dr.total / (dr.total @ dr.total + 1e-300), weights[-1], weights[0]))
        departure = present - usual * dr.total
        ipw_weight = (experiment.treated - dr.propensity) / (dr.propensity * (1 - dr.propensity))
        scores = dr.effect.in_money(usual, -(ipw_weight * (departure - departure.mean()))[:, None])
        plain = dr.effect.mean()
        timing = scores.central.mean() / plain.estimate if plain.excludes_zero else usual
        return scores, float(np.clip(timing, weights[-1], weights[0]))


def _calibrated(inputs: Floats, redeemed: Floats, arm: Flags, chance: Floats, few: Flags) -> Floats:
    """Coefficients, none negative, whose mean prediction is the arm's doubly robust mean."""
    from scipy.optimize import nnls

    rows: Ints = np.flatnonzero(arm & few)
    if not redeemed[rows].any():
        return np.zeros(inputs.shape[1])
    root = 1 / np.sqrt(chance[rows])
    first = inputs[rows] @ nnls(inputs[rows] * root[:, None], redeemed[rows] * root)[0]
    # Dear customers vary most. Without weights they would set the cheap ones' cost too.
    root = root / np.sqrt(first + 0.2 * first.mean() + 1e-300)
    coefficients = nnls(inputs[rows] * root[:, None], redeemed[rows] * root)[0]
    predicted = inputs @ coefficients
    missed = np.average((redeemed - predicted)[arm], weights=1 / chance[arm])
    return np.asarray(coefficients * (1 + missed / (predicted.mean() + 1e-300)))
