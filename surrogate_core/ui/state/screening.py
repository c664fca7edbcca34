"""The campaign's opt-out lists and contacts, and its audience once they apply."""

from dataclasses import replace
from itertools import count, takewhile

import pandas as pd

from surrogate_core.domain.delivery import Delivery
from surrogate_core.project import steps
from surrogate_core.project.project import Project
from surrogate_core.project.skipping import SkipList
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state.workspace import OPT_OUT_FIELD, Dataset, Workspace


def opt_outs(workspace: Workspace) -> tuple[NamedBytes, ...]:
    fields = takewhile(workspace.entered.__contains__, (f"{OPT_OUT_FIELD}{number}" for number in count(1)))
    return tuple(filter(None, map(workspace.entered.get, fields)))


def screened(workspace: Workspace, project: Project) -> Project:
    """Return the project with the campaign's CRM and opt-outs. Raises if a list cannot be read.

    Sends are not added: a list that is on record would leave itself out, and turn into another.
    """
    dataset, lists, delivery = workspace.dataset, opt_outs(workspace), workspace.description.delivery
    assert dataset is not None
    if not lists and delivery == project.delivery and dataset.contacts is None:
        return project
    others = workspace.entered.get("file-customers")
    others = others if others and others.name == project.files.score else None
    skipped, contacts = dataset.memo(_read, dataset, lists, delivery, others)
    files = replace(project.files, skip=tuple(each.name for each in lists))
    return replace(project, files=files, skipped=skipped, contacts=contacts, delivery=delivery)


def _read(
    dataset: Dataset, lists: tuple[NamedBytes, ...], delivery: Delivery, others: NamedBytes | None
) -> tuple[tuple[SkipList, ...], pd.DataFrame | None]:
    project, upload = Project(dataset.campaign, delivery=delivery, contacts=dataset.contacts), dataset.upload
    project = steps.with_skipped(project, lists)
    listed, orders = (upload.customers, upload.orders) if upload else (None, None)
    project = steps.with_contacts(project, others, listed, orders)
    return project.skipped, project.contacts


def restore_opt_outs(workspace: Workspace, lists: tuple[SkipList, ...]) -> None:
    """Add a saved project's lists to the form as files. Those that it holds already still apply."""
    held = opt_outs(workspace)
    added = [file for file in map(_as_file, lists) if file not in held]
    for number, file in enumerate([*held, *added], 1):
        workspace.entered[f"{OPT_OUT_FIELD}{number}"] = file


def _as_file(skipped: SkipList) -> NamedBytes:
    entries = skipped.entries.assign(place=skipped.entries.groupby("row").cumcount())
    table = entries.pivot(index="row", columns="place", values="value")
    # Every cell identifies someone, so every column is headed as an id.
    return NamedBytes(
        skipped.name, table.to_csv(header=["customer_id"] * table.shape[1], index=False).encode()
    )
