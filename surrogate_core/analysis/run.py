"""The entry points that fit models. Each takes the same three optional helpers.

`executor` runs the tasks: a `WorkerPool`, or Dask's `client.get_executor()`; without one they run here.
`cache` keeps finished work between calls. `progress` is told how far the work is.
"""

from concurrent.futures import Executor
from statistics import median_low
from typing import Any

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner, Task
from surrogate_core.analysis.held_out import alike, first_fold, join
from surrogate_core.analysis.offers import (
    check_offers,
    compared_rows,
    fit_offers,
    joined,
    measure_offers,
    offer_results,
    offer_studies,
    refusals,
)
from surrogate_core.analysis.results import Failure, OfferResults, Outliers
from surrogate_core.analysis.tasks import WHOLE_EXPERIMENT, Fitter, Split
from surrogate_core.checks.context import Context
from surrogate_core.checks.suite import design_checks, run_checks
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.fitting import FoldNuisances, Refusal
from surrogate_core.estimation.folds import held_out_sets
from surrogate_core.estimation.measuring import measure
from surrogate_core.estimation.programs.compiling import compiled
from surrogate_core.estimation.results import Scored, Window
from surrogate_core.estimation.spending import Spending, SpendingModel
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.estimation.threads import one_thread
from surrogate_core.inference.dr_scores import DRScores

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
    runner = Runner(executor, cache or Cache(0), progress)
    return cross_fit(Fitter.start(experiment, history, settings, runner), experiment, history, checks)


def cross_fit(fitter: Fitter, given: Experiment, history: History | None, checks: bool) -> Analysis:
    study, settings, experiment = fitter.study, fitter.settings, fitter.experiment
    held_out = held_out_sets(study.treated, study.cluster, settings.splits, settings.seed)
    splits = [Split((settings.splits is None, place), rows) for place, rows in enumerate(held_out)]
    studies, by_fold = offer_studies(fitter), fitter.nuisances(splits)
    fits, offers = fitter.fits(splits, by_fold), fit_offers(fitter, studies, splits, by_fold)
    predictions, failures = _sorted_out(fits | refusals(offers))

    t0 = median_low(nuisances.blend.t0 for nuisances in by_fold)
    context = Context(
        t0,
        settings.t0 == "auto",
        next(iter(predictions)) == Method(),
        experiment.propensity is not None,
        history is not None and history.derived,
        settings.seed,
        experiment.period_noun,
    )
    checking = Task((fitter.key, "checks", context), lambda: (run_checks, study, context))
    last = [_measuring(fitter), *([checking] if checks and not offers else [])]
    dr_scores, *checked = fitter.run(last, "Checking the results", (0.85, 1))
    if checks and offers:
        checked = [check_offers(fitter, studies, context)]
    # These decide whether there is a verdict, and for whom, so they are always made.
    findings = design_checks(given, fitter.outliers, settings.outliers == "exclude", study.depth)
    fold, direction = first_fold(held_out, len(experiment)), experiment.direction
    results = [
        join(method, each, held_out, study, fold.max() + 1, direction) for method, each in predictions.items()
    ]
    if not study.encoder.covariates:
        results = [alike(result, dr_scores.effect.mean().estimate, direction) for result in results]
    by_offer = offer_results(fitter, studies, offers, list(predictions), held_out, fold.max() + 1)
    fitter.runner.report(1, "Done")
    return Analysis(
        experiment,
        None if study.history is None else history,
        settings,
        t0,
        _mean_windows(by_fold),
        dr_scores,
        study.restore(fold),
        study.restore(np.arange(len(experiment))),
        tuple(dict.fromkeys(study.encoder.covariates)),
        tuple(results),
        failures,
        findings + (checked[0] if checks else ()),
        Outliers(given.ids[fitter.outliers], fitter.outliers) if len(experiment) < len(given) else None,
        offers=by_offer,
    )


