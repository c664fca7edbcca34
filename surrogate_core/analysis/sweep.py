"""The decision that each number of observed periods would have given, judged on all that is known now."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner
from surrogate_core.analysis.results import Failure
from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import MethodError
from surrogate_core.domain.settings import LONG_TERM, RECOMMENDED, Method, Settings
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.policy.decision import Decision
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.mix import one_at_a_time


def sweep_t0(
    analysis: Analysis,
    t0s: Iterable[int],
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Iterator[Analysis]:
    """Yield the analysis's methods refitted on only the first T0 periods. The checks are not repeated."""
    if analysis.offers:
        one_at_a_time()
    runner = Runner(executor, cache or Cache(), progress)
    for t0 in t0s:
        yield _point(analysis, t0, runner)


def _point(analysis: Analysis, t0: int, runner: Runner) -> Analysis:
    from surrogate_core.analysis.run import cross_fit
    from surrogate_core.analysis.tasks import Fitter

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
        own: Settings = replace(settings, imputation=tuple(names), t0="auto" if chooses else t0)
        try:
            fitter = Fitter.start(experiment, history, own, runner, None if reference else seen)
            parts.append(cross_fit(fitter, experiment, history, checks=False))
        except MethodError as error:
            failures += [Failure(method, str(error)) for method in own.methods]
    if not parts:
        raise MethodError(" ".join(dict.fromkeys(failure.reason for failure in failures)))
    results = {result.method: result for part in parts for result in part.results}
    early = parts[0].dr_scores
    return replace(
        parts[0],
        experiment=experiment,
        settings=replace(given, t0=t0),
        t0=t0,
        dr_scores=analysis.dr_scores,
        known_then=early if early.periods_used < analysis.dr_scores.periods_used else None,
        results=tuple(results[method] for method in given.methods if method in results),
        failures=(*failures, *(failure for part in parts for failure in part.failures)),
        findings=tuple(finding for finding in analysis.findings if finding.withholds),
        outliers=analysis.outliers,
    )


def had_hindsight(point: Analysis) -> bool:
    """A point in a format 1 project set its threshold with later periods."""
    early = any(method.imputation != LONG_TERM for method in point.methods)
    return early and point.known_then is None and point.t0 < point.dr_scores.periods_used


def decided_then(point: Analysis, economics: Economics, method: Method) -> Decision:
    return (point if method.imputation == LONG_TERM else point.as_known_then).decide(economics, method)


def sweep_table(points: Sequence[Analysis], economics: Economics) -> pd.DataFrame:
    """`Analysis.compare` for each T0. Its money is as measured, for the audience that was advised then."""
    tables = []
    for point in points:
        decisions = [decided_then(point, economics, method) for method in point.methods]
        rows = [_graded(point.decide(economics), then, decisions[0].audience) for then in decisions]
        graded = pd.DataFrame(rows).astype({"improvement": float})
        tables.append(
            point.compare(economics).assign(t0=point.t0, **{name: graded[name] for name in graded.columns})
        )
    return pd.concat(tables, ignore_index=True)


def _graded(now: Decision, then: Decision, first: Flags) -> dict[str, object]:
    gain = now.measured_lead(then.audience)
    return {
        **gain.columns("profit_gain"),
        **now.measured_lead(then.audience, first).columns("profit_lead"),
        "list_share": then.audience.mean(),
        "improvement": now.share_of_blanket(gain.estimate),
        "best_guess": then.verdict.best_guess,
    }


def worth_of_waiting(points: Sequence[Analysis], economics: Economics, method: Method) -> pd.DataFrame:
    """Paired changes in AUTOC and in profit per customer, from each T0 to the next."""
    fitted = sorted((point for point in points if method in point.methods), key=lambda point: point.t0)
    return pd.DataFrame([_step(earlier, later, economics, method) for earlier, later in pairwise(fitted)])


def _step(earlier: Analysis, later: Analysis, economics: Economics, method: Method) -> dict[str, float]:
    autoc = autoc_lead(later.benefit, later.result(method).ranking, earlier.result(method).ranking)
    audiences = (decided_then(point, economics, method).audience for point in (later, earlier))
    profit = later.decide(economics).measured_lead(*audiences)
    return {"from_t0": earlier.t0, "to_t0": later.t0} | autoc.columns("autoc") | profit.columns("profit")
