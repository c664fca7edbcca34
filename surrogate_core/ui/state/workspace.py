"""Everything that one visitor has loaded, chosen and computed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import Enum
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from surrogate_core.analysis import Analysis
from surrogate_core.auditing import Audit
from surrogate_core.data.campaign import Campaign
from surrogate_core.data.choices import UNDECIDED, Choices
from surrogate_core.data.cohorts import Customers
from surrogate_core.evaluation.economics import Economics
from surrogate_core.pipeline.cache import Cache
from surrogate_core.results import Scored
from surrogate_core.saving import Pin
from surrogate_core.settings import Method, Settings
from surrogate_core.tutorial.trials import Trial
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
    memo: Memo = field(default_factory=Memo)

    @property
    def upload(self) -> Upload | None:
        return None if self.reading is None else self.reading.upload


@dataclass(frozen=True, eq=False)
class ScoredList:
    customers: Customers
    scored: Scored
    source: str
    notes: tuple[str, ...]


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
    settings: Settings = field(default_factory=Settings)
    economics: Economics = field(default_factory=Economics)
    typed_economics: Economics = field(default_factory=Economics)
    """As last typed or loaded. The sliders take their ranges from it, and reset to it."""
    pins: tuple[Pin, ...] = ()
    holdout: float = 0.0
    results: Results | None = None
    results_outdated: bool = False
    """There were results, for data that has since been replaced."""
    just_opened: bool = False
    """A saved project has brought results that the visitor has not been taken to yet."""
    graded: Graded | None = None
    trials: tuple[Trial, ...] = ()
    revision: int = 0
    """Part of widgets' keys: raising it makes them show the workspace's values again."""
    jobs: Jobs = field(default_factory=Jobs)
    cache: Cache = field(default_factory=Cache)

    def load(self, dataset: Dataset, economics: Economics) -> None:
        """Replace the data. Whatever was made from the earlier data goes with it."""
        self.jobs.drop(Work.ANALYSIS, Work.SWEEP, Work.SCORING, Work.AUDIT)
        self.results_outdated = self.results_outdated or self.results is not None
        self.dataset, self.results, self.graded, self.pins = dataset, None, None, ()
        self.cache, self.stalled = Cache(), None
        self.economics = self.typed_economics = economics
        self.change_settings(replace(self.settings, t0="auto", horizon=None))

    def change_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.revision += 1

    def reset_economics(self) -> None:
        self.economics = self.typed_economics
        self.revision += 1

    def show(self, results: Results) -> None:
        if results.dataset is self.dataset:
            self.jobs.drop(Work.SWEEP, Work.SCORING)
            self.results, self.results_outdated = results, False

    def clear(self) -> None:
        self.jobs.cancel_all()
        vars(self).update(vars(Workspace(revision=self.revision + 1)))
