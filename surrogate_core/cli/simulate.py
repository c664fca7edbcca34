"""Write a simulated campaign whose true effects are known."""

import argparse
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd

from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import say, say_written
from surrogate_core.domain.errors import InputError
from surrogate_core.project.disk import write_files
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.simulation.frames import experiment_frame, history_frame
from surrogate_core.simulation.scenarios import SCENARIOS

FILES = ("experiment.csv", "history.csv", "truth.csv")
# Tells our own earlier files from real data under the same names.
DIGESTS = ".simulated"
SIZES = (
    ("customers", int, "in the experiment (default: the scenario's own size)"),
    ("history_customers", int, "in the history (default: 5000)"),
    ("horizon", int, "periods (default: 10)"),
    ("observed_periods", int, "periods that the experiment has run (default: all)"),
    ("treated_share", float, "default: 0.5"),
    ("strength", float, "multiplies every effect; 0 gives none (default: 1)"),
    ("seed", int, "default: 0"),
)
EXAMPLE = """surrogate simulate --scenario one-segment --customers 5000 --out demo"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help=f"required; gets {', '.join(FILES)}"
    )
    parser.add_argument(
        "--scenario", default="paper", metavar="NAME", help=f"{', '.join(SCENARIOS)} (default: paper)"
    )
    for name, kind, text in SIZES:
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=kind, metavar="N" if kind is int else "X", help=text
        )


def run(args: argparse.Namespace) -> None:
    from surrogate_core.simulation.campaigns import simulate

    paths, record = [args.out / name for name in FILES], args.out / DIGESTS
    check_outputs([*paths, record])
    ours = record.read_bytes().split() if record.exists() else []
    for path in paths:
        if path.exists() and _digest(path.read_bytes()) not in ours:
            raise InputError(
                f"{path} exists and is not an earlier simulation. Move it, or choose another --out."
            )

    given = {name: value for name, *_ in SIZES if (value := getattr(args, name)) is not None}
    drawn = simulate(args.scenario, **given)
    experiment = drawn.experiment
    contents = [
        csv_bytes(experiment_frame(replace(experiment, true_effect=None))),
        csv_bytes(history_frame(drawn.history, experiment.in_money)),
        csv_bytes(pd.DataFrame({"customer_id": experiment.ids, "true_effect": experiment.true_effect})),
    ]
    write_files(dict(zip(paths, contents, strict=True)) | {record: b"\n".join(map(_digest, contents))})
    say_written(paths)
    say(SCENARIOS[args.scenario].description)


def _digest(data: bytes) -> bytes:
    return sha256(data).hexdigest().encode()
