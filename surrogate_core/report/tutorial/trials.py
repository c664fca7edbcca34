"""One simulated campaign, ranked from the long-term total and from an early proxy, against the truth."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.inference.ranking import QUINTILES, Ranking, group_means

SCENARIO = "paper"
HORIZON = 10
T0 = 3
USUAL_SIZE = 1000
SIZES = (500, USUAL_SIZE, 2000, 4000, 8000)
SEEDS = range(6)
# One learner for both, so that only the outcome it learns from differs.
PROXY = Method("separate", "causal-forest")
LONG_TERM = Method("long-term", PROXY.learner)


@dataclass(frozen=True)
class Draw:
    customers: int
    seed: int


@dataclass(frozen=True, eq=False)
class Ranked:
    """How one ranking fares against the true effects."""

    true_by_fifth: Floats
    top_fifth_found: float
    """The share of the true top fifth that the ranking puts in its own top fifth."""
    share_of_best: float
    """Its true AUTOC over the best possible."""


@dataclass(frozen=True, eq=False)
class Replication:
    design: Draw
    best_by_fifth: Floats
    proxy: Ranked
    long_term: Ranked


def designs(*sizes: int) -> list[Draw]:
    return [Draw(size, seed) for size in sizes for seed in SEEDS]


def run_trial(
    design: Draw, executor: Executor | None = None, progress: Progress | None = None
) -> Replication:
    from surrogate_core.analysis.run import analyze
    from surrogate_core.simulation.campaigns import simulate

    drawn = simulate(SCENARIO, customers=design.customers, horizon=HORIZON, seed=design.seed)
    settings = Settings((PROXY.imputation, LONG_TERM.imputation), PROXY.learner, T0, seed=design.seed)
    analysis = analyze(
        drawn.experiment, drawn.history, settings, executor=executor, progress=progress, checks=False
    )
    return judged(analysis, PROXY)


def judged(analysis: Analysis, proxy: Method) -> Replication:
    """Set the ranking by `proxy`, and the same learner's by the long term, against the known truth."""
    truth = np.asarray(analysis.experiment.true_effect)
    best, methods = Ranking(truth), (proxy, Method(LONG_TERM.imputation, proxy.learner))
    rankings = (_judge(analysis, method, truth, best) for method in methods)
    design = Draw(len(truth), analysis.settings.seed)
    return Replication(design, group_means(truth, best.quintiles())[0], *rankings)


def _judge(analysis: Analysis, method: Method, truth: Floats, best: Ranking) -> Ranked:
    true_top = best.top(1 / QUINTILES)
    found = analysis.result(method).ranking.top(1 / QUINTILES) @ true_top / true_top.sum()
    by_fifth = analysis.gates(method)["true"].to_numpy()
    return Ranked(by_fifth, float(found), analysis.share_of_oracle(method) or 0.0)
