"""What the parts of a saved project must agree on. A format checks each part only on its own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.settings import LEARNERS
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.results import Scored
from surrogate_core.inference.segments import MOST_SEGMENTS
from surrogate_core.project.exclusions import REASONS
from surrogate_core.project.formats.model_checks import check_steps
from surrogate_core.project.formats.schema import LARGEST
from surrogate_core.project.project import Project
from surrogate_core.readers.contacts import CONTACT_COLUMNS


def check_consistent(project: Project) -> None:
    """Raises ValueError. Each condition is tried only once those before it hold."""
    if not all(_conditions(project)):
        raise ValueError("the parts of the project do not agree")


def _conditions(project: Project) -> Iterator[bool]:
    yield from _cohorts(project.campaign.experiment, project.campaign.history)
    yield _same_rows(
        project.campaign.experiment, project.campaign.experiment.design, project.campaign.experiment.money
    )
    yield project.campaign.choices.roles.period is None or bool(project.campaign.choices.roles.outcomes)
    for segments in project.campaign.segments:
        yield _same_rows(project.campaign.experiment, segments)
        yield 0 <= segments.codes.min() <= segments.codes.max() < len(segments.labels) <= MOST_SEGMENTS + 1
    for analysis in filter(None, [project.analysis, *project.sweep]):
        yield from _analysis(analysis)
    if isinstance(project.past, Library):
        yield from _library(project.past, project.campaign.experiment)
    else:
        yield from _cohorts(*project.past)
    for send in project.sends:
        yield from _cohorts(send.campaign.experiment if send.campaign else None)
        yield send.traits is None or send.traits["customer_id"].is_unique
    lists = [(project.customers, project.scored), *((each.customers, each.scored) for each in project.lists)]
    for customers, scored in lists:
        yield from _cohorts(customers)
        if scored is not None:
            yield from _scored(customers, scored, project.analysis)
    yield _same_rows(project.exported) and _same_rows(project.exported and project.exported.inherited)
    if project.exported and (reasons := project.exported.reasons) is not None:
        yield 0 <= reasons.min() <= reasons.max() <= len(REASONS)
    for each in project.skipped:
        yield [*each.entries.columns] == ["row", "value"] and each.entries["row"].dtype.kind == "i"
        yield bool(each.entries["row"].between(0, 2**27).all()) and each.entries["value"].dtype == "str"
    yield project.contacts is None or (*project.contacts.columns,) == CONTACT_COLUMNS
    if project.exported and (effects := project.exported.effects) is not None:
        yield effects.shape[1] == (len(project.campaign.experiment.offers) or 1) and _usable(project.exported)
    if project.exported and (offer := project.exported.offer) is not None:
        yield 0 <= offer.min() <= offer.max() < len(project.campaign.experiment.offers)


def _library(library: Library, experiment: Experiment) -> Iterator[bool]:
    check_steps(library.program)
    with np.errstate(all="ignore"):
        terms, baseline = library.terms(experiment.covariates[:2])
    lessons, blocks = library.lessons, len(library.lessons.grid.edges) - 1
    yield bool(library.names and lessons.kinds) and bool(np.isfinite(np.c_[terms, baseline]).all())
    yield _usable(lessons.grid) and bool((lessons.grid.usual > 0).all() and lessons.grid.spreading.any())
    yield min(lessons.dud, lessons.novelty, *(each.chance for each in lessons.kinds)) >= 0
    for each in lessons.kinds:
        yield _usable(each) and {*each.members} <= {*library.names}
        yield each.mean.shape == (terms.shape[1], blocks) and each.covariance.shape == (each.mean.size,) * 2
    yield all(_usable(each) and each.name in library.names for each in library.replays)


def _scored(customers: Customers | None, scored: Scored, analysis: Analysis | None) -> Iterator[bool]:
    yield _same_rows(scored) and len(scored.ids) > 0 and _usable(scored)
    yield customers is None or len(customers) == len(scored.ids)
    yield (
        scored.scores.shape == scored.effects.shape == scored.predictions.shape
        and scored.effects.shape[1] > 0
    )
    if analysis is not None:
        own, theirs = (
            None if each is None else each.shape[1] for each in (analysis.dr_scores.spending, scored.spending)
        )
        offers = len(analysis.offers) or 1
        yield (own and own * offers) == theirs and _same_rows(scored, scored.money)
        yield scored.effects.shape[1] == offers
        yield (0 if scored.risks is None else scored.risks.shape[1]) == offers * len(analysis.guardrails)


def _cohorts(*cohorts: Experiment | History | Customers | None) -> Iterator[bool]:
    for cohort in (each for each in cohorts if each is not None):
        yield _same_rows(cohort) and len(cohort) > 0 and cohort.covariates.columns.is_unique
        for _, column in cohort.covariates.items():
            yield _bounded(column.to_numpy(float)) if column.dtype.kind in "fiub" else column.dtype == "str"
        yield all(map(_bounded, _numbers(cohort)))
        yield isinstance(cohort, Customers) or all(map(_bounded, cohort.signals.values()))


def _analysis(analysis: Analysis) -> Iterator[bool]:
    experiment, scores, used = analysis.experiment, analysis.dr_scores, analysis.covariates_used
    yield from _cohorts(experiment, analysis.history)
    yield len({*used}) == len(used) and {*used} <= {*experiment.covariates.columns}
    parts = [analysis, scores, scores.effect, *analysis.results]
    yield bool(analysis.results) and _same_rows(experiment, *parts) and all(map(_usable, parts))
    yield 1 <= scores.periods_used <= scores.horizon <= 10_000 and 0 <= scores.matured_share <= 1
    yield bool(((scores.propensity > 0) & (scores.propensity < 1)).all())
    for places in (analysis.fold + 1, analysis.tie_break):
        yield 0 <= places.min() <= places.max() <= len(experiment)
    if (outliers := analysis.outliers) is not None:
        rows = outliers.rows
        yield (
            _same_rows(outliers)
            and len({*rows}) == len(rows)
            and 0 <= min(rows) <= max(rows) < len(experiment) + len(rows)
        )
    for each in filter(None, [scores, analysis.known_then]):
        yield _same_rows(experiment, each, each.effect) and _usable(each) and _usable(each.effect)
        yield (groups := each.effect.cluster) is None or 0 <= groups.min() <= groups.max() < len(experiment)
        yield all(len(metric) == len(experiment) and _bounded(metric) for metric in each.metrics.values())
    yield {*analysis.settings.methods} <= {*analysis.methods, *(each.method for each in analysis.failures)}
    for window in analysis.windows:
        yield 0 <= window.forecast_share <= 1 and bool(np.isfinite(window.weight))
    for result in analysis.results:
        yield 0 <= result.instability <= 1 and 1 <= result.window <= scores.horizon
        yield result.method.learner in (*LEARNERS, *analysis.settings.learner_names)
        if (borrowed := result.borrowed) is not None:
            yield borrowed.terms.shape == (len(borrowed.own), len(borrowed.weights) - 1)
            yield len(borrowed.own) == len(experiment) and bool(np.isfinite(borrowed.predictions()).all())
    if analysis.library is not None:
        yield from _library(analysis.library, experiment)
        with np.errstate(all="ignore"):
            yield bool(np.isfinite(analysis.effects()).all())
    yield len(analysis.guardrails) == len(experiment.guardrails) and {*experiment.guardrails} <= {
        *scores.metrics
    }
    for guardrail in analysis.guardrails:
        yield guardrail.risks.shape == (len(experiment), len(experiment.offers) or 1) and _usable(guardrail)
        yield [0 <= each <= 1 for each in guardrail.instability] == [True] * guardrail.risks.shape[1]
    yield len(analysis.offers) == len(experiment.offers)
    for label, own in zip(experiment.offers, analysis.offers, strict=True):
        yield _same_rows(experiment, own, *own.results) and all(map(_usable, [own, *own.results]))
        yield analysis.offer(label).methods == analysis.methods
        yield from _analysis(analysis.offer(label))


def _arrays(part: object) -> list[np.ndarray | pd.DataFrame]:
    values = () if part is None else vars(part).values()
    return [value for value in values if isinstance(value, np.ndarray | pd.DataFrame)]


def _numbers(part: object) -> list[np.ndarray]:
    return [value for value in _arrays(part) if isinstance(value, np.ndarray) and value.dtype.kind == "f"]


def _same_rows(*parts: object) -> bool:
    return len({len(value) for part in parts for value in _arrays(part)}) <= 1


def _bounded(values: np.ndarray) -> bool:
    return not (np.abs(values) > LARGEST).any()


def _usable(part: object) -> bool:
    return all(_bounded(values) and not np.isnan(values).any() for values in _numbers(part))
