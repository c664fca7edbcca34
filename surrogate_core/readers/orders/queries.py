"""The aggregation, in DuckDB. Only numbers reach it, so no text from a file can become SQL."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.campaign import Reconciliation, Tally
from surrogate_core.domain.choices import OrderRules
from surrogate_core.readers.cells.dates import DAY, NO_TIME
from surrogate_core.readers.orders.database import connect
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.merging import NEVER
from surrogate_core.readers.orders.states import BLANK, State

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

COVARIATES = ("recency_days", "prior_orders", "prior_spend", "tenure_days", "first_order_value")
MONEY_COVARIATES = ("prior_spend", "first_order_value")
LEAD_IN = 12
LONGEST_SPAN = 10**7

_PERIODS_BETWEEN = {
    "day": f"(finish - start) // {DAY}",
    "week": f"(finish - start) // {7 * DAY}",
    "month": "date_sub('month', make_timestamp(start * 1000000), make_timestamp(finish * 1000000))",
}
_USES = (
    "outcomes of the experiment",
    "orders that triggered enrolment, as covariates",
    "before the start, as covariates",
    "the historical cohort only",
    "refunded in full, but as covariates, since the refund is not known to precede the start",
)
_NOT_USED = {
    State.NO_CUSTOMER: "no customer",
    State.NO_DATE: "no date",
    State.STRAY_DATE: "a stray date",
    State.NO_AMOUNT: "no amount",
    State.FAILED: "failed payments",
    State.CANCELLED: "cancelled",
    State.EXCLUDED_STATUS: "an excluded status",
    State.REFUNDED: "refunded in full",
    State.REFUND_ROW: "refund rows",
}
_OUTSIDE = ("after the last period used", "customers in neither the experiment nor the history")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Customers of the log, each with a start."""

    customer: Ints
    start: Ints
    trigger: Ints
    """The order that enrolled the customer and so belongs before the start, or BLANK."""
    periods: Ints
    """How many whole periods are observed."""


