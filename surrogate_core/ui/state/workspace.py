"""Everything that one visitor has loaded, chosen and computed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import Enum
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import ExportedAudience
from surrogate_core.project.auditing import Audit
from surrogate_core.project.description import NO_FILES, Description, Files
from surrogate_core.project.project import Pin
from surrogate_core.report.tutorial.trials import Replication
from surrogate_core.ui.state.jobs import Jobs, Work
from surrogate_core.ui.state.uploads import Attempt, Upload

Made = TypeVar("Made")
REMEMBERED = 64


class Memo:
    """Remembers charts by their function and arguments, so that a rerun draws them at once."""

    def __init__(self) -> None:
        self._made: LRUCache[Hashable, Any] = LRUCache(REMEMBERED)
        self._lock = Lock()

    def knows(self, make: Callable[..., Any], *arguments: Hashable) -> bool:
        return (make, *arguments) in self._made

    def __call__(self, make: Callable[..., Made], *arguments: Hashable) -> Made:
        key = (make, *arguments)
        with self._lock:
            if key in self._made:
                return self._made[key]
        made = make(*arguments)
        with self._lock:
            self._made[key] = made
        return made


@dataclass(frozen=True, eq=False)
class Dataset:
    campaign: Campaign
    title: str
    reading: Attempt | None = None
    """How it was read, if it was uploaded."""
    files: Files = NO_FILES
    choices: Choices = UNDECIDED
    """The names of its files, and the choices that they were read with. The server opens none of them."""
    memo: Memo = field(default_factory=Memo)
    made_up: bool = False
    """A sample or a simulation. Money entered for it is not the visitor's own."""

    @classmethod
    def uploaded(cls, campaign: Campaign, reading: Attempt) -> "Dataset":
        upload = reading.upload
        return cls(campaign, campaign.experiment.source, reading, upload.files, upload.choices)

    @property
    def upload(self) -> Upload | None:
        return None if self.reading is None else self.reading.upload


@dataclass(frozen=True, eq=False)
class ScoredList:
    customers: Customers
    scored: Scored
    source: str
    notes: tuple[str, ...]
    files: Files = NO_FILES
    """The inputs that give this list."""


class Whom(Enum):
    TEST = "The test's customers"
    ORDER_LOG = "Everyone in the order log"
    FILE = "A file of customers"


@dataclass(eq=False)
class Sweep:
    methods: tuple[Method, ...] = ()
    points: dict[int, Analysis] = field(default_factory=dict)


@dataclass(eq=False)
class Results:
    """An analysis with its own data and all that was made from it, so that they come and go together."""

    dataset: Dataset
    analysis: Analysis
    sweep: Sweep = field(default_factory=Sweep)
    whom: Whom = Whom.TEST
    lists: dict[Whom, ScoredList] = field(default_factory=dict)
    scoring_choices: Choices = UNDECIDED
    """The campaign's choices, with any answers about the file being scored."""
    exported: ExportedAudience | None = None
    memo: Memo = field(default_factory=Memo)

    @property
    def chosen_list(self) -> ScoredList | None:
        return self.lists.get(self.whom)


@dataclass(frozen=True)
class Graded:
    audit: Audit
    file_name: str
    horizon: int
    economics: Economics


@dataclass(eq=False)
class Workspace:
    dataset: Dataset | None = None
    stalled: Attempt | None = None
    """An upload that waits for an answer or a correction."""
    description: Description = field(default_factory=Description)
    """All that the visitor has said. Widgets only show and edit it."""
    typed_economics: Economics = field(default_factory=Economics)
    """As last typed or loaded. The sliders take their ranges from it, and reset to it."""
    entered: dict[str, Any] = field(default_factory=dict)
    """Files and figures put into the forms that load data, by widget. They outlast a page change."""
    notices: tuple[str, ...] = ()
    """What the last loading did to things that the visitor had set."""
    pins: tuple[Pin, ...] = ()
    results: Results | None = None
    results_outdated: bool = False
    """There were results, for data that has since been replaced."""
    just_opened: bool = False
    """A saved project has brought results that the visitor has not been taken to yet."""
    graded: Graded | None = None
    trials: tuple[Replication, ...] = ()
    revision: int = 0
    """Part of widgets' keys: raising it makes them show the workspace's values again."""
    jobs: Jobs = field(default_factory=Jobs)
    cache: Cache = field(default_factory=Cache)

    @property
    def settings(self) -> Settings:
        return self.description.settings

    @property
    def economics(self) -> Economics:
        """With the data's own order value, unless one was entered."""
        economics = self.description.economics
        return economics.for_experiment(self.dataset.campaign.experiment) if self.dataset else economics

    @property
    def attempt(self) -> Attempt | None:
        """The latest reading of uploaded files, whether or not it succeeded."""
        return self.stalled or (self.dataset.reading if self.dataset else None)

    def edit(self, **parts: Any) -> None:
        self.description = replace(self.description, **parts)

    def edit_economics(self, shown: Economics) -> None:
        """From widgets. An order value that they merely showed still follows the data."""
        if shown.order_value == self.economics.order_value:
            shown = replace(shown, order_value=self.description.economics.order_value)
        self.edit(economics=shown)

    def load(self, dataset: Dataset, economics: Economics) -> None:
        """Replace the data. Whatever was made from the earlier data goes with it."""
        self.jobs.drop(Work.ANALYSIS, Work.SWEEP, Work.SCORING, Work.AUDIT)
        self.results_outdated = self.results_outdated or self.results is not None
        self.dataset, self.results, self.graded, self.pins = dataset, None, None, ()
        self.cache, self.stalled, self.typed_economics, self.notices = Cache(), None, economics, ()
        settings = replace(self.settings, t0="auto", horizon=None)
        self.edit(files=dataset.files, choices=dataset.choices, settings=settings, economics=economics)
        self.revision += 1

    def change_settings(self, settings: Settings) -> None:
        self.edit(settings=settings)
        self.revision += 1

    def reset_economics(self) -> None:
        self.edit(economics=self.typed_economics)
        self.revision += 1

    def show(self, results: Results) -> None:
        self.jobs.drop(Work.SWEEP, Work.SCORING)
        files = self.description.files
        if results.whom is Whom.TEST:
            results.whom = Whom.ORDER_LOG if files.score_all else Whom.FILE if files.score else Whom.TEST
        self.dataset, self.results, self.results_outdated = results.dataset, results, False

    def clear(self) -> None:
        self.jobs.cancel_all()
        vars(self).update(vars(Workspace(revision=self.revision + 1)))
