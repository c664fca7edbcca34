"""The recommended learner: a Bayesian average over shapes of the effect, on two scales.

An effect may be a share of what a customer buys anyway, or the same amount for heavy and light buyers.
Both are fitted with weights that even out the noise, and averaged by their evidence. On large data,
binned trees add what no shape describes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.learners.shapes import PRODUCT, Shapes
from surrogate_core.estimation.learners.sparse import SparsePrior, fit_sparse, log_bayes_factors
from surrogate_core.estimation.learners.training import Fit, TrainingSet
from surrogate_core.estimation.models.boosting import Correction, fit_correction
from surrogate_core.estimation.models.centring import Profiles, Units, noise_level
from surrogate_core.estimation.models.ridge import chunks

# Sizes and priors below were tuned on the first nine markets of benchmarks/accuracy.py.
# The log evidence of an average effect counts in full up to about this, and only as its logarithm beyond.
AVERAGE_EVIDENCE_CAP = 3.0
# The covariates that show most get steps and humps; the very first also get products and segments.
MAX_CURVED = 10
MAX_PAIRED, MAX_PAIRED_ON_LARGE_DATA = 4, 2
MAX_SCREENED_ROWS = 100_000
# Below this, trees found nothing that the shapes had missed.
MIN_BOOSTED_ROWS = 4000
MAX_BOOSTED_ROWS = 300_000
# Held-out rows must confirm the trees by this many standard errors.
TREES_Z = 1.0
# Powers of the baseline that multiply the effect, with their prior chances. Early purchases differ less
# between customers than long-term totals do, and late ones more.
SCALES = ((0.75, 0.5), (1.2, 0.12), (0.0, 0.38))
# Residuals are clipped at this many standard deviations, or at this quantile of buyers' if that is more.
WINSOR_SD, WINSOR_BUYER_QUANTILE = 4.0, 0.9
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


WEAK_PRIOR = EffectPrior(0.1, (0.8, 0.5, 0.3, 0.15, 0.1, 0.1, 0.1), ((0.0, 0.5), (0.03, 0.3), (0.08, 0.2)))
# For what the proxy has missed, which is nothing where surrogacy holds.
SCEPTICAL_PRIOR = EffectPrior(0.003, (0.05, 0.03, 0.03), ((0.0, 0.98), (0.04, 0.02)))


@dataclass(frozen=True, eq=False)
class ShapeModel:
    shapes: Shapes
    by_scale: Floats
    """For each scale (rows), a constant and then one coefficient a shape."""
    trees: Correction | None = None

    def predict(self, profiles: Profiles) -> Floats:
        slopes = self.by_scale[:, 1:]
        parts = [slopes @ self.shapes.columns(profiles.take(rows)) for rows in chunks(len(profiles))]
        scales = np.array([profiles.baseline**power for power, _ in SCALES])
        return self.with_trees(profiles, ((np.hstack(parts) + self.by_scale[:, :1]) * scales).sum(axis=0))

    def with_trees(self, profiles: Profiles, effect: Floats) -> Floats:
        if self.trees is None:
            return effect
        return effect + self.trees.predict(_tree_inputs(profiles, effect)) * np.sqrt(profiles.baseline)


def recommended(data: TrainingSet, prior: EffectPrior = WEAK_PRIOR) -> Fit:
    units, profiles = data.units, data.units.profiles
    noise = noise_level(data.residual, profiles.baseline)
    signal = _winsorized(data.residual / noise, data.outcome)
    dose = units.treatment_residual / noise
    shapes = _screened(units, signal, dose)
    model = ShapeModel(shapes, _coefficients(shapes, profiles, signal, dose, prior))
    effect = model.predict(profiles)
    if len(units) >= MIN_BOOSTED_ROWS:
        few = slice(MAX_BOOSTED_ROWS)
        reach = (dose * np.sqrt(profiles.baseline))[few]
        missed = (signal - dose * effect)[few] / reach
        # Given the effect so far, trees can refine a segment that the shapes have found.
        inputs = _tree_inputs(profiles.take(few), effect[few])
        model = replace(model, trees=fit_correction(inputs, missed, reach**2, data.plan.seed, TREES_Z))
    return Fit(model, model.with_trees(profiles, effect), shrunk=True)


def evidence_of_effect(units: Units, outcomes: Floats, residuals: Floats) -> Floats:
    """For each outcome column, the log evidence that treatment moves it, on average or in some pattern."""
    baseline = units.profiles.baseline
    shape = noise_level(residuals[:, residuals.shape[1] // 2], baseline)
    signals = residuals / shape[:, None]
    signals = signals / (signals.std(axis=0) + 1e-12)
    signals = np.column_stack([_winsorized(*pair) for pair in zip(signals.T, outcomes.T, strict=True)])
    dose = units.treatment_residual * np.sqrt(baseline) / shape
    shapes = Shapes.of_single_inputs(units.profiles)
    overall = _log_evidence(dose @ signals / np.linalg.norm(dose), len(units))
    by_shape = _shape_evidence(shapes, units.profiles, signals, dose)
    pattern = logsumexp(by_shape + np.log(shapes.prior())[:, None], axis=0)
    # A large average effect hints at the right window, but only a pattern can rank customers.
    return AVERAGE_EVIDENCE_CAP * np.log1p(np.logaddexp(0, overall) / AVERAGE_EVIDENCE_CAP) + np.logaddexp(
        0, pattern
    )


def _tree_inputs(profiles: Profiles, effect: Floats) -> Floats:
    extra = np.column_stack([profiles.baseline, effect / np.sqrt(profiles.baseline)])
    return np.hstack([profiles.features.values, extra], dtype=np.float32)


def _winsorized(signal: Floats, outcome: Floats) -> Floats:
    """Clip outliers, but not the ordinary purchases of a rare outcome."""
    buyers = np.abs(signal[outcome != 0])
    limit = max(WINSOR_SD, np.quantile(buyers, WINSOR_BUYER_QUANTILE)) if len(buyers) else WINSOR_SD
    return signal.clip(-limit, limit)


def _sizes(rows: int) -> Floats:
    """Prior variances of a shape's z-score."""
    return np.geomspace(SMALLEST_Z, max(LARGEST_Z, LARGEST_EFFECT_SIZE * np.sqrt(rows)), Z_SIZES) ** 2


