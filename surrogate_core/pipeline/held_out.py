"""Join the folds' cells into one held-out score a customer."""

import numpy as np

from surrogate_core.arrays import Floats, Ints
from surrogate_core.evaluation.ranking import percentiles
from surrogate_core.pipeline.cells import Cell
from surrogate_core.pipeline.study import Study
from surrogate_core.results import MethodResult
from surrogate_core.settings import Method


def first_fold(held_out: list[Ints], count: int) -> Ints:
    """The first split that holds each customer out."""
    fold = np.empty(count, dtype=np.int16)
    for label, rows in reversed(list(enumerate(held_out))):
        fold[rows] = label
    return fold


def join(method: Method, cells: list[Cell], held_out: list[Ints], study: Study, folds: int) -> MethodResult:
    """Each cell holds its held-out customers and then the probe. Repeated splits are averaged."""
    count = len(study.panel)
    sums, times = np.zeros((3, count)), np.zeros(count)
    for cell, rows in zip(cells, held_out, strict=True):
        score = cell.score[: len(rows)]
        sums[:, rows] += score, cell.effect[: len(rows)], percentiles(score)
        times[rows] += 1
    score, effect, priority = (study.restore(each) for each in sums / times)
    probes = [
        (cell.score[len(rows) :], cell.effect[len(rows) :])
        for cell, rows in zip(cells, held_out, strict=True)
    ]
    training_to_held_out = count / len(held_out[0]) - 1
    instability = max(
        _instability(np.array(part), training_to_held_out) for part in zip(*probes, strict=True)
    )
    return MethodResult(
        method, score, effect, priority, np.array([each for _, each in probes[:folds]]), instability
    )


def _instability(predictions: Floats, training_to_held_out: float) -> float:
    """The jackknife share of the predictions' variance that is noise from the training sample."""
    noise = training_to_held_out * predictions.var(axis=0).mean()
    spread = predictions.var(axis=1).mean()
    return float(noise / spread) if noise < spread else 1.0
