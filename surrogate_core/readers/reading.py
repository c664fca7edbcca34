"""Customer tables, wide or long, to the cohorts that the analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Arms, Choices, Formats, Roles
from surrogate_core.domain.cohorts import Customers, Experiment, HasLevels, History, periods_observed
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.arms import MOST_ARMS, TREATED_LABELS, ArmSplit, arm_labels, label_key, split_arms
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.cells.numbers import read_flags, read_numbers
from surrogate_core.readers.covariates import column_kind, match_covariates, read_covariates
from surrogate_core.readers.design.settling import with_design
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.outcomes import read_outcomes
from surrogate_core.readers.period_names import period_runs
from surrogate_core.readers.roles import left_out, suggest_roles
from surrogate_core.readers.table import Table, distinct, listed, name_key


@dataclass(frozen=True, eq=False)
class _ReadHistory:
    history: History
    notes: tuple[str, ...]


def read_experiment(
    source: Source,
    *,
    customer: str | None = None,
    treatment: str | None = None,
    outcomes: str | Sequence[str] = (),
    period: str | None = None,
    covariates: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    control: str | None = None,
    treated: str | None = None,
    in_money: bool | None = None,
    formats: Formats = UNDECIDED.formats,
) -> Experiment:
    """Read a campaign's customers. Columns that are not named get their suggested roles."""
    roles = Roles(
        customer=customer,
        treatment=treatment,
        outcomes=_names(outcomes),
        period=period,
        covariates=_names(covariates),
        categorical=_names(categorical),
        ignore=_names(ignore),
        in_money=in_money,
    )
    return read_campaign(source, choices=Choices(roles, Arms(control, treated), formats)).experiment


def read_history(
    source: Source,
    like: Experiment | None = None,
    *,
    customer: str | None = None,
    outcomes: str | Sequence[str] = (),
    period: str | None = None,
    formats: Formats = UNDECIDED.formats,
) -> History:
    """Read earlier, untreated customers, with the covariates of the experiment `like` if it is given."""
    roles = Roles(customer=customer, outcomes=_names(outcomes), period=period)
    return _history(read_table(source, formats), like, Choices(roles, formats=formats)).history


def read_customers(
    source: Source,
    like: HasLevels | None = None,
    *,
    customer: str | None = None,
    formats: Formats = UNDECIDED.formats,
) -> Customers:
    """Read customers to be scored, with the covariates of the experiment or model `like` if it is given."""
    table = read_table(source, formats)
    roles = suggest_roles(table, Roles(customer=customer, covariates=_found(table, like)), assignments=True)
    if like is None:
        covariates = read_covariates(table, roles.covariates, (), formats)
    else:
        covariates = match_covariates(table, like.levels, formats)
    return Customers(read_unique_ids(table, roles.customer), covariates, table.notes)


def read_campaign(
    experiment: Source, history: Source | None = None, choices: Choices = UNDECIDED
) -> Campaign:
    """Read an experiment and its history, with notes on what was assumed or left out."""
    table = read_table(experiment, choices.formats)
    roles = suggest_roles(table, choices.roles)
    notes = table.notes + left_out_notes(table, roles)
    if roles.treatment is None:
        raise no_treatment_column(table, roles)
    table, outcomes = read_outcomes(table, roles, choices.formats)
    split = split_arms(table, roles.treatment, choices.arms)
    notes += split.notes + _observation_notes(table, outcomes[split.compared])
    if not choices.roles.outcomes and name_key(roles.outcomes[0]) != "period1":
        ends = " to ".join(map(repr, dict.fromkeys((roles.outcomes[0], roles.outcomes[-1]))))
        notes += (f"{table.name}: the outcomes are read from {ends}.",)
    if roles.customer is None:
        notes += (f"{table.name}: there is no id column, so customers are numbered by row from 1.",)
    if roles.in_money and choices.roles.in_money is None:
        notes += (f"{table.name}: the outcomes are read as money, so no order value multiplies them.",)
    campaign = Campaign(
        build_experiment(table, roles, split, outcomes, choices.formats),
        notes=notes,
        choices=replace(choices, roles=roles),
    )
    campaign = with_design(campaign, table, split, split.compared & ~np.isnan(outcomes[:, 0]), choices)
    return campaign if history is None else with_history(campaign, history)


def with_history(campaign: Campaign, history: Source) -> Campaign:
    """Add a history, whose columns are looked for under the experiment's names first."""
    table, roles = read_table(history, campaign.choices.formats), campaign.choices.roles
    # The history usually has more periods than the experiment, so a run of columns is taken whole.
    patterns = [run.pattern for run in period_runs(roles.outcomes) if run.columns == roles.outcomes]
    own_patterns = {name_key(run.pattern) for run in period_runs(table.columns)}
    if patterns and name_key(patterns[0]) in own_patterns:
        outcomes = tuple(patterns)
    else:
        outcomes = roles.outcomes if all(map(table.find, roles.outcomes)) else ()
    own = Roles(
        customer=roles.customer and table.find(roles.customer),
        treatment=roles.treatment and table.find(roles.treatment),
        outcomes=outcomes,
        period=roles.period and table.find(roles.period),
        lifetime=roles.lifetime and table.find(roles.lifetime),
    )
    read = _history(table, campaign.experiment, replace(campaign.choices, roles=own))
    return replace(campaign, history=read.history, notes=campaign.notes + table.notes + read.notes)


