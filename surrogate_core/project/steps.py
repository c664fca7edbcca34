"""From a description to a finished project. The dashboard takes the same steps one at a time."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.cache import Cache
from surrogate_core.analysis.execution import Progress, Runner
from surrogate_core.checks.past import CONTROLS, admitted_with_notes, controls_as_history
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import NONE, Choices, OrderColumns
from surrogate_core.domain.cohorts import Customers
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.estimation.coverage import choose_horizon
from surrogate_core.estimation.results import Scored
from surrogate_core.estimation.targeting import TargetingModel
from surrogate_core.project import keys
from surrogate_core.project.description import Description
from surrogate_core.project.disk import write_file
from surrogate_core.project.exclusions import contacts_for
from surrogate_core.project.formats.archive import open_project
from surrogate_core.project.formats.model2 import model_bytes
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.formats.send_folder import kept_opt_outs, read_sends
from surrogate_core.project.guardrail_terms import matched
from surrogate_core.project.model import SavedModel
from surrogate_core.project.past import PastReader, PastSource
from surrogate_core.project.project import Project
from surrogate_core.project.segmenting import with_segments
from surrogate_core.project.sends import Send, refuse_spoiled
from surrogate_core.project.skipping import read_skip_list
from surrogate_core.readers.files.database import Query
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.orders.scoring import read_order_customers
from surrogate_core.readers.reading import read_campaign, read_campaign_customers, with_history
from surrogate_core.readers.subscriptions.columns import holds_subscriptions
from surrogate_core.readers.table import listed as listed_names


def run(
    description: Description,
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> Project:
    """Read the files, analyze them, and score any other customers.

    Parameters
    ----------
    description : Description
        The files, choices, settings and money.
    executor, cache, progress : optional
        As for `analyze`.

    Returns
    -------
    Project
    """
    return fitted(load(description), executor, cache, progress)


def load(description: Description) -> Project:
    description = _with_export_in_place(description)
    _refuse_mixed_routes(description)
    files, customers, exported = description.files, None, None
    kept: dict[str, Any] = {}
    listed: Source | None = None
    beside = events = None
    orders = files.source(files.orders) if files.orders else None
    if files.data_from:
        saved = open_project(files.data_from)
        description = replace(description, holdout_key=description.holdout_key or saved.holdout_key)
        answers = saved.campaign.choices.with_formats("score", description.choices.file_formats.score)
        answers = replace(answers, scoring=description.choices.scoring)
        # Whoever had opted out or been sent to still has.
        kept = {
            "skipped": saved.skipped,
            "contacts": saved.contacts,
            "sends": saved.sends,
            "past": saved.past,
        }
        campaign, customers = replace(saved.campaign, choices=answers), saved.customers
        exported = saved.exported if saved.exported and saved.exported.inherited else None
        campaign = with_segments(campaign, description.segments or saved.description.segments)
    else:
        listed = files.source(files.assignments or files.experiment or "")
        history = files.source(files.history) if files.history else None
        # A live table is read once, so that the test and the customers to score see the same orders.
        orders = read_table(orders) if isinstance(orders, Query) else orders
        events = files.source(files.events) if files.events else None
        payments = files.source(files.payments) if files.payments else None
        campaign = read_data(listed, history, orders, description.reading_choices, events, payments)
        beside, orders = orders, listed if files.score_all and orders is None else orders
        campaign = with_segments(
            campaign, description.segments, listed, description.choices, beside or history, payments
        )
    others = files.source(files.score) if files.score else None
    if files.score or files.score_all:
        customers = read_others(campaign, orders, others)
    guarded = campaign.experiment.guardrails
    description = replace(description, economics=matched(description.economics, guarded))
    description.economics.check(campaign.experiment.basis)
    if files.sends:
        kept["sends"] = read_sends(files.sends)
        refuse_spoiled(campaign, kept["sends"])
    project = Project.described(description, campaign, customers=customers, exported=exported, **kept)
    if files.past:
        past = [name if Path(name).is_dir() else files.source(name) for name in files.past]
        project = with_past(project, past, beside if files.orders else None, events)
    return with_contacts(
        with_skipped(project, [*files.skip, *(kept_opt_outs(Path(files.sends)) if files.sends else ())]),
        others,
        listed,
        None if orders is listed else orders,
    )


def with_past(
    project: Project,
    sources: Sequence[PastSource],
    orders: Source | None = None,
    events: Source | None = None,
) -> Project:
    """Set the past campaigns to learn from. Their controls are the history, unless there is one.

    `orders` and `events` are the test's logs, which group lists and sends without a grade need.

    Parameters
    ----------
    project : Project
    sources : list
        Tables, group lists, projects or sends.
    orders, events : DataFrame, path or Query, optional

    Returns
    -------
    Project
    """
    campaign, horizon = project.campaign, project.settings.horizon
    test, history = campaign.experiment, campaign.history
    history = None if history and history.source == CONTROLS else history
    if history is not None or campaign.enrolment is not None:
        horizon = horizon or choose_horizon(test, history, None)
    choices = campaign.choices.with_formats("past", project.choices.file_formats.past)
    reader = PastReader(replace(campaign, choices=choices), horizon, orders, events)
    past, notes = admitted_with_notes(test, [*reader.read(sources)], horizon)
    notes = (f"Past campaigns: {listed_names([each.source for each in past], 50)}.",) * bool(past) + notes
    if history is None:
        # Only controls with the test's signals can show what those are worth.
        signalled = [each for each in past if len(each.signals) == len(test.signals)]
        if history := controls_as_history(signalled or past, horizon):
            notes += (f"The history is {len(history):,} controls of past campaigns.",)
    notes = tuple(dict.fromkeys(campaign.notes + notes + reader.notes))
    return replace(project, campaign=replace(campaign, history=history, notes=notes), past=past)


def with_skipped(project: Project, lists: Sequence[Source]) -> Project:
    """Add lists of people to leave out. An earlier audience among them must not have spoiled the test."""
    for source in lists:
        skipped, audience = read_skip_list(source, project.campaign.choices.formats)
        if audience is not None and (origin := origin_of(audience)) and origin.made:
            refuse_spoiled(project.campaign, [Send(origin.made, audience, audience.attrs["origin"])])
        project = replace(project, skipped=(*project.skipped, skipped))
    return project


def with_contacts(
    project: Project, others: Source | None, listed: Source | None, orders: Source | None
) -> Project:
    """Add the addresses that the project's CRM or lists need.

    They come from the customers to score, the test's table or group list, and the order log, in that order.
    """
    test = "experiment" if orders is None else "assignments"
    files = {"score": others, test: listed, "orders": orders}
    found = contacts_for(project.delivery, project.skipped, project.campaign.choices, **files)
    if found is not None and project.contacts is not None:
        found = pd.concat([found, project.contacts]).drop_duplicates(ignore_index=True)
    return project if found is None else replace(project, contacts=found)


def fitted(
    project: Project, executor: Executor | None, cache: Cache | None, progress: Progress | None
) -> Project:
    from surrogate_core.analysis.run import analyze

    # Only scoring has any use for what the analysis leaves behind.
    cache = cache or (None if project.customers is None else Cache())
    experiment, history = project.campaign.experiment, project.campaign.history
    analysis = analyze(
        experiment,
        history,
        project.settings,
        past=project.past,
        executor=executor,
        cache=cache,
        progress=progress,
    )
    project = replace(project, analysis=analysis, past=analysis.library or ())
    if project.customers is not None:
        scored = score(project.finished_analysis(), project.customers, executor, cache, progress)
        project = replace(project, scored=scored)
    project.exclusions.check()
    return project


def read_data(
    listed: Source,
    history: Source | None,
    orders: Source | None,
    choices: Choices,
    events: Source | None = None,
    payments: Source | None = None,
) -> Campaign:
    """`listed` is the experiment's table, or the group list that goes with `orders`."""
    if orders is None:
        return read_campaign(listed, history, choices, payments)
    campaign = read_order_campaign(orders, listed, choices, events, payments)
    if history is not None and campaign.experiment.subscribers is None:
        raise InputError("An order log supplies experiment and history. Drop those.", "experiment", "history")
    return campaign if history is None else with_history(campaign, history)


