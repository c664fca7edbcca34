"""Guardrails beside an order log: the group list's columns, events by their names, and refunds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.readers.cells.dates import DAY
from surrogate_core.readers.guardrails import Guardrails, harm_named, named_guardrails, read_guardrails
from surrogate_core.readers.orders.events import EventLog
from surrogate_core.readers.orders.merging import HALF_A_CENT
from surrogate_core.readers.orders.queries import Cohort, Ledger
from surrogate_core.readers.orders.states import State
from surrogate_core.readers.signal_names import fitting
from surrogate_core.readers.table import Table

REFUNDS = "refunds"


def listed_guardrails(
    ledger: Ledger, cohort: Cohort, table: Table, roles: Roles, given: Choices, treated: Flags, kept: Flags
) -> Guardrails:
    """Read the group list's guardrails. An event's date counts if it lies in the customer's periods."""

    def in_periods(times: Ints) -> Flags:
        everyone = np.arange(len(times))
        # An event dated on the day of the start may have followed it.
        start = cohort.start if (times % DAY).any() else cohort.start // DAY * DAY
        rows = pd.DataFrame({"customer": everyone, "placed": times, "kind": 0})
        return np.isin(everyone, ledger.events_in(rows, replace(cohort, customer=everyone, start=start))[0])

    return read_guardrails(table, roles, given, treated, kept, in_periods)


def refunds(ledger: Ledger, cohort: Cohort, roles: Roles) -> dict[str, Floats]:
    """Count the orders in each customer's periods that were refunded in full or in part."""
    orders = ledger.log.orders
    partly = (orders.state == State.COUNTED) & (orders.final_amount < orders.placed_amount - HALF_A_CENT)
    refunded = partly | np.isin(orders.state, (State.REFUNDED, State.REFUND_ROW))
    names = [name for name in roles.guardrails or [REFUNDS] if name.casefold() == REFUNDS]
    if not (names and refunded.any()):
        return {}
    refunded[cohort.trigger[cohort.trigger >= 0]] = False
    rows = pd.DataFrame({"customer": orders.customer[refunded], "placed": ledger.placed[refunded], "kind": 0})
    counts = np.bincount(ledger.events_in(rows, cohort)[0], minlength=len(cohort.start)) * 1.0
    return {names[0]: counts} if counts.any() or roles.guardrails or roles.sought_guardrails else {}


def harmful_kinds(events: EventLog, roles: Roles) -> dict[str, tuple[str, ...]]:
    """Return each guardrail's kinds of events. Those named as signals are not taken unasked."""
    names = (*named_guardrails(roles), *roles.sought_guardrails)
    found = {name: kinds for name in names if (kinds := fitting(events.kinds, name))}
    taken = {kind for name in (*names, *roles.signals) for kind in fitting(events.kinds, name)}
    spare = () if roles.guardrails else (kind for kind in events.kinds if kind not in taken)
    return found | {kind: (kind,) for kind in spare if harm_named(kind)}
