"""Categories with many levels. Each level's estimate is shrunk towards the others by empirical Bayes."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.models.features import Features

# Equally likely variances between levels, as multiples of a level's usual sampling variance.
SPREADS = np.geomspace(0.1, 300, 12)


@dataclass(frozen=True, eq=False)
class Pooled:
    means: Floats
    """Each level's posterior mean."""
    variance: float
    """Between levels."""
    log_evidence: float
    """That the levels differ."""


@dataclass(frozen=True, eq=False)
class LevelTables:
    """A number for each level of some of the categories."""

    tables: dict[int, Floats]

    def columns(self, features: Features) -> Floats:
        """One row a category."""
        found = [table[features.codes[:, place]] for place, table in self.tables.items()]
        return np.reshape(found, (len(found), len(features)))


def pool(gradient: Floats, information: Floats) -> Pooled:
    """From each level's sufficient statistics, with unit noise. That none differs has a chance of ½."""
    variances = SPREADS[:, None] * (np.count_nonzero(information) or 1) / (information.sum() + 1e-12)
    growth = 1 + variances * information
    evidence = (gradient**2 * variances / growth - np.log(growth)).sum(axis=1) / 2 - np.log(len(SPREADS))
    overall = float(np.logaddexp.reduce(evidence))
    chances = np.exp(evidence - np.logaddexp(0, overall))
    return Pooled(chances @ (variances / growth) * gradient, float(chances @ variances[:, 0]), overall)


def level_means(codes: Ints, size: int, values: Floats, weights: Floats) -> Pooled:
    """How far each level lies from the weighted mean of all."""
    values = values - np.average(values, weights=weights)
    precision = weights / (np.mean(weights * values**2) + 1e-300)
    return pool(sums_by(codes, precision * values, size), sums_by(codes, precision, size))


def sums_by(codes: Ints, values: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(codes, values, size), dtype=float)
