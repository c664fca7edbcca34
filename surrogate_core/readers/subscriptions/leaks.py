"""An export shows subscriptions as they are today. Find the columns that tell what the test is to measure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.readers.cells.numbers import any_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.design.clusters import group_means
from surrogate_core.readers.design.names import says
from surrogate_core.readers.table import Table, same_values

_TODAY = (
    r"cancel|churn(ed|er|\b(?! (risk|score|prob)))|kündig|gekündigt|(?<!marital )(?<!employment )status|"
    r"(is|still) (active|subscri)|active$|retained|reason|end(s|ed)?\b|expir|terminat|renew|next\b|remaining|"
    r"current (period|term)|updated|modified|paus|dunning|due\b|balance|mrr|arr\b|ltv|clv|life ?time|censor"
)
_MAYBE_TODAY = r"tenure|duration|months|days|total|paid|payments|invoices|cycles|last|latest|current|active"
_EARLIER = r"pre\b|prior|prev|before|baseline|initial|at (start|sign ?up|launch)|source|channel"
# Correlations with the time that a customer went on to stay, with and without a name that suggests it.
HINTED, CERTAIN = 0.4, 0.9
FEWEST = 10
MOST_LEVELS = 50
# Leaving a covariate out biases nothing, so a price that seems to differ between the arms just goes.
LEVEL = 0.001


@dataclass(frozen=True, eq=False)
class Stays:
    """What became of each customer after the test's start."""

    ended: Flags
    days: Floats
    known: Floats
    """What the offer cannot have changed: a constant, the tenure at the start and the days observed."""
    price: Floats


def named_as_today(column: str) -> bool:
    return says(column, _TODAY) and not says(column, _EARLIER)


def shows_the_end(table: Table, column: str, stays: Stays) -> bool:
    hinted, ended = says(column, _MAYBE_TODAY) and not says(column, _EARLIER), stays.ended
    if ended.sum() < FEWEST:
        return hinted
    codes = same_values(table.text(column))[0]
    if _gives_away(codes, ended):
        return True
    if column_kind(table, column) != "number":
        # Such as `0 to 3 months`.
        few = codes.max() < len(codes) / FEWEST
        return bool(
            hinted and few and _correlation(stays.days, group_means(codes, stays.days), stays.known) > HINTED
        )
    if (values := any_numbers(table, column)) is None:
        return hinted
    # A total paid shows the stay once the price is taken out.
    each = [values, values / np.where(stays.price > 0, stays.price, np.inf)][: 1 + bool(np.ptp(values))]
    closest = max(_correlation(stay, one, stays.known) for one in each for stay in (stays.days, ended * 1.0))
    return closest > (HINTED if hinted else CERTAIN)


def differs_by_arm(values: Ints, arm: Ints) -> bool:
    """`values` are codes in order of size, if they have one."""
    if values.max() >= MOST_LEVELS:
        values = pd.qcut(values, 10, labels=False, duplicates="drop")
    counts = pd.crosstab(values, arm).to_numpy()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    freedom = (len(counts) - 1) * (counts.shape[1] - 1)
    return bool(
        freedom > 0 and scipy.special.chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) < LEVEL
    )


def _gives_away(codes: Ints, ended: Flags) -> bool:
    """Whether values that only those who left have cover half of them, which chance would not bring about."""
    sizes = np.bincount(codes)
    pooled = np.where(sizes[codes] < FEWEST, len(sizes), codes)
    marked = group_means(pooled, ended * 1.0) > 0.995
    return bool(marked.sum() >= ended.sum() / 2 and ended.mean() ** marked.sum() < 1e-6)


def _correlation(stay: Floats, values: Floats, design: Floats) -> float:
    """Apart from what the design explains of each."""
    pair = np.column_stack([stay, values])
    rest = pair - design @ np.linalg.lstsq(design, pair)[0]
    spread = np.linalg.norm(rest, axis=0)
    if (spread <= 1e-6 * np.linalg.norm(pair, axis=0)).any():
        return 0.0
    return float(abs(rest[:, 0] @ rest[:, 1]) / spread.prod())