@dataclass(frozen=True, eq=False)
class Ledger:
    """An open database that holds one log."""

    database: "DuckDBPyConnection"
    log: OrderLog
    placed: Ints
    measure: str

    def first_orders(self, not_before: Ints | None = None) -> tuple[Ints, Ints]:
        """For each of the log's customers, the first order's number and time; BLANK and NEVER without one.

        An order counts here if it did when it was placed. One more entry at the end serves customer BLANK.
        """
        orders = self.log.orders
        valid = (orders.void_from >= self.placed) & (orders.state < State.REFUND_ROW)
        if not_before is not None:
            valid &= self.placed >= not_before[orders.customer]
        numbers = np.flatnonzero(valid)
        customer, placed = orders.customer[numbers], self.placed[numbers]
        times = np.full(len(self.log.ids) + 1, NEVER)
        np.minimum.at(times, customer, placed)
        earliest = placed == times[customer]
        first = np.full(len(times), NEVER)
        np.minimum.at(first, customer[earliest], numbers[earliest])
        return np.where(first == NEVER, BLANK, first), times

    def periods_between(self, start: Ints, finish: int) -> Ints:
        starts, places = np.unique(start, return_inverse=True)
        self.database.register("starts", pd.DataFrame({"start": starts}))
        query = "SELECT greatest(periods_between(start, ?::BIGINT), 0) AS periods FROM starts ORDER BY start"
        return np.asarray(self.database.execute(query, [finish]).fetchnumpy()["periods"])[places]

    def outcomes(self, cohort: Cohort) -> Floats:
        self._register("cohort", cohort)
        found = self.database.execute(
            """
            SELECT position * $width + periods_between(start, placed) AS cell,
                   sum(CASE WHEN $revenue THEN final_amount ELSE 1 END)::DOUBLE AS value
            FROM orders JOIN cohort USING (customer)
            WHERE counts AND is_outcome(number, placed, start, trigger, periods)
            GROUP BY cell
            """,
            {"width": int(cohort.periods.max()), "revenue": self.measure == "revenue"},
        ).fetchnumpy()
        outcomes = np.zeros((len(cohort.customer), int(cohort.periods.max())))
        outcomes.flat[found["cell"]] = _rounded(np.asarray(found["value"]))
        outcomes[np.arange(outcomes.shape[1]) >= cohort.periods[:, None]] = np.nan
        return outcomes

    def lead_in(self, cohort: Cohort, treated: Flags) -> Floats | None:
        """Each arm's mean outcome in the whole periods that the log shows before every start."""
        count = min(
            LEAD_IN, int(self.periods_between(np.array([self.log.begin]), int(cohort.start.min()))[0])
        )
        if not count:
            return None
        self._register("cohort", cohort)
        self.database.register("arms", pd.DataFrame({"position": np.arange(len(treated)), "arm": treated}))
        found = self.database.execute(
            """
            SELECT (arm::INTEGER + 1) * $count - 1 - periods_between(placed + 1, start) AS cell,
                   sum(CASE WHEN $revenue THEN final_amount ELSE 1 END)::DOUBLE AS value
            FROM orders JOIN cohort USING (customer) JOIN arms USING (position)
            WHERE counts AND placed < start AND periods_between(placed + 1, start) < $count
            GROUP BY cell
            """,
            {"count": count, "revenue": self.measure == "revenue"},
        ).fetchnumpy()
        totals = np.bincount(np.asarray(found["cell"], int), found["value"], 2 * count).reshape(2, count)
        return _rounded(totals / np.bincount(treated, minlength=2).clip(1)[:, None])

    def first_amounts(self, cohort: Cohort) -> Floats:
        """Of each customer's first order among the outcomes; NaN without one."""
        self._register("cohort", cohort)
        found = self.database.execute(
            """
            SELECT position, min((placed - start) * $orders + number) % $orders AS first
            FROM orders JOIN cohort USING (customer)
            WHERE counts AND is_order AND is_outcome(number, placed, start, trigger, periods)
            GROUP BY position
            """,
            {"orders": len(self.placed)},
        ).fetchnumpy()
        orders, first = self.log.orders, np.asarray(found["first"], np.int64)
        amounts = np.full(len(cohort.customer), np.nan)
        amounts[found["position"]] = np.where(orders.priced[first], orders.final_amount[first], np.nan)
        return _rounded(amounts)

    def totals(self, cohort: Cohort, *values: Floats, before: bool = False) -> list[Floats]:
        """Values of orders, added up for each customer over the outcomes, or else over earlier orders."""
        self._register("cohort", cohort)
        among = "placed < start" if before else "is_outcome(number, placed, start, trigger, periods)"
        return self._sums(cohort, f"counts AND {among}", values)

    def _sums(self, cohort: Cohort, among: str, values: Iterable[Floats | Flags]) -> list[Floats]:
        """Values of the orders that meet a condition, added up for each customer of the registered cohort."""
        found = self.database.execute(
            f"SELECT position, number FROM orders JOIN cohort USING (customer) WHERE is_order AND {among}"
        ).fetchnumpy()
        position, number = np.asarray(found["position"]), np.asarray(found["number"])
        sums = (np.bincount(position, each[number], len(cohort.customer)) for each in values)
        return [_rounded(each.astype(float)) for each in sums]

    def events_in(self, events: pd.DataFrame, cohort: Cohort) -> list[Ints]:
        """The customer's position, the period and the kind of each event in the cohort's periods."""
        self._register("cohort", cohort)
        self.database.register("events", events)
        found = self.database.execute(
            """
            SELECT position::INTEGER, periods_between(start, placed)::SMALLINT, kind
            FROM events JOIN cohort USING (customer)
            WHERE placed >= start AND periods_between(start, placed) < periods
            """
        ).fetchnumpy()
        return [np.asarray(column) for column in found.values()]

    def covariates(self, cohort: Cohort, lookback_days: int, span_days: int = LONGEST_SPAN) -> pd.DataFrame:
        """What was known of each customer strictly before the start. Tenure counts within `span_days`."""
        self._register("cohort", cohort)
        found: pa.Table = self.database.sql(
            """
            SELECT position,
                   min(age) FILTER (is_order) // $day AS recency_days,
                   count(*) FILTER (is_order AND age <= $lookback) AS prior_orders,
                   sum(placed_amount) FILTER (age <= $lookback) AS prior_spend,
                   coalesce(
                       max(age) FILTER (is_order AND age <= $span), max($span) FILTER (is_order)
                   ) // $day AS tenure_days,
                   arg_min(number, placed::HUGEINT * $orders + number) FILTER (is_order) AS first_order
            FROM (
                SELECT *, greatest(start - placed, 0) AS age FROM orders JOIN cohort USING (customer)
                WHERE is_known(number, placed, void_from, start, trigger)
            )
            GROUP BY position
            """,
            params={
                "day": DAY,
                "lookback": lookback_days * DAY,
                "span": span_days * DAY,
                "orders": len(self.placed),
            },
        ).to_arrow_table()
        amounts = pa.array(self.log.orders.placed_amount, mask=~self.log.orders.priced).take(
            found["first_order"]
        )
        found = found.append_column("first_order_value", amounts)
        columns = {}
        for name in COVARIATES:
            if self.log.columns.amount or name not in MONEY_COVARIATES:
                values = np.full(len(cohort.customer), np.nan)
                values[found["position"].to_numpy()] = _rounded(found[name].cast(pa.float64()).to_numpy())
                columns[name] = np.nan_to_num(values) if name.startswith("prior") else values
        return pd.DataFrame(columns | self._habit_shares(cohort))

    def _habit_shares(self, cohort: Cohort) -> dict[str, Floats]:
        if not (habits := self.log.orders.habits):
            return {}
        known, every = "is_known(number, placed, void_from, start, trigger)", np.ones(len(self.placed), bool)
        orders, *labelled = self._sums(cohort, known, [every, *habits.values()])
        orders[orders == 0] = np.nan
        return {habit.covariate: _rounded(own / orders) for habit, own in zip(habits, labelled, strict=True)}

    def reconcile(self, experiment: Cohort, history: Cohort | None) -> Reconciliation:
        nobody = np.empty(0, np.int64)
        self._register("cohort", experiment)
        self._register("history", history or Cohort(nobody, nobody, nobody, nobody))
        found = self.database.execute(
            """
            SELECT CASE
                       WHEN counts AND is_outcome(number, placed, e.start, e.trigger, e.periods) THEN 0
                       WHEN number = e.trigger THEN 1
                       WHEN state = $refunded AND NOT counts AND (
                           is_known(number, placed, void_from, e.start, e.trigger)
                           OR is_known(number, placed, void_from, h.start, h.trigger)
                       ) THEN 4
                       WHEN is_known(number, placed, void_from, e.start, e.trigger) THEN 2
                       WHEN is_known(number, placed, void_from, h.start, h.trigger) THEN 3
                       WHEN counts AND is_outcome(number, placed, h.start, h.trigger, h.periods) THEN 3
                       WHEN NOT counts THEN 100 + state
                       WHEN e.start IS NOT NULL OR h.start IS NOT NULL THEN 200
                       ELSE 201
                   END AS fate,
                   sum(row_count), count(*), sum(logged_amount)
            FROM orders
            LEFT JOIN cohort e ON e.customer = orders.customer
            LEFT JOIN history h ON h.customer = orders.customer
            GROUP BY fate
            """,
            {"refunded": int(State.REFUNDED)},
        ).fetchall()
        totals = {fate: (int(rows), orders, round(amount, 2)) for fate, rows, orders, amount in found}
        fates = [
            *enumerate(_USES),
            *((100 + state, reason) for state, reason in _NOT_USED.items()),
            *enumerate(_OUTSIDE, 200),
        ]
        tallies = (Tally(reason, fate < 100, *totals[fate]) for fate, reason in fates if fate in totals)
        return Reconciliation(self.log.rows_read, tuple(tallies))

    def _register(self, name: str, cohort: Cohort) -> None:
        rows = pd.DataFrame({"position": np.arange(len(cohort.customer)), **vars(cohort)}, copy=False)
        self.database.register(name, rows[cohort.customer != BLANK].astype({"customer": np.int32}))


