"""Start the jobs that load data. The earlier data stays until the new data has been read in full."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Description
from surrogate_core.simulation.samples import Sample
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.uploads import Attempt, Upload, attempt_reading
from surrogate_core.ui.state.workspace import Dataset, Workspace


def start_upload(workspace: Workspace, upload: Upload) -> None:
    described = upload.described

    def accept(attempt: Attempt) -> None:
        if (campaign := attempt.campaign) is None:
            workspace.stalled = attempt
            workspace.revision += 1
            return
        earlier = workspace.dataset and workspace.dataset.upload
        same_campaign = earlier and earlier.customers == upload.customers
        economics = workspace.description.economics if same_campaign else Economics()
        loaded = replace(attempt, upload=replace(upload, described=None))
        workspace.load(
            Dataset.uploaded(campaign, loaded), (described or Description(economics=economics)).economics
        )
        if described is not None:
            horizon = workspace.settings.horizon if upload.orders else described.settings.horizon
            settings = replace(described.settings, horizon=horizon)
            workspace.edit(files=described.files, settings=settings, holdout=described.holdout)

    workspace.jobs.start(Work.LOADING, lambda progress: [attempt_reading(upload, progress)], accept)


def start_sample(workspace: Workspace, sample: Sample, analyse: bool = False) -> None:
    def accept(campaign: Campaign) -> None:
        economics = Economics(
            campaign.experiment.order_value or sample.order_value, sample.margin, sample.cost
        )
        workspace.load(Dataset(campaign, sample.title), economics)
        if analyse:
            workspace.change_settings(Settings())
            start_analysis(workspace)

    workspace.jobs.start(Work.LOADING, _one_step("Opening the sample", sample.load), accept)


def start_simulation(workspace: Workspace, draw: Callable[[], Campaign]) -> None:
    def accept(campaign: Campaign) -> None:
        dataset = Dataset(
            replace(campaign, notes=("These customers are simulated.",)),
            campaign.experiment.source.capitalize(),
        )
        workspace.load(dataset, Economics())

    workspace.jobs.start(Work.LOADING, _one_step("Drawing customers", draw), accept)


def _one_step(step: str, load: Callable[[], Campaign]) -> Callable[[Progress], Iterator[Campaign]]:
    def produce(progress: Progress) -> Iterator[Campaign]:
        progress(0.3, step)
        yield load()

    return produce