def _shape_evidence(shapes: Shapes, profiles: Profiles, signals: Floats, dose: Floats) -> Floats:
    """The log Bayes factor of each shape alone (rows) for each signal (columns), beyond a constant."""
    weights = dose**2 / (dose @ dose)
    moved = signals * dose[:, None] - weights[:, None] * (dose @ signals)
    gradient, mean, square = 0.0, 0.0, 0.0
    for rows in chunks(len(dose)):
        columns = shapes.columns(profiles.take(rows)).astype(float)
        gradient = gradient + columns @ moved[rows]
        mean, square = mean + columns @ weights[rows], square + columns**2 @ weights[rows]
    information = np.clip(square - mean**2, 1e-6, None) * (dose @ dose)
    z = gradient / np.sqrt(information)[:, None] / (signals.std(axis=0) + 1e-12)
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


def _screened(units: Units, signal: Floats, dose: Floats) -> Shapes:
    """Keep curves and pairs for the covariates that show most, alone or in a product."""
    few = slice(MAX_SCREENED_ROWS)
    profiles = units.profiles.take(few)
    singles = Shapes.of_single_inputs(profiles)
    signal, dose = signal[few], dose[few] * np.sqrt(profiles.baseline)
    evidence = _shape_evidence(singles, profiles, signal[:, None], dose)[:, 0]
    strength = np.full(len(singles.binary), -np.inf)
    np.logaddexp.at(strength, singles.owners(), evidence + np.log(singles.prior()))
    strength[:-1] = np.logaddexp(strength[:-1], _product_evidence(profiles.features.ranks, signal, dose))
    ranked = [int(place) for place in np.argsort(-strength[:-1], kind="stable")]
    curved = [place for place in ranked if place in singles.curved][:MAX_CURVED]
    paired = ranked[: MAX_PAIRED if len(units) <= MAX_SCREENED_ROWS else MAX_PAIRED_ON_LARGE_DATA]
    return replace(singles, curved=tuple(curved), paired=tuple(paired))


def _coefficients(
    shapes: Shapes, profiles: Profiles, signal: Floats, dose: Floats, effect_prior: EffectPrior
) -> Floats:
    """For each scale a constant and a coefficient a shape, already weighted by the scale's evidence."""
    count, chances, lines = len(signal), np.r_[0, shapes.prior()], len(shapes.binary)
    grams, gradients = (
        np.zeros((len(SCALES), len(chances), len(chances))),
        np.zeros((len(SCALES), len(chances))),
    )
    for rows in chunks(count):
        columns = shapes.columns(profiles.take(rows))
        columns = np.vstack([np.ones(columns.shape[1]), columns])
        for scale, (power, _) in enumerate(SCALES):
            weighted = columns * (dose[rows] * profiles.baseline[rows] ** power)
            grams[scale] += weighted @ weighted.T
            gradients[scale] += weighted @ signal[rows]

    noise = signal.std() + 1e-12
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
