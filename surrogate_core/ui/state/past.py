"""Choose the finished campaigns that a campaign learns from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from surrogate_core.domain.errors import InputError
from surrogate_core.project import steps
from surrogate_core.project.past import PastSource
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send
from surrogate_core.project.store import DAMAGED
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state import keeping
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import Work, one_step
from surrogate_core.ui.state.workspace import ONLY_SENDS, PLANNED, UNREAD, Past, Workspace

Fetch = Callable[[], Sequence[PastSource]]


def on_offer(workspace: Workspace, browser: str | None) -> dict[str, Fetch]:
    """Return by name the campaigns in use, this one's graded sends, and the browser's other campaigns."""
    found: dict[str, Fetch] = {f"send of {send.day}": partial(list, [send]) for send in _graded(workspace)}
    # By id, so that campaigns of one name keep their numbers from visit to visit.
    for listing in sorted(keeping.listings(browser), key=lambda each: each.id):
        if listing.own and listing.id != workspace.id and listing.stage not in (UNREAD, PLANNED, DAMAGED):
            names = (listing.name + f" ({count})" * (count > 1) for count in range(1, len(found) + 2))
            name = next(name for name in names if name not in found)
            kept = partial(_kept, workspace, browser, listing.id, name)
            if listing.stage != ONLY_SENDS:
                found[name] = partial(kept, sends=False)
            # Only the stage is known without opening the campaign.
            if "send" in listing.stage.lower():
                found[f"{name}: its graded sends"] = partial(kept, sends=True)
    used = campaigns if isinstance(campaigns := workspace.past.campaigns, tuple) else ()
    return dict(sorted(found.items())) | {each.source: partial(list, [each]) for each in used}


def _graded(workspace: Workspace) -> list[Send]:
    return [send for send in workspace.sends if send.grade and not send.grade.interim]


def _kept(asking: Workspace, browser: str | None, id: str, name: str, sends: bool) -> Sequence[PastSource]:
    try:
        kept = keeping.reopen(browser, id).workspace
    except InputError as error:
        raise InputError(f"The past campaign {name} cannot be opened. {error}") from error
    if kept.dataset and asking.dataset and kept.dataset.made_up > asking.dataset.made_up:
        raise InputError(f"The past campaign {name} is simulated, and this test is not. Leave it out.")
    if sends or kept.dataset is None:
        if not _graded(kept):
            raise InputError(f"No send of {name} has a final grade. Grade them on Send, or leave them out.")
        return _graded(kept)
    campaign = kept.dataset.campaign
    return [Project(replace(campaign, experiment=replace(campaign.experiment, source=name)))]


def start_choosing(workspace: Workspace, ticked: Sequence[Fetch], files: Sequence[NamedBytes]) -> None:
    """Replace the past campaigns, unless one of these is refused. Results are then made again."""
    dataset = workspace.dataset
    assert dataset is not None
    project = Project.described(workspace.description, dataset.campaign, choices=dataset.choices)
    logs = (dataset.upload.orders, dataset.upload.events) if dataset.upload else (None, None)
    uploaded = {*workspace.past.files, *(each.name for each in files)}

    def read() -> Project:
        return steps.with_past(project, [*(each for fetch in ticked for each in fetch()), *files], *logs)

    def accept(chosen: Project) -> None:
        notes = tuple(note for note in chosen.campaign.notes if note not in dataset.campaign.notes)
        past = Past.of(chosen)
        # Those that stay ticked are not read again, but what was said of them still holds.
        notes += tuple(note for note in workspace.past.notes if note.startswith(past.names))
        past = replace(past, notes=tuple(dict.fromkeys(notes)))
        workspace.past = replace(past, files=past.names if uploaded >= {*past.names} else ())
        switch_past(workspace, True)

    workspace.jobs.start(Work.PAST, one_step("Checking each against this test", read), accept)


def switch_past(workspace: Workspace, on: bool) -> None:
    workspace.past = replace(workspace.past, on=on)
    workspace.reset_widgets()
    if workspace.results is not None or Work.ANALYSIS in workspace.jobs.running:
        start_analysis(workspace)
