"""Grade an earlier audience once the outcomes have matured."""

import argparse
from pathlib import Path

from surrogate_core.audience import read_audience
from surrogate_core.auditing import audit
from surrogate_core.cli import inputs, options
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import say, say_list
from surrogate_core.disk import write_file
from surrogate_core.errors import InputError
from surrogate_core.evaluation.economics import Economics
from surrogate_core.settings import Settings


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--targets", required=True, metavar="FILE", help="the earlier targets.csv")
    parser.add_argument("--out", type=Path, metavar="DIR", help="gets audit.json")
    options.add_money_options(parser)
    options.add_study_options(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    from surrogate_core.presentation.charts.audit import audit_notes, audit_sentence
    from surrogate_core.presentation.summary import audit_json

    settings, economics = options.from_options(Settings, args), options.from_options(Economics, args)
    if args.score or args.score_all:
        raise InputError("An audit scores no one. Drop --score and --score-all.")
    paths = [args.out / "audit.json"] if args.out else []
    check_outputs(paths, [args.targets, args.experiment, args.history, args.orders, args.assignments])
    audience = read_audience(args.targets, inputs.choices_from(args).formats)
    campaign = inputs.load_campaign(args)
    say_list("Notes on the data", campaign.notes)
    economics = options.with_mean_order(economics, args, campaign)
    graded = audit(
        campaign.experiment, audience, economics, campaign.history, settings.horizon, settings.seed
    )
    say("\n".join([audit_sentence(graded), *audit_notes(graded, campaign.experiment.in_money)]))
    for path in paths:
        write_file(path, audit_json(graded).encode())
        say(f"Wrote {path}.")
