"""Fitted models. They hold no customer's row, and predict for any number of customers."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Customers, Levels
from surrogate_core.domain.errors import InputError, MethodError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.calibration import Calibration
from surrogate_core.estimation.folds import tie_break_order
from surrogate_core.estimation.imputation.baseline import Baseline
from surrogate_core.estimation.learners.training import Predictor
from surrogate_core.estimation.models.centring import Profiles
from surrogate_core.estimation.models.features import Encoder, Features
from surrogate_core.estimation.models.pooling import LevelTables
from surrogate_core.estimation.models.ridge import chunks
from surrogate_core.estimation.results import Predictions, Scored
from surrogate_core.estimation.spending import SpendingModel
from surrogate_core.estimation.threads import one_thread
from surrogate_core.readers.covariates import match_frame
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.reading import read_customers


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


@dataclass(frozen=True, eq=False)
class TargetingModel:
    """One method, fitted on a whole experiment."""

    method: Method
    t0: int
    horizon: int
    seed: int
    encoder: Encoder
    cate: CateModel
    spending: SpendingModel
    direction: int
    """-1 where lower is better, so that a higher score is always the better customer to treat."""
    money: Recorded
    """Only the names of the columns of margin and cost."""

    @property
    def levels(self) -> Levels:
        """What a customer needs to be scored: each category's levels, or None for a number."""
        return self.encoder.levels

    def predict(self, customers: Customers | Source) -> Scored:
        """Covariates are matched by name. Customers are encoded a batch at a time."""
        if not isinstance(customers, Customers):
            customers = read_customers(customers, self)
        if not len(customers):
            raise InputError("The file to be scored has no customers.")
        covariates = match_frame("customers to score", customers.covariates, self.levels)
        batches, spending = [], []
        with one_thread():
            for rows in chunks(len(customers)):
                profiles = self.cate.profiles(self.encoder.encode(covariates.iloc[rows]))
                batches.append(self.cate.predict(profiles))
                spending.append(self.spending.predict(profiles))
        return Scored(
            self.direction * np.vstack([batch.scores for batch in batches]),
            np.vstack([batch.effects for batch in batches]),
            self.method,
            customers.ids,
            np.vstack(spending),
            tie_break_order(customers.ids, self.seed),
            customers.money,
        )
