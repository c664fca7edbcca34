"""How many coupons treatment adds, predicted from covariates."""

import numpy as np

from surrogate_core.arrays import Flags, Floats, Ints
from surrogate_core.imputation.baseline import Baseline
from surrogate_core.models.features import Features
from surrogate_core.models.ridge import fit_ridge

MAX_FITTED_ROWS = 50_000
# Of the log-linear prediction. A budget would seek out whoever a linear model predicts to cost nothing.
LEAST_SHARE = 0.7


def extra_coupons(features: Features, treated: Flags, used: Floats, others: Features, seed: int) -> Floats:
    """Each arm has a log-linear model, refined by a linear one."""

    def expected(arm: Flags) -> Floats:
        rows = np.flatnonzero(arm)[:MAX_FITTED_ROWS]
        if not used[rows].any():
            return np.zeros(len(others))
        own = features.take(rows)
        model = Baseline(own, used[rows], seed)
        relative, theirs = model.predict(own), model.predict(others)
        refined = fit_ridge(np.column_stack([relative, own.for_linear_models()]), used[rows], 1 / relative)
        floor = LEAST_SHARE * theirs * used[rows].mean() / relative.mean()
        return np.maximum(refined.predict(np.column_stack([theirs, others.for_linear_models()])), floor)

    return expected(treated) - expected(~treated)


def held_out_coupons(features: Features, treated: Flags, used: Floats, fold: Ints, seed: int) -> Floats:
    extra = np.empty(len(used))
    for held in (fold == label for label in np.unique(fold)):
        extra[held] = extra_coupons(
            features.take(~held), treated[~held], used[~held], features.take(held), seed
        )
    return extra
