"""The files of an audience, which `analyze` and `score` both write."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from surrogate_core.cli.terminal import later, say, say_list
from surrogate_core.policy.economics import Economics
from surrogate_core.project import keys
from surrogate_core.project.audience import is_on_hold, recipients
from surrogate_core.project.description import Description
from surrogate_core.project.formats.origin import FILE_NAME
from surrogate_core.project.spreadsheet import csv_parts, xlsx_bytes
from surrogate_core.report.formatting import by_offer

FILES = ("recipients.csv", "targets.csv", FILE_NAME)
WORKBOOK = "recipients.xlsx"


def add_workbook_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--xlsx", action="store_true", help=f"also write {WORKBOOK}, which keeps long ids")


def audience_paths(args: argparse.Namespace) -> dict[str, Path]:
    """An earlier run's workbook is replaced too, or it could be sent in place of this list."""
    with_workbook = args.xlsx or (args.out / WORKBOOK).exists()
    return {name: args.out / name for name in (*FILES, *[WORKBOOK] * with_workbook)}


def audience_contents(audience: pd.DataFrame, paths: dict[str, Path]) -> dict[str, bytes | Iterable[bytes]]:
    listed = recipients(audience)
    return {
        "recipients.csv": csv_parts(listed),
        "targets.csv": csv_parts(audience),
        FILE_NAME: audience.attrs["origin"].encode(),
        WORKBOOK: xlsx_bytes(listed) if WORKBOOK in paths else b"",
    }


def say_money(description: Description, offers: tuple[str, ...]) -> None:
    """It may come from a file that the user has not opened."""
    money = keys.entries_of(
        description, keys.MONEY, keys.LIMITS, keys.GUARDRAILS, keys.ROLLOUT, keys.DELIVERY
    )
    lines = (
        f"--{name} {by_offer(value, offers * ('guardrail' not in name))}" for name, value in money.items()
    )
    say_list("Money and limits", lines, later)


def say_other_level(economics: Economics) -> None:
    say(f"For the other level, use --level {'tested' if economics.level == 'normal' else 'normal'}.")


def say_what_to_send(audience: pd.DataFrame, paths: dict[str, Path]) -> None:
    from surrogate_core.report.scoring import holdout_warning, sending_advice

    if warning := holdout_warning(audience):
        say(warning)
    advice = sending_advice(audience, str(paths["recipients.csv"]))
    if is_on_hold(audience):
        say(f"{advice} To draw up today's best list anyway, add --decide-now.")
    else:
        say(f"{advice} Keep targets.csv, with the others, for the audit.")
