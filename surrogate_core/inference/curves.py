"""How each arm behaves over time, before any model."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History, periods_observed
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.scores import EffectScores


def arm_curves(experiment: Experiment, history: History | None = None) -> pd.DataFrame:
    """One row for each group (`control`, `treated`, `history`) and period, over those observed in it.

    `purchase_rate` is the mean outcome, with its 95% interval in `low` and `high`, and `active` the share
    who bought in the period. `retention` is the share still there: by `lifetime` where it is recorded, else
    those who buy in this period or a later one. That understates retention towards the last period, so the
    history is cut to the experiment's length to match. `per_active` is the mean outcome of those retained.
    These two have their intervals in `_low` and `_high`.

    Parameters
    ----------
    experiment : Experiment
    history : History, optional

    Returns
    -------
    DataFrame
    """
    periods, curves = experiment.periods, []
    for name, rows in [("control", ~experiment.treated), ("treated", experiment.treated)]:
        lifetime = None if experiment.lifetime is None else experiment.lifetime[rows]
        cluster = None if experiment.design.cluster is None else experiment.design.cluster[rows]
        curves.append(_curve(name, experiment.outcomes[rows, :periods], lifetime, cluster))
    if history is not None:
        curves.append(_curve("history", history.outcomes[:, :periods], history.lifetime, None))
    return pd.concat(curves, ignore_index=True)


def _curve(group: str, outcomes: Floats, lifetime: Floats | None, cluster: Ints | None) -> pd.DataFrame:
    observed = periods_observed(outcomes)
    if lifetime is None:
        last = ((outcomes > 0) * np.arange(1, outcomes.shape[1] + 1, dtype=np.int16)).max(axis=1)
    else:
        last = np.where(np.isnan(lifetime), np.inf, lifetime)

    def mean(values: Floats, among: Flags) -> Interval:
        if (count := np.count_nonzero(among)) < 2:
            return Interval(values[among].mean() if count else np.nan, np.nan, np.nan)
        groups = None if cluster is None else pd.factorize(cluster.compress(among))[0]
        return EffectScores(values.compress(among).astype(float), cluster=groups).mean()

    rows = []
    for period in range(1, int(observed.max(initial=0)) + 1):
        seen, stays, values = observed >= period, last >= period, outcomes[:, period - 1].copy()
        rate, share = mean(values, seen), mean(stays, seen)
        share = Interval(*np.clip(astuple(share), 0, 1))
        rows.append(
            {"group": group, "period": period, "customers": seen.sum(), "active": (values[seen] > 0).mean()}
            | {"purchase_rate": rate.estimate, "low": rate.low, "high": rate.high}
            | share.columns("retention")
            | mean(values, seen & stays).columns("per_active")
        )
    return pd.DataFrame(rows)
