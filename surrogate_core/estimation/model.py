"""Fitted models. They hold no customer's row, and predict for any number of customers."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.errors import MethodError
from surrogate_core.estimation.calibration import Calibration
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.learners.training import Predictor
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Features
from surrogate_core.estimation.models.pooling import LevelTables
from surrogate_core.estimation.results import Predictions


@dataclass(frozen=True, eq=False)
class OfferModel:
    """One offer against the control arm."""

    levels: LevelTables
    """Pooled effects, which the learner takes as further covariates."""
    learner: Predictor
    calibration: Calibration
    ranks_by_effect: bool
    """The calibration may change the order of customers, so its result is the score too."""

    def predict(self, profiles: Profiles) -> tuple[Floats, Floats]:
        profiles = profiles.with_columns(self.levels.columns(profiles.features))
        score = self.learner.predict(profiles)
        effect = self.calibration.effect(score, profiles)
        if not np.isfinite(effect).all():
            raise MethodError("The learner gave an effect that is not a finite number.")
        return effect if self.ranks_by_effect else score, effect


@dataclass(frozen=True, eq=False)
class CateModel:
    """From encoded covariates to effects. Cross-fitting has one for each fold."""

    baselines: tuple[Baseline, ...]
    offers: tuple[OfferModel, ...]

    def profiles(self, features: Features) -> Profiles:
        return Profiles(features, np.mean([model.predict(features) for model in self.baselines], axis=0))

    def predict(self, profiles: Profiles) -> Predictions:
        scores, effects = zip(*(offer.predict(profiles) for offer in self.offers), strict=True)
        return Predictions(np.column_stack(scores), np.column_stack(effects))
