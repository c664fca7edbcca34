"""The paper's five outcomes. Apart from `long-term`, each sees a customer's first T0 periods only."""

from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, Settings
from surrogate_core.estimation.imputation import bgnbd, regression
from surrogate_core.estimation.imputation.panel import Panel, control_histories


def proxy(
    name: str, t0: int, panel: Panel, treated: Flags, history: Panel | None, settings: Settings
) -> Floats:
    """NaN for customers not yet observed for long enough. Without a history, the panel's controls teach."""
    t0 = panel.horizon if name == LONG_TERM else t0
    if name == "myopic" or t0 == panel.horizon:
        return panel.outcomes[:, :t0].sum(axis=1)
    seen = panel.seen_through(t0)
    result = np.full(len(panel), np.nan)
    for teacher, group in control_histories(panel, treated) if history is None else [(history, seen)]:
        rows = group & seen
        columns = teacher.features.closest_to(teacher.outcomes.sum(axis=1))
        narrowed = replace(teacher, features=teacher.features.select(columns))
        own = replace(panel, features=panel.features.select(columns)).take(rows)
        if name == "bgnbd":
            result[rows] = bgnbd.impute(narrowed, own.features.values, own.outcomes[:, :t0])
        else:
            impute = regression.separate if name == "separate" else regression.single
            result[rows] = impute(narrowed, own, t0, settings.imputer, settings.seed)
    if not np.isfinite(result[seen]).all():
        raise MethodError("The imputer predicted a value that is not a finite number.")
    return result
