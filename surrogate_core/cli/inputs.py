"""The command-line options that say what to read, in both directions: parsed, and written back."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from surrogate_core.data import choices as allowed
from surrogate_core.data.choices import UNDECIDED, Choices
from surrogate_core.errors import InputError

if TYPE_CHECKING:
    from surrogate_core.data.campaign import Campaign
    from surrogate_core.data.cohorts import Customers


@dataclass(frozen=True)
class Option:
    flag: str
    field: str
    help: str
    metavar: str | None = "COLUMN"
    choices: tuple[str, ...] | None = None


@dataclass(frozen=True)
class InputFiles:
    """The names under which a reproducing command finds its files."""

    experiment: str | None = None
    history: str | None = None
    orders: str | None = None
    assignments: str | None = None
    score: str | None = None
    score_all: bool = False


def _pick(flag: str, text: str, choices: tuple[str, ...]) -> Option:
    return Option(flag, flag.replace("-", "_"), text, None, choices)


# Keyed by the part of `Choices` that the options fill.
OPTIONS: dict[str, tuple[str, tuple[Option, ...]]] = {
    "roles": (
        "columns (found by name unless given)",
        (
            Option("customer", "customer", "the customer's id"),
            Option("treatment", "treatment", "the arm"),
            Option("outcome", "outcomes", "one outcome, the periods in order, or a pattern like 'week_*'"),
            Option("period-column", "period", "the period, in a long table"),
            Option("start-column", "start", "each customer's start, in an assignment list"),
            Option("covariates", "covariates", "use exactly these covariates"),
            Option("categorical", "categorical", "covariates whose numbers are codes"),
            Option("ignore", "ignore", "columns to leave out"),
            Option("propensity-column", "propensity", "each customer's chance of treatment"),
            Option("coupons-used-column", "coupons_used", "how many coupons each customer used"),
            Option("current-rule-column", "current_rule", "whom you would treat today"),
            Option("lifetime-column", "lifetime", "periods until cancellation"),
            Option("true-effect-column", "true_effect", "the true effect, in simulated data"),
            Option("in-money", "in_money", "whether outcomes are revenue (default: by their name)", None),
        ),
    ),
    "arms": (
        "arms (0/1, false/true, no/yes and control/treatment need no options)",
        (
            Option("control", "control", "the control arm", "LABEL"),
            Option("treated", "treated", "the treated arm", "LABEL"),
        ),
    ),
    "formats": (
        "formats (needed only where a file is ambiguous)",
        (
            _pick("decimal", "the decimal mark, for 1.250 or 1,250", allowed.DECIMALS),
            _pick("date-order", "for 01/05/2024", allowed.DATE_ORDERS),
            _pick("blank-periods", "what blanks mean if one precedes a filled period", allowed.BLANK_PERIODS),
            Option("sheet", "sheets", "the sheet to read in each workbook", "NAME"),
        ),
    ),
    "order_columns": (
        "columns of the order log (found by name unless given)",
        (
            Option("order-customer", "customer", "the customer's id or e-mail address"),
            Option("order-time", "time", "the date, with or without a time"),
            Option("order-clock", "clock", "the time of day, if kept apart"),
            Option("order-id", "id", "joins the line items of one order"),
            Option("order-amount", "amount", "the amount or unit price"),
            Option("order-quantity", "quantity", "multiplies a unit price"),
            Option("order-status", "status", "paid, refunded, failed and so on"),
            Option("order-cancelled", "cancelled", "the date of cancellation, or yes and no"),
            Option("order-refunded", "refunded", "the amount paid back, or yes and no"),
            Option("order-currency", "currency", "checked to be the same throughout"),
            Option("order-ignore", "ignore", "columns to leave out"),
        ),
    ),
    "order_rules": (
        "rules for the order log",
        (
            Option("start", "start", "one start for every customer", "DATE"),
            _pick("period-length", "default: week", allowed.PERIOD_LENGTHS),
            _pick("measure", "default: orders", allowed.MEASURES),
            _pick("audience", "whom the campaign was for (default: seen in the log)", allowed.AUDIENCES),
            _pick(
                "trigger-order",
                "the order at the start (default: exclude if nearly everyone has one)",
                allowed.EXCLUDE_OR_COUNT,
            ),
            _pick("refunded-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
            _pick("cancelled-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
            _pick("failed-orders", "default: exclude", allowed.EXCLUDE_OR_COUNT),
            Option("exclude-status", "exclude_statuses", "other statuses that do not count", "STATUS"),
            _pick("amount-per", "whether amounts are a line's own or the order's total", allowed.AMOUNTS_PER),
            Option("log-end", "log_end", "the last day covered in full (default: the last order's)", "DATE"),
            Option("history-cutoff", "history_cutoff", "the history's latest start", "DATE"),
            Option("lookback-days", "lookback_days", "the span of prior orders and spend", "N"),
        ),
    ),
}


def add_input_options(parser: argparse.ArgumentParser) -> None:
    files = parser.add_argument_group("input files (CSV, TSV, gzipped CSV, xlsx or Parquet)")
    files.add_argument("--experiment", metavar="FILE", help="customers with arm, covariates and periods")
    files.add_argument("--history", metavar="FILE", help="earlier, untreated customers")
    files.add_argument("--orders", metavar="FILE", help="an order log, in place of experiment and history")
    files.add_argument("--assignments", metavar="FILE", help="who was in which arm; goes with --orders")
    files.add_argument("--score", metavar="FILE", help="other customers to score")
    files.add_argument("--score-all", action="store_true", help="score every customer in the order log")
    for part, (title, options) in OPTIONS.items():
        group = parser.add_argument_group(title)
        for option in options:
            how: dict[str, Any] = {"metavar": option.metavar, "choices": option.choices}
            if option.field == "in_money":
                how = {"action": argparse.BooleanOptionalAction}
            elif option.field == "lookback_days":
                how["type"] = int
            elif getattr(getattr(UNDECIDED, part), option.field) == ():
                how |= {"nargs": "+", "action": "extend"}
            group.add_argument(f"--{option.flag}", help=option.help, **how)


def choices_from(args: argparse.Namespace) -> Choices:
    parts = {}
    for part, (_, options) in OPTIONS.items():
        values = {option.field: getattr(args, option.flag.replace("-", "_")) for option in options}
        if part == "order_rules" and args.orders:
            values["horizon"] = getattr(args, "horizon", None)
        given = {name: value for name, value in values.items() if value is not None}
        frozen = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
        parts[part] = replace(getattr(UNDECIDED, part), **frozen)
    return Choices(**parts)


def load_campaign(args: argparse.Namespace) -> "Campaign":
    from surrogate_core.data.orders.reading import read_order_campaign
    from surrogate_core.data.reading import read_campaign

    choices = choices_from(args)
    _refuse_mixed_routes(args, choices)
    if args.orders:
        return read_order_campaign(args.orders, args.assignments, choices)
    return read_campaign(args.experiment, args.history, choices)


def load_customers(args: argparse.Namespace, campaign: "Campaign") -> "Customers | None":
    """The customers to score, or None for the experiment's own."""
    from surrogate_core.data.orders.reading import read_order_customers
    from surrogate_core.data.reading import read_campaign_customers

    if not (args.score or args.score_all):
        return None
    if args.orders:
        return read_order_customers(args.orders, campaign, args.score)
    return read_campaign_customers(args.score, campaign)


