"""Past and present subscribers, from an export that holds no test."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import day_text
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.subscriptions.book import Book, read_book
from surrogate_core.readers.subscriptions.columns import customer_column, find_columns
from surrogate_core.readers.subscriptions.groups import with_listed
from surrogate_core.readers.subscriptions.months import NEVER
from surrogate_core.readers.subscriptions.past import USUAL_MONTHS, Past, past_of_current, past_of_new
from surrogate_core.readers.subscriptions.traits import DERIVED, PRICE, derived, in_force
from surrogate_core.readers.table import Table, listed


@dataclass(frozen=True, eq=False)
class SubscriberBase:
    book: Book
    covariates: pd.DataFrame
    outcomes: Floats
    today: Customers | None
    """None for new subscribers."""
    among: pd.DataFrame | None
    """The covariates of all current subscribers, if only some may be drawn."""
    notes: tuple[str, ...]


def read_subscriber_base(
    export: Table, only: Table | None, choices: Choices, horizon: int | None, least: int
) -> SubscriberBase:
    """Without a horizon, the longest up to a year that the export shows for `least` subscribers."""
    said, new = choices.subscriptions, choices.order_rules.audience == "new"
    named = said.customer or choices.order_columns.customer or choices.roles.customer
    if (column := customer_column(export, named)) is None:
        raise InputError(f"{export.name}: there is no column 'customer_id'.", "subscription-customer")
    book = read_book(export, find_columns(export, said), column, choices)
    if (book.end == NEVER).all():
        raise InputError(f"{export.name}: no subscription has a cancel date. Export the cancelled ones too.")
    months = horizon or USUAL_MONTHS
    past: Past | None
    if new:
        past = past_of_new(book, np.ones(len(book.ids), bool), None, choices)
    else:
        past = past_of_current(book, "existing", None, None, months, choices)
    columns = past.outcomes[: months if new else min(months, past.usual_horizon)] if past else ()
    if past is None or len(columns) < (horizon or 1):
        raise InputError(
            f"{export.name} follows too few subscribers for a horizon of {months} (months). Export them "
            "from further back, the cancelled ones too, or shorten the horizon.",
            "horizon",
        )
    # The export's other columns show today's state, which only a test's own reading screens.
    names = [PRICE] if new else list(DERIVED)
    frame = past.table.cells.select([*names, *columns]).to_pandas().astype(float)
    covered = np.count_nonzero(frame[list(columns)].count() >= least)
    columns = columns[: horizon or covered or 1]
    frame, today, among = frame.dropna(subset=list(columns)), None, None
    notes = [
        *export.notes,
        *book.notes,
        f"{export.name}: the plan follows {len(frame):,} subscribers {past.since}, and adjusts for "
        f"{listed(names)} alone.",
    ]
    if not new:
        everyone = _current(book, np.arange(len(book.ids)))
        today, among = (everyone, None) if only is None else (_listed(book, only), everyone.covariates)
        notes.append(f"The groups are drawn from {len(today):,} subscribed on {day_text(book.last_day)}.")
    return SubscriberBase(book, frame[names], frame[list(columns)].to_numpy(), today, among, tuple(notes))


def _listed(book: Book, only: Table) -> Customers:
    if (column := customer_column(only, None)) is None:
        raise InputError(f"{only.name}: there is no column 'customer_id'.", "customer")
    read_unique_ids(only, column)
    return _current(*with_listed(book, only, column))


def _current(book: Book, who: Ints) -> Customers:
    day = np.full(len(book.ids), book.last_day + 1)
    who = who[book.has(book.running(day))[who]]
    if not len(who):
        raise InputError(f"{book.table.name}: no one to be drawn is subscribed on {day_text(book.last_day)}.")
    traits = derived(book, day, in_force(book, day, np.zeros(len(day), bool)))
    ids = np.asarray(book.ids.take(who).to_numpy(zero_copy_only=False), dtype=object)
    return Customers(ids, pd.DataFrame({name: each[who] for name, each in traits.items()}))
