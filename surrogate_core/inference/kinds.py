"""Sort campaigns into kinds. Those of a kind differ in the size of their effects, but not in the pattern."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints

# Two patterns are of one kind unless their correlation lies below this by so many standard errors.
ALIKE, ERRORS = 0.8, 2.0


def kinds_of(patterns: Floats, precisions: Floats) -> Ints:
    """Return each campaign's kind, numbered from the most precisely measured.

    A row of `patterns` holds a campaign's z-scores. Of the pairs that may be alike, the clearest is joined
    first, so that a faint campaign meets kinds that are already well known.
    """

    def pooled(members: Sequence[int]) -> Floats:
        weights = np.sqrt(precisions[members] / precisions[members].sum())
        return np.asarray(weights @ patterns[members])

    groups = [[place] for place in range(len(patterns))]
    while True:
        means = [pooled(each) for each in groups]
        pairs = {
            pair: _likeness(means[pair[0]], means[pair[1]]) for pair in combinations(range(len(means)), 2)
        }
        if not pairs or max(pairs.values()) == -np.inf:
            break
        first, second = max(pairs, key=pairs.__getitem__)
        groups[first] += groups.pop(second)
    kinds = np.empty(len(patterns), int)
    for kind, members in enumerate(sorted(groups, key=lambda each: -precisions[each].sum())):
        kinds[members] = kind
    return kinds


def _likeness(one: Floats, other: Floats) -> float:
    """Return how clearly two noisy patterns point the same way, or -inf if they clearly do not."""
    size, shared = len(one), float(one @ other)
    strengths = np.array([one @ one - size, other @ other - size]).clip(0)
    # Noise in the weaker pattern moves both what they share and what it is held against.
    error = np.sqrt(
        size + (1 - ALIKE**2) * strengths.sum() + size * strengths.max() / (2 * strengths.min() + size)
    )
    if shared + ERRORS * error < ALIKE * np.sqrt(strengths.prod()):
        return -np.inf
    return shared / float(np.sqrt(size + strengths.sum()))
