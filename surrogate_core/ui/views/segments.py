"""Effect and profit by columns that the user picks. Nothing is fitted again."""

from dataclasses import replace

import streamlit as st

from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.project.segmenting import with_segments
from surrogate_core.readers.segments import unfit_to_split_by
from surrogate_core.readers.table import name_key
from surrogate_core.report.charts.segments import segment_charts
from surrogate_core.ui import messages
from surrogate_core.ui.figures import in_pairs
from surrogate_core.ui.loading.questions import ask
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.workspace import Dataset, Results, Workspace

HELP = "As measured in the test, with no help from the model. Numbers and dates are cut into fifths."


def show_segments(workspace: Workspace, results: Results) -> None:
    offered = {name_key(column): column for column in _columns(results.dataset)}
    key = f"segments-{workspace.revision}"
    said = [offered[name] for name in map(name_key, workspace.description.segments) if name in offered]
    st.session_state.setdefault(key, said)
    picked = st.multiselect(
        "Split the results by",
        _columns(results.dataset),
        key=key,
        placeholder="Any column known before the start",
        help="The report and the saved project get the same columns.",
    )
    workspace.edit(segments=tuple(picked))
    usable = [name for name in picked if _add(workspace, results, name)]
    if usable != [each.column for each in results.dataset.campaign.segments]:
        campaign = with_segments(results.dataset.campaign, usable)
        _use(workspace, results, replace(results.dataset, campaign=campaign))
    project = as_project(workspace, results)
    for segments in project.campaign.segments:
        charts = results.memo(segment_charts, project.finished_analysis(), segments, project.test_economics)
        in_pairs(charts, HELP)


def _columns(dataset: Dataset) -> list[str]:
    campaign = dataset.campaign
    in_file = dataset.reading.columns if dataset.reading else ()
    names = [*campaign.experiment.covariates.columns, *in_file, *(each.column for each in campaign.segments)]
    return [name for name in dict.fromkeys(names) if name not in unfit_to_split_by(campaign.choices.roles)]


def _add(workspace: Workspace, results: Results, name: str) -> bool:
    """Whether the campaign has its segments now. If not, the reason or a question is shown."""
    dataset = results.dataset
    names, upload = [each.column for each in dataset.campaign.segments], dataset.upload
    if name in names:
        return True
    try:
        campaign = with_segments(
            dataset.campaign,
            [*names, name],
            upload.customers if upload else None,
            dataset.choices,
            upload.orders if upload else None,
            upload.payments if upload else None,
        )
    except AmbiguityError as question:
        timings = {
            f"{name}=before": "It was known before the start",
            f"{name}=after": "It was measured later",
        }
        if (answer := ask(question, f"segments-{name}", timings)) and dataset.reading and upload:
            choices = dataset.choices.answer(question, answer)
            reading = replace(dataset.reading, upload=replace(upload, choices=choices))
            _use(workspace, results, replace(dataset, reading=reading, choices=choices))
            workspace.edit(choices=workspace.description.choices.answer(question, answer))
            st.rerun()
        return False
    except InputError as error:
        messages.error(error.message)
        return False
    _use(workspace, results, replace(dataset, campaign=campaign))
    return True


def _use(workspace: Workspace, results: Results, dataset: Dataset) -> None:
    workspace.dataset = results.dataset = dataset
