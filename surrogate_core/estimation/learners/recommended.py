"""The recommended learner: a Bayesian average over shapes of the effect, on three scales.

An effect may be a share of what a customer buys anyway, or the same amount for heavy and light buyers.
Each scale is fitted with weights that even out the noise, and weighted by its evidence. On larger data,
boosted trees add what no shape describes, as far as held-out customers bear them out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.learners.arm_trees import ArmTrees, fit_arm_trees
from surrogate_core.estimation.learners.levels import level_effects
from surrogate_core.estimation.learners.shapes import PRODUCT, Shapes
from surrogate_core.estimation.learners.sparse import SparsePrior, fit_sparse, log_bayes_factors
from surrogate_core.estimation.learners.training import Fit, Predictor, TrainingSet
from surrogate_core.estimation.models.centring import Profiles, Units, noise_level, winsorized
from surrogate_core.estimation.models.features import SEARCHED_COLUMNS
from surrogate_core.estimation.models.layout import chunks, side_by_side

# Sizes and priors below were tuned on benchmarks/accuracy.py and real.py.
# The log evidence of an average effect counts in full up to about this, and only as its logarithm beyond.
AVERAGE_EVIDENCE_CAP = 15.0
# The covariates that show most get steps and humps; the very first also get products and segments.
MAX_CURVED = 10
# Where not all covariates get a line, this many of those that show most always do.
MAX_LINED = 30
MAX_PAIRED, MAX_PAIRED_ON_LARGE_DATA = 4, 2
MAX_SCREENED_ROWS = 100_000
# Below these, trees found nothing that the shapes had missed.
MIN_BOOSTED_ROWS, MIN_BOOSTED_ARM, MAX_BOOSTED_ROWS = 4000, 200, 200_000
# The weights that trees may get, and their priors' standard deviations in the outcome and in the effect.
TREE_WEIGHTS, OUTCOME_TREES_SD, EFFECT_TREES_SD = np.linspace(0, 1.5, 61), 0.7, 0.2
# Trees that improve the expected outcome are likely to improve the effect, with this share of the weight.
CARRIED_OVER = 0.4
# Powers of the baseline that multiply the effect, with their prior chances.
SCALES = ((1.0, 0.55), (0.6, 0.2), (0.0, 0.25))
# The power by which windows are compared.
USUAL_SCALE = 0.75
# Sizes of a thinly spread pattern that a window may show.
DIFFUSE_SIZES = np.array([0.03, 0.08, 0.16])
# A shape's z-score has one of four prior standard deviations, from a faint one to a fixed effect size.
SMALLEST_Z, LARGEST_Z, LARGEST_EFFECT_SIZE, Z_SIZES = 1.5, 3.0, 0.2, 4
# A shape that covers few customers is scaled as if it had this share of a constant's information.
MIN_INFORMATION_SHARE = 0.03


@dataclass(frozen=True)
class EffectPrior:
    """Sizes are in standard deviations of the noise."""

    average: float
    presence: tuple[float, ...]
    """The chances that a first, second, ... shape is present."""
    diffuse: tuple[tuple[float, float], ...]
    """Sizes of a pattern spread thinly over all covariates, with their chances."""
    least_noise: float = 1e-12
    """At 1, clipping takes no credit for the noise that it removes."""


WEAK_PRIOR = EffectPrior(0.1, (0.8, 0.5, 0.3, 0.15, 0.1, 0.1, 0.1), ((0.0, 0.5), (0.03, 0.3), (0.08, 0.2)))
# For what the proxy has missed, which is nothing where surrogacy holds.
SCEPTICAL_PRIOR = EffectPrior(0.003, (0.1, 0.03, 0.03), ((0.0, 0.98), (0.04, 0.02)), least_noise=1.0)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    shapes: Shapes
    by_scale: Floats
    """For each scale (rows), a constant and then one coefficient a shape."""

    def predict(self, profiles: Profiles) -> Floats:
        weights = self.by_scale @ self.shapes.expansion()
        slopes = weights[:, 1:].astype(np.float32)
        parts = [slopes @ self.shapes.columns(profiles.take(rows)) for rows in chunks(len(profiles))]
        scales = np.array([profiles.baseline**power for power, _ in SCALES])
        return ((np.hstack(parts) + weights[:, :1]) * scales).sum(axis=0)


@dataclass(frozen=True, eq=False)
class ShapesAndTrees:
    shapes: Predictor
    trees: ArmTrees
    weights: Floats
    """Of a constant, the shapes and the trees."""

    def predict(self, profiles: Profiles) -> Floats:
        return self.weights[0] + self.weights[1:] @ [
            self.shapes.predict(profiles),
            self.trees.predict(profiles),
        ]


def recommended(data: TrainingSet) -> Fit:
    units, few = data.units, slice(MAX_BOOSTED_ROWS)
    own, beyond = units.take(few), (0, max(0, len(units) - MAX_BOOSTED_ROWS))
    if len(own) < MIN_BOOSTED_ROWS or min(own.treated.sum(), (~own.treated).sum()) < MIN_BOOSTED_ARM:
        return fit_shapes(data, WEAK_PRIOR)
    # With as many customers again, one fit on those takes the place of cross-fitting.
    used = slice(2 * len(own) if len(units) >= 2 * len(own) else len(own))
    noise = noise_level(data.residual, units.profiles.baseline)[used]
    linear = (data.outcome - data.residual)[used]
    signal = winsorized(data.residual[used] / noise, data.outcome[used])
    trees, (control, treated) = fit_arm_trees(
        units.take(used), linear + signal * noise, 1 / noise, len(own), data.plan.seed
    )
    noise, linear, signal = noise[few], linear[few], signal[few]
    contrast = treated - control

    # What trees add to the expected outcome is noise that the shapes need not see.
    added = (control + own.propensity * contrast - linear) / noise
    trust = _weight(added, signal, 0, OUTCOME_TREES_SD)
    added = trust * added
    shapes = fit_shapes(data, WEAK_PRIOR, np.pad(added * noise, beyond))

    dose, effect = own.treatment_residual / noise, shapes.training_scores[few]
    known = np.column_stack([np.ones(len(own)), effect])
    overlap = np.linalg.lstsq(known * dose[:, None], contrast * dose)[0]
    new = contrast - known @ overlap
    weight = _weight(dose * new, signal - added - dose * effect, CARRIED_OVER * trust, EFFECT_TREES_SD)
    model = ShapesAndTrees(shapes.predictor, trees, np.r_[[0, 1] - weight * overlap, weight])
    # Those beyond the trees' rows only calibrate level and slope, for which the shapes will do.
    return Fit(model, shapes.training_scores + np.pad(weight * new, beyond), shrunk=True)


def fit_shapes(data: TrainingSet, prior: EffectPrior, explained: Floats | float = 0.0) -> Fit:
    """`explained` is a further part of the outcome that owes nothing to the arm."""
    units, profiles, residual = data.units, data.units.profiles, data.residual - explained
    noise = noise_level(residual, profiles.baseline)
    signal, dose = winsorized(residual / noise, data.outcome), units.treatment_residual / noise
    # The baseline chooses the lines of the diffuse part: the effect itself would choose its own noise.
    diffuse = np.r_[profiles.leading, len(profiles.features.binary)]
    shapes = _screened(units, signal, dose, diffuse)
    model = ShapeModel(shapes, _coefficients(shapes, len(diffuse), profiles, signal, dose, prior))
    return Fit(model, model.predict(profiles), shrunk=True)


def evidence_of_effect(units: Units, outcomes: Floats, residuals: Floats) -> Floats:
    """For each outcome column, the log evidence that treatment moves it, on average or in some pattern."""
    profiles = units.profiles
    shape = noise_level(residuals[:, residuals.shape[1] // 2], profiles.baseline)
    signals = residuals / shape[:, None]
    signals = signals / (signals.std(axis=0) + 1e-12)
    signals = side_by_side(*map(winsorized, signals.T, outcomes.T), dtype=float)
    signals = signals / (signals.std(axis=0) + 1e-12)
    reach = profiles.baseline**USUAL_SCALE / shape
    dose, shapes = units.treatment_residual * reach, Shapes.of_single_inputs(profiles)
    overall = _log_evidence(dose @ signals / np.linalg.norm(dose), len(units))
    by_shape = _shape_evidence(shapes, profiles, signals, dose) + np.log(shapes.prior())[:, None]
    by_category = [
        [each.log_evidence for each in pooled] for pooled in level_effects(units, signals.T, reach)
    ]
    by_category = np.reshape(by_category, (-1, len(overall))) - np.log(len(shapes.binary))
    pattern = logsumexp(
        np.vstack([by_shape, by_category, _diffuse_evidence(profiles, signals, dose)]), axis=0
    )
    # A large average effect hints at the right window, but only a pattern can rank customers.
    average = AVERAGE_EVIDENCE_CAP * np.log1p(np.logaddexp(0, overall) / AVERAGE_EVIDENCE_CAP)
    return average + np.logaddexp(0, pattern)


def _weight(held_out: Floats, signal: Floats, prior_mean: float, prior_sd: float) -> float:
    """The posterior mean of a slope. Folds train on each other, which doubles the variance."""
    fit = TREE_WEIGHTS * (held_out @ signal) - TREE_WEIGHTS**2 * (held_out @ held_out) / 2
    log_prior = -(((TREE_WEIGHTS - prior_mean) / prior_sd) ** 2) / 2
    return float(softmax(fit / (2 * signal.var() + 1e-12) + log_prior) @ TREE_WEIGHTS)


def _diffuse_evidence(profiles: Profiles, signals: Floats, dose: Floats) -> Floats:
    """For each signal, the log Bayes factor of small lines on all covariates together."""
    dose, ranks = dose / np.linalg.norm(dose), profiles.features.select(profiles.leading).ranks
    lines = (ranks - dose**2 @ ranks) * dose[:, None]
    spectrum, basis = np.linalg.eigh(lines.T @ lines)
    variances = len(dose) * DIFFUSE_SIZES**2 / len(spectrum)
    evidence = log_bayes_factors(basis.T @ (lines.T @ signals), spectrum.clip(0)[:, None], variances)
    return logsumexp(evidence.sum(axis=1), axis=0) - np.log(len(variances))


def _sizes(rows: int) -> Floats:
    """Prior variances of a shape's z-score."""
    return np.geomspace(SMALLEST_Z, max(LARGEST_Z, LARGEST_EFFECT_SIZE * np.sqrt(rows)), Z_SIZES) ** 2


