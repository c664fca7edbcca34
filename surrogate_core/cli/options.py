"""The options for `Settings` and `Economics`. Each is named after its field."""

import argparse
from dataclasses import fields, replace
from typing import TypeVar

from surrogate_core.cli.terminal import say
from surrogate_core.data.campaign import Campaign
from surrogate_core.evaluation.economics import Economics
from surrogate_core.settings import IMPUTATIONS, LEARNERS, Settings

Part = TypeVar("Part", Settings, Economics)


def add_study_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("horizon and seed")
    group.add_argument(
        "--horizon",
        type=int,
        metavar="N",
        help="periods in the long-term total (default: all in the history)",
    )
    group.add_argument("--seed", type=int, metavar="N", help="fixes every random draw (default: 0)")


def add_method_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("methods (every imputation with every learner; the first pair decides)")
    for flag, names in [("--imputation", IMPUTATIONS), ("--learner", LEARNERS)]:
        text = f"{', '.join(names)} or all (default: {names[0]})"
        group.add_argument(flag, nargs="+", action="extend", metavar="NAME", help=text)
    group.add_argument("--t0", type=_t0, metavar="N|auto", help="early periods used (default: auto)")
    group.add_argument(
        "--imputer", choices=("linear", "trees"), help="inside separate and single (default: linear)"
    )
    group.add_argument(
        "--splits", type=int, metavar="N", help="repeated 70/30 splits, in place of five folds"
    )
    group.add_argument("--forests", choices=("auto", "honest"), help="auto uses binned trees on large data")


def add_money_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("money")
    for flag, text in [
        ("--order-value", "money per purchase (default: 1, or an order log's mean order)"),
        ("--margin", "the fraction of revenue that is profit (default: 1)"),
        ("--cost", "per treated customer (default: 0)"),
        ("--discount", "the fraction of the order value given away on each coupon used (default: 0)"),
        ("--coupons-per-customer", "coupons a treated customer uses, if no column records it (default: 1)"),
    ]:
        group.add_argument(flag, type=float, metavar="X", help=text)


def add_audience_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("audience")
    group.add_argument("--budget", type=float, metavar="X", help="the most to spend on the customers scored")
    group.add_argument("--max-share", type=float, metavar="X", help="the largest fraction to treat")
    group.add_argument(
        "--rule",
        choices=("profit", "positive-effect"),
        help="list those who repay their cost (default), or as the paper does, anyone with a positive effect",
    )
    group.add_argument(
        "--holdout",
        type=float,
        default=0.0,
        metavar="X",
        help="leave this random fraction of targets untreated",
    )


def from_options(kind: type[Part], args: argparse.Namespace) -> Part:
    values = {field.name: getattr(args, field.name, None) for field in fields(kind)}
    return kind(**{name: value for name, value in values.items() if value is not None})


def with_mean_order(economics: Economics, args: argparse.Namespace, campaign: Campaign) -> Economics:
    """Without --order-value, orders are worth what the order log shows."""
    if args.order_value is None and campaign.order_value is not None and campaign.order_value > 0:
        economics = replace(economics, order_value=round(campaign.order_value, 2))
        say(f"An order is worth the log's mean, {economics.order_value:,.2f}; --order-value changes that.\n")
    return economics


def _t0(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number nor 'auto'")
    return text if text == "auto" else int(text)
