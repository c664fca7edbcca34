"""Replay a finished campaign, block by block, with only the other campaigns to go by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.intervals import Interval, credible_interval
from surrogate_core.inference.lessons import (
    LIFTS,
    Grid,
    PastResult,
    learn_lessons,
    measurement,
    middles,
    varied,
)
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.updating import weighed

DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Replay:
    """One campaign's effect on the total, as it would have been projected after each block."""

    name: str
    coefficients: Floats
    """One row for each block that the campaign covers, and one column a term."""
    averages: tuple[Interval, ...]
    """The average effect on the campaign's own customers, over its own periods."""
    final: Interval
    """That average, as measured at its end."""


def replay(
    result: PastResult, others: Sequence[PastResult], grid: Grid, average: Floats, final: Interval
) -> Replay:
    """`average` turns the coefficients into the average effect that `final` measures."""
    lessons, terms = learn_lessons(others, grid, with_fits=False), len(result.regression.mapping)
    courses, size = grid.courses(np.eye(terms)), len(average)
    # One normal for each size of lift keeps the many replays quick.
    sizes = [
        each.weighing(1)
        for each in map(
            courses.take, np.eye(len(LIFTS), dtype=bool).repeat(len(courses.weights) // len(LIFTS), 1)
        )
    ]
    new = NormalMixture(
        np.ones(len(LIFTS)), np.zeros((len(LIFTS), size)), np.array([each.covariance for each in sizes])
    )
    alike = NormalMixture.of(
        [
            replace(
                varied(each.mean, each.covariance, middles(grid.edges), np.full(terms, 0.5)),
                weights=each.chance * each.variations,
            )
            for each in lessons.kinds
        ]
    )
    observing, measured, noise = measurement(result.regression, size)
    wanted = np.vstack([average, np.kron(np.eye(terms), np.ones(size // terms))])
    block, rng = np.tile(np.arange(len(measured) // terms), terms), np.random.default_rng(0)
    normal, quantile = rng.standard_normal((DRAWS, 1)), (np.arange(DRAWS) + 0.5) / DRAWS
    coefficients, averages = [], []
    for last in range(block.max() + 1):
        seen = block <= last
        so_far = observing[seen], measured[seen], noise[np.ix_(seen, seen)], wanted
        found = weighed(new.weighing(lessons.novelty), alike, lessons.dud, so_far, last < block.max()).whole
        coefficients.append(found.mean[1:])
        averages.append(credible_interval(found.mapped(np.eye(1, len(wanted))).draws(normal, quantile)[:, 0]))
    return Replay(result.name, np.array(coefficients), tuple(averages), final)


def record_of(replays: Sequence[Replay], blocks: int) -> Floats:
    """Return, after each block, the share of the final effects' squares that the replays had foreseen."""
    missed, whole = np.zeros(blocks), 1e-300
    for each in replays:
        missed[: len(each.coefficients)] += np.sum((each.coefficients - each.coefficients[-1]) ** 2, axis=1)
        whole += np.sum(each.coefficients[-1] ** 2)
    return (1 - missed / whole).clip(0)
