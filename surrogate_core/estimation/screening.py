"""Find covariates that cannot have been known before a randomized assignment."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError

# A chance this small that one arm would hold none of a column's other values.
LOG_CHANCE = np.log(1e-9)


def one_arm_covariates(experiment: Experiment) -> tuple[str, ...]:
    """Columns such as "opened the e-mail", constant in one arm. Adjusting for them would bias the effect."""
    found, arms = [], [np.flatnonzero(arm) for arm in (experiment.treated, ~experiment.treated)]
    for name, column in experiment.covariates.items():
        by_arm = [column.iloc[rows] for rows in arms]
        if _separates(column, *by_arm):
            raise InputError(
                f"{experiment.source}: the column {name!r} gives away each customer's arm. If it was "
                "recorded after assignment, leave it out of the covariates. If it decided the assignment, "
                "the test was not randomized, and its effect cannot be estimated."
            )
        if any(_constant_only_in(inside, column) for inside in by_arm):
            found.append(str(name))
    return tuple(found)


def _constant_only_in(inside: pd.Series, column: pd.Series) -> bool:
    if not _equals(inside, inside.iloc[0]).all():
        return False
    others = np.count_nonzero(~_equals(column, inside.iloc[0]))
    return bool(others * np.log(1 - len(inside) / len(column)) < LOG_CHANCE)


def _equals(column: pd.Series, value: float | str) -> Flags:
    return (column.isna() if pd.isna(value) else column == value).to_numpy()


def _separates(column: pd.Series, one: pd.Series, other: pd.Series) -> bool:
    if column.isna().any():
        return {one.isna().mean(), other.isna().mean()} == {0, 1}
    if pd.api.types.is_numeric_dtype(column):
        return bool(one.min() > other.max() or one.max() < other.min())
    return not one.isin(other.unique()).any() and column.nunique() <= len(column) / 20
