"""Turn scores for a proxy into effects on the long-term total, using training customers only."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.recommended import SCEPTICAL_PRIOR, recommended
from surrogate_core.estimation.learners.training import Fit, Predictor, TrainingSet
from surrogate_core.estimation.models.centring import Profiles, noise_level

# The priors below were tuned on the first nine markets of benchmarks/accuracy.py, and on pull-forward.
# The slope of the true effect on a forest's score: forests usually spread their scores too widely.
FOREST_SLOPE_MEAN, FOREST_SLOPE_SD = 0.7, 0.5
# The proxy's bias. Its level has a variance of these shares of the squared effect and of the sampling
# variance; its slope has this standard deviation.
LEVEL_OF_EFFECT, LEVEL_OF_NOISE, SLOPE_SD = 0.04, 0.05, 0.35
# A heavy tail for campaigns where surrogacy fails: multiples of those deviations, and their chances.
BIAS_MIXTURE = ((1.0, 0.85), (3.0, 0.1), (10.0, 0.04), (50.0, 0.01))
# From this chance that the proxy is far off, a fit to the total alone gets up to this weight.
DIRECT_FROM, DIRECT_SHARE = 0.3, 0.9
# A gap in the mean is left alone up to this many sampling variances, as AIC would.
MEAN_PENALTY = 2


@dataclass(frozen=True, eq=False)
class Calibration:
    """From a learner's score to an effect, in the order of the fields."""

    centre: float = 0.0
    level: float = 0.0
    slope: float = 1.0
    """These three put a forest's scores on the proxy's scale."""
    ratio: float = 1.0
    """From the proxy's scale to the outcome's."""
    bias_level: float = 0.0
    bias_slope: float = 0.0
    missed: Predictor | None = None
    """The effect on what the proxy leaves of the total."""
    direct: Predictor | None = None
    direct_weight: float = 0.0
    shift: float = 0.0

    def effect(self, score: Floats, profiles: Profiles) -> Floats:
        effect = self.ratio * (self.level + self.slope * (score - self.centre))
        effect = effect + (self.bias_level + self.bias_slope * effect)
        if self.missed is not None:
            effect = effect + self.missed.predict(profiles)
        if self.direct is not None:
            effect = effect + self.direct_weight * (self.direct.predict(profiles) - effect)
        return effect + self.shift


def calibrate(
    data: TrainingSet, fit: Fit, first_guess: Floats, long_term: Floats, rerank: bool
) -> Calibration:
    """The proxy's effect is first scaled to `first_guess`, a quiet outcome in the right units.

    The long-term total then corrects level and slope as far as its own noise allows, so a large experiment
    ends at the truth. With `rerank` it may also change the order of customers.
    """
    scale = Calibration() if fit.shrunk else _on_proxy_scale(data, fit.training_scores)
    found = replace(scale, ratio=_ratio(data, first_guess))
    effect = found.effect(fit.training_scores, data.units.profiles)
    unexplained = replace(data, outcome=long_term - found.ratio * data.outcome)
    if unexplained.outcome.std() <= 1e-9 * long_term.std():
        return replace(found, shift=_gap_in_mean(data, effect))

    level, slope, far_off = _bias(unexplained, effect, keep_order=not rerank)
    found, bias = replace(found, bias_level=level, bias_slope=slope), level + slope * effect
    effect, total = effect + bias, replace(data, outcome=long_term)
    if rerank:
        left = replace(data, outcome=unexplained.outcome - data.units.treatment_residual * bias)
        missed = recommended(left, SCEPTICAL_PRIOR)
        found, effect = replace(found, missed=missed.predictor), effect + missed.training_scores
        if far_off > DIRECT_FROM:
            direct = recommended(total)
            found = replace(found, direct=direct.predictor, direct_weight=DIRECT_SHARE * far_off)
            effect = effect + found.direct_weight * (direct.training_scores - effect)
    return replace(found, shift=_gap_in_mean(total, effect))


def _ratio(data: TrainingSet, first_guess: Floats) -> float:
    """How much the first guess moves with the proxy."""
    weighted = data.residual / data.units.profiles.baseline
    moved = weighted @ data.units.centre(first_guess)
    return max(0.0, float(moved / (weighted @ data.residual + 1e-300)))


def _regression(data: TrainingSet, values: Floats) -> tuple[Floats, Floats]:
    """The information and the gradient of the effect's regression on a constant and `values`."""
    noise = noise_level(data.residual, data.units.profiles.baseline)
    design = np.array([np.ones(len(values)), values]) * data.units.treatment_residual / noise
    return design @ design.T, design @ (data.residual / noise)


def _on_proxy_scale(data: TrainingSet, out_of_bag: Floats) -> Calibration:
    centre, precision = out_of_bag.mean(), 1 / FOREST_SLOPE_SD**2
    information, gradient = _regression(data, out_of_bag - centre)
    level, slope = np.linalg.solve(
        information + np.diag([0, precision]), gradient + np.array([0, FOREST_SLOPE_MEAN * precision])
    )
    return Calibration(centre, level, max(slope, 0.0))


def _bias(unexplained: TrainingSet, effect: Floats, keep_order: bool) -> tuple[float, float, float]:
    """The level and slope that the proxy's effect lacks, and the chance that it is far off."""
    information, gradient = _regression(unexplained, effect)
    level_variance = LEVEL_OF_EFFECT * np.mean(effect**2) + LEVEL_OF_NOISE / information[0, 0]
    fits, evidence = [], []
    for multiple, chance in BIAS_MIXTURE:
        variances = multiple**2 * np.array([level_variance, SLOPE_SD**2])
        fit = np.linalg.solve(information + np.diag(1 / variances), gradient)
        penalty = np.linalg.slogdet(np.eye(2) + information * variances)[1]
        fits.append(fit)
        evidence.append(np.log(chance) + (fit @ gradient - penalty) / 2)
    chances = softmax(evidence)
    level, slope = chances @ np.array(fits)
    if keep_order and slope < -1:
        level, slope = level + (slope + 1) * effect.mean(), -1.0
    return level, slope, float(1 - chances[0])


def _gap_in_mean(data: TrainingSet, effect: Floats) -> float:
    """Weights and clipping can bias the mean. This is the part of the gap that chance does not explain."""
    gaps = data.units.ipw_weight * (data.residual - data.units.treatment_residual * effect)
    gap, variance = gaps.mean(), gaps.var() / len(gaps)
    return float(gap * max(0.0, 1 - MEAN_PENALTY * variance / (gap**2 + 1e-300)))
