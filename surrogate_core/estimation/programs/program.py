"""Steps from a fixed vocabulary. Saved models rely on it: operations may be added, but never changed.

Each step gives one number a customer, from that customer alone, so batches do not change the last digit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.estimation.models.layout import cuts_below
from surrogate_core.estimation.programs.trees import Trees

# Small enough for the columns in use to stay in the processor's cache.
BATCH = 16_384


def _sum(*columns: Floats, weights: Floats, constant: Floats) -> Floats:
    total = columns[0] * weights[0] + constant
    for column, weight in zip(columns[1:], weights[1:], strict=True):
        total += column * weight
    return total


def _level(column: pd.Series, levels: np.ndarray) -> np.ndarray:
    """The place in `levels`; then come any other level, and a gap."""
    codes, words = pd.factorize(column)
    places = pd.Index(levels).get_indexer(words)
    return np.r_[np.where(places < 0, len(levels), places), len(levels) + 1][codes]


def _bin(column: Floats, cuts: Floats) -> np.ndarray:
    return np.add.reduce(column > cuts[:, None], axis=0, dtype=np.int16).astype(np.intp)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "number": lambda column: column.to_numpy(dtype=float),
    "level": _level,
    "missing": lambda column: np.isnan(column) * 1.0,
    "fill": lambda column, value: np.where(np.isnan(column), value, column),
    "sum": _sum,
    "product": lambda *columns: reduce(np.multiply, columns),
    "maximum": lambda one, other: np.maximum(one, other),
    "power": lambda column, exponent: column ** float(exponent),
    "exp": lambda column: np.exp(column),
    "log": lambda column: np.log(column),
    "clip": lambda column, low, high: np.clip(column, low, high),
    "single": lambda column: column.astype(np.float32).astype(float),
    "interpolate": lambda column, knots, values: np.interp(column, knots, values),
    "bin": _bin,
    "search": lambda column, cuts: cuts_below(cuts, column),
    "lookup": lambda *codes, table: table[codes],
    "part": lambda parts, place: parts[int(place)],
}
TREES = "trees"


@dataclass(frozen=True, eq=False)
class Step:
    operation: str
    inputs: tuple[int | str, ...]
    """Places of earlier steps, or covariates by name."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def run(self) -> Callable[..., Any]:
        if self.operation == TREES:
            return Trees(**self.arrays).predict
        operation = OPERATIONS[self.operation]
        return lambda *columns: operation(*columns, **self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.operation, self.inputs, self.arrays)


@dataclass(frozen=True, eq=False)
class Program:
    steps: tuple[Step, ...]
    scores: tuple[int, ...]
    effects: tuple[int, ...]
    """The steps that give these, one an offer."""
    spending: tuple[int, ...]

    @property
    def covariates(self) -> set[str]:
        return {name for step in self.steps for name in step.inputs if isinstance(name, str)}

    def predict(self, covariates: pd.DataFrame) -> list[Floats]:
        """Scores, effects and spending, with one row a customer."""
        groups = self.scores, self.effects, self.spending
        results: list[Floats] = [np.empty((len(covariates), len(group))) for group in groups]
        last_use = {each: place for place, step in enumerate(self.steps) for each in step.inputs}
        last_use |= {each: -1 for group in groups for each in group}
        for begin in range(0, len(covariates), BATCH):
            batch = covariates.iloc[begin : begin + BATCH]
            known: dict[int | str, Any] = {name: batch[name] for name in self.covariates}
            # Constants are multiples of this column.
            known[-1] = np.ones(len(batch))
            for place, step in enumerate(self.steps):
                known[place] = step.run(*(known[each] for each in step.inputs))
                for each in step.inputs:
                    if last_use[each] == place:
                        known.pop(each, None)
            for result, group in zip(results, groups, strict=True):
                for column, each in enumerate(group):
                    result[begin : begin + BATCH, column] = known[each]
        return results
