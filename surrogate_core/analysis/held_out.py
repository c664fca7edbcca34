"""Join the folds' predictions into one held-out score a customer."""

import numpy as np

from surrogate_core.analysis.results import MethodResult
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Predictions
from surrogate_core.estimation.study import Study
from surrogate_core.inference.ranking import percentiles


def first_fold(held_out: list[Ints], count: int) -> Ints:
    """Return the first split that holds each customer out."""
    fold = np.empty(count, dtype=np.int16)
    for label, rows in reversed(list(enumerate(held_out))):
        fold[rows] = label
    return fold


def join(
    method: Method,
    by_fold: list[Predictions],
    held_out: list[Ints],
    study: Study,
    direction: int,
    window: int,
) -> MethodResult:
    """Each fold predicts its held-out customers and then the probe. Repeated splits are averaged."""
    count = len(study.panel)
    if not study.encoder.covariates:
        # Customers would differ only in their fold's luck.
        return MethodResult(method, np.zeros(count), np.zeros(count), np.full(count, 0.5), 0.0, window)
    probes = np.array([each.effect[len(rows) :] for each, rows in zip(by_fold, held_out, strict=True)])
    sums, times = np.zeros((3, count)), np.zeros(count)
    for predicted, rows, probe in zip(by_fold, held_out, probes, strict=True):
        scores = direction * predicted.score[: len(rows)]
        # A fold's own level and spread are luck, and would move its customers across any cut.
        slope, intercept = matching_line(probe, probes.mean(), probes.std(axis=1).mean())
        sums[:, rows] += scores, slope * predicted.effect[: len(rows)] + intercept, percentiles(scores)
        times[rows] += 1
    scores, predictions, priorities = (study.restore(each) for each in sums / times)
    instability = _instability(probes, count / len(held_out[0]) - 1)
    return MethodResult(method, scores, predictions, priorities, instability, window)


def matching_line(values: Floats, mean: float, sd: float) -> tuple[float, float]:
    """Return the slope and intercept that give `values` this mean and, if they vary, this spread."""
    slope = sd / values.std() if values.std() > 1e-9 * np.abs(values).max() else 0.0
    return float(slope), float(mean - slope * values.mean())


def _instability(predictions: Floats, training_to_held_out: float) -> float:
    """Return the jackknife share of the predictions' variance that is noise from the training sample."""
    noise = training_to_held_out * predictions.var(axis=0).mean()
    spread = predictions.var(axis=1).mean()
    return float(noise / spread) if noise < spread else 1.0
