"""All that a user says about a campaign. Dashboard, command line and API each build one and run it."""

from dataclasses import dataclass, field, replace

from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import NO_COSTS, Economics


@dataclass(frozen=True)
class Files:
    """The inputs by name: two customer tables, an order log with its group list, or a saved project."""

    experiment: str | None = None
    history: str | None = None
    orders: str | None = None
    assignments: str | None = None
    data_from: str | None = None
    score: str | None = None
    score_all: bool = False

    @property
    def paths(self) -> dict[str, str]:
        return {role: name for role, name in vars(self).items() if isinstance(name, str)}


NO_FILES = Files()


@dataclass(frozen=True)
class Description:
    files: Files = NO_FILES
    choices: Choices = UNDECIDED
    settings: Settings = field(default_factory=Settings)
    economics: Economics = NO_COSTS
    holdout: float = 0.0
    """The share of targets that is left untreated at random."""

    def __post_init__(self) -> None:
        check_holdout(self.holdout)
        # A campaign has one horizon. It is kept with the settings, and an order log is read for it.
        if (horizon := self.choices.order_rules.horizon) is not None:
            if self.settings.horizon not in (None, horizon):
                raise InputError(
                    f"The horizon is given as both {horizon} and {self.settings.horizon}. Give one."
                )
            object.__setattr__(self, "settings", replace(self.settings, horizon=horizon))
            object.__setattr__(self, "choices", with_horizon(self.choices, None))

    @property
    def reading_choices(self) -> Choices:
        """What the readers take. If these and the files stay the same, so does the data."""
        return with_horizon(self.choices, self.settings.horizon) if self.files.orders else self.choices


def with_horizon(choices: Choices, horizon: int | None) -> Choices:
    return replace(choices, order_rules=replace(choices.order_rules, horizon=horizon))


def check_holdout(share: float) -> None:
    if not 0 <= share < 1:
        raise InputError(f"The holdout is {share:g}; it must be a fraction from 0 to below 1 (10% is 0.1).")
