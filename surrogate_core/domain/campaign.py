"""What every way of loading data returns."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.display import Brief
from surrogate_core.domain.segments import Segments


@dataclass(frozen=True)
class Tally:
    reason: str
    used: bool
    rows: int
    orders: int
    amount: float


@dataclass(frozen=True)
class Reconciliation:
    """What became of an order log's rows. Each row is in exactly one tally."""

    rows_read: int
    tallies: tuple[Tally, ...]

    @property
    def rows_used(self) -> int:
        return sum(tally.rows for tally in self.tallies if tally.used)

    @property
    def rows_left_out(self) -> int:
        return sum(tally.rows for tally in self.tallies if not tally.used)

    def table(self) -> pd.DataFrame:
        """One line a reason, and a last line of totals."""
        lines = [
            (
                f"{'Used' if tally.used else 'Left out'}: {tally.reason}",
                tally.rows,
                tally.orders,
                tally.amount,
            )
            for tally in self.tallies
        ]
        orders, amount = sum(line[2] for line in lines), round(sum(line[3] for line in lines), 2)
        lines.append(("Read in all", self.rows_read, orders, amount))
        return pd.DataFrame(lines, columns=["what", "rows", "orders", "amount"])


@dataclass(frozen=True)
class Habit:
    """A label in a column of an order log. Its share of a customer's earlier orders is a covariate."""

    column: str
    label: str

    @property
    def covariate(self) -> str:
        return f"share of orders with {self.column} {self.label}"


@dataclass(frozen=True)
class Enrolment:
    """How customers of an order log entered the campaign, so that others can be described alike."""

    new_customers: bool
    trigger_excluded: bool
    delay: int
    """Seconds from a new customer's first order to the start."""
    whole_days: bool
    in_utc: bool
    export: str | None = None
    """The source that the log's header was recognised as, such as `Shopify orders`."""
    first_start: str | None = None
    """As the group list or the user wrote it: 2025-03-31, or 2025-03-31 14:05:00."""
    last_start: str | None = None
    start_column: str | None = None
    """None if one start was given for everyone."""
    start_zone: str | None = None
    """None, like `log_zone`, if none is stated and times are compared as written."""
    log_zone: str | None = None
    log_begin: str | None = None
    """The first day that the log covers, without stray dates."""
    log_end: str | None = None
    traits: tuple[str, ...] = ()
    """Covariates of the group list that the log supplies for other customers."""
    ends_midday: bool = False
    """The log was exported on its last day."""
    habits: tuple[Habit, ...] = ()

    @property
    def exported(self) -> str | None:
        """The first day on which anything made from the log can have been sent."""
        return self.log_end and str(date.fromisoformat(self.log_end) + timedelta(not self.ends_midday))


@dataclass(frozen=True, eq=False)
class Campaign(Brief, shows="experiment history notes"):
    experiment: Experiment
    history: History | None = None
    reconciliation: Reconciliation | None = None
    notes: tuple[str, ...] = ()
    """What was assumed or left out, in plain text that may quote users' text."""
    choices: Choices = UNDECIDED
    """The choices that read the same files into this campaign, with suggestions filled in."""
    enrolment: Enrolment | None = None
    segments: tuple[Segments, ...] = ()
    """What the results are split by."""
    lead_in: Floats | None = None
    """From an order log: the mean outcome of the controls, and below it of the treated, in the periods just
    before their starts, oldest first."""
