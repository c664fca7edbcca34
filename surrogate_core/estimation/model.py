"""Fitted models. They hold no customer's row, and predict for any number of customers."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.errors import MethodError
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
    ratio: float
    """Positive. It turns a score into a rough effect on the total of the periods that the proxy covers."""

    def predict(self, profiles: Profiles) -> tuple[Floats, Floats]:
        score = self.learner.predict(profiles.with_columns(self.levels.columns(profiles.features)))
        if not np.isfinite(score).all():
            raise MethodError("The learner gave an effect that is not a finite number.")
        return score, self.ratio * score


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
