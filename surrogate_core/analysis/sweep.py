"""The T0 sweep: the analysis that each number of observed periods would have given."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner
from surrogate_core.analysis.results import Failure, MethodResult, OfferResults
from surrogate_core.analysis.run import cross_fit
from surrogate_core.analysis.tasks import Fitter
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Settings


def sweep_t0(
    analysis: Analysis,
    t0s: Iterable[int],
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Iterator[Analysis]:
    """Yield the analysis's methods refitted on only the first T0 periods. The checks are not repeated."""
    runner = Runner(executor, cache or Cache(), progress)
    for t0 in t0s:
        yield _point(analysis, t0, runner)


def _point(analysis: Analysis, t0: int, runner: Runner) -> Analysis:
    experiment, history, given = analysis.experiment, analysis.history, analysis.settings
    settings = replace(given, t0=t0, horizon=analysis.horizon)
    seen = t0 if t0 < analysis.dr_scores.periods_used else None
    groups: dict[tuple[bool, bool], list[str]] = {}
    for name in settings.imputation:
        # The long-term total is the reference, and the recommended method chooses among the periods it has.
        chooses = name == RECOMMENDED and given.t0 == "auto" and t0 <= analysis.dr_scores.periods_used
        groups.setdefault((name == LONG_TERM, chooses), []).append(name)
    parts, failures = [], list[Failure]()
    for (reference, chooses), names in sorted(groups.items()):
        own: Settings = replace(settings.with_imputations(names), t0="auto" if chooses else t0)
        try:
            fitter = Fitter.start(experiment, history, own, runner, None if reference else seen)
            parts.append(
                cross_fit(fitter, experiment, history, analysis.prior, False, analysis.library or ())
            )
        except MethodError as error:
            failures += [Failure(method, str(error)) for method in own.methods]
    if not parts:
        raise MethodError(" ".join(dict.fromkeys(failure.reason for failure in failures)))
    early = parts[0].dr_scores.periods_used < analysis.dr_scores.periods_used

    def in_order(groups: Iterable[Analysis | OfferResults]) -> tuple[MethodResult, ...]:
        results = {result.method: result for group in groups for result in group.results}
        return tuple(results[method] for method in given.methods if method in results)

    return replace(
        parts[0],
        experiment=experiment,
        settings=replace(given, t0=t0),
        t0=t0,
        dr_scores=analysis.dr_scores,
        known_then=parts[0].dr_scores if early else None,
        results=in_order(parts),
        offers=tuple(
            replace(now, results=in_order(then), known_then=then[0].dr_scores if early else None)
            for now, *then in zip(analysis.offers, *(part.offers for part in parts), strict=True)
        ),
        failures=(*failures, *(failure for part in parts for failure in part.failures)),
        findings=tuple(finding for finding in analysis.findings if finding.withholds),
        outliers=analysis.outliers,
    )
