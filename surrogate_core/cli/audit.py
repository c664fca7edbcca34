"""Grade an earlier audience once the outcomes have matured."""

import argparse
from dataclasses import replace
from pathlib import Path

from surrogate_core.cli.options import add_description_options, description_from
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import say, say_list, say_order_value, say_reading
from surrogate_core.project import keys, steps
from surrogate_core.project.audience import read_audience
from surrogate_core.project.auditing import audit
from surrogate_core.project.disk import write_file


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--targets", required=True, metavar="FILE", help="the earlier targets.csv")
    parser.add_argument("--out", type=Path, metavar="DIR", help="gets audit.json")
    add_description_options(parser, [keys.FILES, *keys.READING, keys.STUDY, keys.MONEY])


def run(args: argparse.Namespace) -> None:
    from surrogate_core.report.charts.audit import audit_notes, audit_sentence
    from surrogate_core.report.summary import audit_json

    description = description_from(args)
    files, settings = replace(description.files, score=None, score_all=False), description.settings
    paths = [args.out / "audit.json"] if args.out else []
    check_outputs(paths, [args.targets, args.config, *files.paths.values()])
    audience = read_audience(args.targets, description.choices.formats)
    project = steps.load(replace(description, files=files))
    experiment, history = project.campaign.experiment, project.campaign.history
    say_reading(project, description)
    say_list("Notes on the data", project.campaign.notes + audience.attrs["notes"])
    say_order_value(project)
    graded = audit(experiment, audience, description.economics, history, settings.horizon, settings.seed)
    say("\n".join([audit_sentence(graded, experiment), *audit_notes(graded, experiment)]))
    for path in paths:
        write_file(path, audit_json(graded, experiment).encode())
        say(f"Wrote {path}.")
