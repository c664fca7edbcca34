"""The recommended learner: a Bayesian average over shapes of the effect, on two scales.

An effect may be a share of what a customer buys anyway, or the same amount for heavy and light buyers.
Both are fitted with weights that even out the noise, and averaged by their evidence. On large data,
binned trees add what no shape describes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from surrogate_core.arrays import Floats
from surrogate_core.learners.lesson import Lesson, Scores
from surrogate_core.learners.shapes import PRODUCT, Shapes
from surrogate_core.learners.sparse import SparsePrior, fit_sparse, log_bayes_factors
from surrogate_core.models.boosting import fit_correction
from surrogate_core.models.centring import Profiles, Trial, noise_level
from surrogate_core.models.ridge import chunks

HINT = 3.0
MAX_CURVED = 10
MAX_PAIRED = 4
MAX_SCREENED_ROWS = 100_000
MIN_BOOSTED_ROWS = 4000
MAX_BOOSTED_ROWS = 300_000
# Powers of the baseline that multiply the effect, with their prior chances. Early purchases differ less
# between customers than long-term totals do, and late ones more.
SCALES = ((0.75, 0.5), (1.2, 0.12), (0.0, 0.38))


@dataclass(frozen=True)
class Belief:
    """Sizes are in standard deviations of the noise."""

    average: float
    presence: tuple[float, ...]
    diffuse: tuple[tuple[float, float], ...]
    """Sizes of a pattern spread thinly over all covariates, with their chances."""


OPEN_MINDED = Belief(0.1, (0.8, 0.5, 0.3, 0.15, 0.1, 0.1, 0.1), ((0.0, 0.5), (0.03, 0.3), (0.08, 0.2)))
SCEPTICAL = Belief(0.003, (0.05, 0.03, 0.03), ((0.0, 0.98), (0.04, 0.02)))


def recommended(lesson: Lesson, others: Profiles, belief: Belief = OPEN_MINDED) -> Scores:
    trial, profiles = lesson.trial, lesson.trial.profiles
    noise = noise_level(lesson.residual, profiles.baseline)
    signal = _tamed(lesson.residual / noise, lesson.outcome)
    dose = trial.surprise / noise
    shapes = _screened(trial, signal, dose)
    by_scale = _coefficients(shapes, profiles, signal, dose, belief)

    def predict(customers: Profiles) -> Floats:
        parts = [by_scale[:, 1:] @ shapes.columns(customers.take(rows)) for rows in chunks(len(customers))]
        scales = np.array([customers.baseline**power for power, _ in SCALES])
        return ((np.hstack(parts) + by_scale[:, :1]) * scales).sum(axis=0)

    training, scored = predict(profiles), predict(others)
    if len(trial) >= MIN_BOOSTED_ROWS:
        few = slice(MAX_BOOSTED_ROWS)
        reach = (dose * np.sqrt(profiles.baseline))[few]
        missed = (signal - dose * training)[few] / reach
        # Given the effect so far, trees can refine a segment that the shapes have found.
        own, theirs = _tree_inputs(profiles, training), _tree_inputs(others, scored)
        trees = fit_correction(own[few], missed, reach**2, lesson.plan.seed, least_z=1.0)
        training = training + trees.predict(own) * np.sqrt(profiles.baseline)
        scored = scored + trees.predict(theirs) * np.sqrt(others.baseline)
    return Scores(training, scored, shrunk=True)


def evidence_of_effect(trial: Trial, outcomes: Floats, residuals: Floats) -> Floats:
    """For each outcome column, the log evidence that treatment moves it, on average or in some pattern."""
    baseline = trial.profiles.baseline
    shape = noise_level(residuals[:, residuals.shape[1] // 2], baseline)
    signals = residuals / shape[:, None]
    signals = signals / (signals.std(axis=0) + 1e-12)
    signals = np.column_stack([_tamed(*pair) for pair in zip(signals.T, outcomes.T, strict=True)])
    dose = trial.surprise * np.sqrt(baseline) / shape
    shapes = Shapes.of_single_inputs(trial.profiles)
    overall = _log_evidence(dose @ signals / np.linalg.norm(dose), len(trial))
    by_shape = _shape_evidence(shapes, trial.profiles, signals, dose)
    pattern = logsumexp(by_shape + np.log(shapes.prior())[:, None], axis=0)
    # A large average effect hints at the right window, but only a pattern can rank customers.
    return HINT * np.log1p(np.logaddexp(0, overall) / HINT) + np.logaddexp(0, pattern)


def _tree_inputs(profiles: Profiles, effect: Floats) -> Floats:
    extra = np.column_stack([profiles.baseline, effect / np.sqrt(profiles.baseline)])
    return np.hstack([profiles.features.values, extra], dtype=np.float32)


def _tamed(signal: Floats, outcome: Floats) -> Floats:
    """Clip outliers, but not the ordinary purchases of a rare outcome."""
    buyers = np.abs(signal[outcome != 0])
    limit = max(4.0, np.quantile(buyers, 0.9)) if len(buyers) else 4.0
    return signal.clip(-limit, limit)


def _sizes(rows: int) -> Floats:
    """Prior variances of a shape's z-score."""
    return np.geomspace(1.5, max(3.0, 0.2 * np.sqrt(rows)), 4) ** 2


