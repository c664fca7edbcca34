"""The figures of a campaign that a user can check against the shop's own, before any model."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment


@dataclass(frozen=True)
class Overview:
    customers: int
    total: float
    """The outcome, over all customers and observed periods."""
    gap: float
    """The treated's mean outcome less the controls', added up over the periods observed for both."""
    periods: int
    mean_order: float | None = None
    in_money: bool = False
    outcome_name: str | None = None
    period_length: str | None = None
    currency: str | None = None

    @classmethod
    def of(cls, experiment: Experiment) -> "Overview":
        control, treated = arm_means(experiment)
        return cls(
            len(experiment),
            float(experiment.outcomes.sum(where=~np.isnan(experiment.outcomes))),
            float(np.nansum(treated - control)),
            experiment.periods,
            experiment.order_value,
            experiment.in_money,
            experiment.outcome_name,
            experiment.period_length,
            experiment.money.currency,
        )


def arm_means(experiment: Experiment) -> Floats:
    """The mean outcome by period of the controls, and below it of the treated. NaN where none is observed."""
    outcomes, means = experiment.outcomes[:, : experiment.periods], []
    for arm in (~experiment.treated, experiment.treated):
        seen = ~np.isnan(outcomes) & arm[:, None]
        counts = seen.sum(axis=0)
        means.append(outcomes.sum(axis=0, where=seen) / np.where(counts, counts, np.nan))
    return np.array(means)
