"""Customer tables, wide or long, to the cohorts that the analysis takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import (
    UNDECIDED,
    Arms,
    Choices,
    DesignChoices,
    Formats,
    HistoryChoices,
    Roles,
)
from surrogate_core.domain.cohorts import Customers, Experiment, History, Template
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.arms import ArmSplit, arm_labels, split_arms
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.covariates import column_kind, match_covariates, read_covariates
from surrogate_core.readers.design.draws import ask_about_repeats
from surrogate_core.readers.design.settling import with_design
from surrogate_core.readers.files.pairs import open_file, with_sheets
from surrogate_core.readers.files.selection import require_selected_columns
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.guardrails import read_guardrails, require_guardrails, with_guardrails
from surrogate_core.readers.outcomes import observation_notes, period_length, read_outcomes
from surrogate_core.readers.recorded.money import CURRENCY_NAMES, find_currency, money_notes, read_margins
from surrogate_core.readers.recorded.offers import Offer, read_offer
from surrogate_core.readers.roles import arm_column, no_treatment_column, suggest_roles
from surrogate_core.readers.scored_ids import scored_id_column
from surrogate_core.readers.signal_names import check_named, named_signals
from surrogate_core.readers.signals import SignalTable, asked_for, shared_signals, with_signals
from surrogate_core.readers.subscriptions.columns import holds_subscriptions, refuse_price_as_outcome
from surrogate_core.readers.subscriptions.dates import without_log_end
from surrogate_core.readers.subscriptions.experiment import subscription_test
from surrogate_core.readers.subscriptions.groups import lists_groups_of
from surrogate_core.readers.subscriptions.history import any_history, derived_history
from surrogate_core.readers.subscriptions.scoring import lists_subscribers, read_subscribers
from surrogate_core.readers.table import Table, listed, name_key, unused_notes
from surrogate_core.readers.unsuited import left_out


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
    treated: str | Sequence[str] | None = None,
    in_money: bool | None = None,
    discount_column: str | None = None,
    margin_column: str | None = None,
    cost_column: str | None = None,
    current_rule: str | None = None,
    signals: str | Sequence[str] = (),
    guardrails: str | Sequence[str] = (),
    formats: Formats = UNDECIDED.formats,
    design: DesignChoices = UNDECIDED.design,
) -> Experiment:
    """Read a campaign's customers. Columns that are not named get their suggested roles.

    Parameters
    ----------
    source : DataFrame, path or Query
    customer, treatment, period : str, optional
        The columns of ids, of arms and, in a long table, of periods.
    outcomes, covariates, categorical, ignore, signals, guardrails : str or list of str, optional
        The columns with each of these roles.
    control, treated : str, optional
        The arms' labels. A list of treated arms names several offers.
    in_money : bool, optional
        Whether the outcomes are revenue, and not counts.
    discount_column, margin_column, cost_column, current_rule : str, optional
        The columns of each customer's own money, and of today's targeting.
    formats : Formats, optional
        How numbers and dates are written, where that is in doubt.
    design : DesignChoices, optional
        How the arms were drawn.

    Returns
    -------
    Experiment
        `read_campaign` also returns notes on what was assumed or left out.
    """
    roles = Roles(
        customer=customer,
        treatment=treatment,
        outcomes=_names(outcomes),
        period=period,
        covariates=_names(covariates),
        categorical=_names(categorical),
        ignore=_names(ignore),
        in_money=in_money,
        discount=discount_column,
        margin=margin_column,
        cost=cost_column,
        current_rule=current_rule,
        signals=_names(signals),
        guardrails=_names(guardrails),
    )
    choices = Choices(roles, Arms(control, treated), formats, design=design)
    return _any_campaign(read_table(source, formats), choices).experiment


def read_history(
    source: Source,
    like: Experiment | None = None,
    *,
    customer: str | None = None,
    outcomes: str | Sequence[str] = (),
    period: str | None = None,
    formats: Formats = UNDECIDED.formats,
    units: str | None = None,
) -> History:
    """Read earlier, untreated customers, with the covariates and signals of the experiment `like` if given.

    `units="same"` accepts a history whose level is far from that experiment's.

    Parameters
    ----------
    source : DataFrame, path or Query
    like : Experiment, optional
    customer, outcomes, period : str, optional
        The columns with these roles. `outcomes` may be a list.
    formats : Formats, optional
        How numbers and dates are written, where that is in doubt.
    units : str, optional

    Returns
    -------
    History
    """
    if units == "other":
        raise InputError("A history in other units cannot be used. Leave it out.")
    choices = Choices(formats=formats, history=HistoryChoices(customer, _names(outcomes), period, units))
    return any_history(read_table(source, formats), like, choices)[0]


def read_customers(
    source: Source,
    like: Template | None = None,
    *,
    customer: str | None = None,
    formats: Formats = UNDECIDED.formats,
) -> Customers:
    """Read customers to be scored, with the covariates of the experiment or model `like` if it is given.

    Parameters
    ----------
    source : DataFrame, path or Query
    like : Experiment or TargetingModel, optional
    customer : str, optional
        The column of ids.
    formats : Formats, optional
        How numbers and dates are written, where that is in doubt.

    Returns
    -------
    Customers
    """
    table = read_table(source, formats)
    if like is not None and lists_subscribers(table, like):
        return read_subscribers(table, like, Choices(Roles(customer), formats=formats))
    traits = () if like is None else tuple(filter(table.find, like.levels))
    roles = suggest_roles(table, Roles(customer=customer, covariates=traits), assignments=True)
    if like is not None:
        return customers_in(table, like, roles.customer, formats)
    covariates = read_covariates(table, roles.covariates, (), formats)
    ids = read_unique_ids(table, roles.customer)
    return Customers(ids, covariates, table.notes, numbered=roles.customer is None)


def customers_in(table: Table, like: Template, customer: str | None, formats: Formats) -> Customers:
    covariates = match_covariates(table, like.levels, formats)
    money = read_margins(table, like.money.margin_column, like.money.cost_column, formats)
    return Customers(read_unique_ids(table, customer), covariates, table.notes, money, customer is None)


def read_campaign(
    experiment: Source,
    history: Source | None = None,
    choices: Choices = UNDECIDED,
    payments: Source | None = None,
) -> Campaign:
    """Read an experiment and its history, with notes on what was assumed or left out.

    Parameters
    ----------
    experiment, history : DataFrame, path or Query
        The test and, if there are any, earlier untreated customers.
    choices : Choices, optional
        Column roles, and answers to the reader's questions.
    payments : DataFrame, path or Query, optional
        Invoices or payments, for subscriptions.

    Returns
    -------
    Campaign
    """
    table = open_file("experiment", experiment, choices)
    past = None if history is None else open_file("history", history, choices, (experiment, table))
    if payments is None:
        require_selected_columns(choices.rows, table)
    if past is not None:
        _refuse_swapped(table, past, choices)
    beside = past is not None and lists_groups_of(table, past, choices)
    with choices.reading("experiment") as own:
        if past and beside:
            campaign = subscription_campaign(past, table, own, payments)
        elif payments is not None:
            campaign = subscription_campaign(table, None, own, payments)
        else:
            campaign = _any_campaign(table, own, None if choices.history.units == "other" else past)
    made = with_sheets(
        replace(campaign.choices, formats=choices.formats),
        experiment=table.sheet,
        history=None if past is None else past.sheet,
    )
    campaign = replace(campaign, choices=made)
    return campaign if past is None or beside else with_history(campaign, past)


def subscription_campaign(
    export: Table, groups: Table | None, choices: Choices, payments: Source | None = None
) -> Campaign:
    """The export is rewritten as a period table and read as one. Earlier subscribers are the history."""
    if asked_for(choices.roles):
        raise InputError(f"{export.name} holds subscriptions, which cannot have signals.", "signals")
    paid = None if payments is None else open_file("payments", payments, choices)
    if paid is not None:
        require_selected_columns(choices.rows, export, paid, *filter(None, [groups]))
        choices = with_sheets(choices, payments=paid.sheet)
    test = subscription_test(export, groups, choices, paid)
    formats = choices.formats_of("experiment" if groups is None else "assignments")
    read = _campaign(test.table, replace(choices, roles=test.roles, formats=formats), None)
    money = replace(read.experiment.money, currency=test.currency)
    experiment = replace(
        read.experiment,
        money=money,
        outcome_name=None if read.experiment.in_money else "paid months",
        period_length="month",
        launch=test.subscribers.first_start,
        subscribers=test.subscribers,
    )
    # These roles are of the period table, and the files have no such columns.
    roles = replace(read.choices.roles, outcomes=(), lifetime=None, in_money=None, start=test.start_column)
    roles = replace(roles, sought_guardrails=())
    made = replace(read.choices, roles=roles, formats=choices.formats)
    notes = tuple(dict.fromkeys(read.notes + money_notes(experiment)))
    if test.past is None:
        return Campaign(experiment, notes=notes, choices=made)
    history = derived_history(test.past, experiment, replace(made, formats=formats))
    return Campaign(experiment, history, notes=notes, choices=made)


def with_history(campaign: Campaign, history: Source) -> Campaign:
    """Add a history, whose columns are looked for under the experiment's names first."""
    choices = campaign.choices
    table = open_file("history", history, choices)
    if choices.history.units == "other":
        return replace(campaign, notes=(*campaign.notes, f"{table.name} is in other units, and is left out."))
    with choices.reading("history") as own:
        unasked = not choices.roles.signals
        read, roles, notes = any_history(table, campaign.experiment, own, unasked)
    made = replace(choices.history, customer=roles.customer, outcomes=roles.outcomes, period=roles.period)
    notes = campaign.notes + table.notes + notes
    experiment, choices = campaign.experiment, replace(choices, history=made)
    if experiment.signals:
        experiment = replace(experiment, signals={name: experiment.signals[name] for name in read.signals})
    if unasked and read.signals:
        notes += (
            f"Both files have {listed(read.signals)} by {experiment.period_noun}, used as early signals.",
        )
    return replace(campaign, experiment=experiment, history=read, notes=notes, choices=choices)


