"""Fit each guardrail's model on the test's folds, and on the whole test for other customers."""

from functools import partial

import numpy as np

from surrogate_core.analysis.execution import Task
from surrogate_core.analysis.held_out import join, matching_line
from surrogate_core.analysis.offers import compared_rows
from surrogate_core.analysis.results import PROBE_ROWS, GuardrailResult
from surrogate_core.analysis.tasks import Fitter
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.programs.compiling import compiled
from surrogate_core.estimation.programs.terms import ONE, Term, outputs_of
from surrogate_core.estimation.results import Predictions
from surrogate_core.estimation.risks import Arms, fit_risks, held_out_risks
from surrogate_core.estimation.study import Study


def fit_guardrails(fitter: Fitter, studies: list[Study]) -> tuple[GuardrailResult, ...]:
    """Return the held-out predictions of each guardrail. `studies` are those of any several offers."""
    study, names, arms = fitter.study, fitter.experiment.guardrails, _arms(fitter, studies)
    held_out: list[Ints] = [np.flatnonzero(study.fold == label) for label in np.unique(study.fold)]
    shared = held_out_risks, study.panel.features, study.treated, arms
    tasks = [
        Task(
            (fitter.key, "risks", name),
            partial(tuple, (*shared, _events(fitter, name), held_out, PROBE_ROWS)),
        )
        for name in names
    ]
    found = []
    for by_fold in fitter.run(tasks, "Learning who is put off", (0.85, 0.85)) if tasks else ():
        risks, instability = np.zeros((len(study.panel), len(arms))), [0.0] * len(arms)
        for place in range(len(arms) if by_fold else 0):
            own = [Predictions(each.scores[:, [place]], each.effects[:, [place]]) for each in by_fold]
            result = join(Method(), own, held_out, study, 1, 1)
            risks[:, place], instability[place] = result.predictions, result.instability
        found.append(GuardrailResult(risks, tuple(instability)))
    return tuple(found)


def risk_terms(fitter: Fitter, studies: list[Study], results: tuple[GuardrailResult, ...]) -> list[Term]:
    """Return the whole test's model of each guardrail and offer, on the scale of the held-out `results`."""
    study, found = fitter.study, []
    probe = study.panel.features.take(slice(PROBE_ROWS))
    for name, result in zip(fitter.experiment.guardrails, results, strict=True):
        held_out = result.risks[study.order[:PROBE_ROWS]].T
        if not held_out.any():
            found += [ONE * 0] * len(held_out)
            continue
        model = fit_risks(study.panel.features, study.treated, _arms(fitter, studies), _events(fitter, name))
        terms, predicted = outputs_of(compiled(study.encoder, model))[1], model.predict(model.profiles(probe))
        for term, own, each in zip(terms, predicted.effects.T, held_out, strict=True):
            slope, intercept = matching_line(own, each.mean(), each.std())
            found.append(term * slope + intercept)
    return found


def _events(fitter: Fitter, name: str) -> Floats:
    return np.asarray(fitter.experiment.metrics[name], float)[fitter.study.order]


def _arms(fitter: Fitter, studies: list[Study]) -> Arms:
    study, found = fitter.study, []
    for rows, own in zip(compared_rows(fitter), studies, strict=True):
        chance = study.propensity.copy()
        chance[rows] = own.propensity
        found.append((rows, chance))
    return found or [(np.ones(len(study.panel), bool), study.propensity)]
