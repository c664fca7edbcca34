"""All that a user says about a campaign. Dashboard, command line and API each build one and run it."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.delivery import BY_ID, Delivery
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.readers.files.address import Address
from surrogate_core.readers.files.database import Query
from surrogate_core.readers.files.source import Source, load_file

_FILE_NAME = re.compile(r"[/\\]|\.(csv|tsv|txt|gz|xlsx|parquet|zip|sql)$", re.IGNORECASE)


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
    database: str | None = None
    """A URL. Its password is used, but never shown or saved."""
    events: str | None = None
    payments: str | None = None
    skip: tuple[str, ...] = ()
    """Files that list people to leave out."""
    sends: str | None = None
    """The folder of the campaign's sends."""
    past: tuple[str, ...] = ()
    """Finished campaigns to learn from."""

    def __post_init__(self) -> None:
        if self.database is not None:
            object.__setattr__(self, "database", Address(self.database))
        named = [*self.paths.items(), *(("past", name) for name in self.past)]
        if role := next((role for role, name in named if "://" in name), None):
            raise InputError(f"{role} names a file or a table, not a URL.", "database")

    @property
    def paths(self) -> dict[str, str]:
        """The inputs that are files or folders, and not tables of the database."""
        names = {role: name for role, name in vars(self).items() if isinstance(name, str)}
        names.pop("database", None)
        return {role: name for role, name in names.items() if role == "sends" or not self.is_table(name)}

    @property
    def on_disk(self) -> list[str | None]:
        return [*self.paths.values(), *self.skip, *self.past, self.database and Address(self.database).file]

    def is_table(self, name: str) -> bool:
        return self.database is not None and not _FILE_NAME.search(name)

    def source(self, name: str) -> Source:
        """With a database, a table or a .sql file; a name such as groups.csv is still a file."""
        if self.is_table(name):
            return Query(self.database or "", name)
        if not name.lower().endswith(".sql"):
            return name
        if self.database is None:
            raise InputError(f"{name} is a query, so it needs a database.", "database")
        file = load_file(Path(name))
        return Query(self.database, file.name, file.data.decode("utf-8-sig", "replace"))


NO_FILES = Files()


@dataclass(frozen=True)
class Description:
    files: Files = NO_FILES
    choices: Choices = UNDECIDED
    settings: Settings = field(default_factory=Settings)
    economics: Economics = NO_COSTS
    holdout: float = 0.0
    """The share of targets that is left untreated at random."""
    holdout_key: str | None = None
    """Runs with the same key hold out the same customers. By default each test has its own."""
    segments: tuple[str, ...] = ()
    """The columns that the results are split by."""
    delivery: Delivery = BY_ID
    explore: float = 0.0
    """The share of those outside the list that is sent to at random."""

    def __post_init__(self) -> None:
        check_holdout(self.holdout, self.explore)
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


def check_holdout(holdout: float, explore: float = 0.0) -> None:
    for name, share in [("holdout", holdout), ("share to explore", explore)]:
        if not 0 <= share < 1:
            raise InputError(
                f"The {name} is {share:g}; it must be a fraction from 0 to below 1 (10% is 0.1)."
            )
