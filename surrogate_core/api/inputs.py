"""Turn whatever a Python program passes for a campaign into what the analysis takes."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias, TypeVar

import pandas as pd

from surrogate_core.analysis.borrowing import Past
from surrogate_core.domain.arguments import require
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.estimation.library import Library
from surrogate_core.project.past import PastSource
from surrogate_core.project.project import Project
from surrogate_core.project.steps import with_past
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.reading import read_campaign, read_campaign_customers, with_history
from surrogate_core.readers.table import Table

AnyExperiment: TypeAlias = Source | Experiment | Campaign
AnyHistory: TypeAlias = Source | History | None
AnyPast: TypeAlias = Sequence[PastSource] | PastSource | Library
Given = TypeVar("Given")


def read_inputs(
    experiment: AnyExperiment, history: AnyHistory, past: AnyPast, settings: Settings, choices: Choices
) -> tuple[Campaign, Past]:
    """Return the campaign and the past ones. Tables are read as the command line reads them."""
    with _asking():
        campaign = _campaign(_named(experiment, "experiment"), _named(history, "history"), choices)
        if isinstance(past, Library):
            return campaign, past
        several = past if isinstance(past, Sequence) and not isinstance(past, str) else [past]
        if len(read := [each for each in several if isinstance(each, Experiment)]) == len(several):
            return campaign, read
        for each in several:
            require(each, PastSource, "Each past campaign")
        sources = [_named(each, f"past campaign {at}") for at, each in enumerate(several, 1)]
        project = with_past(Project(campaign, settings, choices=choices), sources)
        return project.campaign, project.past


def read_others(customers: Source | Customers, campaign: Campaign) -> Customers:
    if isinstance(customers, Customers):
        return customers
    with _asking():
        read = read_campaign_customers(_named(customers, "customers"), campaign)
    warn_of(read.notes)
    return read


def warn_of(notes: Sequence[str]) -> None:
    """Pass on the reader's notes where the result has no place for them."""
    if notes:
        warnings.warn("\n".join(["How the data was read:", *notes]), stacklevel=2)


def _campaign(experiment: AnyExperiment, history: AnyHistory, choices: Choices) -> Campaign:
    if isinstance(experiment, Campaign):
        if choices != UNDECIDED:
            raise InputError("The campaign is read already. Give the choices to the function that reads it.")
        campaign = experiment
    elif isinstance(experiment, Experiment):
        if (choices.roles, choices.arms, choices.design) != (
            UNDECIDED.roles,
            UNDECIDED.arms,
            UNDECIDED.design,
        ):
            raise InputError("The experiment is read already. Give its roles and design to read_experiment.")
        # Its signals count as named, so a history that lacks one is refused.
        roles = replace(choices.roles, signals=tuple(experiment.signals))
        campaign = Campaign(experiment, choices=replace(choices, roles=roles))
    elif isinstance(history, History):
        campaign = read_campaign(experiment, None, choices)
    else:
        return read_campaign(experiment, history, choices)
    if isinstance(history, History):
        return replace(campaign, history=history)
    return campaign if history is None else with_history(campaign, history)


def _named(source: Given, name: str) -> Given | Table:
    """A data frame has no name of its own for messages to call it by."""
    return replace(read_table(source), name=name) if isinstance(source, pd.DataFrame) else source


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except AmbiguityError as error:
        error.add_note("To answer, call again with choices=sc.Choices().answer(error, choice).")
        raise
