"""Join the folds' predictions into one held-out score a customer."""

import numpy as np

from surrogate_core.analysis.results import MethodResult
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Predictions
from surrogate_core.estimation.study import Study
from surrogate_core.inference.ranking import percentiles


def first_fold(held_out: list[Ints], count: int) -> Ints:
    """The first split that holds each customer out."""
    fold = np.empty(count, dtype=np.int16)
    for label, rows in reversed(list(enumerate(held_out))):
        fold[rows] = label
    return fold


def join(
    method: Method, by_fold: list[Predictions], held_out: list[Ints], study: Study, folds: int, direction: int
) -> MethodResult:
    """Each fold predicts its held-out customers and then the probe. Repeated splits are averaged."""
    count = len(study.panel)
    sums, times = np.zeros((3, count, by_fold[0].scores.shape[1])), np.zeros((count, 1))
    probes = []
    for predicted, rows in zip(by_fold, held_out, strict=True):
        scores, effects = direction * predicted.scores[: len(rows)], predicted.effects[: len(rows)]
        sums[:, rows] += scores, effects, np.apply_along_axis(percentiles, 0, scores)
        times[rows] += 1
        probes.append((predicted.scores[len(rows) :], predicted.effects[len(rows) :]))
    scores, effects, priorities = (study.restore(each) for each in sums / times)
    probe_scores, probe_effects = map(np.array, zip(*probes, strict=True))
    training_to_held_out = count / len(held_out[0]) - 1
    instability = max(_instability(part, training_to_held_out) for part in (probe_scores, probe_effects))
    return MethodResult(scores, effects, method, priorities, probe_effects[:folds], instability)


def _instability(predictions: Floats, training_to_held_out: float) -> float:
    """The jackknife share of the predictions' variance that is noise from the training sample."""
    noise = training_to_held_out * predictions.var(axis=0).mean()
    spread = predictions.var(axis=1).mean()
    return float(noise / spread) if noise < spread else 1.0


def alike(result: MethodResult, effect: float, direction: int) -> MethodResult:
    """Without covariates, customers differ only in their fold's luck. All get the average effect."""
    effects = np.full_like(result.effects, effect)
    probe = np.full_like(result.probe_effects, effect)
    return MethodResult(direction * effects, effects, result.method, np.full_like(effects, 0.5), probe, 0.0)