def _refuse_swapped(experiment: Table, history: Table, choices: Choices) -> None:
    def has_arms(table: Table) -> bool:
        given = choices.roles.treatment
        column = table.find(given) if given else arm_column(table)
        return column is not None and len(arm_labels(table, column)) > 1

    if not has_arms(experiment) and has_arms(history):
        raise InputError(
            f"The experiment and the history seem to be swapped: {history.name} has treated and control "
            f"customers, and {experiment.name} does not. Give them the other way round.",
            "experiment",
            "history",
        )


def read_campaign_customers(source: Source, campaign: Campaign) -> Customers:
    """Read customers to be scored, looking for the id under the experiment's name for it first."""
    table = open_file("score", source, campaign.choices)
    if lists_subscribers(table, campaign.experiment):
        return read_subscribers(table, campaign.experiment, without_log_end(campaign.choices))
    with campaign.choices.reading("score") as own:
        customer = scored_id_column(table, campaign.experiment.levels, own)
        return customers_in(table, campaign.experiment, customer, own.formats)


def _any_campaign(table: Table, choices: Choices, past: Table | None = None) -> Campaign:
    if holds_subscriptions(table, choices):
        return subscription_campaign(table, None, choices)
    refuse_price_as_outcome(table, choices)
    return _campaign(table, choices, past)


