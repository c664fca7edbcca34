"""What a customer buys and redeems if treated, predicted from covariates. An offer's cost is built on it."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.layout import side_by_side
from surrogate_core.estimation.models.ridge import Ridge, fit_ridge
from surrogate_core.policy.redemption import first_positive, has_order_sizes

MAX_FITTED_ROWS = 50_000
# Of the log-linear prediction. A budget would seek out whoever a linear model predicts to cost nothing.
LEAST_SHARE = 0.7
# Likewise, of what the customer's baseline suggests.
LEAST_SHARE_OF_USUAL = 0.2
# Fewer say nothing of whose orders are larger.
LEAST_ORDERS = 30


class _RecordedUse:
    """A log-linear model, refined by a linear one."""

    def __init__(self, features: Features, used: Floats, columns: Ints) -> None:
        self._columns = columns
        self._shape = Baseline(features, used)
        relative = self._shape.predict(features)
        self._refined = fit_ridge(self._design(relative, features), used, 1 / relative)
        self._floor = LEAST_SHARE * used.mean() / relative.mean()

    def predict(self, features: Features) -> Floats:
        relative = self._shape.predict(features)
        return np.maximum(self._refined.predict(self._design(relative, features)), self._floor * relative)

    def _design(self, relative: Floats, features: Features) -> Floats:
        return side_by_side(relative, features.select(self._columns).for_linear_models(), dtype=float)


class _OrderSize:
    """In multiples of the average order."""

    def __init__(self, features: Features, sizes: Floats) -> None:
        self._model = Baseline(features, sizes) if len(sizes) >= LEAST_ORDERS else None

    def predict(self, features: Features) -> Floats:
        return np.ones(len(features)) if self._model is None else self._model.predict(features)


@dataclass(frozen=True, eq=False)
class Spending:
    """In the order of the customers that it is fitted on."""

    bought: Floats
    """Whether at all, the first amount, and the total so far."""
    recorded: Floats | None
    """Discounts or coupons, where the data has them."""
    order_size: Floats | None
    """Of each customer's first order, where orders are counted and a log has their amounts."""

    @classmethod
    def of(cls, experiment: Experiment, order: Ints, horizon: int) -> "Spending":
        outcomes, money = experiment.outcomes[:, :horizon], experiment.money
        first = first_positive(outcomes) if money.first_order is None else np.nan_to_num(money.first_order)
        bought = np.column_stack([first > 0, first, outcomes.sum(axis=1, where=outcomes > 0)])
        recorded = experiment.coupons_used if money.discounts is None else money.discounts
        return cls(
            bought[order],
            None if recorded is None else np.nan_to_num(recorded[order]),
            first[order] if has_order_sizes(experiment) else None,
        )


class SpendingModel:
    def __init__(
        self,
        profiles: Profiles,
        spending: Spending,
        treated: Flags,
        training: Flags | bool = True,
    ) -> None:
        rows = np.flatnonzero(treated & training)[:MAX_FITTED_ROWS]
        own, bought = profiles.take(rows), spending.bought[rows]
        self._columns = own.leading
        self._ridge: Ridge = fit_ridge(self._design(own), bought, 1 / own.baseline, free=1)
        self._floor = LEAST_SHARE_OF_USUAL * bought.mean(axis=0) / own.baseline.mean()
        self._recorded = None
        if spending.recorded is not None:
            # The small constant lets a fold without any use be fitted too.
            self._recorded = _RecordedUse(own.features, spending.recorded[rows].clip(0) + 1e-9, self._columns)
        self._size = None
        if spending.order_size is not None:
            # The offer has not touched the size of the controls' orders.
            rows = np.flatnonzero(~treated & training & (spending.order_size > 0))[:MAX_FITTED_ROWS]
            self._size = _OrderSize(profiles.features.take(rows), spending.order_size[rows])

    def predict(self, profiles: Profiles) -> Floats:
        floor = np.outer(profiles.baseline, self._floor)
        bought = np.maximum(self._ridge.predict(self._design(profiles)), floor)
        bought[:, 0] = bought[:, 0].clip(max=1)
        more = (model.predict(profiles.features) for model in (self._recorded, self._size) if model)
        return np.column_stack([bought, *more])

    def _design(self, profiles: Profiles) -> Floats:
        plain, baseline = profiles.features.select(self._columns).for_linear_models(), profiles.baseline
        return side_by_side(baseline, np.log(baseline), plain, plain * baseline[:, None])


def held_out_spending(
    profiles: Profiles, spending: Spending, treated: Flags, fold: Ints, among: Flags | bool = True
) -> Floats:
    predicted = np.empty(
        (len(treated), 3 + (spending.recorded is not None) + (spending.order_size is not None))
    )
    for held in (fold == label for label in np.unique(fold)):
        model = SpendingModel(profiles, spending, treated, ~held & among)
        predicted[held] = model.predict(profiles.take(held))
    return predicted
