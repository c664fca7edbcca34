"""A method fitted on a whole experiment. It holds no customer's row, and needs no library that fits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats, Ints, Texts
from surrogate_core.domain.cohorts import Customers, Levels
from surrogate_core.domain.errors import InputError, MethodError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.estimation.programs.program import Program
from surrogate_core.estimation.results import Scored
from surrogate_core.readers.covariates import match_frame
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.reading import read_customers


@dataclass(frozen=True, eq=False)
class TargetingModel:
    method: Method
    t0: int
    horizon: int
    seed: int
    levels: Levels
    """What a customer needs to be scored: each category's levels, or None for a number."""
    program: Program
    direction: int
    """-1 where lower is better, so that a higher score is always the better customer to treat."""
    money: Recorded
    """Only the names of the columns of margin and cost."""
    subscribers: Subscribers | None = None
    offers: tuple[str, ...] = ()
    """If there are several, the label of each column of scores and effects."""

    def predict(self, customers: Customers | Source) -> Scored:
        """Covariates are matched by name."""
        if not isinstance(customers, Customers):
            customers = read_customers(customers, self)
        if not len(customers):
            raise InputError("The file to be scored has no customers.")
        scores, effects, spending = self.evaluate(customers.covariates)
        order = self.tie_break(customers.ids)
        return Scored(scores, effects, self.method, customers.ids, spending, order, customers.money)

    def tie_break(self, ids: Texts | pd.Series) -> Ints:
        from surrogate_core.estimation.folds import tie_break_order

        return tie_break_order(ids, self.seed)

    def evaluate(self, covariates: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        """Scores, effects and spending."""
        scores, effects, spending = self.program.predict(
            match_frame("customers to score", covariates, self.levels)
        )
        if not np.isfinite(effects).all():
            raise MethodError("The learner gave an effect that is not a finite number.")
        return self.direction * scores, effects, spending
