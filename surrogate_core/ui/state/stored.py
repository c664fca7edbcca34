"""A workspace as the store keeps it. It shares most parts with a saved project."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Description
from surrogate_core.project.formats import format3
from surrogate_core.project.formats.schema import (
    FLAG,
    NAME,
    NAMES,
    TEXT,
    Entry,
    Records,
    by_name,
    optional,
    record,
    several,
)
from surrogate_core.project.project import Pin, ScoredList
from surrogate_core.project.sends import Send
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.readers.table import Table, as_text
from surrogate_core.ui.state.audience_files import adopt_last_download
from surrogate_core.ui.state.drafts import KeptModel, Planned, PlanRequest, Preview
from surrogate_core.ui.state.jobs import Ending, Jobs, Work
from surrogate_core.ui.state.uploads import Attempt
from surrogate_core.ui.state.workspace import Dataset, Graded, Past, Results, Sweep, Whom, Workspace


def _interrupted(names: list[str]) -> Jobs:
    """They are not started again unasked, since one of them may be what brought the server down."""
    jobs = Jobs()
    for work in (Work[name] for name in names):
        jobs.endings[work] = Ending(
            f"{work.value} stopped with the dashboard. Start it again.", cancelled=True
        )
    return jobs


def _workspace(**parts: Any) -> Workspace:
    """The results, the dataset and its reading share one campaign, which is stored once."""
    if (dataset := parts["dataset"]) and dataset.reading:
        dataset = parts["dataset"] = replace(
            dataset, reading=replace(dataset.reading, campaign=dataset.campaign)
        )
    parts["results"] = parts["results"] and Results(dataset, **parts["results"])
    workspace = Workspace(**parts)
    if "sends" not in parts:
        adopt_last_download(workspace)
    return workspace


@cache
def _plan() -> Entry:
    # It loads the libraries that fit models, for which a campaign without a plan should not wait.
    from surrogate_core.planning.experiment_plan import ExperimentPlan
    from surrogate_core.planning.noise import Noise

    noise = describe(Noise)
    by_periods = Entry(
        lambda node: {periods: noise.read(each) for periods, each in node},
        lambda noises: [[periods, noise.write(each)] for periods, each in noises.items()],
    )
    return describe(ExperimentPlan, noise_after=by_periods)


describe = Records(format3.describe.known)
FILE, ANALYSIS = describe(NamedBytes), describe.known[Analysis]
describe(
    Table,
    cells=Entry(
        lambda columns: pa.table({name: pa.array(cells, pa.string()) for name, cells in columns}),
        lambda cells: [[name, as_text(cells[name]).to_pylist()] for name in cells.column_names],
    ),
    row_numbers=Entry(lambda numbers: np.array(numbers, int), np.ndarray.tolist),
)
describe.known[AmbiguityError] = record(
    lambda message, **rest: AmbiguityError(message, **rest),
    message=TEXT,
    option=TEXT,
    column=NAME,
    choices=NAMES,
    file=NAME,
    words=NAMES,
)
ATTEMPT: Entry = describe(
    Attempt,
    ["campaign"],
    earlier=optional(Entry(lambda node: ATTEMPT.read(node), lambda attempt: ATTEMPT.write(attempt))),
)
POINTS = Entry(
    lambda node: {point.t0: point for point in map(ANALYSIS.read, node)},
    lambda points: list(map(ANALYSIS.write, list(points.values()))),
)
RESULTS = record(
    dict,
    analysis=ANALYSIS,
    sweep=describe(Sweep, points=POINTS),
    whom=Entry(Whom.__getitem__, lambda whom: whom.name),
    lists=several(describe.known[ScoredList]),
    exported=optional(format3.AUDIENCE),
    model=optional(describe(KeptModel)),
    notices=NAMES,
)
PLAN = Entry(lambda node: _plan().read(node), lambda plan: _plan().write(plan))
ENTERED = Entry(
    lambda node: FILE.read(node) if isinstance(node, dict) else node,
    lambda value: FILE.write(value) if isinstance(value, NamedBytes) else value,
)
WORKSPACE = record(
    _workspace,
    id=TEXT,
    name=NAME,
    page=NAME,
    dataset=optional(describe(Dataset, ["memo"])),
    stalled=optional(ATTEMPT),
    description=describe(Description),
    typed_economics=describe.known[Economics],
    entered=by_name(ENTERED),
    notices=NAMES,
    pins=several(describe(Pin)),
    past=describe(Past, campaigns=format3.PAST),
    results=optional(RESULTS),
    results_outdated=FLAG,
    graded=optional(describe(Graded)),
    sends=several(describe.known[Send]),
    send_terms=optional(describe.known[Description]),
    preview=optional(describe(Preview)),
    grade_notes=NAMES,
    planned=optional(record(Planned, request=describe(PlanRequest), plan=PLAN)),
    running=Entry(_interrupted, lambda jobs: [work.name for work in list(jobs.running)]).of("jobs"),
)