def _shape_evidence(shapes: Shapes, profiles: Profiles, signals: Floats, dose: Floats) -> Floats:
    """The log Bayes factor of each shape alone (rows) for each signal (columns), beyond a constant."""
    weights = dose**2 / (dose @ dose)
    moved = signals * dose[:, None] - weights[:, None] * (dose @ signals)
    terms, sums, square = side_by_side(weights, moved), np.zeros(1), np.zeros(1)
    for rows in chunks(len(dose), len(shapes.owners())):
        columns = shapes.columns(profiles.take(rows))
        sums = sums + columns @ terms[rows]
        square = square + np.square(columns, out=columns) @ terms[rows, 0]
    mean, gradient = sums[:, 0], sums[:, 1:]
    information = np.clip(square - mean**2, 1e-6, None) * (dose @ dose)
    z = gradient / np.sqrt(information)[:, None] / (signals.std(axis=0) + 1e-12)
    return _log_evidence(z, len(dose))


def _product_evidence(ranks: Floats, signal: Floats, dose: Floats, strength: Floats) -> Floats:
    """For each covariate, the prior-weighted log evidence of its products with the strongest others."""
    moved = (dose * (signal - dose * (dose @ signal) / (dose @ dose)))[:, None].astype(np.float32) * ranks
    strong = np.argsort(-strength, kind="stable")[:SEARCHED_COLUMNS]
    partners = ranks.T[strong]
    z = partners @ moved / np.sqrt(partners**2 @ moved**2 + 1e-12)
    z[np.arange(len(strong)), strong] = 0
    by_pair = _log_evidence(z, len(dose))
    evidence = logsumexp(by_pair, axis=0)
    evidence[strong] = logsumexp(by_pair, axis=1)
    return evidence + np.log(2 * PRODUCT / len(strength) ** 2)


