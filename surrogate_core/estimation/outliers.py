"""Find the few accounts, such as resellers, that dwarf all others. An ordinary heavy tail has none."""

import numpy as np
from scipy.special import fdtrc

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import observed_total

MOST = 20
# The tail's own pace is read from this many accounts below, and needs at least that many.
TAIL, LEAST_TAIL = 50, 10
# In a Pareto tail, the k-th gap in logs times k is exponential. A gap of this many means is rarer than 1 in
# 200.
GAP_IN_MEANS = 5.5
LEAST_RATIO = 3.0
# They must also carry this share of the variance, or the verdict does not hang on them.
VARIANCE_SHARE = 0.5
# Large accounts of graded sizes leave no single wide gap. Together they must be this unlikely for the tail,
# which is strict since every count is tried, and the largest this many times the tail's top.
LADDER_LEVEL, LADDER_RATIO = 1e-5, 50.0


def dominant_rows(outcomes: Floats) -> Ints:
    """Largest first."""
    total = observed_total(outcomes)
    size = np.abs(total)
    top = np.argpartition(-size, min(MOST + TAIL, len(size) - 1))[: MOST + TAIL + 1]
    top = top[np.argsort(-size[top], kind="stable")][: np.count_nonzero(size)]
    logs, squares = np.log(size[top]), (total - np.median(total)) ** 2
    ladder, rarest = 0, LADDER_LEVEL
    for count in range(min(MOST, max(3, len(total) // 100), len(top) - LEAST_TAIL - 1), 0, -1):
        gap, below = logs[count - 1] - logs[count], logs[count : count + TAIL + 1]
        pace = np.mean(np.arange(count + 1, count + len(below)) * -np.diff(below))
        stands_apart = gap >= np.log(LEAST_RATIO) and count * gap > GAP_IN_MEANS * pace
        if squares[top[:count]].sum() <= VARIANCE_SHARE * squares.sum():
            break
        excess = logs[:count] - logs[count]
        chance = fdtrc(2 * count, 2 * (len(below) - 1), excess.mean() / max(pace, 1e-9))
        if chance < rarest and excess[0] >= np.log(LADDER_RATIO):
            ladder, rarest = int(np.count_nonzero(excess >= np.log(LEAST_RATIO))), chance
        if stands_apart:
            return top[: max(count, ladder)]
    return top[:ladder]
