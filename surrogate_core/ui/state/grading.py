"""Grade sends on newer orders, and any audience on the test's own files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.policy.economics import Economics
from surrogate_core.project import keys
from surrogate_core.project.auditing import audit
from surrogate_core.project.description import Description
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.rollout import newer_choices
from surrogate_core.project.sends import Send
from surrogate_core.readers.files.source import NamedBytes, kept_open
from surrogate_core.ui.state.fitting import as_described
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Dataset, Graded, Workspace


def open_sends(sends: Sequence[Send]) -> list[Send]:
    """Return the sends that can be graded and have no final grade yet."""
    return [send for send in sends if send.can_be_graded and (send.grade is None or send.grade.interim)]


def usual_choices(sends: Sequence[Send]) -> Choices:
    """Return the choices to which answers about the newer orders are added."""
    return newer_choices(sends[-1].origin.choices)


def start_grading(
    workspace: Workspace,
    sends: Sequence[Send],
    orders: NamedBytes,
    choices: Choices,
    payments: NamedBytes | None = None,
    money: Economics | None = None,
) -> None:
    """Grade each send with its own rules, and with `money` or else that of its last grade."""
    usual, said = (keys.entries_of(Description(choices=each)) for each in (usual_choices(sends), choices))
    answers = {name: value for name, value in said.items() if usual.get(name) != value}

    def produce(progress: Progress) -> Iterator[tuple[Send, Send | str]]:
        with kept_open():
            for place, send in enumerate(sends):
                progress(place / len(sends), f"The send of {send.day}")
                own = keys.with_entries(Description(choices=usual_choices([send])), answers).choices
                try:
                    graded = send.graded(orders, money or send.graded_with, own, payments)
                except AmbiguityError:
                    raise
                except InputError as error:
                    # One send that is too young or too small must not hold up the others.
                    yield send, f"The send of {send.day} was not graded. {error}"
                    continue
                if send.grade and graded.grade and (graded.grade.periods or 0) < (send.grade.periods or 0):
                    yield (
                        send,
                        f"The send of {send.day} keeps its grade, which rests on later orders than these.",
                    )
                else:
                    yield send, graded

    def accept(outcome: tuple[Send, Send | str]) -> None:
        send, graded = outcome
        if isinstance(graded, str):
            workspace.grade_notes += (graded,)
        else:
            workspace.sends = tuple(graded if each is send else each for each in workspace.sends)

    workspace.grade_notes = ()
    workspace.jobs.start(Work.GRADING, produce, accept)


def start_audit(
    workspace: Workspace,
    dataset: Dataset,
    name: str,
    audience: pd.DataFrame,
    not_sent: bool,
    economics: Economics,
) -> None:
    """Grade an audience on the loaded test, which is read again for the audience's horizon."""
    description = workspace.description

    def produce(progress: Progress) -> Iterator[Graded]:
        settings = description.settings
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
        yield Graded(graded, name, experiment, economics)

    workspace.graded = None
    workspace.jobs.start(Work.AUDIT, produce, lambda graded: setattr(workspace, "graded", graded))
