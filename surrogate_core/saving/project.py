"""One piece of work: what is saved, reported and summarized."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import pandas as pd

from surrogate_core.analysis import NO_COSTS, Analysis
from surrogate_core.audience import audience_table, check_holdout
from surrogate_core.data.campaign import Campaign
from surrogate_core.data.cohorts import Customers
from surrogate_core.errors import InputError
from surrogate_core.evaluation.economics import Economics
from surrogate_core.results import Scored
from surrogate_core.settings import Regressor, Settings

CONTAINS_CUSTOMER_DATA = (
    "A saved project holds every customer's id and data. Guard it as you do the input files."
)


@dataclass(frozen=True)
class Pin:
    """Economics kept for comparison."""

    name: str
    economics: Economics


@dataclass(frozen=True, eq=False)
class Project:
    campaign: Campaign
    settings: Settings = field(default_factory=Settings)
    economics: Economics = NO_COSTS
    analysis: Analysis | None = None
    """It keeps the settings that made it, which `settings` may since have left behind."""
    sweep: tuple[Analysis, ...] = ()
    pins: tuple[Pin, ...] = ()
    customers: Customers | None = None
    """Other customers to score."""
    scored: Scored | None = None
    holdout: float = 0.0
    input_arguments: tuple[str, ...] = ()
    """The command-line options that read the campaign's files; empty if it did not come from files."""

    def __post_init__(self) -> None:
        check_holdout(self.holdout)

    def finished_analysis(self) -> Analysis:
        if self.analysis is None:
            raise InputError("There are no results yet. Run the analysis first.")
        return self.analysis

    @property
    def test_economics(self) -> Economics:
        """What the verdict assumes, with a budget for other customers scaled to the experiment."""
        return self.finished_analysis().scaled_to_test(self.economics, self.scored)

    def audience(self) -> pd.DataFrame:
        return audience_table(
            self.finished_analysis(), self.economics, scored=self.scored, holdout=self.holdout
        )


@dataclass(frozen=True)
class UnsavedImputer:
    """Stands where a custom regressor was. It refuses to fit, so that no refit uses another in silence."""

    name: str

    def fit(self, features: Any, outcome: Any, /) -> NoReturn:
        self.predict(features)

    def predict(self, features: Any, /) -> NoReturn:
        raise InputError(
            f"The custom imputer {self.name} was saved by name only. Pass it again, or choose another."
        )


def imputer_name(imputer: Regressor) -> str:
    return imputer.name if isinstance(imputer, UnsavedImputer) else type(imputer).__name__
