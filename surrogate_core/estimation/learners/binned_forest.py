"""An honest forest on binned covariates. LightGBM grows each tree, and other customers fill its leaves."""

from dataclasses import dataclass

import lightgbm
import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.estimation.models.boosting import tree_settings

# A third of the customers shapes a tree, a third fills its leaves, and a third is left out of it.
SHAPING, FILLING, LEFT_OUT = ROLES = range(3)
TREES, BINS = 48, 31
EXTRA = {}


@dataclass(frozen=True, eq=False)
class BinnedForest:
    booster: lightgbm.Booster
    moments: Floats
    """The mean weighted outcome and the mean weight, by tree and leaf. Both are 0 in an empty leaf."""
    seed: int

    @classmethod
    def fit(
        cls, values: Floats, outcome: Floats, weights: Floats, leaf_rows: int, seed: int
    ) -> "BinnedForest":
        roles, weights = _roles(len(values), seed), weights / weights.mean()
        most = len(values) // len(ROLES) // leaf_rows + 2
        settings = tree_settings(len(values), seed) | {
            "objective": "none",
            "max_bin": BINS,
            "num_leaves": most,
            "min_data_in_leaf": 0,
            "min_sum_hessian_in_leaf": leaf_rows - 0.5,
        } | EXTRA
        booster = lightgbm.Booster(settings, lightgbm.Dataset(values, outcome, params=settings))
        standard = (outcome - outcome.mean()) / (outcome.std() or 1.0)
        # Each tree gets the outcome itself as its gradient, so none depends on those before it.
        for shaping in weights * (roles == SHAPING):
            booster.update(fobj=lambda *_, own=shaping: (own * standard, own))
        leaves = _leaves(booster.free_dataset(), values)
        filling = roles[: len(leaves)] == FILLING
        cells, rows = (leaves + most * np.arange(len(leaves))[:, None])[filling], np.nonzero(filling)[1]
        counts, *sums = (
            np.bincount(cells, each[rows], most * len(leaves))
            for each in (np.ones(len(values)), weights * outcome, weights)
        )
        return cls(booster, (sums / counts.clip(1)).reshape(2, -1, most), seed)

    def predict(self, values: Floats) -> Floats:
        return self._mean(values, np.ones((TREES, 1)))

    def out_of_bag(self, values: Floats) -> Floats:
        return self._mean(values, _roles(len(values), self.seed) == LEFT_OUT)

    def _mean(self, values: Floats, counted) -> Floats:
        leaves = _leaves(self.booster, values)
        by_tree = np.take_along_axis(self.moments, leaves[None], axis=2)
        total, weight = (by_tree * counted[: len(leaves)]).sum(axis=1)
        return total / (weight + 1e-12)


def _roles(rows: int, seed: int) -> Ints:
    """One row a tree. Every three trees share a shuffle, so each customer has each role equally often."""
    rng = np.random.default_rng(seed)
    shuffles = (rng.permutation(rows) for _ in range(TREES // len(ROLES)))
    return np.array([(shuffle + turn) % len(ROLES) for shuffle in shuffles for turn in ROLES])


def _leaves(booster: lightgbm.Booster, values: Floats) -> Ints:
    return np.asarray(booster.predict(values, pred_leaf=True, num_threads=1)).reshape(len(values), -1).T
