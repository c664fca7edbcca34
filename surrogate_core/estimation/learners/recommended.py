"""The recommended learner: a Bayesian average over shapes of the effect, stacked with boosted trees.

An effect may be a share of what a customer buys anyway, or the same amount for heavy and light buyers.
Each such scale is fitted with weights that even out the noise, and weighted by its evidence. On larger
data, trees add what no shape describes, as far as held-out customers bear them out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.learners.effect_trees import fit_effect_trees, tree_inputs
from surrogate_core.estimation.learners.shapes import PRODUCT, Shapes
from surrogate_core.estimation.learners.sparse import fit_sparse, log_bayes_factors, log_evidence_of
from surrogate_core.estimation.learners.training import Predictor, Sum, TrainingSet
from surrogate_core.estimation.models.centring import Profiles, Units, noise_level, winsorized
from surrogate_core.estimation.models.features import SEARCHED_COLUMNS
from surrogate_core.estimation.models.layout import chunks, side_by_side
from surrogate_core.estimation.programs.trees import Trees

# The priors were tuned on the benchmarks; benchmarks/stages.py shows what each part earns.
# Equally likely powers of the baseline that multiply the effect, and the one by which windows are compared.
SCALES, USUAL_SCALE = np.linspace(1, 0, 3), 0.75
# The average effect's prior standard deviation, in those of the noise.
AVERAGE_SIZE = 0.1
# The same for a pattern spread thinly over all covariates. It has one of these sizes, or as likely none.
DIFFUSE_SIZES = np.array([0.03, 0.08])
# For what the proxy misses of the total, each shape's prior chance is multiplied by this.
SCEPTICISM = 0.15
# The prior mean, and standard deviation, of each tree learner's weight. It is up to twice this where trees
# also predict the outcome better than lines do.
TREE_WEIGHT = 0.1
# The shapes are cross-fitted too if this share of what trees add to the expected outcome holds up.
STACKING_FOLDS, CROSS_FITTED_FROM = 3, 0.5
# Below these, trees found nothing that the shapes had missed.
MIN_BOOSTED_ROWS, MIN_BOOSTED_ARM = 4000, 200
# The search for shapes and the trees use at most this many customers.
MAX_SEARCHED_ROWS = 100_000
# The covariates that show most get a line, steps and a hump; the very first also get products and segments.
MAX_SCREENED, MAX_PAIRED, MAX_PAIRED_ON_LARGE_DATA = 10, 4, 2


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The posterior mean of the effect, as a weighted sum of shapes on each scale."""

    shapes: Shapes
    by_scale: Floats
    """For each scale (rows), a constant and then one coefficient a shape."""

    def times(self, weight: float) -> "ShapeModel":
        return replace(self, by_scale=weight * self.by_scale)

    def predict(self, profiles: Profiles) -> Floats:
        weights = self.by_scale @ self.shapes.expansion()
        slopes = weights[:, 1:].astype(np.float32)
        parts = [slopes @ self.shapes.columns(profiles.take(rows)) for rows in chunks(len(profiles))]
        scales = np.array([profiles.baseline**power for power in SCALES])
        return ((np.hstack(parts) + weights[:, :1]) * scales).sum(axis=0)


@dataclass(frozen=True, eq=False)
class ShapesAndTrees:
    """The stacked model: shapes and boosted trees, each already weighted, and a constant."""

    shapes: ShapeModel
    trees: Trees
    level: float

    def predict(self, profiles: Profiles) -> Floats:
        return self.shapes.predict(profiles) + self.trees.predict(*tree_inputs(profiles).T)[0] + self.level


def corrected(data: TrainingSet, total: Floats) -> Predictor:
    """The recommended learner, corrected where surrogacy clearly fails. `total` is on the proxy's scale."""
    on_proxy, missed = recommended(data), total - data.outcome
    if missed.std() <= 1e-9 * total.std():
        return on_proxy
    return Sum(on_proxy, fit_shapes(replace(data, outcome=missed), sceptical=True))


