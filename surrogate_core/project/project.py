"""One piece of work: what is saved, reported and summarized."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Regressor, Settings
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.audience import ExportedAudience, holdout_draws, with_holdout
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
        return self.analysis

    @property
    def priced_economics(self) -> Economics:
        return self.economics.for_experiment(self.campaign.experiment)

    @property
    def test_economics(self) -> Economics:
        """What the verdict assumes, with a budget for other customers scaled to the experiment."""
        return self.finished_analysis().scaled_to_test(self.priced_economics, self.scored)

    def audience(self) -> pd.DataFrame:
        targets = self._targets.copy()
        return with_holdout(targets, self.holdout, self.export().draws) if self.holdout else targets

    def export(self) -> ExportedAudience:
        """What a saved file keeps of the audience."""
        targets, kept = self._targets, self._kept
        effect, seed = targets["effect"].to_numpy(), self.finished_analysis().settings.seed
        draws = holdout_draws(targets["customer_id"], effect, seed) if kept is None else kept.draws
        return ExportedAudience(
            effect, draws, self.economics, self.holdout, targets["target"].to_numpy() == 1
        )

    @cached_property
    def _kept(self) -> ExportedAudience | None:
        effect = (self.scored or self.finished_analysis().result()).effect
        return self.exported if self.exported and np.array_equal(self.exported.effect, effect) else None

    @cached_property
    def _targets(self) -> pd.DataFrame:
        targets, kept = self.finished_analysis().targets(self.economics, scored=self.scored), self._kept
        if (
            kept
            and kept.target is not None
            and (kept.economics, kept.holdout) == (self.economics, self.holdout)
        ):
            return targets.assign(target=kept.target.astype(int))
        return targets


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
