"""Build the doubly robust scores from a study's outcomes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.blend import signal_periods
from surrogate_core.estimation.imputation.forecast import SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.maturity import long_term
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.season import season
from surrogate_core.estimation.spending import Spending, held_out_spending
from surrogate_core.estimation.study import Study
from surrogate_core.inference.intervals import cluster_freedom
from surrogate_core.inference.scores import FORECAST, SIGNALLED, DRScores, EffectScores

# From this share in the smaller arm, both arms show their noise equally well.
EVEN_SPLIT = 0.45
# A small arm's own variance gets half the weight once it rests on this many customers, in effect.
TRUSTED_CUSTOMERS = 50


def whole_sample_index(study: Study) -> tuple[SurrogateIndex, Units]:
    # A copy, so that the study's own stays as every worker has it.
    index = study.index.take(slice(None)) if study.index else fit_index(study.panel, study.treated, None)
    return index, Units(index.profiles, study.treated, study.propensity)


def measure(study: Study, spending: Spending, metrics: Mapping[str, Floats]) -> DRScores:
    """Return the DR scores of the outcome and of each named metric, given in the experiment's row order."""
    index, units = whole_sample_index(study)
    fold, horizon = study.fold, study.panel.horizon

    def scores_and_untreated(outcome: Floats) -> tuple[Floats, Floats, Floats]:
        control, treated = units.expected_by_arm(outcome, fold)
        if study.stratum is not None:
            # The strata's own shares already cancel their levels, which must then not count as noise.
            residual = outcome - np.where(units.treated, treated, control)
            level = pd.Series(residual).groupby(study.stratum).transform("mean").to_numpy()
            control, treated = control + level, treated + level
        untreated = control + ~units.treated * (outcome - control) / (1 - units.propensity)
        scores = units.doubly_robust(outcome, control, treated)
        return study.restore(scores), study.restore(untreated), study.restore(treated - control)

    readings = long_term(index, study.treated, study.depth)
    values, untreated, modelled = scores_and_untreated(readings.if_effect_stops)
    if study.depth < horizon and not np.nanstd(study.panel.outcomes[:, : study.depth], axis=0).any():
        # Where all have done the same so far, the scores are rounding errors.
        values, modelled = np.zeros((2, len(values)))
    propensity = study.restore(study.propensity)
    effect = EffectScores(
        values,
        _pooling(values - modelled, study.restore(units.ipw_weight), propensity),
        None if study.cluster is None else study.restore(study.cluster),
        None if study.cluster is None else cluster_freedom(study.cluster, study.treated),
    )
    further = {name: np.asarray(each, float)[study.order] for name, each in metrics.items()}
    if study.depth < horizon:
        further[FORECAST] = readings.if_index_holds - readings.if_effect_stops
    if (foretold := index.signalled(*signal_periods(study.panel.outcomes, study.depth))) is not None:
        # Late starters count as the rest of their arm.
        by_arm = pd.Series(foretold).groupby(study.treated).transform("mean").to_numpy()
        further[SIGNALLED] = np.where(np.isnan(foretold), np.nan_to_num(by_arm), foretold)
    return DRScores(
        effect,
        study.restore(readings.if_effect_stops),
        untreated,
        propensity,
        study.restore(held_out_spending(units.profiles, spending, study.treated, fold)),
        horizon,
        study.depth,
        float(study.panel.seen_through(horizon).mean()),
        {name: scores_and_untreated(each)[0] for name, each in further.items()},
        season(study, index),
    )


def _pooling(noise: Floats, ipw_weight: Floats, propensity: Floats) -> Floats | None:
    """A small arm that happens to hold no big buyer shows too low a mean and too little noise at once."""
    smaller_arm, squares = np.minimum(propensity, 1 - propensity), (noise / ipw_weight) ** 2
    if smaller_arm.min() > EVEN_SPLIT or not squares.any():
        return None
    carrying_the_variance = smaller_arm.mean() * squares.sum() ** 2 / (squares @ squares)
    share = TRUSTED_CUSTOMERS / (TRUSTED_CUSTOMERS + carrying_the_variance)
    pooled_over_own = 1 / (propensity * (1 - propensity) * ipw_weight**2)
    return noise * (np.sqrt(share * pooled_over_own + 1 - share) - 1)
