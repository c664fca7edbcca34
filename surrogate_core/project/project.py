"""One piece of work: what is saved, reported and summarized."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Regressor, Settings
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.plan import Plan
from surrogate_core.project.audience import (
    AudienceSize,
    ExportedAudience,
    audience_size,
    draws_for,
    planned_table,
)
from surrogate_core.project.description import NO_FILES, Description, Files, check_holdout

SAVED_NAME = "project.zip"
CONTAINS_CUSTOMER_DATA = (
    "A saved project holds every customer's id and data. Guard it as you do the input files."
)


@dataclass(frozen=True)
class Pin:
    """Economics kept for comparison."""

    name: str
    economics: Economics


@dataclass(frozen=True, eq=False)
class ScoredList:
    customers: Customers
    scored: Scored
    source: str
    """The name of the file that lists them, or of the order log."""
    notes: tuple[str, ...]
    files: Files = NO_FILES
    """The inputs that give this list."""
    whole_log: bool = False

    @property
    def origin(self) -> tuple[str, bool]:
        return self.source, self.whole_log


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
    files: Files = NO_FILES
    choices: Choices = UNDECIDED
    """The files that the campaign was read from, if any, and what the user decided about them."""
    exported: ExportedAudience | None = None
    lists: tuple[ScoredList, ...] = ()
    """Every list that was scored in the dashboard. `customers` and `scored` are the one in use, if any."""

    def __post_init__(self) -> None:
        check_holdout(self.holdout)

    @classmethod
    def described(cls, description: Description, campaign: Campaign, **results: Any) -> "Project":
        parts: dict[str, Any] = vars(description) | {"choices": description.reading_choices}
        return cls(campaign, **parts | results)

    @property
    def description(self) -> Description:
        """What repeats these results. Where no input files give this data, it names the saved project."""
        settings = self.settings if self.analysis is None else self.analysis.settings
        files, choices = self.files, self.choices
        read_for = self.campaign.choices.order_rules.horizon
        if not (
            files.experiment or files.data_from or (files.orders and settings.horizon in (None, read_for))
        ):
            files, choices = Files(data_from=SAVED_NAME), UNDECIDED
        return Description(files, choices, settings, self.economics, self.holdout)

    def finished_analysis(self) -> Analysis:
        if self.analysis is None:
            raise InputError("There are no results yet. Run the analysis first.")
        return self.analysis.lasting(self.economics.offer_periods)

    @property
    def priced_economics(self) -> Economics:
        return self.economics.for_experiment(self.campaign.experiment)

    @cached_property
    def plan(self) -> Plan:
        """The advised action, for the customers who will be sent it."""
        plan, kept = self.plan_for(self.economics), self._kept
        as_saved = kept is not None and (kept.economics, kept.holdout) == (self.economics, self.holdout)
        return replace(plan, saved_target=kept.target) if kept and as_saved else plan

    def plan_for(self, economics: Economics) -> Plan:
        """The same customers and holdout under other money."""
        draws = self._draws if self.holdout else None
        return self.finished_analysis().plan(economics, None, self.scored, self.holdout, draws)

    @property
    def test_economics(self) -> Economics:
        """What the verdict assumes: the budget is the same per head among the test's customers."""
        return self.plan.decision.economics

    @property
    def size(self) -> AudienceSize:
        outliers = None if self.scored else self.finished_analysis().outliers
        return audience_size(self.plan, len(outliers.ids) if outliers else 0)

    def audience(self) -> pd.DataFrame:
        return planned_table(self.finished_analysis(), None, self.scored, self.plan, self.holdout)

    def export(self) -> ExportedAudience:
        """What a saved file keeps of the audience."""
        return ExportedAudience(self._effect, self._draws, self.economics, self.holdout, self.plan.target)

    @property
    def _effect(self) -> Floats:
        return (self.scored or self.finished_analysis().result()).effect

    @cached_property
    def _kept(self) -> ExportedAudience | None:
        return self.exported if self.exported and np.array_equal(self.exported.effect, self._effect) else None

    @cached_property
    def _draws(self) -> Floats:
        analysis = self.finished_analysis()
        return (
            self._kept.draws if self._kept else draws_for(analysis, None, self.scored, analysis.settings.seed)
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
