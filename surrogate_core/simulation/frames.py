"""Cohorts as the wide tables that the readers take."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import SPECIAL_ROLES
from surrogate_core.domain.cohorts import Customers, Experiment, History


def experiment_frame(experiment: Experiment) -> pd.DataFrame:
    """Money goes under `revenue_period_1` and so on, which reads back as money."""
    front = pd.DataFrame({"customer_id": experiment.ids, "treatment": experiment.treated.astype(int)})
    special = {role: values for role in SPECIAL_ROLES if (values := getattr(experiment, role)) is not None}
    back = pd.DataFrame({role: values * 1 for role, values in special.items()})
    periods = _periods(experiment.outcomes, experiment.in_money)
    return pd.concat([front, experiment.covariates, periods, back], axis=1)


def history_frame(history: History, in_money: bool = False) -> pd.DataFrame:
    """A history keeps no ids, so its customers are numbered."""
    front = pd.DataFrame({"customer_id": [f"H{number:07d}" for number in range(1, len(history) + 1)]})
    back = pd.DataFrame({} if history.lifetime is None else {"lifetime": history.lifetime})
    return pd.concat([front, history.covariates, _periods(history.outcomes, in_money), back], axis=1)


def customers_frame(customers: Customers) -> pd.DataFrame:
    return pd.concat([pd.DataFrame({"customer_id": customers.ids}), customers.covariates], axis=1)


def _periods(outcomes: Floats, in_money: bool) -> pd.DataFrame:
    prefix = "revenue_period" if in_money else "period"
    frame = pd.DataFrame(outcomes, columns=[f"{prefix}_{number + 1}" for number in range(outcomes.shape[1])])
    whole = not np.nan_to_num(outcomes % 1).any() and not (np.abs(outcomes) > 2**53).any()
    return frame.astype("Int64") if whole else frame
