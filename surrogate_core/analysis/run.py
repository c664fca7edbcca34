"""The entry points that fit models. Each takes the same three optional helpers.

`executor` runs the tasks: a `WorkerPool`, or Dask's `client.get_executor()`; without one they run here.
`cache` keeps finished work between calls. `progress` is told how far the work is.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from statistics import median_low

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.borrowing import Past, library_for, with_library
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner, Task
from surrogate_core.analysis.guardrails import fit_guardrails
from surrogate_core.analysis.held_out import first_fold, join
from surrogate_core.analysis.offers import (
    Fits,
    check_offers,
    fit_offers,
    measure_offers,
    measuring_call,
    offer_studies,
    refusals,
)
from surrogate_core.analysis.results import MethodResult, OfferResults, Outliers
from surrogate_core.analysis.sharing import with_shared_ranking
from surrogate_core.analysis.tasks import Fitter, Split, sorted_out
from surrogate_core.analysis.whole import models_of, whole_fits
from surrogate_core.checks.context import Context
from surrogate_core.checks.past import admitted, controls_as_history
from surrogate_core.checks.post_treatment import post_treatment
from surrogate_core.checks.suite import design_checks, run_checks
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Method, Settings
from surrogate_core.estimation.coverage import choose_horizon
from surrogate_core.estimation.fitting import FoldNuisances
from surrogate_core.estimation.folds import further_folds, held_out_sets
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.results import Scored, Window
from surrogate_core.estimation.study import Study
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.estimation.threads import one_thread
from surrogate_core.inference.prior import DEFAULT_PRIOR, EffectPrior
from surrogate_core.inference.scores import DRScores

DEFAULTS = Settings()


def analyze(
    experiment: Experiment,
    history: History | None = None,
    settings: Settings = DEFAULTS,
    *,
    past: Past = (),
    prior: EffectPrior = DEFAULT_PRIOR,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
    checks: bool = True,
) -> Analysis:
    """Fit every method on shared folds and score each customer while held out.

    `past` holds finished campaigns, or the `library` that an earlier analysis learned from them.
    """
    history, past = _with_past(experiment, history, settings, past)
    fitter = Fitter.start(experiment, history, settings, Runner(executor, cache or Cache(0), progress))
    return cross_fit(fitter, experiment, history, prior, checks, past)


def _with_past(
    experiment: Experiment, history: History | None, settings: Settings, past: Past
) -> tuple[History | None, Past]:
    """Return the history, for which past controls may stand in, and the past campaigns as they are used."""
    if isinstance(past, Library) or not past:
        return history, past
    horizon = settings.horizon if history is None else choose_horizon(experiment, history, settings.horizon)
    past = admitted(experiment, past, horizon)
    return history or controls_as_history(past, horizon), past


def cross_fit(
    fitter: Fitter,
    given: Experiment,
    history: History | None,
    prior: EffectPrior,
    checks: bool,
    past: Past = (),
) -> Analysis:
    """Return the analysis of the fitter's study. `given` is the experiment with any outliers still in it."""
    study, settings, experiment = fitter.study, fitter.settings, fitter.experiment
    library = library_for(fitter, past)
    held_out, studies = (
        held_out_sets(study.treated, study.cluster, settings.splits, settings.seed),
        offer_studies(fitter),
    )
    # Only the default method is quick enough to be fitted on further deals.
    steadied = settings.splits is None and Method() in settings.methods
    further = further_folds(study.treated, study.cluster, settings.seed) if steadied else []
    first = len(held_out) / (len(held_out) + len(further))
    by_fold, fits = _fit_splits(_during(fitter, 0, first), studies, held_out, settings.splits is None)
    succeeded, failures = sorted_out(fits[0] | refusals(fits[1:]))
    more = []
    if further and Method() in succeeded:
        alone = replace(_during(fitter, 0.85 * first, 0.85), settings=settings.only(Method()))
        more = _fit_splits(alone, studies, further, "further")[1]

    t0 = median_low(nuisances.blend.t0 for nuisances in by_fold)
    windows = {RECOMMENDED: median_low(each.blend.median for each in by_fold), LONG_TERM: study.depth}
    signal_share = float(np.mean([each.signal_share for each in by_fold]))

    def results(place: int) -> tuple[MethodResult, ...]:
        """Place 0 is the whole test, and each offer follows."""
        found = []
        for method in succeeded:
            predictions, rows = fits[place][method], held_out
            if more and isinstance(extra := more[place].get(method), list):
                predictions, rows = predictions + extra, rows + further
            window = windows.get(method.imputation, t0)
            result = join(method, predictions, rows, study, experiment.direction, window)
            found.append(replace(result, signal_share=signal_share * (method.imputation == RECOMMENDED)))
        return tuple(found)

    context = Context(
        t0,
        settings.t0 == "auto",
        next(iter(succeeded)) == Method(),
        experiment.propensity is not None,
        history is not None and history.derived,
        settings.seed,
        experiment.period_noun,
    )
    checking = Task((fitter.key, "checks", context), lambda: (run_checks, study, context))
    last = [_measuring(fitter), *([checking] if checks and not studies else [])]
    dr_scores, *checked = fitter.run(last, "Checking the results", (0.85, 1))
    if checks and studies:
        checked = [check_offers(fitter, studies, context)]
    # These decide whether there is a verdict, and for whom, so they are always made.
    findings = design_checks(given, fitter.outliers, settings.outliers == "exclude", study.depth)
    offers = [
        replace(each, results=results(at)) for at, each in enumerate(measure_offers(fitter, studies), 1)
    ]
    used = set(study.encoder.covariates)
    analysis = Analysis(
        experiment,
        None if study.history is None else history,
        settings,
        t0,
        _mean_windows(by_fold),
        dr_scores,
        study.restore(first_fold(held_out, len(experiment))),
        study.restore(np.arange(len(experiment))),
        tuple(name for name in experiment.covariates if name in used),
        results(0),
        failures,
        findings + ((post_treatment(study, experiment), *checked[0]) if checks else ()),
        Outliers(given.ids[fitter.outliers], fitter.outliers) if len(experiment) < len(given) else None,
        offers=tuple(offers),
        prior=prior,
        guardrails=fit_guardrails(fitter, studies),
    )
    with one_thread():
        analysis = with_shared_ranking(analysis)
        analysis = analysis if library is None else with_library(analysis, library)
    fitter.runner.report(1, "Done")
    return analysis


