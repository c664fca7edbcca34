"""Bayesian regression in which a few of many correlated columns matter, from sufficient statistics.

A Gaussian part on the leading columns is integrated out. On top lies a sum of single effects (Wang,
Sarkar, Carbonetto and Stephens 2020), each of which averages over the column that it might be. The
noise has variance 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from surrogate_core.domain.arrays import Floats

# Sweeps stop once the log evidence gains less than this, which no longer moves a model's weight.
MAX_SWEEPS, TOLERANCE = 8, 0.02
# Equally likely prior variances of a column's z-score.
VARIANCES = np.geomspace(2, 8, 3) ** 2
# The chances that a first, second, ... effect exists.
PRESENCE = 0.8 / np.arange(1, 6)


@dataclass(frozen=True, eq=False)
class Posterior:
    coefficients: Floats
    log_evidence: float


def log_bayes_factors(gradient: Floats, information: Floats, variances: Floats) -> Floats:
    """For each size (first axis) and column, the evidence of an effect against none."""
    sizes = variances.reshape(-1, *[1] * gradient.ndim)
    growth = 1 + sizes * information
    return (gradient**2 * sizes / growth - np.log(growth)) / 2


def log_evidence_of(z: Floats) -> Floats:
    """Return the log Bayes factor of an effect against none, for each z-score."""
    return logsumexp(log_bayes_factors(z, np.ones(1), VARIANCES), axis=0) - np.log(len(VARIANCES))


def fit_sparse(gram: Floats, gradient: Floats, dense_variances: Floats, chances: Floats) -> Posterior:
    """Fit the regression. `chances` holds the prior chance that a single effect lies in each column."""
    dense, root = len(dense_variances), np.sqrt(dense_variances)
    precision = np.eye(dense) + root[:, None] * gram[:dense, :dense] * root
    covariance = root[:, None] * np.linalg.inv(precision) * root
    through_dense = covariance @ gram[:dense]
    dense_mean = covariance @ gradient[:dense]
    evidence = (gradient[:dense] @ dense_mean - np.linalg.slogdet(precision)[1]) / 2

    sparse = _single_effects(
        gram - gram[:dense].T @ through_dense, gradient - gram[:dense].T @ dense_mean, chances
    )
    coefficients = sparse.coefficients.copy()
    coefficients[:dense] += dense_mean - through_dense @ sparse.coefficients
    return Posterior(coefficients, evidence + sparse.log_evidence)


def _single_effects(gram: Floats, gradient: Floats, chances: Floats) -> Posterior:
    information = np.diag(gram).clip(0)
    spread = VARIANCES[:, None] / (1 + VARIANCES[:, None] * information)
    log_prior = np.log(chances / len(VARIANCES) + 1e-300)
    log_prior = log_prior + log_bayes_factors(0 * gradient, information, VARIANCES)
    means, fitted = np.zeros((2, len(PRESENCE), len(gradient)))
    bounds, bound = np.zeros(len(PRESENCE)), -np.inf
    for _ in range(MAX_SWEEPS):
        for effect, presence in enumerate(PRESENCE):
            left = gradient - fitted.sum(axis=0) + fitted[effect]
            log_odds = log_prior + spread * left**2 / 2
            peak = max(log_odds.max(), 0.0)
            odds = presence * np.exp(log_odds - peak)
            total = odds.sum() + (1 - presence * chances.sum()) * np.exp(-peak)
            means[effect] = (odds * spread).sum(axis=0) * left / total
            fitted[effect] = gram @ means[effect]
            bounds[effect] = peak + np.log(total) + means[effect] @ (fitted[effect] / 2 - left)
        previous, bound = bound, means.sum(axis=0) @ (gradient - fitted.sum(axis=0) / 2) + bounds.sum()
        if bound - previous < TOLERANCE:
            break
    return Posterior(means.sum(axis=0), float(bound))
