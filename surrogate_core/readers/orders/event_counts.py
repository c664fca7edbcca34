"""Events as signals: counted by name in the periods of the test, and of its history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Signals
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import DAY, date_text
from surrogate_core.readers.cells.ids import no_one_in_common, places_among, refuse_respelled
from surrogate_core.readers.orders.events import EventLog
from surrogate_core.readers.orders.queries import Cohort, Ledger
from surrogate_core.readers.orders.starts import LEAST_HISTORY
from surrogate_core.readers.orders.states import BLANK
from surrogate_core.readers.signal_names import fitting
from surrogate_core.readers.signals import NOT_IN_THE_PAST, untaught, unused_signals
from surrogate_core.readers.table import listed

USUAL_KINDS = 12
# Ids of two systems agree this often by chance.
HARDLY_ANY = 0.02


@dataclass(frozen=True, eq=False)
class _Counted:
    """The events that lie in a cohort's observed periods."""

    periods: Ints
    position: Ints
    period: Ints
    kind: Ints

    def reach(self, kinds: int, among: Flags | None = None) -> Ints:
        """How many customers have each kind."""
        pairs = np.sort(self.position.astype(np.int64) * kinds + self.kind)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return np.bincount(
            (pairs if among is None else pairs[among[pairs // kinds]]) % kinds, minlength=kinds
        )

    def matrix(self, kind: int, width: int) -> Floats:
        rows, customers = self.kind == kind, len(self.periods)
        cells = self.position[rows].astype(np.int64) * width + self.period[rows]
        counts = np.bincount(cells, minlength=customers * width).astype(np.float32).reshape(-1, width)
        counts[np.arange(width) >= self.periods[:, None]] = np.nan
        return counts


def event_signals(
    ledger: Ledger,
    events: EventLog,
    wanted: tuple[str, ...],
    ids: pa.Array,
    treated: Flags,
    test: Cohort,
    past: Cohort | None,
    harmful: Collection[str] = (),
) -> tuple[Signals, Signals, list[str]]:
    """The test's signals, the history's and notes. `wanted` may name kinds to use; none is `harmful`."""
    kinds = [kind for kind in _named_kinds(events, wanted) if events.kinds[kind] not in harmful]
    if harmful and not kinds:
        return {}, {}, []
    test = _covered(ledger, events, _matched(events, ids), test, int(test.periods.max()))
    covers = f"{events.name} covers {date_text(events.begin)} to {date_text(events.end - 1)}"
    if (launch := int(test.start.min())) < events.begin or not test.periods.any():
        raise InputError(
            f"{covers}, which does not hold the campaign's first period from {date_text(launch)}. "
            "Export events from before the start until today.",
            "events",
        )
    width, notes = int(test.periods.max()), []
    if past is not None:
        known = places_among(ledger.log.ids.take(past.customer), events.ids)
        past = _covered(ledger, events, known, past, width)
        if (covered := np.count_nonzero(past.periods)) < LEAST_HISTORY:
            raise InputError(
                f"{covers}, but the past customers, who show what an event is worth, start by "
                f"{date_text(int(past.start.max()))}. Export events from {date_text(int(past.start.min()))} "
                "on, shorten the horizon so that they start later, or leave the events out.",
                "events",
                "horizon",
            )
        if early := len(past.periods) - covered:
            notes.append(f"{covers}, so it says nothing of the {early:,} past customers who started earlier.")
    cohorts = [test] if past is None else [test, past]
    cells = min(len(kinds), len(kinds) if wanted else USUAL_KINDS) * sum(len(each.start) for each in cohorts)
    limits.SIGNAL_CELLS.check(cells * width, events.name)
    counted = [_Counted(each.periods, *ledger.events_in(events.rows, each)) for each in cohorts]
    if past is not None and not len(counted[1].kind):
        raise InputError(
            f"{events.name} has no event of a past customer in their first periods, so nothing shows what an "
            f"event is worth. Export the events of all customers from {date_text(int(past.start.min()))} on, "
            "and not only those of the test.",
            "events",
        )
    kept, reasons = _chosen(kinds, len(events.kinds), counted, treated, len(kinds) if wanted else USUAL_KINDS)
    signals = [{events.kinds[kind]: each.matrix(kind, width) for kind in kept} for each in counted]
    notes += unused_signals(events.name, {events.kinds[kind]: why for kind, why in reasons.items()})
    if events.end < ledger.log.end:
        notes.append(f"{covers}, and ends before the orders. Its later periods count as not yet observed.")
    return signals[0], signals[1] if past is not None else {}, notes


def event_totals(
    ledger: Ledger, events: EventLog, kinds: Mapping[str, tuple[str, ...]], ids: pa.Array, test: Cohort
) -> dict[str, Floats]:
    """Under each name, the customers' events of its `kinds`. Rare ones need not span the test's periods."""
    if not kinds:
        return {}
    start = test.start // DAY * DAY if events.dates_only else test.start
    position, _, kind = ledger.events_in(
        events.rows, replace(test, customer=_matched(events, ids), start=start)
    )
    return {
        name: np.bincount(position, np.isin(events.kinds, own)[kind], len(start)) * 1.0
        for name, own in kinds.items()
    }


def _named_kinds(events: EventLog, wanted: tuple[str, ...]) -> list[int]:
    found = {entry: fitting(events.kinds, entry) for entry in wanted or ("*",)}
    if wanted and (missing := [entry for entry in found if not found[entry]]):
        raise InputError(
            f"{events.name}: no event is named {listed(missing)}. Its events are {listed(events.kinds, 30)}.",
            "signals",
        )
    names = dict.fromkeys(name for names in found.values() for name in names)
    limits.SIGNALS.check(len(names) * bool(wanted), events.name)
    return list(map(events.kinds.index, names))


def _matched(events: EventLog, ids: pa.Array) -> Ints:
    """The test's customers among the log's. The order log lacks those who never ordered."""
    places = places_among(ids, events.ids)
    files = f"The group list and {events.name} ({events.columns.customer!r})"
    refuse_respelled(files, ids, events.ids, places)
    if not (matched := np.count_nonzero(places != BLANK)):
        raise no_one_in_common(files, ids, events.ids, "event-customer", "events")
    if matched < HARDLY_ANY * min(len(ids), len(events.ids)):
        raise InputError(
            f"{files} have only {matched:,} customers in common, of {len(ids):,} and {len(events.ids):,}. "
            "Their ids seem to come from different systems. Choose matching columns.",
            "event-customer",
            "events",
        )
    return places


def _covered(ledger: Ledger, events: EventLog, places: Ints, cohort: Cohort, most: int) -> Cohort:
    """The cohort as the event log knows it, with the periods that both logs cover in full."""
    # As with orders, an event dated on the day of the start may have followed it.
    start = cohort.start // DAY * DAY if events.dates_only else cohort.start
    periods = np.minimum(ledger.periods_between(start, events.end), cohort.periods.clip(max=most))
    return replace(cohort, customer=places, start=start, periods=np.where(start < events.begin, 0, periods))


def _chosen(
    kinds: list[int], count: int, counted: list[_Counted], treated: Flags, most: int
) -> tuple[list[int], dict[int, str]]:
    """The most widespread kinds whose worth can be learned, and why each other kind is left out."""
    test, *past = counted
    arms = np.stack([test.reach(count, ~treated), test.reach(count, treated)])
    earlier = np.bincount(past[0].kind, minlength=count) if past else np.ones(count)
    kept: list[int] = []
    reasons = {}
    for kind in sorted(kinds, key=lambda kind: -arms[:, kind].sum()):
        if reason := untaught(*(arms[:, kind] > 0)) or (not earlier[kind] and NOT_IN_THE_PAST):
            reasons[kind] = reason
        elif len(kept) < most:
            kept.append(kind)
        else:
            reasons[kind] = f"only the {most} most widespread are used unless others are named"
    return kept, reasons
