"""Everything that one visitor has loaded, chosen and computed."""

import operator
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum
from threading import Lock
from typing import Any, TypeVar

import pandas as pd
from cachetools import LRUCache, cached

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.checks.past import CONTROLS
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.estimation.library import Library
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import ExportedAudience
from surrogate_core.project.auditing import Audit
from surrogate_core.project.description import NO_FILES, Description, Files
from surrogate_core.project.project import Pin, Project, ScoredList
from surrogate_core.project.sends import Send
from surrogate_core.project.store import new_id
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.formatting import counted
from surrogate_core.report.tutorial.trials import Replication
from surrogate_core.ui.state.drafts import KeptModel, Planned, Preview
from surrogate_core.ui.state.jobs import Jobs, Work
from surrogate_core.ui.state.same_test import began_alike, has_groups
from surrogate_core.ui.state.uploads import Attempt, Upload

Made = TypeVar("Made")
REMEMBERED = 64
NAME_LENGTH = 80
UNREAD, PLANNED, ONLY_SENDS = "Files uploaded, not read yet", "A test is planned", "Sends, without their test"
SENDING_FIELDS = (
    *("file-model", "file-newer-orders", "file-new-customers", "send-day"),
    *("file-later-orders", "file-later-payments", "file-audience", "file-record", "sent"),
)
"""What the forms of Sends hold for one campaign only. Opt-out lists hold for the next one too."""
OPT_OUT_FIELD = "file-skip-"
TAB_REVISION = ContextVar("tab_revision", default="")
"""Several tabs may show one workspace, and each has its own reasons to redraw its widgets."""


class Memo:
    """Remembers charts by their function and arguments, so that a rerun draws them at once."""

    def __init__(self) -> None:
        self._made: LRUCache[Hashable, Any] = LRUCache(REMEMBERED)
        self._call = cached(self._made, lock=Lock())(operator.call)

    def knows(self, make: Callable[..., Any], *arguments: Hashable) -> bool:
        return (make, *arguments) in self._made

    def __call__(self, make: Callable[..., Made], *arguments: Hashable) -> Made:
        return self._call(make, *arguments)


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
    contacts: pd.DataFrame | None = None
    """The addresses that a saved project brought in place of its files."""

    @classmethod
    def uploaded(cls, campaign: Campaign, reading: Attempt) -> "Dataset":
        upload = reading.upload
        return cls(campaign, campaign.experiment.source, reading, upload.files, upload.choices)

    @property
    def name(self) -> str:
        """For its campaign, until the visitor gives one: by the test's month, where the data has dates."""
        dated = self.campaign.enrolment or self.campaign.experiment.subscribers
        if self.made_up or dated is None or dated.first_start is None:
            return self.title
        return f"{date.fromisoformat(dated.first_start[:10]):%B %Y} test"

    @property
    def upload(self) -> Upload | None:
        return None if self.reading is None else self.reading.upload

    def has_files_of(self, other: "Dataset") -> bool:
        return bool(self.upload and other.upload and self.upload.sources == other.upload.sources)

    def is_test_of(self, other: "Dataset") -> bool:
        """Whether these files, such as a later export, hold the same test."""
        theirs = other.campaign.experiment
        made_up = self.made_up or other.made_up
        return not made_up and has_groups(self.campaign.experiment, theirs.ids, theirs.treated)


class Whom(Enum):
    TEST = "The test's customers"
    ORDER_LOG = "Everyone in the order log"
    FILE = "A file of customers"

    @classmethod
    def of(cls, listed: ScoredList) -> "Whom":
        return cls.ORDER_LOG if listed.whole_log else cls.FILE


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
    lists: tuple[ScoredList, ...] = ()
    """The one that was last scored or chosen comes last."""
    exported: ExportedAudience | None = None
    model: KeptModel | None = None
    """Made when a send or a download first needs it."""
    notices: tuple[str, ...] = ()
    """What could not be carried over from the results that these replaced."""
    latest: tuple[object, Project] | None = None
    """The project that a page last showed, after what it was made from."""
    accuracy: pd.DataFrame | None = None
    """Of each proxy, by T0. It is quick to make again, and is not saved."""
    memo: Memo = field(default_factory=Memo)

    @property
    def offered_lists(self) -> list[ScoredList]:
        return [each for each in self.lists if Whom.of(each) is self.whom]

    @property
    def chosen_list(self) -> ScoredList | None:
        return next(reversed(self.offered_lists), None)

    def use(self, listed: ScoredList) -> None:
        """It replaces an earlier list from a file of the same name."""
        self.lists = (*(each for each in self.lists if each.origin != listed.origin), listed)


