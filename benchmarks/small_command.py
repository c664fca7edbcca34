"""Time `surrogate analyze` on a small test: `python -m benchmarks.small_command`."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import keep_bytecode, show, spread

SURROGATE = ("-m", "surrogate_core")


def timed(*words: object) -> tuple[float, float]:
    """Seconds on the clock and on the CPU."""
    began, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    args, rows = parser.parse_args(), {}
    with TemporaryDirectory() as name:
        keep_bytecode(folder := Path(name))
        timed(*SURROGATE, "simulate", "--customers", args.customers, "--out", folder)
        analyze = *SURROGATE, "analyze", "--experiment", folder / "experiment.csv", "--out", folder / "out"
        for work, words in {
            "Python, importing pandas and LightGBM": ("-c", "import pandas, lightgbm"),
            "analyze": analyze,
            "analyze, with 5,000 past customers": (*analyze, "--history", folder / "history.csv"),
        }.items():
            timed(*words)
            rows[work] = list(map(spread, zip(*(timed(*words) for _ in range(args.repeats)), strict=True)))
    table = pd.DataFrame.from_dict(rows, "index", columns=["Time", "CPU time"]).rename_axis("Work")
    show(f"Whole commands on {args.customers:,} customers: median (range)", table)


if __name__ == "__main__":
    main()
