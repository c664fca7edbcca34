"""Each customer's chance of treatment, where the design did not record it."""

import numpy as np
from scipy.special import chdtrc, logit

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.estimation.models.boosting import BinnedTrees, fit_correction
from surrogate_core.estimation.models.features import STEP_CUTS, Features
from surrogate_core.estimation.models.pooling import level_means

# An estimated chance adds noise, so covariates must predict the arm at this level before one is used.
IMBALANCE_LEVEL = 0.01
TREES_Z = 2.0
# A firm penalty keeps a few extreme chances from owning the weights.
LOGISTIC_C = 0.1
MAX_FITTED_ROWS = 100_000
SMALLEST_CHANCE = 0.02
MAX_STEPPED = 40


def predictors_of(group: Flags | Floats, features: Features) -> Floats | None:
    """The columns that predict a group: lines, and steps if they add to them. None if nothing does."""
    few = features.take(slice(MAX_FITTED_ROWS))
    (by_lines, line_count), (by_both, count) = (
        _score_test(design, group[:MAX_FITTED_ROWS])
        for design in (few.ranks, np.hstack([few.ranks, _steps(few)]))
    )
    if count > line_count and chdtrc(count - line_count, max(by_both - by_lines, 0)) < IMBALANCE_LEVEL / 2:
        return np.hstack([features.for_linear_models(), _steps(features)])
    if line_count and chdtrc(line_count, max(by_lines, 0)) < IMBALANCE_LEVEL:
        return features.for_linear_models()
    return None


def _steps(features: Features) -> Floats:
    above = features.ranks[:, np.flatnonzero(~features.binary)[:MAX_STEPPED], None] > STEP_CUTS
    return 2 * above.reshape(len(features), -1).astype(np.float32)


def _score_test(design: Floats, group: Flags | Floats) -> tuple[float, int]:
    """Chi-squared, and its degrees of freedom, if no column predicts the group."""
    design = design - design.mean(axis=0, dtype=float)
    spectrum, basis = np.linalg.eigh(design.T @ design)
    kept = spectrum > 1e-6 * len(design)
    statistic = ((basis.T @ (design.T @ group))[kept] ** 2 / spectrum[kept]).sum() / group.var()
    return float(statistic), int(kept.sum())


def share_within(stratum: Ints | None, treated: Flags) -> Floats:
    """The treated share of each customer's stratum."""
    group = (
        np.zeros(len(treated), dtype=int) if stratum is None else np.unique(stratum, return_inverse=True)[1]
    )
    shares = np.bincount(group, treated) / np.bincount(group)
    if not ((shares > 0) & (shares < 1)).all():
        raise InputError(
            "Every stratum needs treated and control customers. Leave out those that lack an arm."
        )
    return shares[group]


def estimate_propensity(
    features: Features, treated: Flags, by_design: Floats, fold: Ints, seed: int
) -> Floats:
    """The stratum's treated share, unless covariates clearly predict the arm; then a cross-fitted model."""
    chance, stratified = by_design.copy(), bool(np.ptp(by_design))
    few = slice(MAX_FITTED_ROWS)
    held_out = [(np.flatnonzero(fold != label)[few], fold == label) for label in np.unique(fold)]
    if (design := predictors_of(treated - by_design, features)) is not None:
        from surrogate_core.estimation.models.scikit import LogisticRegression

        # On a large scale, so that the penalty leaves the design's own odds alone.
        design = np.column_stack([design, 10 * logit(by_design)]) if stratified else design
        for fitted, held in held_out:
            model = LogisticRegression(C=LOGISTIC_C, max_iter=300).fit(
                design[fitted].astype(float), treated[fitted]
            )
            chance[held] = model.predict_proba(design[held])[:, 1]
    even = np.ones(len(treated))
    for codes, size in zip(features.codes.T, features.code_counts, strict=True):
        left = treated - chance
        if level_means(codes, size, left, even).log_evidence > np.log(
            len(features.code_counts) / IMBALANCE_LEVEL
        ):
            for fitted, held in held_out:
                chance[held] += level_means(codes[fitted], size, left[fitted], even[fitted]).means[
                    codes[held]
                ]
    residual = treated - chance
    if fit_correction(features.values[few], residual[few], even[few], seed, TREES_Z).trees:
        for fitted, held in held_out:
            trees = BinnedTrees.fit(features.values[fitted], residual[fitted], even[fitted], seed)
            chance[held] += trees.predict(features.values[held])
    return chance.clip(
        np.minimum(SMALLEST_CHANCE, by_design / 4), 1 - np.minimum(SMALLEST_CHANCE, (1 - by_design) / 4)
    )
