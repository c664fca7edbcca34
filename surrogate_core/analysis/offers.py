"""Fit, measure and check each of several offers. For a two-arm test, every list here is empty."""

from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from surrogate_core.analysis.execution import Task
from surrogate_core.analysis.results import OfferResults
from surrogate_core.analysis.tasks import Fitter, Split
from surrogate_core.checks.context import Context
from surrogate_core.checks.offers import gravest
from surrogate_core.checks.suite import run_checks
from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Finding
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.fitting import FoldNuisances, Refusal
from surrogate_core.estimation.measuring import measure
from surrogate_core.estimation.offers import among, offer_study, spending_by_offer
from surrogate_core.estimation.spending import Spending
from surrogate_core.estimation.study import Study

Fits: TypeAlias = dict[Method, Any]
"""For each method, a list with an entry for each split, or a refusal."""


def compared_rows(fitter: Fitter) -> list[Flags]:
    """Each offer's customers and the controls, in the study's order."""
    experiment = fitter.experiment
    return [experiment.compared(place)[fitter.study.order] for place in range(len(experiment.offers))]


def offer_studies(fitter: Fitter) -> list[Study]:
    study, experiment, seed = fitter.study, fitter.experiment, fitter.settings.seed
    calls = [(offer_study, study, experiment, place, seed) for place in range(len(experiment.offers))]
    return _each(fitter, "study", calls, (0.1, 0.1))


def fit_offers(
    fitter: Fitter, studies: list[Study], splits: list[Split], by_fold: list[FoldNuisances]
) -> list[Fits]:
    """Each offer's models learn from its two arms, and predict for the held-out customers of all."""
    fits = []
    for place, (rows, own) in enumerate(zip(compared_rows(fitter), studies, strict=True)):
        propensity = fitter.study.propensity.copy()
        propensity[rows] = own.propensity
        study = replace(fitter.study, propensity=propensity)
        nuisances = [
            among(each, np.delete(rows, split.held_out)) for split, each in zip(splits, by_fold, strict=True)
        ]
        fits.append(replace(fitter, study=study, key=(fitter.key, place)).fits(splits, nuisances))
    return fits


def refusals(offers: list[Fits]) -> Fits:
    """A method needs a result for every offer."""
    return {method: fit for fits in offers for method, fit in fits.items() if isinstance(fit, Refusal)}


def joined(offers: list[Fits]) -> Fits:
    """The whole test's models, as one with a column for each offer."""
    failed = refusals(offers)
    return {
        method: failed.get(method)
        or [replace(first[0], offers=tuple(each[method][0].offers[0] for each in offers))]
        for method, first in offers[0].items()
    }


def measuring_call(study: Study, experiment: Experiment) -> tuple[Any, ...]:
    """Return the function and arguments that give a two-arm test's DR scores."""
    return measure, study, Spending.of(experiment, study.order, study.panel.horizon), experiment.metrics


def measure_offers(fitter: Fitter, studies: list[Study]) -> tuple[OfferResults, ...]:
    """Return each offer's DR scores and spending, without any method's results."""
    if not studies:
        return ()
    study, experiment = fitter.study, fitter.experiment
    horizon = study.panel.horizon
    calls = [measuring_call(own, experiment.with_offer(place)) for place, own in enumerate(studies)]
    calls.append(
        (spending_by_offer, study, Spending.of(experiment, study.order, horizon), compared_rows(fitter))
    )
    *scores, spending = _each(fitter, "dr_scores", calls)
    return tuple(
        OfferResults(replace(each, spending=spent[experiment.compared(place)]), (), spent)
        for place, (each, spent) in enumerate(zip(scores, spending, strict=True))
    )


def check_offers(fitter: Fitter, studies: list[Study], context: Context) -> tuple[Finding, ...]:
    by_offer = _each(fitter, ("checks", context), [(run_checks, own, context) for own in studies])
    return tuple(gravest(findings, fitter.experiment.offers) for findings in zip(*by_offer, strict=True))


def _each(
    fitter: Fitter, name: object, calls: list[tuple[Any, ...]], span: tuple[float, float] = (0.9, 1)
) -> list[Any]:
    tasks = [Task((fitter.key, name, place), partial(tuple, call)) for place, call in enumerate(calls)]
    return fitter.run(tasks, "Measuring each offer", span) if tasks else []
