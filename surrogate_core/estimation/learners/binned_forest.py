"""An honest forest on binned covariates. LightGBM grows each tree, and other customers fill its leaves."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.models.boosting import tree_settings
from surrogate_core.estimation.models.layout import chunks
from surrogate_core.estimation.models.native import lightgbm

# A third of the customers shapes a tree, a third fills its leaves, and a third is left out of it.
SHAPING, FILLING, LEFT_OUT = ROLES = range(3)
# Found on other seeds of benchmarks/accuracy.py. A leaf is shaped by the root of the sample over the divisor.
TREES, LEAF_DIVISOR, MIN_LEAF = 48, 2.5, 2
# Of the mean outcome, which is all that is left where a customer's leaves are empty.
LEAST_WEIGHT = 1e-12


@dataclass(frozen=True, eq=False)
class BinnedForest:
    booster: lightgbm.Booster
    moments: Floats
    """The mean weighted outcome and the mean weight, by tree and leaf. Both are 0 in an empty leaf."""
    grown: Ints
    """The trees that LightGBM kept. It drops those that found no split."""
    level: float
    seed: int

    @classmethod
    def fit(cls, values: Floats, outcome: Floats, weights: Floats, seed: int) -> "BinnedForest":
        """Some column must vary."""
        roles, weights = _roles(len(values), seed), weights / weights.mean()
        leaf_rows = max(MIN_LEAF, round(np.sqrt(len(values)) / LEAF_DIVISOR))
        most = len(values) // len(ROLES) // leaf_rows + 2
        settings = tree_settings(len(values), seed) | {
            "objective": "none",
            # Random cuts smooth the forest, which ranks a noisy effect far better than the best cuts do.
            "extra_trees": True,
            "extra_seed": seed % 2**31,
            # The columns' layout decides which random cuts are drawn, and the benchmarks are of this one.
            "is_enable_sparse": True,
            "num_leaves": most,
            "min_data_in_bin": 1,
            "min_data_in_leaf": 0,
            "min_sum_hessian_in_leaf": leaf_rows - 0.5,
        }
        booster = lightgbm.Booster(settings, lightgbm.Dataset(values, outcome, params=settings))
        standard, counts = (outcome - outcome.mean()) / (outcome.std() or 1.0), [0]
        # Each tree gets the outcome itself as its gradient, so none depends on those before it.
        for shaping in weights * (roles == SHAPING):
            booster.update(fobj=partial(_gradients, standard, shaping))
            counts.append(booster.num_trees())
        grown, leaves = np.flatnonzero(np.diff(counts)), _leaves(booster, values)
        trees, rows = np.nonzero(roles[grown] == FILLING)
        filled, *sums = (
            np.bincount(trees * most + leaves[trees, rows], each[rows], len(grown) * most)
            for each in (np.ones(len(values)), weights * outcome, weights)
        )
        alone = lightgbm.Booster(model_str=booster.model_to_string())
        moments = (sums / filled.clip(1)).reshape(2, -1, most)
        return cls(alone, moments, grown, float(np.mean(weights * outcome)), seed)

    def predict(self, values: Floats) -> Floats:
        return np.concatenate([self._mean(values[rows], True) for rows in chunks(len(values))])

    def out_of_bag(self, values: Floats) -> Floats:
        return self._mean(values, _roles(len(values), self.seed)[self.grown] == LEFT_OUT)

    def _mean(self, values: Floats, counted: Flags | bool) -> Floats:
        _, trees, most = self.moments.shape
        cells = _leaves(self.booster, values) + most * np.arange(trees)[:, None]
        total, weight = ((each.take(cells) * counted).sum(axis=0) for each in self.moments)
        return np.asarray((total + LEAST_WEIGHT * self.level) / (weight + LEAST_WEIGHT))


def _gradients(outcome: Floats, weights: Floats, *_: object) -> tuple[Floats, Floats]:
    return weights * outcome, weights


def _roles(rows: int, seed: int) -> Ints:
    """One row a tree. Every three trees share a shuffle, so each customer has each role equally often."""
    rng = np.random.default_rng(seed)
    shuffles = (rng.permutation(rows) for _ in range(TREES // len(ROLES)))
    return np.array([(shuffle + turn) % len(ROLES) for shuffle in shuffles for turn in ROLES])


def _leaves(booster: lightgbm.Booster, values: Floats) -> Ints:
    return np.asarray(booster.predict(values, pred_leaf=True, num_threads=1)).reshape(len(values), -1).T