def _log_evidence(z: Floats, rows: int) -> Floats:
    sizes = _sizes(rows)
    return logsumexp(log_bayes_factors(z, np.ones(1), sizes), axis=0) - np.log(len(sizes))


def _screened(units: Units, signal: Floats, dose: Floats, diffuse: Ints) -> Shapes:
    """Keep curves and pairs for the covariates that show most, alone or in a product."""
    few = slice(MAX_SCREENED_ROWS)
    profiles = units.profiles.take(few)
    singles = Shapes.of_single_inputs(profiles)
    signal, dose = signal[few], dose[few] * np.sqrt(profiles.baseline)
    evidence = _shape_evidence(singles, profiles, signal[:, None], dose)[:, 0]
    strength = np.full(len(singles.binary), -np.inf)
    np.logaddexp.at(strength, singles.owners(), evidence + np.log(singles.prior()))
    strength = np.logaddexp(
        strength[:-1], _product_evidence(profiles.features.ranks, signal, dose, strength[:-1])
    )
    ranked = [int(place) for place in np.argsort(-strength, kind="stable")]
    lines = np.r_[diffuse, np.setdiff1d(ranked[:MAX_LINED], diffuse)]
    curved = [place for place in ranked if not singles.binary[place]][:MAX_CURVED]
    paired = ranked[: MAX_PAIRED if len(units) <= MAX_SCREENED_ROWS else MAX_PAIRED_ON_LARGE_DATA]
    return replace(singles, lines=lines, curved=tuple(curved), paired=tuple(paired))


