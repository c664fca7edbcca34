"""The entry points that fit models. Each takes the same three optional helpers.

`executor` runs the tasks: a `WorkerPool`, or Dask's `client.get_executor()`; without one they run here.
`cache` keeps finished work between calls. `progress` is told how far the work is.
"""

from concurrent.futures import Executor
from dataclasses import replace
from hashlib import sha256
from statistics import median_low

import numpy as np

from surrogate_core.analysis import Analysis
from surrogate_core.checks.suite import run_checks
from surrogate_core.data.cohorts import Customers, Experiment, History
from surrogate_core.data.covariates import match_customers
from surrogate_core.errors import InputError, MethodError
from surrogate_core.evaluation.yardstick import Yardstick
from surrogate_core.pipeline.cache import Cache
from surrogate_core.pipeline.cells import Briefing, Cell, Refusal
from surrogate_core.pipeline.execution import Progress, Runner, Task
from surrogate_core.pipeline.fitting import Fitter, Split
from surrogate_core.pipeline.folds import held_out_sets, shuffled_order
from surrogate_core.pipeline.held_out import first_fold, join
from surrogate_core.pipeline.measuring import expected_coupons, measure
from surrogate_core.results import PROBE_ROWS, Failure, Scored, Window
from surrogate_core.settings import Method, Settings

DEFAULTS = Settings()


def analyze(
    experiment: Experiment,
    history: History | None = None,
    settings: Settings = DEFAULTS,
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
    checks: bool = True,
) -> Analysis:
    """Fit every method on shared folds and score each customer while held out."""
    fitter = Fitter.start(experiment, history, settings, Runner(executor, cache or Cache(0), progress))
    study = fitter.study
    held_out = held_out_sets(study.treated, settings.splits, settings.seed)
    probe = study.panel.features.take(slice(PROBE_ROWS))
    splits = [Split((settings.splits is None, place), rows, probe) for place, rows in enumerate(held_out)]
    briefings = fitter.briefings(splits)
    cells, failures = _sorted_out(fitter.cells(splits, briefings))

    t0 = median_low(briefing.blend.t0 for briefing in briefings)
    how = (t0, settings.t0 == "auto", experiment.propensity is not None, settings.seed)
    checking = Task((fitter.key, "checks", how), lambda: (run_checks, study, *how))
    last = [_measuring(fitter, experiment), *([checking] if checks else [])]
    yardstick, *findings = fitter.run(last, "Checking the results", (0.85, 1))
    fold = first_fold(held_out, len(experiment))
    results = tuple(join(method, each, held_out, study, fold.max() + 1) for method, each in cells.items())
    fitter.runner.report(1, "Done")
    return Analysis(
        experiment,
        history,
        settings,
        t0,
        _mean_windows(briefings),
        yardstick,
        study.restore(fold),
        study.restore(np.arange(len(experiment))),
        tuple(dict.fromkeys(study.encoder.covariates)),
        results,
        failures,
        findings[0] if checks else (),
    )


def score_customers(
    experiment: Experiment,
    history: History | None,
    customers: Customers,
    settings: Settings = DEFAULTS,
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> dict[Method, Scored]:
    """Fit each method on the whole experiment and score other customers. A method that fails is left out."""
    if not len(customers):
        raise InputError("The file to be scored has no customers.")
    fitter = Fitter.start(experiment, history, settings, Runner(executor, cache or Cache(0), progress))
    used = replace(experiment, covariates=experiment.covariates.drop(columns=list(fitter.study.set_aside)))
    features = fitter.study.encoder.encode(match_customers(customers, used).covariates)
    split = Split(sha256(features.values.tobytes()).hexdigest(), np.array([], dtype=int), features)
    cells, _ = _sorted_out(fitter.cells([split], fitter.briefings([split])))
    coupons = None
    if (redeemed := experiment.coupons_used) is not None:
        task = Task(
            (fitter.key, split.key),
            lambda: (expected_coupons, fitter.study, redeemed, features, settings.seed),
        )
        [coupons] = fitter.run([task], "Predicting coupon use", (0.85, 1))
    lottery = np.argsort(
        shuffled_order(customers.covariates.iloc[:, :0], [customers.ids.astype(str)], settings.seed)
    )
    fitter.runner.report(1, "Done")
    return {
        method: Scored(method, customers.ids, cell.score, cell.effect, coupons, lottery)
        for method, [cell] in cells.items()
    }


def measure_experiment(experiment: Experiment, history: History | None, settings: Settings) -> Yardstick:
    fitter = Fitter.start(experiment, history, settings, Runner(None, Cache(0), None))
    return fitter.run([_measuring(fitter, experiment)], "Measuring", (0, 1))[0]


def _measuring(fitter: Fitter, experiment: Experiment) -> Task:
    return Task(
        (fitter.key, "yardstick"),
        lambda: (measure, fitter.study, experiment.coupons_used, fitter.settings.seed),
    )


def _sorted_out(
    outcomes: dict[Method, list[Cell] | Refusal],
) -> tuple[dict[Method, list[Cell]], tuple[Failure, ...]]:
    failures = tuple(
        Failure(method, each.reason) for method, each in outcomes.items() if isinstance(each, Refusal)
    )
    if len(failures) == len(outcomes):
        raise MethodError(" ".join(dict.fromkeys(failure.reason for failure in failures)))
    return {method: each for method, each in outcomes.items() if isinstance(each, list)}, failures


def _mean_windows(briefings: list[Briefing]) -> tuple[Window, ...]:
    weights: dict[tuple[int, float], float] = {}
    for window in (window for briefing in briefings for window in briefing.blend.windows):
        choice = window.t0, window.forecast_share
        weights[choice] = weights.get(choice, 0.0) + window.weight / len(briefings)
    return tuple(Window(*choice, weight) for choice, weight in weights.items())
