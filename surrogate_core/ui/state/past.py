"""Choose the finished campaigns that a campaign learns from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.project import steps
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send
from surrogate_core.project.store import DAMAGED, Listing
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work, one_step
from surrogate_core.ui.state.workspace import ONLY_SENDS, PLANNED, UNREAD, Dataset, Past, Workspace

Fetch = Callable[[], Experiment | Project | Send]
WITHOUT_A_TEST = (UNREAD, PLANNED, ONLY_SENDS, DAMAGED)


def on_offer(workspace: Workspace, browser: str | None) -> dict[str, Fetch]:
    """Return by name the campaigns in use, this one's graded sends, and the browser's other campaigns."""
    found: dict[str, Fetch] = {
        f"The send of {send.day}": partial(replace, send)
        for send in workspace.sends
        if send.grade and not send.grade.interim
    }
    # By id, so that campaigns of one name keep their numbers from visit to visit.
    for listing in sorted(keeping.listings(browser), key=lambda each: each.id):
        if listing.own and listing.id != workspace.id and listing.stage not in WITHOUT_A_TEST:
            names = (listing.name + f" ({count})" * (count > 1) for count in range(1, len(found) + 2))
            name = next(name for name in names if name not in found)
            found[name] = partial(_kept, browser, listing, name, workspace.dataset)
    used = campaigns if isinstance(campaigns := workspace.past.campaigns, tuple) else ()
    return dict(sorted(found.items())) | {each.source: partial(_as_it_is, each) for each in used}


def _as_it_is(experiment: Experiment) -> Experiment:
    return experiment


def _kept(browser: str | None, listing: Listing, name: str, test: Dataset | None) -> Project:
    try:
        dataset = keeping.reopen(browser, listing.id).workspace.dataset
    except InputError as error:
        raise InputError(f"The past campaign {name} cannot be opened. {error}") from error
    if dataset is None or test is None or dataset.made_up > test.made_up:
        raise InputError(f"The past campaign {name} holds no real customers. Leave it out.")
    campaign = dataset.campaign
    return Project(replace(campaign, experiment=replace(campaign.experiment, source=name)))


def start_choosing(workspace: Workspace, ticked: Sequence[Fetch], files: Sequence[NamedBytes]) -> None:
    """Replace the past campaigns, unless one of these is refused. Results are then made again."""
    dataset = workspace.dataset
    assert dataset is not None
    project = Project.described(workspace.description, dataset.campaign, choices=dataset.choices)
    logs = (dataset.upload.orders, dataset.upload.events) if dataset.upload else (None, None)
    uploaded = {*workspace.past.files, *(each.name for each in files)}

    def read() -> Project:
        return steps.with_past(project, [*(fetch() for fetch in ticked), *files], *logs)

    def accept(chosen: Project) -> None:
        notes = tuple(note for note in chosen.campaign.notes if note not in dataset.campaign.notes)
        past = Past(chosen.past, notes=notes)
        workspace.past = replace(past, files=past.names if uploaded >= {*past.names} else ())
        switch_past(workspace, True)

    workspace.jobs.start(Work.PAST, one_step("Checking each against this test", read), accept)


def switch_past(workspace: Workspace, on: bool) -> None:
    workspace.past = replace(workspace.past, on=on)
    workspace.reset_widgets()
    if workspace.results is not None or Work.ANALYSIS in workspace.jobs.running:
        start_analysis(workspace)
