"""An audience that comes as files: `targets.csv` and, if it was kept, `audience.json`."""

from contextlib import suppress

import pandas as pd

from surrogate_core.domain.choices import UNDECIDED
from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import read_audience
from surrogate_core.project.formats.origin import FILE_NAME, adopt, origin_of, with_origin
from surrogate_core.project.origin import Origin, fingerprint
from surrogate_core.project.sends import Send
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state.workspace import Workspace


def uploaded_audience(workspace: Workspace, targets: NamedBytes, record: NamedBytes | None) -> pd.DataFrame:
    """Read an audience. Without a record, it gets the one that this campaign has of it, if any."""
    dataset = workspace.dataset
    audience = read_audience(targets, (dataset.campaign.choices if dataset else UNDECIDED).formats)
    if record is None:
        mark = fingerprint(audience)
        sent = (send.record for send in workspace.sends if send.origin.fingerprint == mark)
        # Release 0.2.0 kept the record of each download among the form's fields.
        if text := next(sent, workspace.entered.get(f"record-{mark}")):
            adopt(audience, text.encode())
    elif not adopt(audience, record.data):
        raise InputError(f"{record.name} is of another audience than {targets.name}. Replace or remove it.")
    return audience


def as_send(workspace: Workspace, audience: pd.DataFrame, day: str | None) -> Send:
    """Return an uploaded audience as a send. Without a record, it has the campaign's horizon and money."""
    if origin_of(audience) is None:
        results, dataset = workspace.results, workspace.dataset
        horizon = results.analysis.horizon if results else workspace.settings.horizon
        if not (day and horizon and dataset):
            raise InputError(
                f"Add its {FILE_NAME}. Without that, analyse its test and enter the day it was sent."
            )
        choices, money = dataset.campaign.choices, workspace.description.economics
        origin = Origin(
            horizon, workspace.settings.seed, money, choices, False, fingerprint=fingerprint(audience)
        )
        audience = with_origin(audience.copy(deep=False), origin)
    return Send.of(audience, day)


def adopt_last_download(workspace: Workspace) -> None:
    """Turn the last audience that release 0.2.0 kept into a send, so that later sends leave it out."""
    entered = workspace.entered
    if (targets := entered.get("file-audience")) is not None:
        # One that cannot be a send stays in the form.
        with suppress(InputError):
            audience = uploaded_audience(workspace, targets, entered.get("file-record"))
            workspace.sends = (Send.of(audience, entered.get("sent")),)
            workspace.name = workspace.title
            entered |= {"file-audience": None, "file-record": None}
