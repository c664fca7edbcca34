"""Tell earlier orders or spend from the campaign's own, where the column's name could mean either."""

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.readers.cells.numbers import any_numbers
from surrogate_core.readers.table import Table, distinct

# Refunds and free orders leave fewer customers than this with only one of two measures of a window.
APART, LEAST_APART = 0.1, 10
# Losing an earlier column costs only precision, so a weak sign of a gap between the arms is enough.
LEVEL = 0.05
# A column that runs against the outcome by more than this may be a result that does not nest, as orders do
# against churn. It is cleared only if a result would have shown a gap of this many standard errors.
OPPOSED, CLEAR_GAP = -0.1, 3.0


def predates_outcome(table: Table, column: str, outcome: str, treatment: str) -> bool:
    """Two measures of one window nest, as buyers do among visitors, and both follow the arm."""
    values, outcomes = any_numbers(table, column), any_numbers(table, outcome)
    if values is None or outcomes is None:
        return False
    has, responded = values > 0, outcomes > 0
    if not _reaches_beyond(has, responded) or not (has.all() or _reaches_beyond(responded, has)):
        return False
    _, arm = distinct(table.text(treatment))
    ranks, outcome_ranks = (pd.Series(each).rank().to_numpy() for each in (values, outcomes))
    if (
        not np.ptp(ranks)
        or not np.ptp(outcome_ranks)
        or scipy.special.chdtrc(arm.max(), _gap(ranks, arm)) <= LEVEL
    ):
        return False
    correlation = np.corrcoef(ranks, outcome_ranks)[0, 1]
    return bool(correlation > OPPOSED or correlation**2 * _gap(outcome_ranks, arm) > CLEAR_GAP**2)


def _gap(ranks: Floats, arm: Ints) -> float:
    """Kruskal and Wallis's statistic."""
    return float((np.bincount(arm, ranks - ranks.mean()) ** 2 / np.bincount(arm).clip(1)).sum() / ranks.var())


def _reaches_beyond(one: Flags, other: Flags) -> bool:
    return bool((one & ~other).sum() >= max(LEAST_APART, APART * min(one.sum(), (~other).sum())))
