"""`surrogate score`: its time and memory on many customers, and how often it chooses as the analysis does.

python -m benchmarks.scoring speed FOLDER [CUSTOMERS]
python -m benchmarks.scoring agreement
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import surrogate_core as sc
from surrogate_core.project.steps import model_of

PART = 250_000
MONEY = sc.Economics(40, 0.3, 4)
OPTIONS = ("", "--holdout 0.1 --budget 2000000", "--holdout 0.1 --budget 2000000 --discount 0.1")
SCENARIOS = ("paper", "one-segment", "category", "no-effect", "same-effect", "revenue")


def analysed(scenario: str, customers: int, seed: int = 0) -> sc.Project:
    data = sc.simulate(scenario, customers=customers, seed=seed, observed_periods=10 - 6 * (seed % 2))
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


def agreement() -> None:
    """Under random money, the share of 2,000 new customers whom the two would treat differently."""
    rng, differing = np.random.default_rng(0), []
    for seed, scenario in enumerate(SCENARIOS * 2):
        project = analysed(scenario, (1000, 6000)[seed >= len(SCENARIOS)], seed)
        model, fresh = model_of(project), sc.simulate_customers(scenario, 2000, seed=99)[0]
        project, frame = (
            replace(project, scored=model.predict(fresh)),
            fresh.covariates.assign(customer_id=fresh.ids),
        )
        for _ in range(100):
            economics = replace(
                MONEY,
                cost=10 ** rng.uniform(-1, 2.3),
                discount=rng.choice([0, rng.uniform(0, 0.2)]),
                budget=rng.uniform(500, 10_000) if rng.random() < 0.3 else None,
            )
            expected = replace(project, economics=economics).plan.target
            differing.append(
                float(np.mean(model.score(frame, economics=economics).audience["target"] != expected))
            )
        print(scenario, np.round([each for each in differing[-100:] if each], 3), flush=True)
    print(f"The same audience in {differing.count(0)} of {len(differing)} cases")


if __name__ == "__main__":
    speed(*sys.argv[2:]) if sys.argv[1] == "speed" else agreement()