def fit(
    experiment: Experiment,
    history: History | None = None,
    settings: Settings = DEFAULTS,
    *,
    past: Past = (),
    prior: EffectPrior = DEFAULT_PRIOR,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> TargetingModel:
    """Fit the first method that succeeds on the whole experiment, with its held-out posterior's effects."""
    runner, errors = Runner(executor, cache or Cache(), progress), []
    for method in settings.methods:
        try:
            return _fit_all(experiment, history, settings.only(method), past, prior, runner)[0]
        except MethodError as error:
            errors.append(str(error))
    raise MethodError(" ".join(dict.fromkeys(errors)))


def score_customers(
    experiment: Experiment,
    history: History | None,
    customers: Customers,
    settings: Settings = DEFAULTS,
    *,
    past: Past = (),
    prior: EffectPrior = DEFAULT_PRIOR,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> dict[Method, Scored]:
    """Fit each method on the whole experiment and score other customers. A method that fails is left out."""
    models = _fit_all(
        experiment, history, settings, past, prior, Runner(executor, cache or Cache(0), progress)
    )
    return {model.method: model.predict(customers) for model in models}


def model_for(analysis: Analysis, runner: Runner) -> TargetingModel:
    """Fit the method that gives an analysis its verdict on the whole experiment."""
    settings = analysis.settings.only(analysis.methods[0])
    return models_of(Fitter.start(analysis.experiment, analysis.history, settings, runner), analysis)[0]


def rank_customers(experiment: Experiment, history: History, settings: Settings, others: Customers) -> Floats:
    """Return the first method's raw scores for other customers, without the folds that effects need."""
    fitter = Fitter.start(experiment, history, settings, Runner(None, Cache(0), None))
    model = next(iter(whole_fits(fitter)[1].values()))
    with one_thread():
        return model.predict(model.profiles(fitter.study.encoder.encode(others.covariates))).score


def measure_experiment(
    experiment: Experiment, history: History | None, settings: Settings
) -> tuple[DRScores, Ints, tuple[OfferResults, ...]]:
    """Return the scores of all but the outliers, the rows of those, and any offers' own scores."""
    fitter = Fitter.start(experiment, history, settings, Runner(None, Cache(0), None))
    return (
        fitter.run([_measuring(fitter)], "Measuring", (0, 1))[0],
        fitter.outliers,
        measure_offers(fitter, offer_studies(fitter)),
    )


def _during(fitter: Fitter, start: float, end: float) -> Fitter:
    return replace(fitter, runner=fitter.runner.during(start, end))


def _fit_splits(
    fitter: Fitter, studies: list[Study], held_out: Sequence[Ints], name: object
) -> tuple[list[FoldNuisances], list[Fits]]:
    """Return each split's nuisances, and the fits of the whole test and then of each offer."""
    splits = [Split((name, place), rows) for place, rows in enumerate(held_out)]
    by_fold = fitter.nuisances(splits)
    return by_fold, [fitter.fits(splits, by_fold), *fit_offers(fitter, studies, splits, by_fold)]


def _fit_all(
    experiment: Experiment,
    history: History | None,
    settings: Settings,
    past: Past,
    prior: EffectPrior,
    runner: Runner,
) -> list[TargetingModel]:
    history, past = _with_past(experiment, history, settings, past)
    fitter = Fitter.start(experiment, history, settings, runner)
    analysis = cross_fit(_during(fitter, 0, 0.8), experiment, history, prior, False, past)
    return models_of(_during(fitter, 0.8, 1), analysis)


def _measuring(fitter: Fitter) -> Task:
    return Task(
        (fitter.key, "dr_scores"),
        lambda: measuring_call(fitter.study, fitter.experiment),
    )


def _mean_windows(by_fold: list[FoldNuisances]) -> tuple[Window, ...]:
    weights: dict[tuple[int, float], float] = {}
    for window in (window for nuisances in by_fold for window in nuisances.blend.windows):
        choice = window.t0, window.forecast_share
        weights[choice] = weights.get(choice, 0.0) + window.weight / len(by_fold)
    return tuple(Window(*choice, weight) for choice, weight in weights.items())