@dataclass(frozen=True, eq=False)
class Past:
    """The finished campaigns that were chosen, or what a saved project had learned from them."""

    campaigns: tuple[Experiment, ...] | Library = ()
    on: bool = True
    files: tuple[str, ...] = ()
    """Their files' names, if all came from files."""
    notes: tuple[str, ...] = ()
    history: History | None = None
    """Their controls, if the test had no history of its own."""

    @classmethod
    def of(cls, project: Project) -> "Past":
        history, notes = project.campaign.history, project.campaign.notes
        return cls(
            project.past,
            files=project.files.past,
            notes=tuple(note for note in notes if project.past and "past campaigns" in note.lower()),
            history=history if history and history.source == CONTROLS else None,
        )

    def beside(self, campaign: Campaign) -> Campaign:
        """Return the campaign with the history and notes that these lend it while they are on."""
        if not (self.on and self.campaigns):
            return campaign
        return replace(campaign, history=campaign.history or self.history, notes=campaign.notes + self.notes)

    @property
    def names(self) -> tuple[str, ...]:
        campaigns = self.campaigns
        return campaigns.names if isinstance(campaigns, Library) else tuple(each.source for each in campaigns)

    @property
    def in_use(self) -> tuple[Experiment, ...] | Library:
        return self.campaigns if self.on else ()

    def behind(self, analysis: Analysis) -> "Past":
        """Return the past that made these results, which may be an earlier choice."""
        return self if self.made(analysis) else Past(analysis.library or (), history=analysis.history)

    def made(self, analysis: Analysis) -> bool:
        return (analysis.library.names if analysis.library else ()) == (self.names if self.on else ())


@dataclass(frozen=True)
class Graded:
    """An audience that was graded on the test's own files."""

    audit: Audit
    file_name: str
    experiment: Experiment
    economics: Economics