def _moments(shapes: Shapes, profiles: Profiles, signal: Floats, dose: Floats) -> tuple[Floats, Floats]:
    """For each scale, the Gram matrix and the gradient of a constant and the shapes."""
    expansion = shapes.expansion()
    moments = np.zeros((len(SCALES), expansion.shape[1] + 1, expansion.shape[1] + 1))
    for rows in chunks(len(signal)):
        own = profiles.take(rows)
        columns = shapes.columns(own)
        # Single precision within a chunk doubles the speed, and chunks add up in double.
        block = np.empty((len(columns) + 2, len(own)), np.float32)
        block[-1] = signal[rows]
        for scale, (power, _) in enumerate(SCALES):
            block[0] = dose[rows] * own.baseline**power
            np.multiply(columns, block[0], out=block[1:-1])
            moments[scale] += block @ block.T
    return expansion @ moments[:, :-1, :-1] @ expansion.T, moments[:, -1, :-1] @ expansion.T


def _coefficients(
    shapes: Shapes, lines: int, profiles: Profiles, signal: Floats, dose: Floats, effect_prior: EffectPrior
) -> Floats:
    """For each scale a constant and a coefficient a shape, already weighted by the scale's evidence.

    The first `lines` shapes may also hold a diffuse pattern.
    """
    count, chances = len(signal), np.r_[0, shapes.prior()]
    grams, gradients = _moments(shapes, profiles, signal, dose)
    noise = max(signal.std(), effect_prior.least_noise)
    prior = SparsePrior(chances, _sizes(count), effect_prior.presence)
    fits, evidence = [], []
    for scale, (gram, gradient) in enumerate(zip(grams / noise**2, gradients / noise**2, strict=True)):
        # Centre each shape and give it unit information, so that coefficients are z-scores.
        mean = np.r_[0, gram[0, 1:] / gram[0, 0]]
        centred = gram - np.outer(mean, gram[0])
        centred -= np.outer(centred[:, 0], mean)
        information = np.diag(centred)
        usable = information > 1e-6 * gram[0, 0]
        unit = usable / np.sqrt(np.maximum(information, MIN_INFORMATION_SHARE * gram[0, 0]))
        standard = centred * unit * unit[:, None], (gradient - mean * gradient[0]) * unit
        for size, chance in effect_prior.diffuse:
            dense = count * np.r_[effect_prior.average**2, np.full(lines if size else 0, size**2 / lines)]
            posterior = fit_sparse(*standard, dense, prior)
            fit = np.zeros((len(SCALES), len(chances)))
            fit[scale] = posterior.coefficients * unit
            fit[scale, 0] -= mean @ fit[scale]
            fits.append(fit)
            evidence.append(posterior.log_evidence + np.log(chance * SCALES[scale][1]))
    return np.tensordot(softmax(evidence), fits, axes=1)
