"""The experiment and its history, checked, encoded and shuffled once for all methods."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History, levels_of
from surrogate_core.estimation.coverage import history_reach, refuse_small_arms, usable_periods
from surrogate_core.estimation.folds import folds_by_arm, shuffled_order
from surrogate_core.estimation.imputation.blend import candidate_t0s, signal_periods
from surrogate_core.estimation.imputation.forecast import Forecaster, SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.maturity import follow_ups
from surrogate_core.estimation.imputation.panel import Panel
from surrogate_core.estimation.imputation.signals import matched
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.estimation.models.propensity import estimate_propensity, share_within
from surrogate_core.estimation.screening import one_arm_covariates
from surrogate_core.readers.covariates import match_frame

MAX_HISTORY_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Study:
    """Its arrays are in shuffled order."""

    order: Ints
    """The experiment's row at each place."""
    encoder: Encoder
    panel: Panel
    treated: Flags
    propensity: Floats
    cluster: Ints | None
    """Numbered in order of appearance."""
    stratum: Ints | None
    fold: Ints
    """For cross-fitting the nuisance models."""
    depth: int
    """Periods that enough customers have reached."""
    history: Panel | None
    index: SurrogateIndex | None
    """From the history. It learns nothing from the experiment, so all folds share its forecasts."""
    set_aside: tuple[str, ...]
    """Covariates left out because they vary in one arm only."""

    def restore(self, shuffled: np.ndarray) -> np.ndarray:
        """Back in the experiment's row order."""
        restored = np.empty_like(shuffled)
        restored[self.order] = shuffled
        return restored


def prepare(experiment: Experiment, history: History | None, horizon: int, seed: int) -> Study:
    refuse_small_arms(experiment)
    set_aside = one_arm_covariates(experiment)
    covariates = experiment.covariates.drop(columns=list(set_aside))
    # The seed deals the folds but leaves this order alone, so that it changes no fit on the same customers.
    order = shuffled_order(covariates, [experiment.treated, *_identities(experiment)])
    shuffled = covariates.iloc[order]
    encoder, treated = Encoder(shuffled), experiment.treated[order]
    outcomes = np.asfortranarray(_to_horizon(experiment.outcomes, horizon)[order])
    lifetime = None if experiment.lifetime is None else experiment.lifetime[order]
    design = experiment.design.take(order)
    cluster = None if design.cluster is None else pd.factorize(design.cluster)[0]
    signals = {name: values[order] for name, values in experiment.signals.items()}
    panel = Panel(encoder.encode(shuffled), outcomes, lifetime, cluster, signals)
    fold = folds_by_arm(treated, cluster, seed)
    propensity = chances(experiment, order, panel, fold, seed)
    past = None
    if history is not None and history_reach(history) >= horizon:
        levels = levels_of(covariates)
        undated = history.covariates.assign(**dict.fromkeys(experiment.dates, np.nan))
        history = replace(history, covariates=match_frame(history.source, undated, levels)[list(levels)])
        past = _past(history, encoder, horizon, experiment.dates)
    panel, past = matched(panel, past, history.source if history else "")
    offers = [experiment.given(place)[order] for place in range(len(experiment.offers))]
    depth = min(usable_periods(panel.outcomes, arm) for arm in (treated, *offers))
    index = None
    if past is not None:
        index = fit_index(panel, treated, Forecaster(past))
        # Made here, these forecasts serve every fold.
        for period in {*candidate_t0s(panel.outcomes, depth), *follow_ups(panel.outcomes, depth)}:
            index.future(period)
        index.signalled(*signal_periods(panel.outcomes, depth))
    return Study(
        order,
        encoder,
        panel,
        treated,
        propensity,
        cluster,
        design.stratum,
        fold,
        depth,
        past,
        index,
        set_aside,
    )


def chances(experiment: Experiment, order: Ints, panel: Panel, fold: Ints, seed: int) -> Floats:
    """Of treatment, in shuffled order."""
    if experiment.propensity is not None:
        return experiment.propensity[order]
    treated, design = experiment.treated[order], experiment.design.take(order)
    shares = share_within(design.stratum, treated)
    # Whole groups differ by chance, which a model of single customers would take as real.
    if design.cluster is not None:
        return shares
    return estimate_propensity(panel.features, treated, shares, fold, seed)


def _identities(experiment: Experiment) -> list[np.ndarray | pa.Array]:
    """What tells customers with equal covariates apart. Row numbers do not, so their other values must."""
    if experiment.numbered:
        design = experiment.design
        parts = [design.cluster, design.stratum, experiment.propensity, experiment.coupons_used]
        return [*(part for part in parts if part is not None), *experiment.outcomes.T]
    ids = pa.array(pd.Series(experiment.ids, dtype="str"))
    return [pc.utf8_length(ids), ids]


def _past(history: History, encoder: Encoder, horizon: int, dates: tuple[str, ...]) -> Panel:
    outcomes = _to_horizon(history.outcomes, horizon)
    panel = Panel(encoder.encode(history.covariates), outcomes, history.lifetime, None, history.signals)
    # Another cohort's dates say nothing of this one's, so they are held at the experiment's mean.
    dated = np.flatnonzero([name in dates for name in encoder.covariates])
    panel.features.values[:, dated] = panel.features.ranks[:, dated] = 0
    order = shuffled_order(history.covariates, [outcomes @ np.sqrt(np.arange(2, horizon + 2))])
    return panel.take(order[panel.seen_through(horizon)[order]][:MAX_HISTORY_ROWS])


def _to_horizon(outcomes: Floats, horizon: int) -> Floats:
    if outcomes.shape[1] >= horizon:
        return outcomes[:, :horizon].astype(float, copy=False)
    return np.hstack([outcomes, np.full((len(outcomes), horizon - outcomes.shape[1]), np.nan)])
