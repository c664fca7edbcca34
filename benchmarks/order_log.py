"""Time and peak memory of reading large inputs: `python -m benchmarks.order_log`.

Each measurement runs in a fresh process, so that its peak is its own. Linux and macOS only.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from openpyxl import Workbook

from surrogate_core.domain.choices import Choices, OrderRules
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.reading import read_experiment
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.frames import experiment_frame

PARTS = ("log", "events", "table", "workbook")
UNQUOTED = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
WEEKS = 12
LINES_PER_CUSTOMER = 20
START = np.datetime64("2025-10-01", "s")


def write_log(folder: Path, lines: int, people: int | None = None) -> None:
    """A year of orders with about two lines each, one in twenty failed."""
    rng = np.random.default_rng(0)
    people, orders = people or lines // LINES_PER_CUSTOMER, lines // 2
    ids = pa.array([f"C{number:07d}" for number in range(people)])
    order = np.sort(rng.integers(0, orders, lines))
    placed = np.datetime64("2025-01-01", "s") + np.sort(rng.integers(0, 365 * 86_400, orders))
    log = {
        "order_id": order + 1_000_000,
        "customer_id": ids.take(rng.integers(0, people, orders)[order]),
        "order_date": placed[order],
        "amount": rng.lognormal(3, 0.7, lines).round(2),
        "status": pa.array(["paid", "failed"]).take((rng.random(orders) < 0.05).astype(int)[order]),
    }
    arms = {"customer_id": ids, "treatment": rng.integers(0, 2, people), "start_date": START.repeat(people)}
    for name, columns in [("orders", log), ("assignments", arms)]:
        pyarrow.csv.write_csv(pa.table(columns), folder / f"{name}.csv", UNQUOTED)


def write_events(folder: Path, lines: int) -> None:
    """A year of twelve kinds of events, beside an order log with a tenth of the rows."""
    rng, people = np.random.default_rng(1), lines // LINES_PER_CUSTOMER
    write_log(folder, lines // 10, people)
    events = {
        "customer_id": pa.array([f"C{number:07d}" for number in range(people)]).take(
            rng.integers(0, people, lines)
        ),
        "event_time": np.datetime64("2025-01-01", "s") + np.sort(rng.integers(0, 365 * 86_400, lines)),
        "event_name": pa.array([f"event_{number}" for number in range(12)]).take(rng.integers(0, 12, lines)),
    }
    pyarrow.csv.write_csv(pa.table(events), folder / "events.csv", UNQUOTED)


def write_table(folder: Path, customers: int) -> None:
    pyarrow.csv.write_csv(pa.table(_wide(customers)), folder / "experiment.csv", UNQUOTED)


def write_workbook(folder: Path, customers: int) -> None:
    book, frame = Workbook(write_only=True), _wide(customers)
    sheet = book.create_sheet()
    for row in [tuple(frame.columns), *frame.itertuples(index=False)]:
        sheet.append(row)
    book.save(folder / "experiment.xlsx")


def _wide(customers: int) -> pd.DataFrame:
    return experiment_frame(simulate("sparse", customers=customers, history_customers=100).experiment)


def bare_query(folder: Path) -> int:
    """Orders and revenue by customer and week: no covariates, history, reconciliation or checks."""
    duckdb.execute("SET enable_progress_bar = false")
    weekly = duckdb.execute(
        """
        SELECT customer_id, floor(date_diff('second', start_date, order_date) / 604800) AS week,
               count(DISTINCT order_id) AS orders, sum(amount) AS revenue
        FROM read_csv($orders) o JOIN read_csv($assignments) a USING (customer_id)
        WHERE status = 'paid'
        GROUP BY ALL
        """,
        {"orders": str(folder / "orders.csv"), "assignments": str(folder / "assignments.csv")},
    ).fetchnumpy()
    week = np.asarray(weekly["week"])
    return int(np.asarray(weekly["orders"])[(week >= 0) & (week < WEEKS)].sum())


def whole_campaign(folder: Path, events: Path | None = None) -> int:
    choices = Choices(order_rules=OrderRules(horizon=WEEKS))
    campaign = read_order_campaign(folder / "orders.csv", folder / "assignments.csv", choices, events)
    return int(campaign.experiment.outcomes.sum())


def without_events(folder: Path) -> int:
    return whole_campaign(folder)


def with_events(folder: Path) -> int:
    return whole_campaign(folder, folder / "events.csv")


def wide_table(folder: Path) -> int:
    return int(read_experiment(folder / "experiment.csv").outcomes.sum())


def workbook(folder: Path) -> int:
    return int(read_experiment(folder / "experiment.xlsx").outcomes.sum())


def measure(work: Callable[[Path], int], folder: Path) -> str:
    began = time.perf_counter()
    orders = work(folder)
    seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu = usage.ru_utime + usage.ru_stime
    return f"{work.__name__:16} {seconds:6.1f} s {cpu:6.1f} CPU s {peak / 1e9:5.2f} GB {orders:>12,} orders"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--lines", type=int, default=10_000_000, help="rows of the order or event log")
    parser.add_argument("--customers", type=int, default=1_000_000, help="rows of the wide table")
    parser.add_argument("--rows", type=int, default=100_000, help="rows of the workbook")
    args = parser.parse_args()
    parts: dict[str, tuple[Callable[[Path, int], None], int, list[Callable[[Path], int]]]] = {
        "log": (write_log, args.lines, [bare_query, whole_campaign]),
        "events": (write_events, args.lines, [without_events, with_events]),
        "table": (write_table, args.customers, [wide_table]),
        "workbook": (write_workbook, args.rows, [workbook]),
    }
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as name, pool:
        for write, size, works in map(parts.__getitem__, args.parts):
            pool.submit(write, Path(name), size).result()
            for work in works:
                print(pool.submit(measure, work, Path(name)).result(), flush=True)


if __name__ == "__main__":
    main()