def _shape_evidence(shapes: Shapes, profiles: Profiles, signals: Floats, dose: Floats) -> Floats:
    """The log Bayes factor of each shape alone (rows) for each signal (columns), beyond a constant."""
    weights = dose**2 / (dose @ dose)
    moved = signals * dose[:, None] - weights[:, None] * (dose @ signals)
    score, mean, square = 0.0, 0.0, 0.0
    for rows in chunks(len(dose)):
        columns = shapes.columns(profiles.take(rows)).astype(float)
        score = score + columns @ moved[rows]
        mean, square = mean + columns @ weights[rows], square + columns**2 @ weights[rows]
    information = np.clip(square - mean**2, 1e-6, None) * (dose @ dose)
    z = score / np.sqrt(information)[:, None] / (signals.std(axis=0) + 1e-12)
    return _log_evidence(z, len(dose))


def _product_evidence(ranks: Floats, signal: Floats, dose: Floats) -> Floats:
    """For each covariate, the prior-weighted log evidence of its products with the others."""
    moved = (dose * (signal - dose * (dose @ signal) / (dose @ dose)))[:, None] * ranks
    z = ranks.T @ moved / np.sqrt(ranks.T**2 @ moved**2 + 1e-12)
    np.fill_diagonal(z, 0)
    return logsumexp(_log_evidence(z, len(dose)), axis=0) + np.log(2 * PRODUCT / len(z) ** 2)


def _log_evidence(z: Floats, rows: int) -> Floats:
    sizes = _sizes(rows)
    return logsumexp(log_bayes_factors(z, np.ones(1), sizes), axis=0) - np.log(len(sizes))


def _screened(trial: Trial, signal: Floats, dose: Floats) -> Shapes:
    """Keep curves and pairs for the covariates that show most, alone or in a product."""
    few = slice(MAX_SCREENED_ROWS)
    profiles = trial.profiles.take(few)
    singles = Shapes.of_single_inputs(profiles)
    signal, dose = signal[few], dose[few] * np.sqrt(profiles.baseline)
    evidence = _shape_evidence(singles, profiles, signal[:, None], dose)[:, 0]
    strength = np.full(len(singles.binary), -np.inf)
    np.logaddexp.at(strength, singles.owners(), evidence + np.log(singles.prior()))
    strength[:-1] = np.logaddexp(strength[:-1], _product_evidence(profiles.features.ranks, signal, dose))
    ranked = [int(place) for place in np.argsort(-strength[:-1], kind="stable")]
    curved = [place for place in ranked if place in singles.curved][:MAX_CURVED]
    paired = ranked[: MAX_PAIRED if len(trial) <= MAX_SCREENED_ROWS else 2]
    return replace(singles, curved=tuple(curved), paired=tuple(paired))


def _coefficients(shapes: Shapes, profiles: Profiles, signal: Floats, dose: Floats, belief: Belief) -> Floats:
    """For each scale a constant and a coefficient a shape, already weighted by the scale's evidence."""
    count, chances, lines = len(signal), np.r_[0, shapes.prior()], len(shapes.binary)
    grams, scores = np.zeros((len(SCALES), len(chances), len(chances))), np.zeros((len(SCALES), len(chances)))
    for rows in chunks(count):
        columns = shapes.columns(profiles.take(rows))
        columns = np.vstack([np.ones(columns.shape[1]), columns])
        for scale, (power, _) in enumerate(SCALES):
            weighted = columns * (dose[rows] * profiles.baseline[rows] ** power)
            grams[scale] += weighted @ weighted.T
            scores[scale] += weighted @ signal[rows]

    noise = signal.std() + 1e-12
    prior = SparsePrior(chances, _sizes(count), belief.presence)
    fits, evidence = [], []
    for scale, (gram, score) in enumerate(zip(grams / noise**2, scores / noise**2, strict=True)):
        # Centre each shape and give it unit information, so that coefficients are z-scores.
        mean = np.r_[0, gram[0, 1:] / gram[0, 0]]
        centred = gram - np.outer(mean, gram[0])
        centred -= np.outer(centred[:, 0], mean)
        information = np.diag(centred)
        usable = information > 1e-6 * gram[0, 0]
        # A shape that covers few customers cannot move the total as much as a broad one.
        unit = usable / np.sqrt(np.maximum(information, 0.03 * gram[0, 0]))
        standard = centred * unit * unit[:, None], (score - mean * score[0]) * unit
        for size, chance in belief.diffuse:
            dense = count * np.r_[belief.average**2, np.full(lines if size else 0, size**2 / lines)]
            posterior = fit_sparse(*standard, dense, prior)
            fit = np.zeros((len(SCALES), len(chances)))
            fit[scale] = posterior.coefficients * unit
            fit[scale, 0] -= mean @ fit[scale]
            fits.append(fit)
            evidence.append(posterior.log_evidence + np.log(chance * SCALES[scale][1]))
    return np.tensordot(softmax(evidence), fits, axes=1)