def recommended(data: TrainingSet) -> Predictor:
    """Fit the shapes and, with enough customers, stack them with boosted trees on held-out predictions."""
    few = slice(MAX_SEARCHED_ROWS)
    units, outcome = data.units.take(few), data.outcome[few]
    if len(units) < MIN_BOOSTED_ROWS or min(units.treated.sum(), (~units.treated).sum()) < MIN_BOOSTED_ARM:
        return fit_shapes(data)
    noise = noise_level(data.residual, data.units.profiles.baseline)[few]
    linear, residual = outcome - data.residual[few], noise * winsorized(data.residual[few] / noise, outcome)
    fold = np.argsort(np.argsort(units.treated, kind="stable")) % STACKING_FOLDS
    trees = fit_effect_trees(units, linear + residual, 1 / noise, fold)

    # What the trees add to the expected outcome is noise that the shapes need not see.
    added = trees.outcome - linear
    trust = float(np.clip(added @ (residual / noise**2) / (added @ (added / noise**2) + 1e-300), 0, 1))
    added *= trust
    shapes = fit_shapes(data, np.pad(added, (0, len(data.units) - len(units))))
    effect = shapes.predict(units.profiles)
    # Judging the shapes in sample favours them, which is worth the time saved where trees add little.
    for held in (fold == label for label in range(STACKING_FOLDS) if trust > CROSS_FITTED_FROM):
        others = replace(data, units=units.take(~held), outcome=outcome[~held])
        effect[held] = fit_shapes(others, added[~held]).predict(units.profiles.take(held))

    dose, gaps = units.treatment_residual / noise, trees.effects - effect
    levels = np.average(gaps, axis=1, weights=dose**2)
    weights = _stacking_weights(
        dose * (gaps - levels[:, None]), (residual - added) / noise - dose * effect, TREE_WEIGHT * (1 + trust)
    )
    stacked = Trees.added(zip(trees.learners, weights, strict=True))
    return ShapesAndTrees(shapes.times(1 - weights.sum()), stacked, float(-weights @ levels))


def fit_shapes(data: TrainingSet, explained: Floats | float = 0.0, sceptical: bool = False) -> ShapeModel:
    """Return the posterior mean of the shapes. `explained` is a part of the outcome to be taken out first.

    A `sceptical` prior expects no effect at all, and so fits only the few shapes that clearly show one.
    """
    units, profiles, residual = data.units, data.units.profiles, data.residual - explained
    noise = noise_level(residual, profiles.baseline)
    signal, dose = winsorized(residual / noise, data.outcome), units.treatment_residual / noise
    # The baseline chooses the lines of the diffuse part: the effect itself would choose its own noise.
    diffuse = np.r_[profiles.leading, len(profiles.features.binary)]
    shapes = _screened(units, signal, dose, diffuse)
    # Clipping a heavy tail must not make the evidence against the proxy look stronger.
    spread = max(signal.std(), 1.0 * sceptical) or 1.0
    grams, gradients = _moments(shapes, profiles, signal / spread, dose / spread)
    priors: list[tuple[float, Floats, Floats]]
    if sceptical:
        # The average is then one more shape, which may be absent like the others.
        priors = [(1.0, np.zeros(1), SCEPTICISM * np.r_[1 / gradients.shape[1], shapes.prior()])]
    else:
        average, chances, lines = len(units) * AVERAGE_SIZE**2, np.r_[0, shapes.prior()], len(diffuse)
        priors = [(1.0, np.array([average]), chances)]
        for size in DIFFUSE_SIZES:
            variances = np.r_[average, np.full(lines, len(units) * size**2 / lines)]
            priors.append((1 / len(DIFFUSE_SIZES), variances, chances))
    return ShapeModel(shapes, _coefficients(grams, gradients, priors))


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
    overall = log_evidence_of(dose @ signals / np.linalg.norm(dose))
    by_shape = _shape_evidence(shapes, profiles, signals, dose) + np.log(shapes.prior())[:, None]
    pattern = logsumexp(np.vstack([by_shape, _diffuse_evidence(profiles, signals, dose)]), axis=0)
    return np.logaddexp(0, overall) + np.logaddexp(0, pattern)


