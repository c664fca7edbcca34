"""How far a ranking may lean on what early signals foretell."""

import numpy as np
from scipy.special import expit, logit

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.models.centring import Units
from surrogate_core.inference.intervals import mean_and_error
from surrogate_core.inference.prior import DEFAULT_PRIOR


def credit(index: SurrogateIndex, units: Units, foretold: Floats, period: int) -> float:
    """Return a weight from 0 to 1, which falls as outcomes fail to follow the signals.

    `foretold` is the signals' forecast of the total after `period`. Early outcomes may lag, and say nothing.
    """
    prior = DEFAULT_PRIOR
    due = index.panel.outcomes[:, int(max(prior.signal_lags) * index.panel.horizon) : period].sum(axis=1)
    if not (due.any() and (usual := foretold[~units.treated].mean())):
        return 1.0
    (measured,), (error,) = mean_and_error(units.ipw_weight * units.centre(due))
    implied = np.mean(units.ipw_weight * units.centre(foretold)) * due[~units.treated].mean() / usual
    spread = np.hypot(error, prior.signal_share_sd * implied) + 1e-300
    for_signals = (measured / (error + 1e-300)) ** 2 - ((measured - implied) / spread) ** 2
    odds = logit(prior.as_signalled) + for_signals / 2 + np.log(error / spread + 1e-300)
    return min(1.0, float(expit(odds)) / prior.as_signalled)
