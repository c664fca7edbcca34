"""Start the jobs that read one more file beside the campaign: customers to score, or an earlier audience."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from surrogate_core.audience import read_audience
from surrogate_core.auditing import audit
from surrogate_core.data.campaign import Campaign
from surrogate_core.data.choices import Choices
from surrogate_core.data.cohorts import Customers
from surrogate_core.data.covariates import scoring_notes
from surrogate_core.data.files.source import NamedBytes
from surrogate_core.data.reading import read_campaign_customers
from surrogate_core.pipeline.execution import Progress
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.workspace import Dataset, Graded, Results, ScoredList, Whom, Workspace


def start_scoring(workspace: Workspace, results: Results, file: NamedBytes | None, choices: Choices) -> None:
    """Score the customers in `file`, or else all in the order log, with the verdict's method."""
    analysis, cache, upload = results.analysis, workspace.cache, results.dataset.upload
    campaign, orders = replace(results.dataset.campaign, choices=choices), upload.orders if upload else None
    method = analysis.methods[0]
    settings = analysis.settings.only(method)
    read, source = _reader(campaign, orders, file)

    def produce(progress: Progress) -> Iterator[ScoredList]:
        from surrogate_core.pipeline.run import score_customers

        progress(0, "Reading the customers")
        customers, experiment = read(), analysis.experiment
        scored = score_customers(
            experiment, analysis.history, customers, settings, executor=POOL, cache=cache, progress=progress
        )
        yield ScoredList(customers, scored[method], source, scoring_notes(customers, experiment))

    whom = Whom.ORDER_LOG if file is None else Whom.FILE
    workspace.jobs.start(Work.SCORING, produce, lambda scored: results.lists.update({whom: scored}))


def start_audit(workspace: Workspace, dataset: Dataset, file: NamedBytes) -> None:
    campaign, economics, settings = dataset.campaign, workspace.economics, workspace.settings

    def produce(progress: Progress) -> Iterator[Graded]:
        from surrogate_core.pipeline.study import choose_horizon

        progress(0.1, f"Opening {file.name}")
        audience = read_audience(file, campaign.choices.formats)
        progress(0.4, "Measuring the outcomes")
        horizon = choose_horizon(campaign.experiment, campaign.history, settings.horizon)
        graded = audit(campaign.experiment, audience, economics, campaign.history, horizon, settings.seed)
        yield Graded(graded, file.name, horizon, economics)

    def accept(graded: Graded) -> None:
        workspace.graded = graded

    workspace.graded = None
    workspace.jobs.start(Work.AUDIT, produce, accept)


def _reader(
    campaign: Campaign, orders: NamedBytes | None, file: NamedBytes | None
) -> tuple[Callable[[], Customers], str]:
    if orders is None:
        assert file is not None
        return lambda: read_campaign_customers(file, campaign), file.name

    def from_log() -> Customers:
        from surrogate_core.data.orders.reading import read_order_customers

        return read_order_customers(orders, campaign, file)

    return from_log, (file or orders).name