def read_campaign_customers(source: Source, campaign: Campaign) -> Customers:
    """Read customers to be scored, looking for the id under the experiment's name for it first."""
    formats, customer = campaign.choices.formats, campaign.choices.roles.customer
    table = read_table(source, formats)
    return read_customers(
        table, campaign.experiment, customer=customer and table.find(customer), formats=formats
    )


def build_experiment(
    table: Table, roles: Roles, split: ArmSplit, outcomes: Floats, formats: Formats
) -> Experiment:
    """From a table with one row a customer. Those in other arms or not yet observed are left out."""
    keep = split.compared & ~np.isnan(outcomes[:, 0])
    ids = read_unique_ids(table, roles.customer)[keep]
    table = table.where(keep)
    propensity = _complete(table, roles.propensity, formats)
    if roles.propensity is not None and propensity is not None:
        outside = (propensity <= 0) | (propensity >= 1)
        table.refuse(roles.propensity, outside, "a chance of treatment must lie strictly between 0 and 1.")
    coupons = None
    if roles.coupons_used is not None:
        coupons = np.nan_to_num(read_numbers(table, roles.coupons_used, formats))
        table.refuse(roles.coupons_used, coupons < 0, "the number of coupons used cannot be negative.")
    quantities = (column for column in roles.covariates if column not in roles.categorical)
    return Experiment(
        ids=ids,
        covariates=read_covariates(table, roles.covariates, roles.categorical, formats),
        treated=split.treated[keep],
        outcomes=outcomes[keep],
        in_money=bool(roles.in_money),
        propensity=propensity,
        coupons_used=coupons,
        current_rule=None if roles.current_rule is None else read_flags(table, roles.current_rule, formats),
        lifetime=None if roles.lifetime is None else read_numbers(table, roles.lifetime, formats),
        true_effect=_complete(table, roles.true_effect, formats),
        source=table.name,
        dates=tuple(column for column in quantities if column_kind(table, column) == "date"),
    )


def left_out_notes(table: Table, roles: Roles) -> tuple[str, ...]:
    by_reason: dict[str, list[str]] = {}
    for entry in left_out(table, roles):
        by_reason.setdefault(entry.reason, []).append(entry.column)
    return tuple(
        f"{table.name}: not used as a covariate, since {reason}: {listed(columns)}."
        for reason, columns in by_reason.items()
    )


def no_treatment_column(table: Table, roles: Roles) -> InputError:
    spare = [column for column in table.columns if column not in (roles.customer, *roles.outcomes)]
    few = [column for column in spare if len(table.head().text(column).unique()) <= MOST_ARMS]
    problem = f"{table.name}: there is no column 'treatment'."
    if candidates := tuple(column for column in few if 2 <= len(arm_labels(table, column)) <= MOST_ARMS):
        return AmbiguityError(f"{problem} Which column says who was treated?", "treatment", None, candidates)
    return InputError(
        f"{problem} Its columns are {listed(table.columns)}. Add one that says who was treated."
    )


def _history(table: Table, like: Experiment | None, choices: Choices) -> _ReadHistory:
    formats = choices.formats
    roles = suggest_roles(table, replace(choices.roles, covariates=_found(table, like)))
    table, outcomes = read_outcomes(table, roles, formats)
    read_unique_ids(table, roles.customer)
    treated = _were_treated(table, roles, choices.arms)
    notes = _observation_notes(table, outcomes[~treated])
    if treated.any():
        notes += (
            f"{table.name}: left out {treated.sum():,} treated customers; a history must be untreated.",
        )
    keep = ~treated & ~np.isnan(outcomes[:, 0])
    if not keep.any():
        raise InputError(
            f"{table.name}: no customer is untreated and observed. A history needs such customers."
        )
    table = table.where(keep)
    if like is None:
        covariates = read_covariates(table, roles.covariates, (), formats)
    else:
        covariates = match_covariates(table, like.levels, formats)
    lifetime = None if roles.lifetime is None else read_numbers(table, roles.lifetime, formats)
    return _ReadHistory(History(covariates, outcomes[keep], lifetime, table.name), notes)


def _were_treated(table: Table, roles: Roles, arms: Arms) -> Flags:
    if roles.treatment is None:
        return np.zeros(len(table), dtype=bool)
    words, codes = distinct(table.text(roles.treatment))
    keys = [label_key(word) for word in words.to_pylist()]
    if arms.control is not None and label_key(arms.control) in keys:
        return np.array([key not in ("", label_key(arms.control)) for key in keys])[codes]
    labels = TREATED_LABELS if arms.treated is None else (label_key(arms.treated),)
    return np.array([key in labels for key in keys])[codes]


def _observation_notes(table: Table, outcomes: Floats) -> tuple[str, ...]:
    observed = periods_observed(outcomes)
    unseen, partly = (observed == 0).sum(), ((observed > 0) & (observed < outcomes.shape[1])).sum()
    notes = [
        (unseen, f"left out {unseen:,} customers with no observed period."),
        (partly, f"the last periods of {partly:,} customers are blank, and count as not yet observed."),
    ]
    return tuple(f"{table.name}: {note}" for count, note in notes if count)


def _complete(table: Table, column: str | None, formats: Formats) -> Floats | None:
    if column is None:
        return None
    values = read_numbers(table, column, formats)
    table.refuse(column, np.isnan(values), "blank. Fill it in, or leave the column out.", "ignore")
    return values


def _found(table: Table, like: HasLevels | None) -> tuple[str, ...]:
    return () if like is None else tuple(name for name in like.levels if table.find(name))


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