def input_arguments(files: InputFiles, choices: Choices = UNDECIDED) -> list[str]:
    """The arguments that read `files` with `choices`; `shlex.join` makes them safe to paste.

    For an order log, the caller adds `--horizon`, which the analysis shares.
    """
    arguments: list[str] = []
    for field in fields(files):
        arguments += _written(field.name.replace("_", "-"), getattr(files, field.name) or None)
    for part, (_, options) in OPTIONS.items():
        for option in options:
            value = getattr(getattr(choices, part), option.field)
            if value != getattr(getattr(UNDECIDED, part), option.field):
                arguments += _written(option.flag, value)
    return arguments


def _written(flag: str, value: str | int | tuple[str, ...] | None) -> Iterator[str]:
    if value is None:
        return
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
        return
    words = value if isinstance(value, tuple) else (str(value),)
    if any(word.startswith("-") for word in words):
        yield from (f"--{flag}={word}" for word in words)
    else:
        yield from (f"--{flag}", *words)


def _refuse_mixed_routes(args: argparse.Namespace, choices: Choices) -> None:
    if args.orders or args.assignments:
        if not (args.orders and args.assignments):
            raise InputError("--orders and --assignments go together. Give both.")
        if args.experiment or args.history:
            raise InputError("--orders supplies experiment and history. Drop --experiment and --history.")
        if choices.roles.outcomes or choices.roles.period or choices.roles.in_money is not None:
            raise InputError("With --orders, choose the outcome with --measure and --period-length.")
        if args.score and args.score_all:
            raise InputError("Give --score or --score-all, not both.")
    elif not args.experiment:
        raise InputError("Give --experiment FILE, or --orders FILE with --assignments FILE.")
    else:
        for_orders = Choices(order_columns=choices.order_columns, order_rules=choices.order_rules)
        if stray := input_arguments(InputFiles(score_all=args.score_all), for_orders):
            raise InputError(f"{stray[0]} applies only to an order log (--orders).")
