"""Differences between two methods that are judged on the same customers."""

from statistics import NormalDist

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.inference.intervals import Interval, mean_and_error
from surrogate_core.inference.ranking import Ranking
from surrogate_core.inference.scores import EffectScores

# Two methods may differ by training noise alone, so the largest widening for cross-fitting applies.
PAIRED_INFLATION = float(np.sqrt(2))


def autoc_lead(scores: EffectScores, one: Ranking, other: Ranking, confidence: float = 0.95) -> Interval:
    def difference(values: Floats, cluster: Ints | None) -> tuple[Floats, Floats]:
        return mean_and_error(one.autoc_influence(values) - other.autoc_influence(values), cluster)

    return scores.band(difference, PAIRED_INFLATION, NormalDist().inv_cdf((1 + confidence) / 2))[0]
