"""How each arm behaves over time, before any model."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Experiment, History, periods_observed

Z_95 = 1.959964


def arm_curves(experiment: Experiment, history: History | None = None) -> pd.DataFrame:
    """One row for each group (`control`, `treated`, `history`) and period, over those observed in it.

    `purchase_rate` is the mean outcome, with its 95% interval in `low` and `high`. `active` is the share
    who bought in the period, and `per_active` their mean outcome. `retention` is the share still there: by
    `lifetime` where it is recorded, else those who buy in this period or a later one. That understates
    retention towards the last period, so the history is cut to the experiment's length to match.
    """
    groups = [
        (name, experiment.outcomes[rows], None if experiment.lifetime is None else experiment.lifetime[rows])
        for name, rows in [("control", ~experiment.treated), ("treated", experiment.treated)]
    ]
    if history is not None:
        groups.append(("history", history.outcomes, history.lifetime))
    curves = [
        _curve(name, outcomes[:, : experiment.periods], lifetime) for name, outcomes, lifetime in groups
    ]
    return pd.concat(curves, ignore_index=True)


def _curve(group: str, outcomes: Floats, lifetime: Floats | None) -> pd.DataFrame:
    observed = periods_observed(outcomes)
    if lifetime is None:
        last = ((outcomes > 0) * np.arange(1, outcomes.shape[1] + 1, dtype=np.int16)).max(axis=1)
    else:
        last = np.where(np.isnan(lifetime), np.inf, lifetime)
    rows = []
    for period in range(1, int(observed.max(initial=0)) + 1):
        seen = observed >= period
        values = outcomes[seen, period - 1]
        mean, active = values.mean(), values > 0
        margin = Z_95 * values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
        per_active = values[active].mean() if active.any() else np.nan
        retention = (last[seen] >= period).mean()
        rows.append(
            (
                group,
                period,
                len(values),
                mean,
                mean - margin,
                mean + margin,
                active.mean(),
                per_active,
                retention,
            )
        )
    names = [
        "group",
        "period",
        "customers",
        "purchase_rate",
        "low",
        "high",
        "active",
        "per_active",
        "retention",
    ]
    return pd.DataFrame(rows, columns=names)