def _campaign(table: Table, choices: Choices, past: Table | None) -> Campaign:
    """Signals that are not named are those that the history, `past`, has too."""
    check_named(table, choices.roles.signals)
    roles = suggest_roles(table, choices.roles)
    if roles.treatment is None:
        raise no_treatment_column(table, roles)
    ask_about_repeats(table, roles)
    whole, (table, outcomes) = table, read_outcomes(table, roles, choices.formats)
    split = split_arms(table, roles.treatment, choices.arms)
    kept = split.compared & ~np.isnan(outcomes[:, 0])
    roles, harms, harm_notes = read_guardrails(whole, roles, choices, split.treated, kept)
    require_guardrails(roles, harms, whole)
    test = SignalTable(whole, table, roles, outcomes, kept, choices.formats)
    signals = named_signals(whole, asked_for(roles))
    if past is not None and not roles.signals:
        signals = shared_signals(test, past, set(map(whole.find, choices.roles.covariates)))
        found = tuple(column for each in signals for column in each.columns)
        covariates = tuple(name for name in roles.covariates if name not in found)
        roles = replace(roles, signal_columns=found, covariates=covariates)
    offer = read_offer(whole, roles, choices, outcomes, split.treated, kept)
    roles = offer.roles
    notes = whole.notes + left_out_notes(whole, roles)
    notes += split.notes + observation_notes(table, outcomes[split.compared])
    if not choices.roles.outcomes and name_key(roles.outcomes[0]) != "period1":
        ends = " to ".join(map(repr, dict.fromkeys((roles.outcomes[0], roles.outcomes[-1]))))
        notes += (f"{table.name}: the outcomes are read from {ends}.",)
    if roles.customer is None:
        notes += (f"{table.name}: there is no id column, so customers are numbered by row from 1.",)
    if roles.in_money and choices.roles.in_money is None:
        notes += (f"{table.name}: the outcomes are read as money, so no order value multiplies them.",)
    experiment = build_experiment(table, offer, split, outcomes, choices.formats)
    if length := period_length(whole, roles, choices.formats):
        notes += (f"{table.name}: each period is read as one {length}.",)
    experiment = with_guardrails(replace(experiment, period_length=length), roles, harms)
    experiment, signal_notes = with_signals(experiment, test, signals, bool(roles.signals))
    campaign = Campaign(
        experiment,
        notes=notes + offer.notes + money_notes(experiment) + signal_notes + harm_notes,
        choices=replace(choices, roles=roles, arms=split.arms),
    )
    table = without_money(table, roles).without(roles.signal_columns)
    return with_design(campaign, table, split, kept, choices)


