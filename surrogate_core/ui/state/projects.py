"""Between a workspace and the project that is saved, reported and exported."""

from collections.abc import Iterator

from surrogate_core.cli.inputs import InputFiles, input_arguments
from surrogate_core.data.covariates import scoring_notes
from surrogate_core.data.files.source import NamedBytes
from surrogate_core.pipeline.execution import Progress
from surrogate_core.saving import Project, open_project
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Dataset, Results, ScoredList, Sweep, Whom, Workspace


def as_project(workspace: Workspace, results: Results) -> Project:
    """A snapshot: a download that is built later still holds what the page showed."""
    others = results.chosen_list
    return Project(
        results.dataset.campaign,
        workspace.settings,
        workspace.economics,
        results.analysis,
        tuple(point for _, point in sorted(results.sweep.points.items())),
        workspace.pins,
        None if others is None else others.customers,
        None if others is None else others.scored,
        workspace.holdout,
        _input_arguments(results),
    )


def start_opening(workspace: Workspace, file: NamedBytes) -> None:
    def produce(progress: Progress) -> Iterator[Project]:
        progress(0.3, f"Opening {file.name}")
        yield open_project(file)

    workspace.jobs.start(Work.LOADING, produce, lambda project: restore(workspace, project))


def restore(workspace: Workspace, project: Project) -> None:
    dataset = Dataset(project.campaign, project.campaign.experiment.source)
    workspace.load(dataset, project.economics)
    workspace.change_settings(project.settings)
    workspace.pins, workspace.holdout = project.pins, project.holdout
    if project.analysis is None:
        return
    results = Results(dataset, project.analysis)
    if project.sweep:
        results.sweep = Sweep(project.sweep[0].settings.methods, {point.t0: point for point in project.sweep})
    if project.scored is not None and project.customers is not None:
        notes = scoring_notes(project.customers, project.campaign.experiment)
        results.lists[Whom.FILE] = ScoredList(project.customers, project.scored, "the saved project", notes)
        results.whom = Whom.FILE
    workspace.show(results)
    workspace.just_opened = True


def _input_arguments(results: Results) -> tuple[str, ...]:
    if (upload := results.dataset.upload) is None:
        return ()
    others = results.chosen_list
    files = InputFiles(
        experiment=upload.customers.name if upload.orders is None else None,
        history=upload.history.name if upload.history else None,
        orders=upload.orders.name if upload.orders else None,
        assignments=upload.customers.name if upload.orders else None,
        score=others.source if others and results.whom is Whom.FILE else None,
        score_all=others is not None and results.whom is Whom.ORDER_LOG,
    )
    return tuple(input_arguments(files, upload.choices))
