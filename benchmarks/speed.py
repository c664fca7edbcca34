"""Time the core against plain EconML and grf, and from the paper's field size to a million customers.

Run it on an idle machine. grf is timed if `Rscript` is on the path and has it.
"""

import argparse
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd
import psutil

import surrogate_core as sc
from benchmarks.harness import show
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import IMPUTATIONS, LEARNERS
from surrogate_core.estimation.imputation.proxies import proxy
from surrogate_core.estimation.study import prepare
from surrogate_core.inference.ranking import Ranking
from surrogate_core.simulation.campaigns import Simulation

WHOLE = sc.Settings(IMPUTATIONS[1:], LEARNERS[1:], t0=3)
CAMPAIGNS = 3


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)


def field_size(pool: sc.WorkerPool) -> None:
    data = sc.simulate("sparse")

    def analyze(settings: sc.Settings) -> sc.Analysis:
        return sc.analyze(data.experiment, data.history, settings, executor=pool)

    forest, first = sc.Settings("separate", "causal-forest", t0=3), analyze(sc.Settings())
    times = {
        "Default analysis": seconds(lambda: analyze(sc.Settings()), 7),
        "Separate + causal forest": seconds(lambda: analyze(forest), 7),
        "T0 sweep from 1 to 6, nothing cached": seconds(
            lambda: list(sc.sweep_t0(first, range(1, 7), executor=pool)), 7
        ),
    }
    show("1,853 customers", pd.Series(times, name="seconds").to_frame())


def comparison(pool: sc.WorkerPool) -> None:
    times, shares = zip(*(compare_on(seed, pool) for seed in range(CAMPAIGNS)), strict=True)
    show("5 outcomes by 6 learners, 5 folds", pd.DataFrame(list(times)).median().to_frame("seconds"))
    table = pd.concat(shares).groupby("learner", sort=False).mean()
    table.loc["mean"] = table.mean()
    show("Share of the oracle's AUTOC, mean over outcomes and campaigns", table.map("{:.3f}".format))


def compare_on(seed: int, pool: sc.WorkerPool) -> tuple[dict[str, float], pd.DataFrame]:
    from benchmarks.peer_econml import plain_scores

    data, start = sc.simulate("sparse", seed=seed), perf_counter()
    analysis = sc.analyze(data.experiment, data.history, WHOLE, executor=pool)
    times, fold = {"ours": perf_counter() - start}, analysis.fold
    study, truth = prepare(data.experiment, data.history, 10, 0), data.experiment.true_effect
    assert truth is not None
    outcomes = {
        name: study.restore(proxy(name, 3, study.panel, study.treated, study.history, WHOLE))
        for name in WHOLE.imputation
    }
    values, treated = data.experiment.covariates.to_numpy(), data.experiment.treated.astype(int)
    shares, start = [], perf_counter()
    for method in WHOLE.methods:
        score, outcome = np.empty(len(fold)), outcomes[method.imputation]
        for held in (fold == label for label in np.unique(fold)):
            score[held] = plain_scores(
                method.learner, outcome[~held], treated[~held], values[~held], values[held], 0
            )
        within_fold = pd.Series(score).groupby(fold).rank(pct=True).to_numpy()
        plain = Ranking(within_fold).autoc(truth)[0][0] / Ranking(truth).autoc(truth)[0][0]
        shares.append(
            {"learner": method.learner, "ours": analysis.share_of_oracle(method), "plain EconML": plain}
        )
    times["plain EconML"] = perf_counter() - start
    if shutil.which("Rscript"):
        times["grf, five learners: one outcome and fold, times 25"] = 25 * grf_seconds(
            data, outcomes["separate"], fold
        )
    return times, pd.DataFrame(shares)


def grf_seconds(data: Simulation, outcome: Floats, fold: np.ndarray) -> float:
    table = data.experiment.covariates.assign(treated=data.experiment.treated * 1, outcome=outcome, fold=fold)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "data.csv", index=False)
        script = Path(__file__).with_name("peer_grf.R")
        return float(subprocess.run(["Rscript", script, path], capture_output=True, check=True).stdout)


def scale(pool: sc.WorkerPool) -> None:
    rows = {f"{size:,}": at_size(size, pool) for size in (100_000, 1_000_000)}
    show("Default analysis by customers (history as large)", pd.DataFrame(rows).T)


def at_size(customers: int, pool: sc.WorkerPool) -> dict[str, float]:
    data = sc.simulate("sparse", customers=customers, history_customers=customers)
    finished, peaks = threading.Event(), [0]

    def watch() -> None:
        while not finished.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peaks.append(sum(process.memory_info().rss for process in family))

    threading.Thread(target=watch).start()
    start = perf_counter()
    try:
        analysis = sc.analyze(data.experiment, data.history, executor=pool)
    finally:
        finished.set()
    elapsed, economics = perf_counter() - start, sc.Economics(30, 0.4, 3)
    return {
        "seconds": elapsed,
        "peak GB, with workers": max(peaks) / 1e9,
        "seconds for a margin change": seconds(
            lambda: (analysis.targets(economics), analysis.decide(economics).curve()), 5
        ),
        "share of the oracle's AUTOC": analysis.share_of_oracle() or 0.0,
    }


def main() -> None:
    parts = {"field-size": field_size, "scale": scale, "comparison": comparison}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    for part in parser.parse_args().parts:
        with sc.WorkerPool() as pool:
            # As in a running dashboard, the workers have done their imports.
            warm = sc.simulate()
            sc.analyze(warm.experiment, warm.history, sc.Settings(learner="causal-forest"), executor=pool)
            parts[part](pool)


if __name__ == "__main__":
    main()
