"""Build the yardstick from a study's outcomes."""

from dataclasses import replace

import numpy as np

from surrogate_core.arrays import Floats
from surrogate_core.evaluation.intervals import EffectScores
from surrogate_core.evaluation.yardstick import CouponUse, Yardstick
from surrogate_core.imputation.forecast import Outlook, look_ahead
from surrogate_core.imputation.maturity import long_term
from surrogate_core.models.centring import Trial
from surrogate_core.models.features import Features
from surrogate_core.pipeline.coupons import extra_coupons, held_out_coupons
from surrogate_core.pipeline.folds import folds_by_arm
from surrogate_core.pipeline.study import Study

REDRAWS = 16
# A small arm's own variance gets half the weight once it rests on this many customers, in effect.
TRUSTED_CUSTOMERS = 50


def survey(study: Study, seed: int) -> tuple[Outlook, Trial]:
    outlook = look_ahead(study.panel, study.treated, study.forecaster, seed)
    return outlook, Trial(outlook.profiles, study.treated, study.propensity)


def measure(study: Study, coupons_used: Floats | None, seed: int) -> Yardstick:
    outlook, trial = survey(study, seed)
    fold, horizon = folds_by_arm(study.treated), study.panel.horizon

    def scores_and_untreated(outcome: Floats) -> tuple[Floats, Floats, Floats]:
        control, treated = trial.expected_by_arm(outcome, fold)
        untreated = control + ~trial.treated * (outcome - control) / (1 - trial.propensity)
        scores = trial.doubly_robust(outcome, control, treated)
        return study.restore(scores), study.restore(untreated), study.restore(treated - control)

    readings = long_term(outlook, study.treated, study.depth)
    central, untreated, modelled = scores_and_untreated(readings.halfway)
    propensity = study.restore(study.propensity)
    scores = EffectScores(
        central, pooling=_pooling(central - modelled, study.restore(trial.contrast), propensity)
    )
    if study.depth < horizon:
        half_gap = trial.effect_scores(readings.if_index_holds - readings.halfway, fold)
        redraws = study.restore(index_redraws(outlook, trial, study.depth, seed)).T
        scores = replace(scores, half_gap=study.restore(half_gap), redraws=np.ascontiguousarray(redraws))
    coupons = None
    if coupons_used is not None:
        used = np.nan_to_num(coupons_used[study.order])
        extra, without, _ = scores_and_untreated(used)
        expected = held_out_coupons(study.panel.features, study.treated, used, fold, seed)
        coupons = CouponUse(extra, study.restore(expected), without)
    matured = float(study.panel.seen_through(horizon).mean())
    total = study.restore(readings.halfway)
    return Yardstick(scores, total, untreated, propensity, coupons, horizon, study.depth, matured)


def _pooling(noise: Floats, contrast: Floats, propensity: Floats) -> Floats | None:
    """A small arm that happens to hold no big buyer shows too low a mean and too little noise at once."""
    smaller_arm, squares = np.minimum(propensity, 1 - propensity), (noise / contrast) ** 2
    if smaller_arm.min() > 0.45 or not squares.any():
        return None
    carrying_the_variance = smaller_arm.mean() * squares.sum() ** 2 / (squares @ squares)
    share = TRUSTED_CUSTOMERS / (TRUSTED_CUSTOMERS + carrying_the_variance)
    pooled_over_own = 1 / (propensity * (1 - propensity) * contrast**2)
    return noise * (np.sqrt(share * pooled_over_own + 1 - share) - 1)


def index_redraws(outlook: Outlook, trial: Trial, period: int, seed: int) -> Floats:
    """How the index's effect scores change when the history is resampled; one column a draw."""
    rng = np.random.default_rng([seed, 2])
    seen = outlook.panel.seen_through(period)
    changes = np.column_stack(
        [outlook.forecast(period, rng) - outlook.future(period) for _ in range(REDRAWS)]
    )
    centred = trial.centre(np.nan_to_num(changes) / seen.mean())
    return (centred * trial.contrast[:, None]).astype(np.float32)


def expected_coupons(study: Study, coupons_used: Floats, others: Features, seed: int) -> Floats:
    used = np.nan_to_num(coupons_used[study.order])
    return extra_coupons(study.panel.features, study.treated, used, others, seed)
