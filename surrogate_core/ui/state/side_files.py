"""Start the job that scores other customers than the test's."""

from collections.abc import Iterator
from dataclasses import replace

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import Choices
from surrogate_core.project import steps
from surrogate_core.project.description import NO_FILES
from surrogate_core.project.project import ScoredList
from surrogate_core.readers.covariates import scoring_notes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state.jobs import POOL, Work
from surrogate_core.ui.state.workspace import Results, Workspace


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
