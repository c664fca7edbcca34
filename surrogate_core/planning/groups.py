"""Draw who is in the test, and in which group."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Ints, Texts
from surrogate_core.project.holdout import holdout_draws

# New customers are balanced within every run of this many arrivals.
BLOCK = 20


def draw_groups(ids: Texts, strata: Ints, size: int, share: float, key: str) -> tuple[Ints, Flags]:
    """The rows drawn, and who of them is treated. Each stratum has its share of both, to one customer."""
    start, second = holdout_draws(np.array(["sample", "arms"], dtype=object), key)
    order = np.lexsort([holdout_draws(ids, key), strata])
    drawn = order[_evenly(len(order), size, start)]
    treated, back = _evenly(size, round(size * share), second), np.argsort(drawn)
    return drawn[back], treated[back]


def draw_arrivals(size: int, share: float, key: str) -> pd.DataFrame:
    """One row for each customer to come, in order, with the id left to fill in."""
    numbers = np.arange(size)
    _, treated = draw_groups(numbers.astype(str).astype(object), numbers // BLOCK, size, share, key)
    return pd.DataFrame({"row_number": numbers + 1, "customer_id": "", "treatment": treated.astype(int)})


def _evenly(count: int, chosen: int, start: float) -> Flags:
    """Systematic sampling: every place has the same chance."""
    return np.diff((np.arange(count + 1) * chosen + int(start * count)) // count) > 0
