"""Differences between two methods that are judged on the same customers."""

from statistics import NormalDist

import numpy as np

from surrogate_core.arrays import Floats
from surrogate_core.evaluation.intervals import EffectScores, Interval, mean_and_error
from surrogate_core.evaluation.profit import Decision
from surrogate_core.evaluation.ranking import Ranking

# Two methods may differ by training noise alone, so the largest widening for cross-fitting applies.
INFLATION = float(np.sqrt(2))


def autoc_lead(scores: EffectScores, one: Ranking, other: Ranking, confidence: float = 0.95) -> Interval:
    def difference(values: Floats) -> tuple[Floats, Floats]:
        return mean_and_error(one.autoc_influence(values) - other.autoc_influence(values))

    return scores.band(difference, INFLATION, NormalDist().inv_cdf((1 + confidence) / 2))[0]


def profit_lead(one: Decision, other: Decision) -> Interval:
    return one.net.mean(one.policy.worth_treating * 1.0 - other.policy.worth_treating, INFLATION)
