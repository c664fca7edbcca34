"""A workspace as the store keeps it, key by key. It shares most parts with a saved project."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.inference.intervals import Interval
from surrogate_core.project.auditing import Audit, OfferGrade
from surrogate_core.project.description import Description
from surrogate_core.project.formats import format2
from surrogate_core.project.formats.format2 import ANALYSIS, CHOICES, ECONOMICS, FILES
from surrogate_core.project.formats.schema import (
    FLAG,
    NAME,
    NAMES,
    NUMBER,
    TEXT,
    WHOLE,
    Entry,
    by_name,
    optional,
    record,
    scalar,
    several,
)
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.readers.table import Table, as_text
from surrogate_core.ui.state.jobs import Ending, Jobs, Work
from surrogate_core.ui.state.uploads import Attempt, Upload
from surrogate_core.ui.state.workspace import Dataset, Graded, Results, Sweep, Whom, Workspace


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
    return Workspace(**parts)


FILE = record(NamedBytes, name=TEXT, data=scalar(bytes))
DESCRIPTION = record(
    Description,
    files=FILES,
    choices=CHOICES,
    settings=format2.SETTINGS,
    economics=ECONOMICS,
    holdout=NUMBER,
    holdout_key=NAME,
    segments=NAMES,
)
UPLOAD = record(
    Upload,
    customers=FILE,
    history=optional(FILE),
    orders=optional(FILE),
    choices=CHOICES,
    described=optional(DESCRIPTION),
    undated_start=NAME,
    config=optional(FILE),
)
HEAD = record(
    Table,
    name=TEXT,
    cells=Entry(
        lambda columns: pa.table({name: pa.array(cells, pa.string()) for name, cells in columns}),
        lambda cells: [[name, as_text(cells[name]).to_pylist()] for name in cells.column_names],
    ),
    row_numbers=Entry(lambda numbers: np.array(numbers, int), np.ndarray.tolist),
    notes=NAMES,
    sheet=NAME,
    sheets=NAMES,
)
QUESTION = record(
    lambda message, **rest: AmbiguityError(message, **rest),
    message=TEXT,
    option=TEXT,
    column=NAME,
    choices=NAMES,
    file=NAME,
)
ATTEMPT: Entry = record(
    Attempt,
    upload=UPLOAD,
    heads=by_name(HEAD),
    roles=format2.ROLES,
    arms=NAMES,
    order_columns=format2.ORDER_COLUMNS,
    problem=NAME,
    question=optional(QUESTION),
    notices=NAMES,
    earlier=optional(Entry(lambda node: ATTEMPT.read(node), lambda attempt: ATTEMPT.write(attempt))),
)
DATASET = record(
    Dataset,
    campaign=format2.CAMPAIGN,
    title=TEXT,
    reading=optional(ATTEMPT),
    files=FILES,
    choices=CHOICES,
    made_up=FLAG,
)
RESULTS = record(
    dict,
    analysis=ANALYSIS,
    sweep=record(
        Sweep,
        methods=several(format2.METHOD),
        points=Entry(
            lambda node: {point.t0: point for point in map(ANALYSIS.read, node)},
            lambda points: list(map(ANALYSIS.write, list(points.values()))),
        ),
    ),
    whom=Entry(Whom.__getitem__, lambda whom: whom.name),
    lists=several(format2.SCORED_LIST),
    exported=optional(format2.AUDIENCE),
    notices=NAMES,
)
INTERVAL = record(Interval, estimate=NUMBER, low=NUMBER, high=NUMBER)
GRADED = record(
    Graded,
    audit=record(
        Audit,
        customers=WHOLE,
        unmatched=WHOLE,
        share=NUMBER,
        rollout=FLAG,
        over_none=INTERVAL,
        over_all=optional(INTERVAL),
        gain=INTERVAL,
        predicted_effect=optional(NUMBER),
        actual_effect=optional(INTERVAL),
        outliers=WHOLE,
        per_unit=optional(NUMBER),
        horizon=optional(WHOLE),
        start=NAME,
        caveats=NAMES,
        offers=several(record(OfferGrade, offer=TEXT, targeted=WHOLE, gain=INTERVAL)),
        limited=FLAG,
    ),
    file_name=TEXT,
    experiment=format2.EXPERIMENT,
    economics=ECONOMICS,
)
ENTERED = Entry(
    lambda node: FILE.read(node) if isinstance(node, dict) else node,
    lambda value: FILE.write(value) if isinstance(value, NamedBytes) else value,
)
WORKSPACE = record(
    _workspace,
    id=TEXT,
    name=NAME,
    page=NAME,
    dataset=optional(DATASET),
    stalled=optional(ATTEMPT),
    description=DESCRIPTION,
    typed_economics=ECONOMICS,
    entered=by_name(ENTERED),
    notices=NAMES,
    pins=format2.PINS,
    results=optional(RESULTS),
    results_outdated=FLAG,
    graded=optional(GRADED),
    running=Entry(_interrupted, lambda jobs: [work.name for work in list(jobs.running)]).of("jobs"),
)