def read_others(campaign: Campaign, orders: Source | None, listed: Source | None) -> Customers:
    """The customers to score: those listed, or else all in the order log."""
    test = campaign.experiment.subscribers
    # An export does not hold those who never subscribed.
    if orders is not None and not (listed is not None and test and test.audience == "prospects"):
        return read_order_customers(orders, campaign, listed)
    assert listed is not None
    return read_campaign_customers(listed, campaign)


def score(
    analysis: Analysis,
    customers: Customers,
    executor: Executor | None,
    cache: Cache | None,
    progress: Progress | None,
) -> Scored:
    return _predictor(analysis, executor, cache, progress).predict(customers)


def model_of(
    project: Project,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> SavedModel:
    return SavedModel.of(project, _predictor(project.finished_analysis(), executor, cache, progress))


def save_model(
    project: Project,
    path: str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    cache: Cache | None = None,
    progress: Progress | None = None,
) -> None:
    """Fit the verdict's method on the whole test, and keep it with the project's money and holdout.

    Parameters
    ----------
    project : Project
        With a finished analysis.
    path : path
        Where to write.
    executor, cache, progress : optional
        As for `analyze`.
    """
    write_file(path, model_bytes(model_of(project, executor, cache, progress)))


def _predictor(
    analysis: Analysis, executor: Executor | None, cache: Cache | None, progress: Progress | None
) -> TargetingModel:
    """Fit the method that gives the verdict on the whole test."""
    from surrogate_core.analysis.run import model_for

    return model_for(analysis, Runner(executor, cache or Cache(0), progress))


def _with_export_in_place(description: Description) -> Description:
    """Subscriptions are the experiment if they hold the arms, and else stand where an order log would."""
    files = description.files
    misplaced = "experiment" if files.assignments else "orders"
    if (files.orders and files.experiment) or not _is_export(description, misplaced):
        return description
    return replace(description, files=replace(files, experiment=files.orders, orders=files.experiment))


def _is_export(description: Description, *roles: str) -> bool:
    """Whether one of these files holds subscriptions, for which more options go together."""
    files, choices = description.files, description.choices
    if files.payments:
        # These describe the payments then.
        choices = replace(choices, order_columns=OrderColumns())
    for role in (role for role in roles if getattr(files, role)):
        try:
            table = open_file(role, files.source(getattr(files, role)), choices)
        except AmbiguityError:
            raise
        except InputError:
            continue
        if holds_subscriptions(table, choices, as_log=role == "orders"):
            return True
    return False


def _refuse_mixed_routes(description: Description) -> None:
    files, roles = description.files, description.choices.roles
    for_orders = [*keys.entries_of(description, keys.ORDER_COLUMNS, keys.ORDER_RULES)]
    for_orders += ["score-all"] * files.score_all
    if files.data_from:
        given = [*keys.entries_of(description, keys.FILES, *keys.READING)]
        if (
            stray := [
                name
                for name in given
                if name not in ("data-from", "database", "guardrail")
                and not name.startswith(("score-", "past-"))
            ]
            + ["score-all"] * files.score_all
        ):
            raise InputError(f"A saved project supplies the data as it was read. Drop {stray[0]}.", stray[0])
    elif files.orders or files.assignments:
        if not (files.orders and files.assignments):
            raise InputError(
                "An order log and its group list go together. Give both.", "orders", "assignments"
            )
        if files.experiment or (files.history and not _is_export(description, "orders")):
            raise InputError(
                "An order log supplies experiment and history. Drop those.", "experiment", "history"
            )
        if roles.outcomes or roles.period or roles.in_money is not None:
            raise InputError("An order log's outcome is set by its rules.", "measure", "period-length")
        if files.score and files.score_all:
            raise InputError("Score a file or the whole log, not both.", "score", "score-all")
    elif not files.experiment:
        raise InputError("Give an experiment, or an order log with its group list.", "experiment", "orders")
    elif files.events:
        raise InputError(
            "An event log goes with an order log. Beside a customer table, give signals as its columns.",
            "orders",
            "signals",
        )
    elif for_orders and not _is_export(description, "experiment", "history"):
        raise InputError(f"{for_orders[0]} applies only to an order log.", for_orders[0], "orders")
    unused = [
        name for name, value in keys.entries_of(description, keys.SUBSCRIPTIONS).items() if value != NONE
    ]
    if unused and not _is_export(description, "orders", "experiment", "history"):
        raise InputError(f"{unused[0]} applies only to subscriptions, and no file holds them.", unused[0])
    if not files.events and (unused := [*keys.entries_of(description, keys.EVENTS)]):
        raise InputError(f"{unused[0]} applies only to an event log.", unused[0], "events")
    if not files.history and (unused := [*keys.entries_of(description, keys.HISTORY)]):
        raise InputError(f"{unused[0]} applies only to a history file.", unused[0], "history")
