"""Build the doubly robust scores from a study's outcomes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.imputation.forecast import SurrogateIndex, fit_index
from surrogate_core.estimation.imputation.maturity import long_term
from surrogate_core.estimation.models.centring import Units
from surrogate_core.estimation.spending import Spending, held_out_spending
from surrogate_core.estimation.study import Study
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores, cluster_freedom

BOOTSTRAP_DRAWS = 16
# From this share in the smaller arm, both arms show their noise equally well.
EVEN_SPLIT = 0.45
# A small arm's own variance gets half the weight once it rests on this many customers, in effect.
TRUSTED_CUSTOMERS = 50


def whole_sample_index(study: Study, seed: int) -> tuple[SurrogateIndex, Units]:
    # A copy, so that the study's own stays as every worker has it.
    index = (
        study.index.take(slice(None)) if study.index else fit_index(study.panel, study.treated, None, seed)
    )
    return index, Units(index.profiles, study.treated, study.propensity)


def measure(study: Study, spending: Spending, seed: int) -> DRScores:
    index, units = whole_sample_index(study, seed)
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
    central, untreated, modelled = scores_and_untreated(readings.halfway)
    propensity = study.restore(study.propensity)
    pooling = _pooling(central - modelled, study.restore(units.ipw_weight), propensity)
    cluster = None if study.cluster is None else study.restore(study.cluster)
    scores = EffectScores(
        central[:, None],
        pooling=None if pooling is None else pooling[:, None],
        cluster=cluster,
        freedom=None if study.cluster is None else cluster_freedom(study.cluster, study.treated),
    )
    if study.depth < horizon:
        half_gap = units.effect_scores(readings.if_index_holds - readings.halfway, fold)
        draws = study.restore(index_draws(index, units, study.depth, seed)).T
        scores = replace(
            scores,
            half_gap=study.restore(half_gap)[:, None],
            bootstrap_draws=np.ascontiguousarray(draws)[..., None],
        )
    spent = study.restore(held_out_spending(units.profiles, spending, study.treated, fold, seed))
    matured = float(study.panel.seen_through(horizon).mean())
    total = study.restore(readings.halfway)
    return DRScores(scores, total, untreated, propensity, spent, horizon, study.depth, matured)


def _pooling(noise: Floats, ipw_weight: Floats, propensity: Floats) -> Floats | None:
    """A small arm that happens to hold no big buyer shows too low a mean and too little noise at once."""
    smaller_arm, squares = np.minimum(propensity, 1 - propensity), (noise / ipw_weight) ** 2
    if smaller_arm.min() > EVEN_SPLIT or not squares.any():
        return None
    carrying_the_variance = smaller_arm.mean() * squares.sum() ** 2 / (squares @ squares)
    share = TRUSTED_CUSTOMERS / (TRUSTED_CUSTOMERS + carrying_the_variance)
    pooled_over_own = 1 / (propensity * (1 - propensity) * ipw_weight**2)
    return noise * (np.sqrt(share * pooled_over_own + 1 - share) - 1)


def index_draws(index: SurrogateIndex, units: Units, period: int, seed: int) -> Floats:
    """How the index's effect scores change when the history is resampled; one column a draw."""
    rng = np.random.default_rng([seed, 2])
    seen = index.panel.seen_through(period)
    changes = np.column_stack(
        [index.forecast(period, rng) - index.future(period) for _ in range(BOOTSTRAP_DRAWS)]
    )
    centred = units.centre(np.nan_to_num(changes) / seen.mean())
    return (centred * units.ipw_weight[:, None]).astype(np.float32)
