"""Turn scores for a proxy into effects on the long-term total, using training customers only."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from surrogate_core.arrays import Floats
from surrogate_core.learners.lesson import Lesson, Scores
from surrogate_core.learners.recommended import SCEPTICAL, recommended
from surrogate_core.models.centring import Profiles, noise_level

# How far the proxy's effect may be from the long-term one: multiples of the usual doubt, and their chances.
DOUBTS = ((1.0, 0.85), (3.0, 0.1), (10.0, 0.04), (50.0, 0.01))
# Where the proxy is far off, a fit to the long-term total alone gets up to this weight.
DIRECT_SHARE = 0.9


def calibrate(
    lesson: Lesson, scores: Scores, first_guess: Floats, long_term: Floats, others: Profiles, rerank: bool
) -> Floats:
    """Effects for `others`.

    The proxy's effect is first scaled to `first_guess`, an outcome in the right units that has as little
    noise. The long-term total then corrects level and slope as far as its own noise allows, so a large
    experiment ends at the truth. With `rerank` it may also change the order of customers.
    """
    trial, own = lesson.trial, len(lesson.trial)
    effect = _joined(scores)
    if not scores.shrunk:
        effect = _on_proxy_scale(lesson, effect)
    ratio = _ratio(lesson, first_guess)
    effect = ratio * effect
    unexplained = replace(lesson, outcome=long_term - ratio * lesson.outcome)
    if unexplained.outcome.std() <= 1e-9 * long_term.std():
        return _with_right_mean(lesson, effect[:own], effect[own:])

    correction, distrust = _level_and_slope(unexplained, effect, keep_order=not rerank)
    corrected, direct = effect + correction, replace(lesson, outcome=long_term)
    if rerank:
        left = replace(lesson, outcome=unexplained.outcome - trial.surprise * correction[:own])
        corrected = corrected + _joined(recommended(left, others, SCEPTICAL))
        if distrust > 0.3:
            corrected = corrected + DIRECT_SHARE * distrust * (
                _joined(recommended(direct, others)) - corrected
            )
    return _with_right_mean(direct, corrected[:own], corrected[own:])


def _joined(scores: Scores) -> Floats:
    return np.r_[scores.training, scores.others]


def _ratio(lesson: Lesson, first_guess: Floats) -> float:
    """How much the first guess moves with the proxy."""
    weighted = lesson.residual / lesson.trial.profiles.baseline
    moved = weighted @ lesson.trial.centre(first_guess)
    return max(0.0, float(moved / (weighted @ lesson.residual + 1e-300)))


def _regression(lesson: Lesson, columns: Floats) -> tuple[Floats, Floats]:
    """The information and score of the effect's regression on two rows of training values."""
    noise = noise_level(lesson.residual, lesson.trial.profiles.baseline)
    design = columns * lesson.trial.surprise / noise
    return design @ design.T, design @ (lesson.residual / noise)


def _on_proxy_scale(lesson: Lesson, raw: Floats) -> Floats:
    """Forests spread their scores too widely or too narrowly; out-of-bag scores show by how much."""
    own = len(lesson.trial)
    spread = raw - raw[:own].mean()
    information, score = _regression(lesson, np.array([np.ones(own), spread[:own]]))
    slope_precision, slope_prior = 1 / 0.5**2, 0.7
    level, slope = np.linalg.solve(
        information + np.diag([0, slope_precision]), score + np.array([0, slope_prior * slope_precision])
    )
    return level + max(slope, 0.0) * spread


def _level_and_slope(unexplained: Lesson, effect: Floats, keep_order: bool) -> tuple[Floats, float]:
    """The correction, and the chance that the proxy is far off."""
    own = len(unexplained.trial)
    information, score = _regression(unexplained, np.array([np.ones(own), effect[:own]]))
    level_doubt = 0.04 * np.mean(effect[:own] ** 2) + 0.05 / information[0, 0]
    fits, evidence = [], []
    for multiple, chance in DOUBTS:
        variances = multiple**2 * np.array([level_doubt, 0.35**2])
        fit = np.linalg.solve(information + np.diag(1 / variances), score)
        penalty = np.linalg.slogdet(np.eye(2) + information * variances)[1]
        fits.append(fit)
        evidence.append(np.log(chance) + (fit @ score - penalty) / 2)
    chances = softmax(evidence)
    level, slope = chances @ np.array(fits)
    if keep_order and slope < -1:
        level, slope = level + (slope + 1) * effect[:own].mean(), -1.0
    return level + slope * effect, float(1 - chances[0])


def _with_right_mean(lesson: Lesson, training: Floats, others: Floats) -> Floats:
    """Weights and clipping can bias the mean. Close the part of the gap that chance does not explain."""
    trial = lesson.trial
    gaps = trial.contrast * (lesson.residual - trial.surprise * training)
    gap, variance = gaps.mean(), gaps.var() / len(gaps)
    return others + gap * max(0.0, 1 - 2 * variance / (gap**2 + 1e-300))
