"""Give every learner the pooled effect of each customer's level of a wide category, as one more covariate."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.estimation.learners.training import TrainingSet
from surrogate_core.estimation.models.centring import noise_level, winsorized
from surrogate_core.estimation.models.pooling import LevelTables, Pooled, pool, sums_by

INNER_FOLDS = 10


@dataclass(frozen=True, eq=False)
class LevelSums:
    """A regression on each level's own untreated mean and own effect, both drawn at random."""

    gradient: Floats
    information: Floats
    """Both end in one row a level and one column an arm."""

    @classmethod
    def of(cls, codes: Ints, size: int, treated: Flags, signal: Floats, reach: Floats) -> "LevelSums":
        """Sum a signal by level and arm. It has unit noise, and moves by `reach` with a level's mean."""
        cells = 2 * codes.astype(int) + treated
        information, gradient = (
            sums_by(cells, reach * term, 2 * size).reshape(size, 2) for term in (reach, signal)
        )
        return cls(
            gradient - information / (information.sum(axis=0) + 1e-300) * gradient.sum(axis=0), information
        )

    def effects(self) -> Pooled:
        gradient, information = self.gradient, self.information
        # Controls show how much levels differ anyway. Where they do not, the treated alone tell the effect.
        usual = pool(gradient[:, 0], information[:, 0]).variance
        shared = information[:, 1] * usual / (1 + usual * information.sum(axis=1))
        return pool(gradient[:, 1] - shared * gradient.sum(axis=1), information[:, 1] * (1 - shared))


def with_level_effects(data: TrainingSet) -> tuple[TrainingSet, LevelTables]:
    """Only categories whose levels show different effects. A training customer's comes from the others."""
    units, profiles, features = data.units, data.units.profiles, data.units.profiles.features
    if not features.code_counts:
        return data, LevelTables({})
    noise = noise_level(data.residual, profiles.baseline)
    signal = winsorized(data.residual / noise, data.outcome)
    signal, reach = signal / (signal.std() + 1e-12), np.sqrt(profiles.baseline) / noise
    fold, tables, columns = np.arange(len(units)) % INNER_FOLDS, {}, []
    for place, (codes, size) in enumerate(zip(features.codes.T, features.code_counts, strict=True)):
        pooled = LevelSums.of(codes, size, units.treated, signal, reach).effects()
        if pooled.log_evidence > np.log(len(features.code_counts)):
            by_fold = LevelSums.of(fold * size + codes, INNER_FOLDS * size, units.treated, signal, reach)
            gradient, information = (each.reshape(INNER_FOLDS, size, 2) for each in vars(by_fold).values())
            others = map(LevelSums, gradient.sum(axis=0) - gradient, information.sum(axis=0) - information)
            spread = pooled.means[codes].std()
            columns.append(np.array([sums.effects().means for sums in others])[fold, codes] / spread)
            tables[place] = pooled.means / spread
    if columns:
        data = replace(data, units=replace(units, profiles=profiles.with_columns(np.array(columns))))
    return data, LevelTables(tables)
