"""The same analysis at several T0s, and what waiting one more period is worth."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.settings import Method
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.policy.economics import Economics


def sweep_t0(
    analysis: Analysis,
    t0s: Iterable[int],
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Iterator[Analysis]:
    """Yield the analysis's methods refitted at each T0, on the same folds. The checks are not repeated."""
    from surrogate_core.analysis.run import analyze

    cache = cache or Cache()
    for t0 in t0s:
        settings = replace(analysis.settings, t0=t0)
        point = analyze(
            analysis.experiment,
            analysis.history,
            settings,
            executor=executor,
            cache=cache,
            progress=progress,
            checks=False,
        )
        yield replace(point, outliers=analysis.outliers)


def sweep_table(points: Sequence[Analysis], economics: Economics) -> pd.DataFrame:
    """`Analysis.compare` for each T0, with a `t0` column."""
    return pd.concat([point.compare(economics).assign(t0=point.t0) for point in points], ignore_index=True)


def worth_of_waiting(points: Sequence[Analysis], economics: Economics, method: Method) -> pd.DataFrame:
    """Paired changes in AUTOC and in profit per customer, from each T0 to the next."""
    fitted = sorted((point for point in points if method in point.methods), key=lambda point: point.t0)
    return pd.DataFrame([_step(earlier, later, economics, method) for earlier, later in pairwise(fitted)])


def _step(earlier: Analysis, later: Analysis, economics: Economics, method: Method) -> dict[str, float]:
    autoc = autoc_lead(later.benefit, later.result(method).ranking, earlier.result(method).ranking)
    profit = later.decide(economics, method).lead_over(earlier.decide(economics, method))
    return {"from_t0": earlier.t0, "to_t0": later.t0} | autoc.columns("autoc") | profit.columns("profit")
