"""When customers of the test and the history start, on the orders' clock, and which orders enrolled them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.campaign import Enrolment
from surrogate_core.domain.choices import OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import DAY, date_text
from surrogate_core.readers.orders.assignments import Assignments
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.merging import NEVER
from surrogate_core.readers.orders.queries import Cohort, Ledger
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.orders.zones import COMMON_ZONES, find_zone, on_clock_of

HOUR = 3600
# Clocks run from 12 hours behind UTC to 14 ahead.
BEHIND, AHEAD = 12 * HOUR, 14 * HOUR
# Standard errors. Randomized arms differ by this much once in about 2,000 campaigns.
UNEVEN = 3.5

NEARLY_ALL = 0.9
NEW_FOR_DAYS = 14
# What estimation needs of a history; a smaller one would only block the analysis.
LEAST_HISTORY = 30
LEAST_LOOKBACK_DAYS = 28


@dataclass(frozen=True, eq=False)
class PastCohort:
    cohort: Cohort | None
    note: str
    lookback_days: int | None = None
    """How far back the log shows these customers, where that is less than for the experiment's."""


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


def find_enrolment(
    ledger: Ledger, customer: Ints, start: Ints, rules: OrderRules, in_utc: bool
) -> tuple[Enrolment, Ints]:
    """How customers entered the campaign, and each one's trigger order or BLANK."""
    whole_days = not (start % DAY).any()
    reach = start + (DAY if whole_days else 1)
    first_order, first_time = (values[customer] for values in ledger.first_orders())
    recent = (first_time < reach) & (first_time >= start - NEW_FOR_DAYS * DAY)
    new = recent.mean() >= NEARLY_ALL if rules.audience is None else rules.audience == "new"
    if new:
        order, time = first_order, first_time
    else:
        not_before = np.full(len(ledger.log.ids) + 1, NEVER)
        not_before[customer] = start
        order, time = (values[customer] for values in ledger.first_orders(not_before))
    at_start = (time >= start) & (time < reach)
    # If only some ordered as they started, the campaign may have caused those orders.
    enrolled_by_order = (recent if new else at_start).mean() >= NEARLY_ALL
    excluded = enrolled_by_order if rules.trigger_order is None else rules.trigger_order == "exclude"
    delay, bought = 0, first_time < reach
    if new and bought.any():
        since = first_time[bought] // DAY * DAY if whole_days else first_time[bought]
        delay = int(np.quantile(start[bought] - since, 0.5, method="lower"))
    enrolment = Enrolment(bool(new), bool(excluded), delay, whole_days, in_utc)
    return enrolment, np.where(at_start & excluded, order, BLANK)


def from_first_order(ledger: Ledger, customer: Ints, enrolment: Enrolment, without_order: int) -> Cohort:
    """Start customers as the campaign starts a new one, with no period observed yet."""
    order, time = (values[customer] for values in ledger.first_orders())
    since = np.where(order == BLANK, 0, time)
    since = since // DAY * DAY if enrolment.whole_days else since
    start = np.where(order == BLANK, without_order, since + enrolment.delay)
    trigger = np.where((time >= start) & enrolment.trigger_excluded, order, BLANK)
    return Cohort(customer, start, trigger, np.zeros(len(customer), np.int64))


def from_date(customer: Ints, start: int, periods: int = 0) -> Cohort:
    return Cohort(customer, *(np.full(len(customer), value) for value in (start, BLANK, periods)))


def past_cohort(
    ledger: Ledger, enrolment: Enrolment, launch: int, horizon: int, length: str, cutoff: int | None
) -> PastCohort:
    """Earlier customers whose whole horizon ends before the campaign's first start, `launch`."""
    span = f"{horizon} {length}{'s' * (horizon > 1)}"
    latest = _periods_before(launch // DAY * DAY, horizon, length)
    if cutoff is not None and cutoff > latest:
        raise InputError(
            f"The history's cut-off is {date_text(cutoff)}, but its {span} must end before the campaign "
            f"starts on {date_text(launch)}. Choose {date_text(latest)} or earlier.",
            "history-cutoff",
        )
    cutoff = latest if cutoff is None else cutoff
    _, first_time = ledger.first_orders()
    lookback = None
    if enrolment.new_customers:
        all_new = from_first_order(ledger, np.flatnonzero(first_time != NEVER), enrolment, launch)
        early = all_new.start <= cutoff
        periods = np.full(early.sum(), horizon)
        cohort = Cohort(all_new.customer[early], all_new.start[early], all_new.trigger[early], periods)
        who = "from their first order in the log (which, in the log's first weeks, may not be their first)"
    else:
        lookback = (cutoff - ledger.log.begin) // DAY
        known = (first_time < cutoff) & (lookback >= LEAST_LOOKBACK_DAYS)
        cohort = from_date(np.flatnonzero(known), cutoff, horizon)
        who = f"who had ordered before {date_text(cutoff)}, from that day"
    if len(cohort.customer) < LEAST_HISTORY:
        return PastCohort(
            None,
            f"The log has too few customers with {span} before the campaign to build a history. "
            "Export orders from further back, or shorten the horizon.",
        )
    return PastCohort(
        cohort, f"The history follows {len(cohort.customer):,} customers {who}, for {span}.", lookback
    )


def _periods_before(moment: int, count: int, length: str) -> int:
    if length == "month":
        return int((pd.Timestamp(moment, unit="s") - pd.DateOffset(months=count)).timestamp())
    return moment - count * DAY * (7 if length == "week" else 1)
