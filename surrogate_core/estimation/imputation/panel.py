"""Customers with their outcomes by period, as imputers see them."""

from dataclasses import dataclass, field

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.cohorts import Signals
from surrogate_core.domain.errors import InputError
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.layout import take_rows

MIN_TEACHING_ROWS = 5
INNER_GROUPS = 3


@dataclass(frozen=True, eq=False)
class Panel:
    features: Features
    outcomes: Floats
    """One column for each period of the horizon, NaN where not yet observed."""
    lifetime: Floats | None = None
    cluster: Ints | None = None
    signals: Signals = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.outcomes)

    def take(self, rows: Ints | Flags | slice) -> "Panel":
        lifetime = None if self.lifetime is None else self.lifetime[rows]
        cluster = None if self.cluster is None else self.cluster[rows]
        signals = {name: values[rows] for name, values in self.signals.items()}
        return Panel(self.features.take(rows), take_rows(self.outcomes, rows), lifetime, cluster, signals)

    @property
    def horizon(self) -> int:
        return self.outcomes.shape[1]

    def seen_through(self, period: int) -> Flags:
        return ~np.isnan(self.outcomes[:, period - 1])


def last_marked(marks: Flags) -> Ints:
    """For each customer, the last marked period, counted from 1; 0 where there is none."""
    return (marks * np.arange(1, marks.shape[1] + 1, dtype=np.int16)).max(axis=1)


def control_histories(panel: Panel, treated: Flags) -> list[tuple[Panel, Flags]]:
    """Stand-ins for a history: groups of customers, each with the matured controls outside it."""
    teaching = ~treated & panel.seen_through(panel.horizon)
    group = np.empty(len(panel), dtype=int)
    for rows in (teaching, ~teaching):
        group[rows] = np.arange(rows.sum()) % INNER_GROUPS
    if panel.cluster is not None:
        for rows in (treated, ~treated):
            group[rows] = np.unique(panel.cluster[rows], return_inverse=True)[1] % INNER_GROUPS
    pairs = [(panel.take(teaching & (group != label)), group == label) for label in np.unique(group)]
    if min(len(history) for history, _ in pairs) < MIN_TEACHING_ROWS:
        raise InputError("Too few control customers have the whole horizon. Add a history file.")
    return pairs
