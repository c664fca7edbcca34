"""Each customer's chance of treatment, where the design did not record it."""

import numpy as np
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression

from surrogate_core.arrays import Flags, Floats, Ints
from surrogate_core.models.boosting import fit_correction
from surrogate_core.models.features import Features

IMBALANCE_LEVEL = 0.01
MAX_FITTED_ROWS = 100_000
SMALLEST_CHANCE = 0.02


def imbalance_p_value(features: Features, treated: Flags) -> float:
    """The score test that no covariate predicts the arm."""
    design = features.ranks - features.ranks.mean(axis=0, dtype=float)
    spectrum, basis = np.linalg.eigh(design.T @ design)
    kept = spectrum > 1e-6 * len(design)
    if not kept.any():
        return 1.0
    statistic = ((basis.T @ (design.T @ treated))[kept] ** 2 / spectrum[kept]).sum() / treated.var()
    return float(chi2.sf(statistic, kept.sum()))


def estimate_propensity(features: Features, treated: Flags, fold: Ints, seed: int) -> Floats:
    """The treated share, unless covariates clearly predict the arm; then a cross-fitted model."""
    share = treated.mean()
    chance = np.full(len(treated), share)
    few = slice(MAX_FITTED_ROWS)
    held_out = [(np.flatnonzero(fold != label)[few], fold == label) for label in np.unique(fold)]
    if imbalance_p_value(features, treated) < IMBALANCE_LEVEL:
        design = features.for_linear_models()
        for fitted, held in held_out:
            model = LogisticRegression(C=0.1, max_iter=300).fit(design[fitted].astype(float), treated[fitted])
            chance[held] = model.predict_proba(design[held])[:, 1]
    residual, even = treated - chance, np.ones(len(treated))
    if fit_correction(features.values[few], residual[few], even[few], seed, least_z=2).trees is not None:
        for fitted, held in held_out:
            trees = fit_correction(features.values[fitted], residual[fitted], even[fitted], seed, -np.inf)
            chance[held] += trees.predict(features.values[held])
    return chance.clip(min(SMALLEST_CHANCE, share / 4), 1 - min(SMALLEST_CHANCE, (1 - share) / 4))
