"""Between a workspace and the project that is saved, reported and exported."""

from dataclasses import replace

from surrogate_core.domain.delivery import Delivery
from surrogate_core.domain.errors import InputError
from surrogate_core.project.description import NO_FILES
from surrogate_core.project.formats.archive import open_project
from surrogate_core.project.project import Project, ScoredList
from surrogate_core.readers.covariates import scoring_notes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state.jobs import Work, one_step
from surrogate_core.ui.state.screening import restore_opt_outs, screened
from surrogate_core.ui.state.workspace import Dataset, Past, Results, Sweep, Whom, Workspace


def as_project(workspace: Workspace, results: Results) -> Project:
    """A snapshot: a download that is built later still holds what the page showed.

    It stays the same object until a part changes, so that pages share the verdict that it has worked out.
    """
    said = workspace.description, workspace.pins, results.dataset, workspace.past
    parts = said, results.chosen_list, dict(results.sweep.points), results.exported, results.lists
    if (latest := results.latest) is None or latest[0] != parts:
        latest = results.latest = parts, _project(workspace, results)
    return latest[1]


def _project(workspace: Workspace, results: Results) -> Project:
    others, dataset = results.chosen_list, results.dataset
    analysis, past = results.analysis, workspace.past.behind(results.analysis)
    return Project.described(
        workspace.description,
        past.beside(dataset.campaign),
        past=analysis.library or (),
        files=replace(dataset.files if others is None else others.files, past=past.files * past.on),
        choices=dataset.choices,
        # The CRM matters only to the files, and its contacts are read only for them.
        delivery=Delivery(include=workspace.description.delivery.include),
        analysis=analysis,
        sweep=tuple(point for _, point in sorted(results.sweep.points.items())),
        pins=workspace.pins,
        customers=None if others is None else others.customers,
        scored=None if others is None else others.scored,
        exported=results.exported,
        lists=results.lists,
    )


def whole_project(workspace: Workspace) -> Project:
    """Return what is saved: the campaign with its sends, with or without results."""
    if workspace.results is not None:
        return replace(screened(workspace, as_project(workspace, workspace.results)), sends=workspace.sends)
    if (dataset := workspace.dataset) is None:
        raise InputError("The files of this campaign have not been read yet.")
    said = replace(workspace.description, files=dataset.files)
    project = Project.described(said, dataset.campaign, choices=dataset.choices, pins=workspace.pins)
    project = replace(project, campaign=workspace.past.beside(dataset.campaign), past=workspace.past.in_use)
    return replace(screened(workspace, project), sends=workspace.sends)


def start_opening(workspace: Workspace, file: NamedBytes) -> None:
    def accept(project: Project) -> None:
        # Or the store would hold its contents twice.
        workspace.entered.update({key: None for key, each in workspace.entered.items() if each is file})
        restore(workspace, project)

    workspace.jobs.start(Work.LOADING, one_step(f"Opening {file.name}", lambda: open_project(file)), accept)


def restore(workspace: Workspace, project: Project) -> None:
    # Data from an earlier project now comes from this one.
    files = NO_FILES if project.files.data_from else project.files
    unscored = replace(files, score=None, score_all=False, skip=(), sends=None, past=())
    # What the past campaigns lent holds only while they are in use.
    past, campaign = Past.of(replace(project, files=files)), project.campaign
    notes = tuple(note for note in campaign.notes if note not in past.notes)
    campaign = replace(campaign, notes=notes, history=None if past.history else campaign.history)
    dataset = Dataset(campaign, campaign.experiment.source, None, unscored, project.choices)
    dataset = replace(dataset, contacts=project.contacts)
    workspace.load(dataset, project.economics)
    workspace.edit(delivery=project.delivery, explore=project.explore)
    workspace.past = past
    restore_opt_outs(workspace, project.skipped)
    workspace.edit(settings=project.settings, holdout=project.holdout, holdout_key=project.holdout_key)
    workspace.edit(segments=tuple(each.column for each in project.campaign.segments))
    workspace.pins, workspace.sends = project.pins, project.sends
    if project.analysis is None:
        return
    results = Results(dataset, project.analysis, lists=project.lists, exported=project.exported)
    if project.sweep:
        results.sweep = Sweep(project.sweep[0].settings.methods, {point.t0: point for point in project.sweep})
    if (scored := project.scored) is not None and project.customers is not None:
        # The command line and format 1 save only the list in use.
        source = (files.orders if files.score_all else files.score) or "the saved project"
        notes = scoring_notes(project.customers, project.campaign.experiment)
        alone = ScoredList(project.customers, scored, source, notes, files, files.score_all)
        listed = next((each for each in project.lists if each.scored.scores is scored.scores), alone)
        results.use(listed)
        results.whom = Whom.of(listed)
    workspace.show(results)
    workspace.just_opened = True
