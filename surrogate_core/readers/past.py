"""A past campaign's table or group list, read as the running test was."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import NONE, Arms, Choices, HistoryChoices, RowChoices
from surrogate_core.domain.cohorts import periods_observed
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import arm_labels, label_key
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.history import given_roles
from surrogate_core.readers.orders.log import OrderLog
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.reading import read_campaign
from surrogate_core.readers.role_names import START_NAMES
from surrogate_core.readers.roles import arm_column, suggest_roles
from surrogate_core.readers.signals import signals_like
from surrogate_core.readers.table import Table

# Any other answer would be taken as one about the running test.
_ANSWERABLE = {"accept", "timing", "log-zone", "start-zone"}
_ON_ITS_OWN = "Correct the file, or analyze that campaign on its own, save it, and give the saved project."


@contextmanager
def about(name: str, choices: Choices) -> Iterator[None]:
    """Make each question or error that is raised meanwhile one about this past file."""
    try:
        with choices.reading("past"):
            yield
    except InputError as error:
        text = f"{name}: " * (name not in error.message) + error.message
        if not isinstance(error, AmbiguityError):
            raise type(error)(text, "past") from error
        if error.file in ("past", "experiment", "assignments"):
            raise error.restated(text, "past") from None
        if error.file or {*error.options} <= _ANSWERABLE:
            error.message = text
            raise
        raise InputError(f"{text} {_ON_ITS_OWN}", "past") from error


def is_group_list(table: Table, test: Campaign) -> bool:
    return bool(_start_column(table, test) or not suggest_roles(table).outcomes)


def read_past_table(table: Table, test: Campaign) -> Campaign:
    table, choices = _like(table, test)
    experiment, signals = test.experiment, []
    for name, found in signals_like(table, experiment, test.choices.roles.signals).items():
        # A signal without a date counts as known when the test's was.
        undated = found.run is None and choices.roles.period is None
        signals.append(found.entry + f"={experiment.signals[name].shape[1]}" * undated)
    read = read_campaign(table, None, replace(choices, roles=replace(choices.roles, signals=tuple(signals))))
    # The reader drops last columns that are blank, and they show that a campaign has not finished.
    blank = max(len(read.choices.roles.outcomes) - read.experiment.outcomes.shape[1], 0)
    outcomes = np.pad(read.experiment.outcomes, [(0, 0), (0, blank)], constant_values=np.nan)
    return replace(read, experiment=replace(read.experiment, outcomes=outcomes))


def read_past_list(table: Table, test: Campaign, log: OrderLog | Source, events: Source | None) -> Campaign:
    """Return the campaign over the periods that half of its customers have in the log."""
    table, choices = _like(table, test)
    if (start := _start_column(table, test)) is None:
        raise InputError(f"{table.name}: when did this campaign start? Add a column 'start_date'.")
    signals = test.choices.roles.signals if events is not None else ()
    roles = replace(choices.roles, start=start, outcomes=(), lifetime=None, in_money=None, signals=signals)
    rules = replace(choices.order_rules, start=None, start_from=None, history_cutoff=None)
    read = read_order_campaign(log, table, replace(choices, roles=roles, order_rules=rules), events)
    periods = int(np.quantile(periods_observed(read.experiment.outcomes), 0.5, method="lower"))
    experiment = replace(read.experiment, outcomes=read.experiment.outcomes[:, :periods])
    return replace(read, experiment=experiment, history=None)


def _start_column(table: Table, test: Campaign) -> str | None:
    return table.first_of(filter(None, [test.choices.roles.start, *START_NAMES]))


def _like(table: Table, test: Campaign) -> tuple[Table, Choices]:
    """Return the table without the test's money and rival, and the test's choices as far as they fit it."""
    choices, experiment = test.choices, test.experiment
    theirs, design = choices.roles, choices.design

    def shared(*names: str | None) -> tuple[str, ...]:
        return tuple(table.all_of(filter(None, names)))

    def own(name: str | None) -> str | None:
        return name if name == NONE else next(iter(shared(name)), None)

    traits = shared(*(name for name in experiment.levels if name not in experiment.dates))
    # What the log supplies is derived again.
    traits = tuple(name for name in traits if not test.enrolment or name in shared(*theirs.covariates))
    unused = shared(theirs.discount, theirs.margin, theirs.cost, theirs.coupons_used, theirs.current_rule)
    table = table.without({*unused} - {*traits})
    if (chance := table.find("propensity")) and table.find("target"):
        # A send's table also has those who were sure to get the offer, or sure not to.
        sure = np.isin(read_numbers(table, chance, choices.formats), (0, 1))
        note = f"{table.name}: left out {sure.sum():,} customers who were not randomized."
        table = replace(table.where(~sure), notes=table.notes + (note,) * bool(sure.any()))
    roles = given_roles(table, replace(choices, history=HistoryChoices()), traits)
    roles = replace(
        roles,
        categorical=shared(
            *(name for name in theirs.covariates if experiment.levels.get(name) and own(name))
        ),
        ignore=shared(*theirs.ignore),
        propensity=own(theirs.propensity),
        # Under other names, the outcomes must show for themselves what they are.
        in_money=theirs.in_money if roles.outcomes else None,
    )
    direction = experiment.lower_is_better if roles.outcomes else design.lower_is_better
    design = replace(design, cluster=own(design.cluster), waves=own(design.waves), planned_share=None)
    formats = choices.formats_of("assignments" if test.enrolment else "experiment")
    formats = replace(choices, formats=formats).formats_of("past")
    return table, replace(
        choices.with_formats("experiment", formats).with_formats("assignments", formats),
        roles=roles,
        arms=_arms(table, roles.treatment or arm_column(table), choices.arms),
        design=replace(design, lower_is_better=direction, rule_order=None),
        rows=RowChoices(),
    )


def _arms(table: Table, column: str | None, theirs: Arms) -> Arms:
    """Return the test's arms where the table has them. Offers under other labels are all taken."""
    labels = {label_key(label): label for label in (arm_labels(table, column) if column else ())}
    if (control := labels.pop(label_key(theirs.control or ""), None)) is None:
        return Arms()
    same = [labels[key] for key in map(label_key, theirs.offers) if key in labels]
    return Arms(control, same or [*labels.values()])