def fit(
    experiment: Experiment,
    history: History | None = None,
    settings: Settings = DEFAULTS,
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> TargetingModel:
    """Fit the first method that succeeds on the whole experiment."""
    runner, errors = Runner(executor, cache or Cache(), progress), []
    for method in settings.methods:
        try:
            return _models(experiment, history, settings.only(method), runner)[0]
        except MethodError as error:
            errors.append(str(error))
    raise MethodError(" ".join(dict.fromkeys(errors)))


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
    models = _models(experiment, history, settings, Runner(executor, cache or Cache(0), progress))
    return {model.method: model.predict(customers) for model in models}


def _models(
    experiment: Experiment, history: History | None, settings: Settings, runner: Runner
) -> list[TargetingModel]:
    fitter = Fitter.start(experiment, history, settings, runner)
    study, [nuisances] = fitter.study, fitter.nuisances([WHOLE_EXPERIMENT])
    offers = fit_offers(fitter, offer_studies(fitter), [WHOLE_EXPERIMENT], [nuisances])
    models, _ = _sorted_out(joined(offers) if offers else fitter.fits([WHOLE_EXPERIMENT], [nuisances]))
    [(_, [first]), *_] = models.items()
    with one_thread():
        spent = Spending.of(fitter.experiment, study.order, study.panel.horizon)
        profiles, arms = (
            first.profiles(study.panel.features),
            compared_rows(fitter) or [np.ones(len(study.panel), bool)],
        )
        spending = [SpendingModel(profiles, spent, study.treated, settings.seed, rows) for rows in arms]
    programs = {method: compiled(study.encoder, cate, *spending) for method, [cate] in models.items()}
    runner.report(1, "Done")
    return [
        TargetingModel(
            method,
            nuisances.blend.t0,
            study.panel.horizon,
            settings.seed,
            {name: levels for name, levels in study.encoder.levels.items() if name in program.covariates},
            program,
            experiment.direction,
            Recorded(margin_column=experiment.money.margin_column, cost_column=experiment.money.cost_column),
            subscribers=experiment.subscribers,
            offers=experiment.offers,
        )
        for method, program in programs.items()
    ]


def measure_experiment(
    experiment: Experiment, history: History | None, settings: Settings
) -> tuple[DRScores, Ints, tuple[OfferResults, ...]]:
    """The scores of all but the outliers, the rows of those, and the scores of each of several offers."""
    fitter = Fitter.start(experiment, history, settings, Runner(None, Cache(0), None))
    return (
        fitter.run([_measuring(fitter)], "Measuring", (0, 1))[0],
        fitter.outliers,
        measure_offers(fitter, offer_studies(fitter)),
    )


def _measuring(fitter: Fitter) -> Task:
    return Task(
        (fitter.key, "dr_scores"),
        lambda: (
            measure,
            fitter.study,
            Spending.of(fitter.experiment, fitter.study.order, fitter.study.panel.horizon),
            fitter.settings.seed,
        ),
    )


def _sorted_out(
    outcomes: dict[Method, list[Any] | Refusal],
) -> tuple[dict[Method, list[Any]], tuple[Failure, ...]]:
    failures = tuple(
        Failure(method, each.reason) for method, each in outcomes.items() if isinstance(each, Refusal)
    )
    if len(failures) == len(outcomes):
        raise MethodError(" ".join(dict.fromkeys(failure.reason for failure in failures)))
    return {method: each for method, each in outcomes.items() if isinstance(each, list)}, failures


def _mean_windows(by_fold: list[FoldNuisances]) -> tuple[Window, ...]:
    weights: dict[tuple[int, float], float] = {}
    for window in (window for nuisances in by_fold for window in nuisances.blend.windows):
        choice = window.t0, window.forecast_share
        weights[choice] = weights.get(choice, 0.0) + window.weight / len(by_fold)
    return tuple(Window(*choice, weight) for choice, weight in weights.items())
