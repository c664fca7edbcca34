"""Turn scores for a proxy into effects on the long-term total, using training customers only."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.recommended import SCEPTICAL_PRIOR, fit_shapes, recommended
from surrogate_core.estimation.learners.training import Fit, Predictor, TrainingSet
from surrogate_core.estimation.models.centring import Profiles, noise_level

# The priors below were tuned on benchmarks/accuracy.py and real.py.
# The slope of the true effect on a forest's score: forests usually spread their scores too widely.
FOREST_SLOPE_MEAN, FOREST_SLOPE_SD = 0.7, 0.5
# After T0 an effect may stop, carry on as this share of the index's forecast, or last. Their chances follow.
FORECAST_SHARE, COURSES = 0.55, (0.2, 0.55, 0.2)
# The bias left on each course. Its level has a variance of these shares of the squared effect and of the
# sampling variance; its slope has this standard deviation.
LEVEL_OF_EFFECT, LEVEL_OF_NOISE, SLOPE_SD = 0.02, 0.03, 0.2
# A heavy tail for campaigns where surrogacy fails: multiples of those deviations, and their chances.
FAR_OFF = ((5.0, 0.03), (15.0, 0.015), (70.0, 0.005))
# From this chance that the proxy is far off, a fit to the total alone gets up to this weight.
DIRECT_FROM, DIRECT_SHARE = 0.3, 0.9
# A gap in the mean is left alone up to this many sampling variances, or two standard errors.
MEAN_PENALTY = 4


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


def first_guesses(so_far: Floats, forecast: Floats, total: Floats, horizon: int) -> Floats:
    """Quiet outcomes in the total's units, one column for each of `COURSES`."""
    growth = np.clip(np.abs(total).sum() / (np.abs(so_far).sum() + 1e-12), 1, horizon)
    return np.column_stack([so_far, so_far + FORECAST_SHARE * forecast, so_far * growth])


def calibrate(data: TrainingSet, fit: Fit, guesses: Floats, long_term: Floats, rerank: bool) -> Calibration:
    """The proxy's effect is first scaled to the middle one of `first_guesses`.

    The long-term total then corrects level and slope as far as its own noise allows, so a large experiment
    ends at the truth. With `rerank` it may also change the order of customers.
    """
    scale = Calibration() if fit.shrunk else _on_proxy_scale(data, fit.training_scores)
    ratios = np.broadcast_to(_ratios(data, guesses), len(COURSES))
    found = replace(scale, ratio=float(ratios[1]))
    effect = found.effect(fit.training_scores, data.units.profiles)
    unexplained = replace(data, outcome=long_term - found.ratio * data.outcome)
    if unexplained.outcome.std() <= 1e-9 * long_term.std():
        return replace(found, shift=_gap_in_mean(data, effect))

    level, slope, far_off = _bias(unexplained, effect, ratios / (found.ratio or 1), keep_order=not rerank)
    found, bias = replace(found, bias_level=level, bias_slope=slope), level + slope * effect
    effect, total = effect + bias, replace(data, outcome=long_term)
    if rerank:
        left = replace(data, outcome=unexplained.outcome - data.units.treatment_residual * bias)
        missed = fit_shapes(left, SCEPTICAL_PRIOR)
        found, effect = replace(found, missed=missed.predictor), effect + missed.training_scores
        if far_off > DIRECT_FROM:
            direct = recommended(total)
            found = replace(found, direct=direct.predictor, direct_weight=DIRECT_SHARE * far_off)
            effect = effect + found.direct_weight * (direct.training_scores - effect)
    return replace(found, shift=_gap_in_mean(total, effect))


def _ratios(data: TrainingSet, guesses: Floats) -> Floats:
    """How much each guess moves with the proxy."""
    weighted = data.residual / data.units.profiles.baseline
    moved = weighted @ data.units.centre(guesses)
    return (moved / (weighted @ data.residual + 1e-300)).clip(0)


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


def _bias(
    unexplained: TrainingSet, effect: Floats, multiples: Floats, keep_order: bool
) -> tuple[float, float, float]:
    """The level and slope that the effect lacks, and the chance that it is far off.

    On each course, the true effect is near one of `multiples` times `effect`.
    """
    information, gradient = _regression(unexplained, effect)
    typical = np.array([LEVEL_OF_EFFECT * np.mean(effect**2), SLOPE_SD**2])
    least = np.array([LEVEL_OF_NOISE / information[0, 0], 1e-12])
    priors = [(multiple, 1.0, chance) for multiple, chance in zip(multiples, COURSES, strict=True)]
    fits, evidence = [], []
    for multiple, width, chance in priors + [(1.0, *tail) for tail in FAR_OFF]:
        mean, variances = np.array([0, multiple - 1]), width**2 * (multiple**2 * typical + least)
        left = gradient - information @ mean
        fit = np.linalg.solve(information + np.diag(1 / variances), left)
        penalty = np.linalg.slogdet(np.eye(2) + information * variances)[1]
        fits.append(mean + fit)
        evidence.append(np.log(chance) + (mean @ (gradient + left) + fit @ left - penalty) / 2)
    chances = softmax(evidence)
    level, slope = chances @ np.array(fits)
    if keep_order and slope < -1:
        level, slope = level + (slope + 1) * effect.mean(), -1.0
    return level, slope, float(chances[len(COURSES) :].sum())


def _gap_in_mean(data: TrainingSet, effect: Floats) -> float:
    """Weights and clipping can bias the mean. This is the part of the gap that chance does not explain."""
    gaps = data.units.ipw_weight * (data.residual - data.units.treatment_residual * effect)
    gap, variance = gaps.mean(), gaps.var() / len(gaps)
    return float(gap * max(0.0, 1 - MEAN_PENALTY * variance / (gap**2 + 1e-300)))
