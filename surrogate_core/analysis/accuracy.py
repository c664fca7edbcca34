"""How closely each proxy follows the long-term total, by T0 (the paper's Table App-2)."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner, Task
from surrogate_core.analysis.tasks import Fitter
from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.estimation.fitting import Refusal, impute
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.study import Study

PROXIES = ("separate", "single", "bgnbd", "myopic")
# Enough to give a correlation to about 0.01.
MOST_JUDGED = 20_000
HELD_OUT_ONE_IN = 4


def proxy_accuracy(
    analysis: Analysis,
    t0s: Iterable[int],
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Pearson's `correlation` with the observed total, for each `imputation` and `t0`; NaN if it cannot run.

    It is `judged_on` the experiment or, until that has reached the horizon, on held-out past customers.

    Parameters
    ----------
    analysis : Analysis
    t0s : iterable of int
        The numbers of early periods to try.
    executor, cache, progress : optional
        As for `analyze`.

    Returns
    -------
    DataFrame
    """
    t0s, settings = list(t0s), analysis.settings
    if not t0s or not 1 <= min(t0s) <= max(t0s) <= analysis.horizon:
        raise InputError(f"Each T0 must lie between 1 and the horizon, {analysis.horizon}.")
    runner = Runner(executor, cache or Cache(0), progress)
    judged_on, cohorts = _cohorts(Fitter.start(analysis.experiment, analysis.history, settings, runner).study)
    pairs = list(product(PROXIES, t0s))

    def call(name: str, t0: int) -> tuple[object, ...]:
        return _correlation, name, t0, *cohorts, settings

    tasks = [Task(pair, partial(call, *pair)) for pair in pairs]
    uncached = replace(runner, cache=Cache(0))
    found = uncached.run(tasks, "Predicting long-term outcomes", (0.1, 1), len(cohorts[0]))
    return pd.DataFrame(pairs, columns=["imputation", "t0"]).assign(correlation=found, judged_on=judged_on)


def _cohorts(study: Study) -> tuple[str, tuple[Panel, Flags, Panel | None]]:
    """Those judged, their arms, and the history that teaches. All are in random order."""
    if study.history is not None and study.depth < study.panel.horizon:
        held = np.arange(len(study.history)) % HELD_OUT_ONE_IN == 0
        return "history", (study.history.take(held), ~held[held], study.history.take(~held))
    rows = np.flatnonzero(study.panel.seen_through(study.panel.horizon))[:MOST_JUDGED]
    return "experiment", (study.panel.take(rows), study.treated[rows], study.history)


def _correlation(
    name: str, t0: int, panel: Panel, treated: Flags, history: Panel | None, settings: Settings
) -> float:
    proxy, total = impute(name, t0, panel, treated, history, settings), panel.outcomes.sum(axis=1)
    if isinstance(proxy, Refusal) or not (np.ptp(proxy) and np.ptp(total)):
        return np.nan
    return float(np.corrcoef(proxy, total)[0, 1])
