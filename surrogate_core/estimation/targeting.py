"""A method fitted on a whole experiment. It holds no customer's row, and needs no library that fits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arguments import checked
from surrogate_core.domain.arrays import Floats, Ints, Texts
from surrogate_core.domain.cohorts import Customers, Levels
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError, MethodError
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.settings import Method
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.estimation.programs.program import Program
from surrogate_core.estimation.results import Scored
from surrogate_core.readers.covariates import match_frame
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.reading import read_customers

# Beyond this, a prediction's square or its product with money could overflow.
LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Calibration:
    """From a model's output to the scale of the held-out predictions, and on to the posterior mean."""

    slope: float
    intercept: float
    knots: Floats | None
    effects: Floats | None
    """The posterior mean at each knot. Without these, a prediction is the effect itself."""

    def effects_at(self, predictions: Floats) -> Floats:
        if self.knots is None or self.effects is None:
            return predictions
        return np.asarray(np.interp(predictions, self.knots, self.effects))


@dataclass(frozen=True, eq=False)
class TargetingModel(Brief, shows="method t0 horizon"):
    """A fitted method, which scores any customers."""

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
    calibrations: tuple[Calibration, ...]
    """One for each offer."""
    subscribers: Subscribers | None = None
    offers: tuple[str, ...] = ()
    """If there are several, the label of each column of scores and effects."""
    risk_program: Program | None = None
    """With guardrails, its effects are `Scored.risks`."""

    @checked
    def predict(self, customers: Customers | Source) -> Scored:
        """Score customers, given as a DataFrame, a path or `Customers`. Covariates are matched by name."""
        if not isinstance(customers, Customers):
            customers = read_customers(customers, self)
        if not len(customers):
            raise InputError("The file to be scored has no customers.")
        scores, predictions, spending, risks = self.evaluate(customers.covariates)
        own = zip(self.calibrations, predictions.T, strict=True)
        effects = np.column_stack([each.effects_at(column) for each, column in own])
        order = self.tie_break(customers.ids)
        rest = customers.money, customers.numbered, risks, self.offers
        return Scored(scores, effects, self.method, customers.ids, spending, order, predictions, *rest)

    def tie_break(self, ids: Texts | pd.Series) -> Ints:
        from surrogate_core.estimation.folds import tie_break_order

        return tie_break_order(ids, self.seed)

    def evaluate(self, covariates: pd.DataFrame) -> tuple[Floats, Floats, Floats, Floats]:
        """Return scores, predictions, spending and risks, with one row a customer."""
        matched = match_frame("customers to score", covariates, self.levels)
        with np.errstate(all="ignore"):
            scores, effects, spending = self.program.predict(matched)
            risks = self.risk_program.predict(matched)[1] if self.risk_program else effects[:, :0]
        if not all(
            each.min(initial=0) > -LARGEST and each.max(initial=0) < LARGEST
            for each in (scores, effects, spending, risks)
        ):
            raise MethodError(
                "The learner gave an effect that is not a finite number. If the model is from a file, save "
                "it again."
            )
        slopes, intercepts = np.array([(each.slope, each.intercept) for each in self.calibrations]).T
        return self.direction * scores, effects * slopes + intercepts, spending, risks
