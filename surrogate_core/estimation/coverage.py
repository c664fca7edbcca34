"""Whether there are enough customers, and for how many periods. Asking this imports no model's library."""

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Experiment, History, periods_observed
from surrogate_core.domain.errors import InputError

MIN_ARM = 20
# Every training fold must hold two groups of each arm.
MIN_CLUSTERS = 3
MIN_HISTORY = 30
# Those who have reached a period stand in for their arm, so none may weigh more than five.
MIN_SHARE = 0.2
MIN_CUSTOMERS = 30


def usable_periods(outcomes: Floats, treated: Flags) -> int:
    """The last period that enough customers of both arms have reached."""
    seen, reached = ~np.isnan(outcomes), []
    for arm in (treated, ~treated):
        needed = min(max(MIN_SHARE * arm.sum(), MIN_CUSTOMERS), arm.sum())
        reached.append(np.count_nonzero(seen.compress(arm, axis=0).sum(axis=0) >= needed))
    return int(min(reached))


def choose_horizon(experiment: Experiment, history: History | None, horizon: int | None) -> int:
    """By default the longest that either file covers, so that a short history drops no observed period."""
    depth, reach = usable_periods(experiment.outcomes, experiment.treated), history_reach(history)
    if horizon is None and history is not None and history.usual_horizon:
        reach = min(reach, history.usual_horizon)
    if horizon is None or horizon <= max(depth, reach):
        return horizon or max(depth, reach)
    if history is None:
        raise InputError(
            f"The horizon is {horizon} {experiment.period_noun}s, but {experiment.source} covers only "
            f"{depth} for enough customers. "
            "Shorten the horizon, or give a history or order log that covers it.",
            "horizon",
        )
    complete = np.count_nonzero(periods_observed(history.outcomes) >= horizon)
    raise InputError(
        f"{history.source}: {complete} customers cover the horizon of {horizon} {experiment.period_noun}s, "
        f"and at least {MIN_HISTORY} must. "
        f"Shorten the horizon to {max(depth, reach)}, or use a longer history.",
        "horizon",
    )


def history_reach(history: History | None) -> int:
    """The most periods that enough past customers cover. For a longer horizon the history is not used."""
    if history is None or len(history) < MIN_HISTORY:
        return 0
    return int(np.sort(periods_observed(history.outcomes))[-MIN_HISTORY])


def refuse_small_arms(experiment: Experiment) -> None:
    if min(experiment.n_treated, experiment.n_control) < MIN_ARM:
        raise InputError(
            f"{experiment.source} has {experiment.n_treated:,} treated and {experiment.n_control:,} control "
            f"customers. Each arm needs at least {MIN_ARM}."
        )
    design = experiment.design
    treated = experiment.treated[design.units(len(experiment))]
    if min(treated.sum(), (~treated).sum()) < MIN_CLUSTERS:
        raise InputError(
            f"{experiment.source}: the groups of {design.cluster_column or 'cluster'!r} never mix "
            "arms, and there "
            f"are only {treated.sum()} treated and {(~treated).sum()} control groups. That is too few for a "
            "verdict: the offer cannot be told from their other differences. If single customers were "
            "randomized, set the cluster column to 'none'.",
            "cluster-column",
        )
