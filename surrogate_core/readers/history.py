"""A table of earlier, untreated customers, read to match an experiment."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import HISTORY_UNITS, Choices, Roles
from surrogate_core.domain.cohorts import Experiment, History, observed_mean
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import were_treated
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.covariates import column_kind, match_covariates, read_covariates
from surrogate_core.readers.outcomes import observation_notes, read_outcomes
from surrogate_core.readers.period_names import period_runs, span, whole_run
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.signals import SignalTable, past_signals, signals_like
from surrogate_core.readers.table import Table, name_key
from surrogate_core.readers.totals import parts_of

# Weeks and months differ by 4.3, so the bound lies below that, and above what a season does.
OTHER_UNITS_RATIO = 3.0
# Where names or cents already point to another unit, less is enough.
HINTED_RATIO = 1.5
FEWEST_TO_COMPARE = 20


def history_from(
    table: Table, like: Experiment | None, choices: Choices, unasked: bool = False
) -> tuple[History, Roles, tuple[str, ...]]:
    """With the roles that it was read by, and notes. `choices.roles` are the experiment's.

    The experiment's signals must be in it too, unless they were found `unasked`.
    """
    formats = choices.formats
    known = (
        choices.roles.covariates if like is None else tuple(name for name in like.levels if table.find(name))
    )
    found = {} if like is None else signals_like(table, like, choices.roles.signals)
    # Signals that the user named cannot be the outcome, however the history spells them.
    aside = tuple(column for each in found.values() for column in each.columns if not unasked)
    given = replace(given_roles(table, choices, known), signals=choices.roles.signals, ignore=aside)
    roles = suggest_roles(table, given)
    whole, (table, outcomes) = table, read_outcomes(table, roles, formats)
    read_unique_ids(table, roles.customer)
    treated = were_treated(table, roles.treatment, choices.arms, choices.roles.treatment)
    notes = observation_notes(table, outcomes[~treated])
    if treated.any():
        notes += (
            f"{table.name}: left out {treated.sum():,} treated customers; a history must be untreated.",
        )
    keep = ~treated & ~np.isnan(outcomes[:, 0])
    if not keep.any():
        raise InputError(
            f"{table.name}: no customer is untreated and observed. A history needs such customers."
        )
    past, table = SignalTable(whole, table, roles, outcomes, keep, formats), table.where(keep)
    if like is None:
        covariates = read_covariates(table, roles.covariates, choices.roles.categorical, formats)
    else:
        # Another cohort's calendar says nothing of this one's, and it was in none of the test's waves.
        spared = {*like.dates, *(name for name in like.design.stratum_columns if not table.find(name))}
        needed = {name: levels for name, levels in like.levels.items() if name not in spared}
        covariates = match_covariates(table, needed, formats).reindex(columns=list(like.levels))
    lifetime = None if roles.lifetime is None else read_numbers(table, roles.lifetime, formats)
    history = History(covariates, outcomes[keep], lifetime, table.name)
    if like is not None and choices.history.units is None:
        _ask_if_other_units(history, roles, like, choices.roles)
    if like is None:
        return history, roles, notes
    signals, more = past_signals(past, like, found, not unasked)
    return replace(history, signals=signals), roles, notes + more


def given_roles(table: Table, choices: Choices, covariates: tuple[str, ...]) -> Roles:
    """What was said about the history, and otherwise the experiment's names where the history has them."""
    own, theirs = choices.history, choices.roles
    return Roles(
        customer=own.customer or (theirs.customer and table.find(theirs.customer)),
        treatment=theirs.treatment and table.find(theirs.treatment),
        outcomes=own.outcomes or _periods_like(table, theirs),
        period=own.period or (theirs.period and table.find(theirs.period)),
        lifetime=theirs.lifetime and table.find(theirs.lifetime),
        covariates=covariates,
    )


def _periods_like(table: Table, theirs: Roles) -> tuple[str, ...]:
    """A history usually has more periods than the experiment, and none of them may be lost."""
    traits = set(map(table.find, theirs.covariates))
    spare = [column for column in table.columns if column not in traits]
    if their_run := whole_run(theirs.outcomes):
        for run in period_runs(spare):
            if name_key(run.pattern) == name_key(their_run.pattern):
                return run.columns
    shared = tuple(filter(None, map(table.find, theirs.outcomes)))
    if not shared or len(shared) < len(theirs.outcomes):
        return ()
    if theirs.period is None:
        # One observed month, such as `Jan`, is no run in the experiment.
        for run in period_runs(spare):
            if run.calendar_unit and set(shared) <= set(run.columns):
                return run.columns
    if len(shared) > 1:

        def is_period(column: str) -> bool:
            return (
                column not in shared
                and column_kind(table, column) == "number"
                and not parts_of(table, column)
            )

        following = table.columns[table.columns.index(shared[-1]) + 1 :]
        if more := tuple(takewhile(lambda column: column in spare and is_period(column), following)):
            question = f"{table.name}: more columns of numbers follow {shared[-1]!r}. Which are the periods?"
            raise AmbiguityError(question, "outcome", None, (span(shared + more), span(shared)))
    return shared


def _ask_if_other_units(history: History, roles: Roles, experiment: Experiment, theirs: Roles) -> None:
    lengths = [run.unit if (run := whole_run(each.outcomes)) else None for each in (roles, theirs)]
    if lengths[0] != lengths[1] and not {None, "period"} & set(lengths):
        sign = f"its periods are {lengths[0]}s, and those of {experiment.source} are {lengths[1]}s"
    else:
        control = experiment.outcomes[~experiment.treated]
        if not (means := other_level(history.outcomes, control, roles.in_money and not experiment.in_money)):
            return
        sign = (
            f"its customers average {means[0]:,.2f} a period, and the control group of "
            f"{experiment.source} {means[1]:,.2f}"
        )
    raise AmbiguityError(
        f"{history.source} seems to be in other units: {sign}. Both files must count the same thing over "
        "periods of the same length. Are the units the same, or other, so that the history is left out?",
        "history-units",
        roles.outcomes[0],
        HISTORY_UNITS,
    )


def other_level(
    past: Floats, control: Floats, hinted: bool | None = False, expected: float = 1.0
) -> tuple[float, float] | None:
    """Return both cohorts' mean outcomes, if no season explains how far they miss the `expected` ratio."""
    ratio = HINTED_RATIO if hinted or _are_counts(past) != _are_counts(control) else OTHER_UNITS_RATIO
    then, now = _common_rates(past, control)
    if min(len(then), len(now)) < FEWEST_TO_COMPARE:
        return None
    differ = _exceeds(then, ratio * expected * now) or _exceeds(expected * now, ratio * then)
    return (float(then.mean()), float(now.mean())) if differ else None


def _common_rates(*cohorts: Floats) -> list[Floats]:
    """Each customer's mean over the periods that both cohorts have."""
    periods = min(outcomes.shape[1] for outcomes in cohorts)
    return [observed_mean(outcomes[:, :periods]) for outcomes in cohorts]


def _are_counts(outcomes: Floats) -> bool:
    return not (np.floor(outcomes) < outcomes).any()


def _exceeds(larger: Floats, smaller: Floats) -> bool:
    error = np.sqrt(larger.var() / len(larger) + smaller.var() / len(smaller))
    return bool(smaller.mean() > 0 and larger.mean() - smaller.mean() > 2 * error)
