"""How many coupons treatment adds, predicted from covariates."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.ridge import fit_ridge

MAX_FITTED_ROWS = 50_000
# Of the log-linear prediction. A budget would seek out whoever a linear model predicts to cost nothing.
LEAST_SHARE = 0.7


class _ArmUse:
    """A log-linear model, refined by a linear one."""

    def __init__(self, features: Features, used: Floats, seed: int) -> None:
        self._shape = Baseline(features, used, seed)
        relative = self._shape.predict(features)
        self._refined = fit_ridge(_design(relative, features), used, 1 / relative)
        self._floor = LEAST_SHARE * used.mean() / relative.mean()

    def predict(self, features: Features) -> Floats:
        relative = self._shape.predict(features)
        return np.maximum(self._refined.predict(_design(relative, features)), self._floor * relative)


@dataclass(frozen=True, eq=False)
class CouponModel:
    arms: tuple[_ArmUse | None, ...]
    """The control arm first. None where no coupon was used."""

    @classmethod
    def fit(cls, features: Features, treated: Flags, used: Floats, seed: int) -> "CouponModel":
        by_arm = (np.flatnonzero(arm)[:MAX_FITTED_ROWS] for arm in (~treated, treated))
        return cls(
            tuple(
                _ArmUse(features.take(rows), used[rows], seed) if used[rows].any() else None
                for rows in by_arm
            )
        )

    def predict(self, features: Features) -> Floats:
        """One column an offer."""
        control, *offers = (
            np.zeros(len(features)) if arm is None else arm.predict(features) for arm in self.arms
        )
        return np.column_stack(offers) - control[:, None]


def held_out_coupons(features: Features, treated: Flags, used: Floats, fold: Ints, seed: int) -> Floats:
    extra = np.empty((len(used), 1))
    for held in (fold == label for label in np.unique(fold)):
        model = CouponModel.fit(features.take(~held), treated[~held], used[~held], seed)
        extra[held] = model.predict(features.take(held))
    return extra


def _design(relative: Floats, features: Features) -> Floats:
    return np.column_stack([relative, features.for_linear_models()])