@dataclass(eq=False)
class Workspace:
    id: str = field(default_factory=new_id)
    """The campaign's, in the store."""
    name: str | None = None
    """If the visitor gave it one."""
    page: str | None = None
    """The last that was worked on."""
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
    past: Past = field(default_factory=Past)
    results: Results | None = None
    results_outdated: bool = False
    """There were results, for data that has since been replaced."""
    just_opened: bool = False
    """A saved project has brought results that the visitor has not been taken to yet."""
    graded: Graded | None = None
    sends: tuple[Send, ...] = ()
    send_terms: Description | None = None
    """The money and holdout of the next send, once they have been typed or a send has been recorded."""
    preview: Preview | None = None
    grade_notes: tuple[str, ...] = ()
    """Why the last grading passed over some sends."""
    planned: Planned | None = None
    memo: Memo = field(default_factory=Memo)
    trials: tuple[Replication, ...] = ()
    resets: int = 0
    left_behind: list["Workspace"] = field(default_factory=list)
    """Campaigns that other files have replaced here, until they are stored."""
    jobs: Jobs = field(default_factory=Jobs)
    cache: Cache = field(default_factory=Cache)

    @property
    def revision(self) -> str:
        """Part of widgets' keys: when it changes, they show the workspace's values again."""
        return f"{self.resets}{TAB_REVISION.get()}"

    @property
    def title(self) -> str | None:
        """None while there is nothing to keep."""
        files = (each.name for each in list(self.entered.values()) if isinstance(each, NamedBytes))
        planned = self.planned.plan.base.past.source if self.planned else None
        return self.name or (self.dataset.name if self.dataset else next(files, planned))

    @property
    def stage(self) -> str:
        if self.dataset is None:
            return ONLY_SENDS if self.sends else PLANNED if self.planned else UNREAD
        customers = counted(len(self.dataset.campaign.experiment), "customer")
        sends = f", {counted(len(self.sends), 'send')}" if self.sends else ""
        return f"{customers}, {'analysed' if self.results else 'not analysed yet'}{sends}"

    @property
    def settings(self) -> Settings:
        return self.description.settings

    @property
    def economics(self) -> Economics:
        """With the data's own order value, unless one was entered."""
        economics = self.description.economics
        return (
            economics.with_order_value(self.dataset.campaign.experiment.basis) if self.dataset else economics
        )

    @property
    def attempt(self) -> Attempt | None:
        """The latest reading of uploaded files, whether or not it succeeded."""
        return self.stalled or (self.dataset.reading if self.dataset else None)

    def rename(self, name: str) -> None:
        """An empty name gives way to the data's. Once sends' files bear it, a later export leaves it."""
        self.name = name.strip() or (self.dataset.name if self.sends and self.dataset else None)

    def reset_widgets(self) -> None:
        self.resets += 1

    def edit(self, **parts: Any) -> None:
        self.description = replace(self.description, **parts)

    def edit_economics(self, shown: Economics) -> None:
        """From widgets. An order value that they merely showed still follows the data."""
        if shown.order_value == self.economics.order_value:
            shown = replace(shown, order_value=self.description.economics.order_value)
        self.edit(economics=shown)

    def load(self, dataset: Dataset, economics: Economics) -> None:
        """Replace the data, and whatever was made from it. Sends stay with their campaign."""
        if self._is_another_campaign(dataset):
            new = list(dataset.upload.sources.values()) if dataset.upload else []
            entered = {key: each for key, each in self.entered.items() if each not in new}
            self.left_behind.append(replace(self, stalled=None, entered=entered, jobs=Jobs(), left_behind=[]))
            self.id, self.name, self.sends, self.send_terms = new_id(), None, (), None
            self.entered = {key: each for key, each in self.entered.items() if key not in SENDING_FIELDS}
            self.edit(delivery=replace(self.description.delivery, include=()))
        self.entered.pop("source", None)
        if self.dataset is None:
            # A model that was uploaded without a test is not this test's.
            self.entered.pop("file-model", None)
        if not (self.dataset and (dataset.has_files_of(self.dataset) or dataset.is_test_of(self.dataset))):
            self.past = Past()
        self.jobs.drop(Work.MODEL, Work.WEEKLY, Work.GRADING, Work.PAST)
        self.preview, self.grade_notes = None, ()
        self.jobs.drop(Work.ANALYSIS, Work.SWEEP, Work.ACCURACY, Work.SCORING, Work.AUDIT)
        self.results_outdated = self.results_outdated or self.results is not None
        self.dataset, self.results, self.graded, self.pins = dataset, None, None, ()
        self.cache, self.stalled, self.typed_economics, self.notices = Cache(), None, economics, ()
        settings = replace(self.settings, t0="auto", horizon=None)
        self.edit(files=dataset.files, choices=dataset.choices, settings=settings, economics=economics)
        self.reset_widgets()

    def _is_another_campaign(self, dataset: Dataset) -> bool:
        """A correction, a later export or the same sample again takes the place of the earlier data."""
        if (before := self.dataset) is None:
            return bool(self.sends) and dataset.upload is None
        if dataset.made_up:
            return bool(not before.made_up or before.title != dataset.title or self.name or self.pins)
        if dataset.has_files_of(before):
            return False
        if not (dataset.upload and dataset.is_test_of(before)):
            return True
        # Results are kept if this may be another test on the same groups. A copy would miss later sends.
        alike = began_alike(dataset.campaign.experiment, before.campaign.experiment)
        return not (alike or self.sends or self.results is None)

    def change_settings(self, settings: Settings) -> None:
        self.edit(settings=settings)
        self.reset_widgets()

    def go_back_to(self, analysis: Analysis) -> None:
        """Take up the settings and the past campaigns that made these results."""
        self.past = replace(self.past, on=analysis.library is not None).behind(analysis)
        self.change_settings(analysis.settings)

    def reset_economics(self) -> None:
        self.edit(economics=self.typed_economics)
        self.reset_widgets()

    def show(self, results: Results) -> None:
        for work in (Work.SWEEP, Work.ACCURACY, Work.SCORING):
            self.jobs.cancel(work)
        self.jobs.drop(Work.MODEL, Work.WEEKLY)
        files, self.preview = self.description.files, None
        if results.whom is Whom.TEST:
            results.whom = Whom.ORDER_LOG if files.score_all else Whom.FILE if files.score else Whom.TEST
        self.dataset, self.results, self.results_outdated = results.dataset, results, False

    def clear(self) -> None:
        self.jobs.cancel_all()
        vars(self).update(vars(Workspace(resets=self.resets + 1)))