@contextmanager
def open_ledger(log: OrderLog, rules: OrderRules, in_utc: bool) -> Iterator[Ledger]:
    orders = log.orders
    undated = orders.placed == NO_TIME
    placed, void_from = np.where(undated, 0, orders.placed), orders.void_from
    if in_utc and orders.offset is not None:
        placed = placed - np.where(undated, 0, orders.offset)
        void_from = void_from - np.where(np.abs(void_from) == NEVER, 0, orders.offset)
    counts = orders.state == State.COUNTED
    if rules.measure == "revenue" and rules.refunded_orders == "exclude":
        counts |= orders.state == State.REFUND_ROW
    columns = {
        "number": np.arange(len(placed), dtype=np.int32),
        "customer": orders.customer,
        "placed": placed,
        "void_from": void_from,
        "state": orders.state.astype(np.int16),
        "counts": counts,
        "is_order": orders.state != State.REFUND_ROW,
        "row_count": orders.rows,
        "logged_amount": orders.logged_amount,
        "placed_amount": orders.placed_amount,
        "final_amount": orders.final_amount,
    }
    with connect() as database:
        database.register("orders", pd.DataFrame(columns, copy=False))
        database.execute(
            f"""
            SET preserve_insertion_order = false;
            CREATE MACRO periods_between(start, finish) AS {_PERIODS_BETWEEN[rules.period_length]};
            CREATE MACRO is_outcome(number, placed, start, trigger, periods) AS
                placed >= start AND number <> trigger AND periods_between(start, placed) < periods;
            CREATE MACRO is_known(number, placed, void_from, start, trigger) AS
                (placed < start AND void_from >= start) OR number = trigger;
            """
        )
        yield Ledger(database, log, placed, rules.measure)


def _rounded(values: Floats) -> Floats:
    # Threads add in any order, which changes the last bits.
    return values.round(6)
