"""Time `surrogate analyze` as a whole command, on wide and on large files, with its peers in the same run.

Run it on an idle machine. Linux and macOS only.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Row, show
from benchmarks.order_log import START, UNQUOTED
from surrogate_core.inference.ranking import Ranking
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.frames import experiment_frame, history_frame

LEVELS = 40
MAX_HISTORY = 100_000
ORDERS_A_YEAR, TEST_DAYS = 6.25, 84
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Case:
    """The sparse market, with further columns that say nothing."""

    customers: int
    categories: int = 0
    numbers: int = 0
    program: str = "default"

    def write(self, root: Path) -> Path:
        folder = root / f"{self.customers}_{self.categories}_{self.numbers}"
        if (folder / "truth.csv").exists():
            return folder
        folder.mkdir(parents=True, exist_ok=True)
        past = int(np.clip(self.customers, 5000, MAX_HISTORY))
        data = simulate("sparse", customers=self.customers, history_customers=past)
        experiment, rng = experiment_frame(data.experiment), np.random.default_rng(0)
        tables = {
            "experiment": self._widened(experiment.drop(columns="true_effect"), rng),
            "history": self._widened(history_frame(data.history), rng),
            "truth": experiment[["customer_id", "true_effect"]],
        }
        return _written(tables, folder)

    def _widened(self, table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        levels = np.array([f"v{level}" for level in range(LEVELS)], dtype=object)
        words = {f"c{place}": rng.choice(levels, len(table)) for place in range(self.categories)}
        numbers = {f"z{place}": rng.standard_normal(len(table)).round(3) for place in range(self.numbers)}
        return pd.concat([table, pd.DataFrame(words | numbers)], axis=1)

    def command(self, folder: Path, out: Path) -> list[str | Path]:
        experiment, scores = folder / "experiment.csv", out / "targets.csv"
        ours: list[str | Path] = ["surrogate_core", "analyze", "--experiment", experiment, "--out", out]
        ours += ["--history", folder / "history.csv", "--order-value", "30", "--margin", "0.4", "--cost", "3"]
        commands: dict[str, list[str | Path]] = {
            "default": ours,
            "all methods": [*ours, "--imputation", "all", "--learner", "all"],
            "LightGBM T-learner": ["benchmarks.peer_lightgbm", experiment, scores],
            "EconML, 125 fits": ["benchmarks.peer_econml", experiment, scores],
        }
        return [sys.executable, "-m", *commands[self.program]]


@dataclass(frozen=True)
class LogCase(Case):
    """A year's order log, whose last twelve weeks are a test. The offer works on those who buy often."""

    def write(self, root: Path) -> Path:
        folder = root / f"log_{self.customers}"
        if (folder / "truth.csv").exists():
            return folder
        folder.mkdir(parents=True, exist_ok=True)
        rng, count = np.random.default_rng(0), self.customers
        ids, treated = np.char.mod("C%07d", np.arange(count)), rng.integers(0, 2, count)
        yearly, basket = rng.gamma(2, ORDERS_A_YEAR / 2, count), rng.lognormal(3.5, 0.4, count)
        extra = 0.2 * yearly * (yearly > ORDERS_A_YEAR) * TEST_DAYS / 365
        usual, caused = (np.repeat(np.arange(count), rng.poisson(mean)) for mean in (yearly, extra * treated))
        days = np.r_[
            rng.uniform(TEST_DAYS - 365, TEST_DAYS, len(usual)), rng.uniform(0, TEST_DAYS, len(caused))
        ]
        buyers, days = np.r_[usual, caused][days.argsort()], np.sort(days)
        orders = {
            "order_id": np.arange(len(days)) + 1_000_000,
            "customer_id": ids[buyers],
            "order_date": START + (days * 86_400).astype(int),
            "amount": (basket[buyers] * rng.lognormal(0, 0.4, len(days))).round(2),
            "status": np.where(rng.random(len(days)) < 0.03, "failed", "paid"),
        }
        tables: dict[str, dict[str, np.ndarray]] = {
            "orders": orders,
            "assignments": {"customer_id": ids, "treatment": treated, "start_date": START.repeat(count)},
            "truth": {"customer_id": ids, "true_effect": extra * basket},
        }
        return _written({name: pd.DataFrame(table) for name, table in tables.items()}, folder)

    def command(self, folder: Path, out: Path) -> list[str | Path]:
        orders, groups = folder / "orders.csv", folder / "assignments.csv"
        if self.program != "default":
            return [sys.executable, "-m", "benchmarks.peer_orders", orders, groups, out / "targets.csv"]
        files: list[str | Path] = ["--orders", orders, "--assignments", groups, "--out", out]
        money = ["--horizon", "12", "--margin", "0.4", "--cost", "3"]
        return [sys.executable, "-m", "surrogate_core", "analyze", *files, *money]


def _written(tables: dict[str, pd.DataFrame], folder: Path) -> Path:
    for name, table in tables.items():
        pyarrow.csv.write_csv(pa.table(table), folder / f"{name}.csv", UNQUOTED)
    return folder


# In each part, the first case is the yardstick.
PARTS: dict[str, list[Case]] = {
    "categories": [Case(5000), Case(5000, categories=20)],
    "covariates": [Case(5000, numbers=count - 9) for count in (250, 500, 1000)],
    "memory": [Case(200_000, categories=30)],
    "log": [LogCase(500_000, program="DuckDB and a T-learner"), LogCase(500_000)],
    "small log": [LogCase(20_000, program="DuckDB and a T-learner"), LogCase(20_000)],
    "million": [Case(1_000_000, program="LightGBM T-learner"), Case(1_000_000)],
    "100000": [Case(100_000, program="LightGBM T-learner"), Case(100_000)],
    "methods": [Case(1853, program="EconML, 125 fits"), Case(1853, program="all methods")],
}


def measure(case: Case, root: Path) -> Row:
    folder = case.write(root)
    with tempfile.TemporaryDirectory() as out:
        costs = watch(case.command(folder, Path(out)))
        scored = pd.read_csv(Path(out) / "targets.csv").merge(pd.read_csv(folder / "truth.csv"))
    truth = scored["true_effect"].to_numpy()
    reached, best = (Ranking(each).autoc(truth)[0][0] for each in (scored["effect"].to_numpy(), truth))
    return vars(case) | costs | {"share of the oracle's AUTOC": reached / best}


def watch(command: list[str | Path]) -> Row:
    """Memory is the resident size of the process and its workers together."""
    environment = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
    # As in an installed package, modules are compiled once.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before, start, peak = _cpu_seconds(), perf_counter(), 0
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": perf_counter() - start, "CPU seconds": _cpu_seconds() - before, "peak GB": peak / 1e9}


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--folder", type=Path, help="keeps the input files for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(scratch) / "bytecode"))
        measure(Case(200, program="all methods"), Path(scratch))
        watch([sys.executable, "-c", "import benchmarks.peer_econml, benchmarks.peer_orders"])
        for part in args.parts:
            table = pd.DataFrame([measure(case, args.folder or Path(scratch)) for case in PARTS[part]])
            table["time over the first row's"] = table["seconds"] / table["seconds"][0]
            show(part, table.set_index("program"))


if __name__ == "__main__":
    main()