def _stacking_weights(gaps: Floats, left: Floats, size: float) -> Floats:
    """The most probable weights, none negative, for the learners' gaps to the shapes (rows) on the R-loss."""
    from scipy.optimize import nnls

    prior = np.eye(len(gaps)) * (left.std() + 1e-12) / size
    weights = nnls(np.vstack([gaps.T, prior]), np.r_[left, size * np.diag(prior)])[0]
    return weights / max(1, weights.sum())


def _diffuse_evidence(profiles: Profiles, signals: Floats, dose: Floats) -> Floats:
    """For each signal, the log Bayes factor of small lines on all covariates together."""
    dose, ranks = dose / np.linalg.norm(dose), profiles.features.select(profiles.leading).ranks
    lines = (ranks - dose**2 @ ranks) * dose[:, None]
    spectrum, basis = np.linalg.eigh(lines.T @ lines)
    variances = len(dose) * DIFFUSE_SIZES**2 / len(spectrum)
    evidence = log_bayes_factors(basis.T @ (lines.T @ signals), spectrum.clip(0)[:, None], variances)
    return logsumexp(evidence.sum(axis=1), axis=0) - np.log(len(variances))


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
    return log_evidence_of(z)


def _product_evidence(ranks: Floats, signal: Floats, dose: Floats, strength: Floats) -> Floats:
    """For each covariate, the prior-weighted log evidence of its products with the strongest others."""
    moved = (dose * (signal - dose * (dose @ signal) / (dose @ dose)))[:, None].astype(np.float32) * ranks
    strong = np.argsort(-strength, kind="stable")[:SEARCHED_COLUMNS]
    partners = ranks.T[strong]
    z = partners @ moved / np.sqrt(partners**2 @ moved**2 + 1e-12)
    z[np.arange(len(strong)), strong] = 0
    by_pair = log_evidence_of(z)
    evidence = logsumexp(by_pair, axis=0)
    evidence[strong] = logsumexp(by_pair, axis=1)
    return evidence + np.log(2 * PRODUCT / len(strength) ** 2)


def _screened(units: Units, signal: Floats, dose: Floats, diffuse: Ints) -> Shapes:
    """Keep curves and pairs for the covariates that show most, alone or in a product."""
    few = slice(MAX_SEARCHED_ROWS)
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
    lines = np.r_[diffuse, np.setdiff1d(ranked[:MAX_SCREENED], diffuse)]
    curved = [place for place in ranked if not singles.binary[place]][:MAX_SCREENED]
    paired = ranked[: MAX_PAIRED if len(units) <= MAX_SEARCHED_ROWS else MAX_PAIRED_ON_LARGE_DATA]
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
        for scale, power in enumerate(SCALES):
            block[0] = dose[rows] * own.baseline**power
            np.multiply(columns, block[0], out=block[1:-1])
            moments[scale] += block @ block.T
    return expansion @ moments[:, :-1, :-1] @ expansion.T, moments[:, -1, :-1] @ expansion.T


def _coefficients(grams: Floats, gradients: Floats, priors: list[tuple[float, Floats, Floats]]) -> Floats:
    """For each scale a constant and a coefficient a shape, weighted by the evidence of scale and prior.

    A prior has its odds, the variances of the leading columns' Gaussian part, and each column's chance.
    """
    fits, evidence = [], []
    for scale, (gram, gradient) in enumerate(zip(grams, gradients, strict=True)):
        # Centre each shape and give it unit information, so that coefficients are z-scores.
        mean = np.r_[0, gram[0, 1:] / gram[0, 0]]
        centred = gram - np.outer(mean, gram[0])
        centred -= np.outer(centred[:, 0], mean)
        information, least = np.diag(centred), 1e-6 * gram[0, 0]
        unit = (information > least) / np.sqrt(information.clip(least))
        standard = centred * unit * unit[:, None], (gradient - mean * gradient[0]) * unit
        for odds, dense, chances in priors:
            posterior = fit_sparse(*standard, dense, chances)
            fit = np.zeros((len(SCALES), len(chances)))
            fit[scale] = posterior.coefficients * unit
            fit[scale, 0] -= mean @ fit[scale]
            fits.append(fit)
            evidence.append(posterior.log_evidence + np.log(odds))
    return np.tensordot(softmax(evidence), fits, axes=1)