def without_money(table: Table, roles: Roles) -> Table:
    """These columns, and the guardrails', say nothing of how the arms were drawn."""
    return table.without([roles.discount, roles.margin, roles.cost, *roles.guardrail_columns])


def build_experiment(
    table: Table, offer: Offer, split: ArmSplit, outcomes: Floats, formats: Formats
) -> Experiment:
    """From a table with one row a customer. Those in other arms or not yet observed are left out."""
    roles, keep = offer.roles, split.compared & ~np.isnan(outcomes[:, 0])
    ids = read_unique_ids(table, roles.customer)[keep]
    table = table.where(keep)
    propensity = _complete(table, roles.propensity, formats)
    if roles.propensity is not None and propensity is not None:
        outside = (propensity <= 0) | (propensity >= 1)
        problem = (
            "a chance of treatment must lie strictly between 0 and 1. Remove those who were not randomized. "
            "A send teaches more as a past campaign, beside its test."
        )
        table.refuse(roles.propensity, outside, problem)
    amounts = [*(roles.outcomes if roles.in_money else ()), *filter(None, [roles.discount, roles.cost])]
    stated = table.first_of(CURRENCY_NAMES, roles.ignore)
    money = replace(
        read_margins(table, roles.margin, roles.cost, formats, split.treated[keep]),
        discounts=None if offer.discounts is None else offer.discounts[keep],
        after_discount=offer.after_discount,
        currency=find_currency(table, amounts, table.text(stated).unique().to_pylist() if stated else ()),
    )
    quantities = (column for column in roles.covariates if column not in roles.categorical)
    return Experiment(
        ids=ids,
        covariates=read_covariates(table, roles.covariates, roles.categorical, formats),
        treated=split.treated[keep],
        outcomes=outcomes[keep],
        in_money=bool(roles.in_money),
        propensity=propensity,
        coupons_used=None if offer.coupons is None else offer.coupons[keep],
        money=money,
        lifetime=None if roles.lifetime is None else read_numbers(table, roles.lifetime, formats),
        true_effect=_complete(table, roles.true_effect, formats),
        source=table.name,
        dates=tuple(column for column in quantities if column_kind(table, column) == "date"),
        offers=() if split.offer is None else split.arms.offers,
        offer=None if split.offer is None else split.offer[keep],
    )


def left_out_notes(table: Table, roles: Roles) -> tuple[str, ...]:
    return unused_notes(table.name, {entry.column: entry.reason for entry in left_out(table, roles)})


def _complete(table: Table, column: str | None, formats: Formats) -> Floats | None:
    if column is None:
        return None
    values = read_numbers(table, column, formats)
    table.refuse(column, np.isnan(values), "blank. Fill it in, or leave the column out.", "ignore")
    return values


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
