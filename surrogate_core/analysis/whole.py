"""Fit methods on the whole experiment, and put their output on the scale of the held-out predictions."""

import numpy as np

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.borrowing import with_borrowed
from surrogate_core.analysis.guardrails import risk_terms
from surrogate_core.analysis.held_out import matching_line
from surrogate_core.analysis.offers import compared_rows, fit_offers, joined, offer_studies
from surrogate_core.analysis.results import PROBE_ROWS
from surrogate_core.analysis.tasks import WHOLE_EXPERIMENT, Fitter, sorted_out
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.fitting import FoldNuisances
from surrogate_core.estimation.model import CateModel
from surrogate_core.estimation.programs.compiling import compiled
from surrogate_core.estimation.programs.program import Program
from surrogate_core.estimation.programs.terms import outputs_of, program
from surrogate_core.estimation.spending import Spending, SpendingModel
from surrogate_core.estimation.targeting import Calibration, TargetingModel
from surrogate_core.estimation.threads import one_thread


def whole_fits(fitter: Fitter) -> tuple[FoldNuisances, dict[Method, CateModel]]:
    [nuisances] = fitter.nuisances([WHOLE_EXPERIMENT])
    offers = fit_offers(fitter, offer_studies(fitter), [WHOLE_EXPERIMENT], [nuisances])
    models, _ = sorted_out(joined(offers) if offers else fitter.fits([WHOLE_EXPERIMENT], [nuisances]))
    return nuisances, {method: model for method, [model] in models.items()}


def models_of(fitter: Fitter, analysis: Analysis) -> list[TargetingModel]:
    """Return a model for each of the analysis' methods that can be fitted on the whole experiment."""
    study, experiment = fitter.study, fitter.experiment
    nuisances, models = whole_fits(fitter)
    known = {**(analysis.library.levels if analysis.library else {}), **study.encoder.levels}
    money = Recorded(margin_column=experiment.money.margin_column, cost_column=experiment.money.cost_column)
    found = []
    with one_thread():
        spent = Spending.of(experiment, study.order, study.panel.horizon)
        profiles = next(iter(models.values())).profiles(study.panel.features)
        arms = compared_rows(fitter) or [np.ones(len(study.panel), bool)]
        spending = [SpendingModel(profiles, spent, study.treated, rows) for rows in arms]
        risks = program([], risk_terms(fitter, offer_studies(fitter), analysis.guardrails), [])
        for method in (method for method in analysis.methods if method in models):
            own = compiled(study.encoder, models[method], *spending)
            own, lines = _matched(fitter, analysis, method, models[method], own, nuisances)
            posteriors = analysis.effect_evidence(method).posteriors(analysis.terms)
            calibrations = tuple(
                Calibration(*line, each.total.knots, each.total.mean)
                for line, each in zip(lines, posteriors, strict=True)
            )
            found.append(
                TargetingModel(
                    method,
                    nuisances.blend.t0,
                    study.panel.horizon,
                    fitter.settings.seed,
                    {name: each for name, each in known.items() if name in own.covariates | risks.covariates},
                    own,
                    experiment.direction,
                    money,
                    calibrations,
                    experiment.subscribers,
                    experiment.offers,
                    risks if risks.effects else None,
                )
            )
    fitter.runner.report(1, "Done")
    return found


def _matched(
    fitter: Fitter,
    analysis: Analysis,
    method: Method,
    model: CateModel,
    own: Program,
    nuisances: FoldNuisances,
) -> tuple[Program, list[tuple[float, float]]]:
    """Return a model's program with all that it borrows, and the lines from its effects to the held-out."""
    study, place, whole = fitter.study, analysis.methods.index(method), analysis.result(method)
    results = [each.results[place] for each in analysis.offers] or [whole]
    probe, rows = study.panel.features.take(slice(PROBE_ROWS)), study.order[:PROBE_ROWS]

    def lines_to(cate: CateModel, held_out: list[Floats]) -> list[tuple[float, float]]:
        predicted = cate.predict(cate.profiles(probe)).effects.T
        return [
            matching_line(one, other[rows].mean(), other[rows].std())
            for one, other in zip(predicted, held_out, strict=True)
        ]

    lines = lines_to(model, [each.own - each.shared * whole.own for each in results])
    shares = any(each.shared for each in results)
    if not shares and analysis.library is None:
        return own, lines
    scores, effects, spending = outputs_of(own)
    effects = [term * slope + intercept for term, (slope, intercept) in zip(effects, lines, strict=True)]
    if shares:
        [any_offer] = sorted_out(fitter.fits([WHOLE_EXPERIMENT], [nuisances]))[0][method]
        [(slope, intercept)] = lines_to(any_offer, [whole.own])
        common = outputs_of(compiled(study.encoder, any_offer))[1][0] * slope + intercept
        effects = [term + common * each.shared for term, each in zip(effects, results, strict=True)]
    for at, each in enumerate(results):
        if each.borrowed is not None and analysis.library is not None:
            scores[at] = effects[at] = with_borrowed(effects[at], each.borrowed, analysis.library)
    return program(scores, effects, spending), [(1.0, 0.0)] * len(effects)
