"""Grade an earlier send: did it earn what was promised?"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from surrogate_core.cli.options import add_description_options, description_from
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.questions import load_or_ask
from surrogate_core.cli.sending import say_money
from surrogate_core.cli.sends import grade_sends, sends_in
from surrogate_core.cli.terminal import (
    add_details_option,
    later,
    say,
    say_list,
    say_order_value,
    say_reading,
    say_written,
)
from surrogate_core.domain.choices import NONE, Choices, OrderRules
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.delivery import BY_ID
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.project import keys, steps
from surrogate_core.project.audience import read_audience
from surrogate_core.project.auditing import audit, has_holdout
from surrogate_core.project.description import Description, Files
from surrogate_core.project.disk import write_file
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.origin import Origin
from surrogate_core.project.project import Project
from surrogate_core.project.rollout import newer_choices, read_rollout
from surrogate_core.readers.arms import label_key
from surrogate_core.readers.table import listed

EXAMPLE = """surrogate audit --targets results/targets.csv --orders newer_orders.csv
surrogate audit --sends sends --orders newer_orders.csv"""
COMMON = """targets details sends out sent not-sent config experiment orders assignments horizon order-value
margin cost discount"""


def add_options(parser: argparse.ArgumentParser) -> None:
    graded = parser.add_mutually_exclusive_group(required=True)
    graded.add_argument("--targets", metavar="FILE", help="the earlier targets.csv")
    graded.add_argument("--sends", type=Path, metavar="DIR", help="grade and total all sends in this folder")
    parser.add_argument("--out", type=Path, metavar="DIR", help="gets audit.json")
    add_details_option(parser)
    sending = parser.add_mutually_exclusive_group()
    sending.add_argument("--sent", metavar="DATE", help="when it was sent (default: the day it was made for)")
    sending.add_argument("--not-sent", action="store_true", help="it was not sent within the test's horizon")
    add_description_options(parser, [keys.FILES, *keys.READING, keys.STUDY, keys.MONEY, keys.GUARDRAILS])


def run(args: argparse.Namespace) -> None:
    from surrogate_core.report.charts.audit import audit_notes, audit_sentence
    from surrogate_core.report.summary import audit_json

    said = description_from(args)
    if args.sends:
        return grade_sends(args, _outcomes(said, args.sends) if args.experiment else None)
    files = replace(said.files, score=None, score_all=False, skip=(), sends=None, past=())
    paths = [args.out / "audit.json"] if args.out else []
    check_outputs(paths, [args.targets, args.config, *files.on_disk])
    audience = read_audience(args.targets, said.choices.formats)
    # A configuration names the test's group list whatever is to be graded. The option itself means it.
    on_test = args.assignments or (files.assignments and (args.not_sent or not has_holdout(audience)))
    rollout = bool(files.orders and not on_test)
    if args.sent and not rollout:
        raise InputError(
            "A rollout is graded from its holdout and newer orders, with no group list.", "orders"
        )
    description = description_from(args, _kept(audience, bool(files.orders), rollout))
    settings, origin = description.settings, origin_of(audience)
    named = [*map(label_key, description.choices.arms.offers)]
    if description.economics.by_offer and origin and named and named != [*map(label_key, origin.offers)]:
        raise InputError(
            f"Give the offers and their money in the order {listed(origin.offers, 12)}.", "treated"
        )
    if rollout:
        orders, choices = files.source(files.orders or ""), description.choices
        # The configuration's end of the log was that of an earlier export.
        rules = replace(choices.order_rules, log_end=getattr(args, "log-end"))
        beside = (files.source(name) if name else None for name in (files.payments, files.events))
        own = replace(choices, order_rules=rules)
        campaign = read_rollout(audience, orders, args.sent or args.start, own, settings.horizon, *beside)
        project = Project(campaign, economics=description.economics)
    else:
        if files.orders and settings.horizon is None:
            raise InputError(
                "Without audience.json beside it, the audience does not say what its horizon was.",
                "horizon",
            )
        project = load_or_ask(
            replace(description, files=files, delivery=BY_ID),
            partial(_load, origin=origin),
        )
        say_reading(project, description)
    experiment, history = project.campaign.experiment, project.campaign.history
    say_list("Notes on the data", project.campaign.notes + audience.attrs["notes"], later)
    say_order_value(project)
    say_money(description, origin.offers if origin and origin.offers else experiment.offers)
    graded = audit(
        experiment,
        audience,
        description.economics,
        history,
        settings.horizon,
        settings.seed,
        not_sent=args.not_sent,
    )
    say("\n".join([audit_sentence(graded, experiment), *audit_notes(graded, experiment)]))
    if rollout and not (args.sent or args.start):
        say(f"If it was sent later than {graded.start}, give that day with --sent.")
    for path in paths:
        write_file(path, audit_json(graded, experiment).encode())
        say_written([path])


def _outcomes(said: Description, folder: Path) -> Experiment:
    files = Files(experiment=said.files.experiment, database=said.files.database)
    load = partial(_load, origin=sends_in(folder, to_grade=True)[-1].origin)
    return load_or_ask(Description(files, said.choices), load).campaign.experiment


def _load(description: Description, origin: Origin | None) -> Project:
    """A rollout's arms need not be the audience's offers, so the audit matches the money to those."""
    if description.choices.roles.signals or description.files.events:
        # Matured outcomes need no signals, and a newer export may lack them.
        description = keys.with_entries(description, {"signals": (*description.choices.roles.signals, NONE)})
    choices, offers = description.choices, origin.offers if origin else ()
    # A newer export may lack a guardrail too, which the audit then says.
    sought = (*choices.roles.guardrails, *(each.name for each in (origin.guardrails if origin else ())))
    choices = replace(choices, roles=replace(choices.roles, guardrails=(), sought_guardrails=sought))
    money = replace(description.economics.of_offer(0), guardrails=())
    unpriced = replace(description, choices=choices, economics=money)
    try:
        project = steps.load(unpriced)
    except AmbiguityError as question:
        arms = [label for label in offers if label_key(label) in map(label_key, question.choices)]
        if question.option != "treated" or not arms:
            raise
        project = steps.load(replace(unpriced, choices=choices.answer(question, arms)))
    return replace(project, economics=description.economics)


def _kept(audience: pd.DataFrame, from_orders: bool, rollout: bool) -> Description:
    """The audience's horizon and money, and the way in which its orders were counted."""
    if (origin := origin_of(audience)) is None:
        return keys.DEFAULTS
    choices = newer_choices(origin.choices)
    if not rollout:
        rules = choices.order_rules
        counting = OrderRules(period_length=rules.period_length, measure=rules.measure)
        choices = Choices(order_rules=counting) if from_orders else Choices()
    settings = Settings(horizon=origin.horizon, seed=origin.seed)
    return Description(choices=choices, settings=settings, economics=origin.economics)
