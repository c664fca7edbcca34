"""The days that a log covers. One mistyped year would turn periods from unobserved into zero."""

import numpy as np

from surrogate_core.domain.arrays import Ints
from surrogate_core.readers.cells.dates import DAY

# Dates at either end are strays if they are few, and thin beside the weeks next to them.
FEW_ORDERS, FEW_SHARE = 3, 0.02
THIN = 0.05
NEIGHBOURING_DAYS = 28
# With fewer orders than this there is no rate to compare with, and only an absurd distance tells.
LEAST_ORDERS, ABSURD_DAYS = 10, 3650
# A whole day falls this many standard deviations short once in a hundred times.
SHORT = 2.33
# A log that is silent for more than this many of its usual gaps was cut.
QUIET_GAPS = 14


def covered_days(days: Ints) -> tuple[int, int]:
    """The first and last day, without strays."""
    counts = np.bincount(days - days.min())
    active = np.flatnonzero(counts)
    active, counts = active + days.min(), counts[active]
    kept = _without_late(active, counts)
    active, counts = active[:kept], counts[:kept]
    return int(active[kept - _without_late(-active[::-1], counts[::-1])]), int(active[-1])


def ends_midday(placed: Ints, last: int, dates_only: bool) -> bool:
    """Whether the log was exported while its last day went on. `placed` is in seconds, and `last` a day."""
    ago, clock = last - placed // DAY, placed % DAY
    today, alike = ago == 0, (ago > 0) & (ago <= NEIGHBOURING_DAYS) & (ago % 7 == 0)
    seen = int(today.sum())
    if not seen:
        return False
    if not dates_only:
        seen, alike = 0, alike & (clock > clock[today].max())
    usual = alike.sum() / (NEIGHBOURING_DAYS / 7)
    return bool(usual - seen > SHORT * np.sqrt(usual))


def _without_late(days: Ints, counts: Ints) -> int:
    """How many of these days remain."""
    so_far = np.cumsum(counts)
    earlier = np.r_[0, so_far][np.searchsorted(days, days - NEIGHBOURING_DAYS, side="right")]
    rate = (so_far - earlier) / NEIGHBOURING_DAYS
    dropped = so_far[-1] - so_far
    few = (dropped <= max(FEW_ORDERS, FEW_SHARE * so_far[-1])) & (so_far >= LEAST_ORDERS)
    absurd = (np.diff(days, append=days[-1]) > ABSURD_DAYS) & (dropped < so_far)
    last = len(days) - 1
    while True:
        span, after = days[last] - days[:last], so_far[last] - so_far[:last]
        # A thin day right at the end is only the day of the export.
        stray = absurd[:last] | (few[:last] & (span > 1) & (after < THIN * rate[:last] * span))
        if not stray.any():
            return last + 1
        last = int(np.flatnonzero(stray)[-1])
