"""Put the starts and the orders on one clock."""

import numpy as np

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.dates import DAY
from surrogate_core.readers.orders.assignments import Assignments
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.orders.zones import COMMON_ZONES, find_zone, on_clock_of

HOUR = 3600
# Clocks run from 12 hours behind UTC to 14 ahead.
BEHIND, AHEAD = 12 * HOUR, 14 * HOUR
# Standard errors. Randomized arms differ by this much once in about 2,000 campaigns.
UNEVEN = 3.5


def common_clock(
    log: OrderLog, assigned: Assignments, customer: Ints, treated: Flags, rules: OrderRules
) -> tuple[Ints, bool, str | None]:
    """The starts on the clock that they share with the orders, whether that is UTC, and the starts' zone."""
    start, zone = assigned.start, assigned.zone
    log_zoned = log.orders.offset is not None
    if log.dates_only and start.offset is not None and (own := find_zone(log.zone or "")):
        start = start if start.dates_only else on_clock_of(start, own)
    elif log_zoned and start.offset is not None and not log.dates_only:
        # The log has been put on the clock that the user named for the starts.
        if zone != rules.start_zone:
            return start.in_utc(), True, zone
    elif log_zoned != (start.offset is not None):
        _ask_if_it_matters(log, assigned, customer, treated)
    # An order on the day of the start may have followed it, so it must not become a covariate.
    return start.local // DAY * DAY if log.dates_only else start.local, False, zone or log.zone


def _ask_if_it_matters(log: OrderLog, assigned: Assignments, customer: Ints, treated: Flags) -> None:
    """One file has a zone and the other none."""
    orders, start = log.orders, assigned.start
    member = np.full(len(log.ids) + 1, BLANK)
    member[customer[customer != BLANK]] = np.flatnonzero(customer != BLANK)
    counted = (orders.state == State.COUNTED) & (member[orders.customer] != BLANK)
    who, placed = member[orders.customer[counted]], orders.placed[counted]
    since = placed - (start.local // DAY * DAY if log.dates_only else start.local)[who]
    if orders.offset is None:
        after = placed - start.in_utc()[who]
        movable, shop_clock = (after >= -BEHIND) & (after < AHEAD), False
    else:
        after = placed - orders.offset[counted] - start.local[who]
        movable, shop_clock = (after >= -AHEAD) & (after < BEHIND), bool(orders.offset[counted].any())
    if (since == 0).sum() > len(customer) / 2:
        # Starts that are copied from orders share their clock.
        return
    if shop_clock or log.dates_only or (start.dates_only and start.offset is None):
        # Plain dates, and times beside a log in local time, are the shop's own unless the arms say otherwise:
        # a campaign cannot act before it starts.
        movable = (since < 0) & (since >= -DAY)
        early, share = treated[np.unique(who[movable])], treated.mean()
        if abs(early.sum() - share * len(early)) <= UNEVEN * np.sqrt(len(early) * share * (1 - share)):
            return
    if not movable.any():
        return
    starts = f"the starts in {assigned.table.name}"
    times = f"the times in {log.name}, column {log.columns.time!r},"
    known, zone, unknown, option, column = (
        (starts, assigned.zone, times, "log-zone", log.columns.time)
        if orders.offset is None
        else (times, log.zone, starts, "start-zone", assigned.roles.start)
    )
    raise AmbiguityError(
        f"The time zone decides whether {movable.sum():,} orders came before or after the start: {known} are "
        f"in {zone}, but {unknown} state no zone. Which zone are they in? Any IANA name or offset will do.",
        option,
        column,
        COMMON_ZONES,
    )
