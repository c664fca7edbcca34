"""Start the jobs that read one more file beside the campaign: customers to score, or an earlier audience."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import Choices, Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.economics import Economics
from surrogate_core.project import steps
from surrogate_core.project.audience import read_audience
from surrogate_core.project.auditing import audit
from surrogate_core.project.description import NO_FILES
from surrogate_core.project.formats.origin import adopt, origin_of
from surrogate_core.project.project import ScoredList
from surrogate_core.project.rollout import read_rollout
from surrogate_core.readers.covariates import scoring_notes
from surrogate_core.readers.files.source import NamedBytes, Source
from surrogate_core.ui.state.fitting import as_described
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.workspace import Dataset, Graded, Results, Workspace


def start_scoring(workspace: Workspace, results: Results, file: NamedBytes | None, choices: Choices) -> None:
    """Score the customers in `file`, or else all in the order log, with the verdict's method."""
    analysis, cache, upload = results.analysis, workspace.cache, results.dataset.upload
    campaign, orders = replace(results.dataset.campaign, choices=choices), upload.orders if upload else None
    source = file or orders
    assert source is not None
    files = replace(results.dataset.files, score=file.name if file else None, score_all=file is None)
    if orders is None and files.orders:
        # A reopened project has no log, so it reads the file as covariates. Its inputs would not repeat that.
        files = NO_FILES

    def produce(progress: Progress) -> Iterator[ScoredList]:
        progress(0, "Reading the customers")
        customers = steps.read_others(campaign, orders, file)
        scored = steps.score(analysis, customers, POOL, cache, progress)
        notes = scoring_notes(customers, analysis.experiment)
        yield ScoredList(customers, scored, source.name, notes, files, whole_log=file is None)

    def accept(listed: ScoredList) -> None:
        results.use(listed)
        workspace.reset_widgets()

    workspace.jobs.start(Work.SCORING, produce, accept)


@dataclass(frozen=True)
class Sent:
    """An audience as it was downloaded."""

    targets: NamedBytes
    record: NamedBytes | None

    def read(self, formats: Formats) -> pd.DataFrame:
        audience = read_audience(self.targets, formats)
        if self.record is not None and not adopt(audience, self.record.data):
            raise InputError(
                f"{self.record.name} is of another audience than {self.targets.name}. Replace or remove it."
            )
        return audience


def start_rollout_audit(
    workspace: Workspace, sent: Sent, orders: Source, day: str | None, choices: Choices, economics: Economics
) -> None:
    horizon = None if sent.record else workspace.settings.horizon

    def produce(progress: Progress) -> Iterator[Graded]:
        progress(0.1, "Counting the newer orders")
        audience = sent.read(choices.formats)
        experiment = read_rollout(audience, orders, day, choices, horizon).experiment
        progress(0.6, "Measuring the outcomes")
        seed = (origin_of(audience) or workspace.settings).seed
        graded = audit(experiment, audience, economics, seed=seed)
        yield Graded(graded, sent.targets.name, experiment, economics)

    _start_grading(workspace, produce)


def start_audit(
    workspace: Workspace, dataset: Dataset, sent: Sent, not_sent: bool, economics: Economics
) -> None:
    """On the loaded campaign, which is read again for the audience's horizon."""
    description = workspace.description

    def produce(progress: Progress) -> Iterator[Graded]:
        progress(0.1, f"Opening {sent.targets.name}")
        audience, settings = sent.read(dataset.campaign.choices.formats), description.settings
        if origin := origin_of(audience):
            settings = replace(settings, horizon=origin.horizon)
        elif dataset.campaign.enrolment and settings.horizon is None:
            raise InputError("Add the audience's audience.json, or set its horizon on the Data page.")
        campaign = as_described(dataset, replace(description, settings=settings), progress).campaign
        progress(0.4, "Measuring the outcomes")
        experiment, history = campaign.experiment, campaign.history
        graded = audit(
            experiment, audience, economics, history, settings.horizon, settings.seed, not_sent=not_sent
        )
        yield Graded(graded, sent.targets.name, experiment, economics)

    _start_grading(workspace, produce)


def _start_grading(workspace: Workspace, produce: Callable[[Progress], Iterator[Graded]]) -> None:
    def accept(graded: Graded) -> None:
        workspace.graded = graded

    workspace.graded = None
    workspace.jobs.start(Work.AUDIT, produce, accept)
