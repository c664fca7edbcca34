"""`surrogate score`: its time and memory on many customers.

python -m benchmarks.scoring FOLDER [CUSTOMERS]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import surrogate_core as sc

PART = 250_000
MONEY = sc.Economics(40, 0.3, 4)
OPTIONS = ("", "--holdout 0.1 --budget 2000000", "--holdout 0.1 --budget 2000000 --discount 0.1")


def analysed(scenario: str, customers: int) -> sc.Project:
    data = sc.simulate(scenario, customers=customers)
    analysis = sc.analyze(data.experiment, data.history, checks=False)
    return sc.Project(sc.Campaign(data.experiment, data.history), economics=MONEY, analysis=analysis)


def speed(folder: str, customers: str = "10000000") -> None:
    model, listed = Path(folder, "model.zip"), Path(folder, f"customers-{customers}.csv")
    sc.save_model(analysed("one-segment", 20_000), model)
    if not listed.exists():
        with listed.open("wb") as file:
            for part in range(int(customers) // PART):
                frame = sc.simulate_customers("one-segment", PART, seed=part)[0].covariates.round(4)
                ids = np.random.default_rng(part).permutation(PART) + part * PART
                frame.insert(0, "customer_id", np.char.add("C", ids.astype(str)))
                file.write(sc.csv_bytes(frame).split(b"\n", bool(part))[-1])
    print(f"{listed.stat().st_size / 1e6:.0f} MB of CSV, {model.stat().st_size / 1e3:.0f} kB of model")
    for options in OPTIONS:
        words = [
            "score",
            "--model",
            model,
            "--customers",
            listed,
            "--out",
            Path(folder, "out"),
            *options.split(),
        ]
        began = time.monotonic()
        process = subprocess.Popen(
            [sys.executable, "-m", "surrogate_core", *map(str, words)], stdout=subprocess.DEVNULL
        )
        _, status, used = os.wait4(process.pid, 0)
        assert status == 0
        cpu, wall = used.ru_utime + used.ru_stime, time.monotonic() - began
        print(
            f"{options or 'as saved'}: {cpu:.0f} CPU s, {wall:.0f} s, {used.ru_maxrss / 1e6:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    speed(*sys.argv[1:])
