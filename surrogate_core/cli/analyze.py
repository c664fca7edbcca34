"""Read a test, advise whom to send the offer to, and write the recipients and a report."""

import argparse
from pathlib import Path

from surrogate_core.analysis.cache import Cache
from surrogate_core.cli import sending
from surrogate_core.cli.executors import add_executor_options, executor_for
from surrogate_core.cli.options import add_description_options, description_from
from surrogate_core.cli.outputs import check_outputs, same_file
from surrogate_core.cli.questions import load_or_ask
from surrogate_core.cli.terminal import (
    add_details_option,
    detail,
    later,
    progress_bar,
    say,
    say_figures,
    say_list,
    say_order_value,
    say_reading,
    say_written,
)
from surrogate_core.domain.offer import OFFER_KINDS
from surrogate_core.project import config, keys, steps
from surrogate_core.project.description import Description
from surrogate_core.project.disk import write_files
from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.formats.model2 import model_bytes
from surrogate_core.project.project import CONTAINS_CUSTOMER_DATA, Project
from surrogate_core.readers.covariates import scoring_notes
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.exclusions import left_out_sentences
from surrogate_core.report.headline import average_effect, figures
from surrogate_core.report.names import method_name
from surrogate_core.report.offer_kind import open_question
from surrogate_core.report.rival import rival_warning
from surrogate_core.report.season import season_note

FILES = ("summary.json", "report.html", config.FILE_NAME)
EXAMPLE = """surrogate analyze --orders orders.csv --assignments groups.csv \\
  --margin 0.3 --cost 2 --budget 5000 --currency EUR --out results"""
COMMON = """out details save save-model config experiment history orders assignments score start horizon
imputation learner t0 order-value margin cost discount offer-periods currency budget decide-now holdout"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help=f"required; gets {', '.join(sending.FILES + FILES)}",
    )
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="also save data and results for the dashboard"
    )
    parser.add_argument(
        "--save-model", type=Path, metavar="FILE", help="also save a model for `surrogate score`"
    )
    add_details_option(parser)
    sending.add_workbook_option(parser)
    add_description_options(parser, keys.SECTIONS)
    add_executor_options(parser)


def run(args: argparse.Namespace) -> None:
    description = description_from(args)
    outputs = sending.audience_paths(args) | {name: args.out / name for name in FILES}
    outputs |= {name: path for name, path in [("project", args.save), ("model", args.save_model)] if path}
    if _already_says(args.config, outputs[config.FILE_NAME], description):
        del outputs[config.FILE_NAME]
    check_outputs(list(outputs.values()), [args.config, *description.files.on_disk])
    config.refuse_edited(outputs.get(config.FILE_NAME))
    project = load_or_ask(description, steps.load)
    say_reading(project, description)
    say_list("Notes on the data", _notes(project), later)
    say_order_value(project)
    size = len(project.campaign.experiment)
    with executor_for(args, size, project.settings) as executor, progress_bar() as progress:
        cache = Cache() if args.save_model else None
        project = steps.fitted(project, executor, cache, progress)
        model = model_bytes(steps.model_of(project, executor, cache, progress)) if args.save_model else b""
    audience = project.audience()
    contents = sending.audience_contents(audience, outputs) | _contents(project, args)
    contents["model"] = model
    write_files({path: contents[name] for name, path in outputs.items()})
    _say_results(project)
    say_written(outputs.values())
    sending.say_what_to_send(audience, outputs)
    if warning := rival_warning(project.plan):
        say(warning)
    if args.save:
        say(CONTAINS_CUSTOMER_DATA)


def _already_says(given: str | None, output: Path, description: Description) -> bool:
    """A run in its own configuration's folder leaves that file, and its comments, alone."""
    return (
        given is not None and same_file(Path(given), output) and config.read_description(given) == description
    )


def _notes(project: Project) -> list[str]:
    campaign = project.campaign
    notes = list(campaign.notes)
    if (rows := campaign.reconciliation) is not None:
        notes.append(f"Of {rows.rows_read:,} order rows, {rows.rows_used:,} are used; the report says why.")
    if project.customers is not None:
        notes += scoring_notes(project.customers, campaign.experiment)
    return notes


def _contents(project: Project, args: argparse.Namespace) -> dict[str, bytes]:
    from surrogate_core.report.report import render_report
    from surrogate_core.report.summary import summary_json

    return {
        "summary.json": summary_json(project).encode(),
        "report.html": render_report(project).encode(),
        config.FILE_NAME: config.signed(config.description_bytes(project.description, args.out)),
        "project": project_bytes(project) if args.save else b"",
    }


def _say_results(project: Project) -> None:
    from surrogate_core.report.answer import answer
    from surrogate_core.report.flags import flagged_sentences
    from surrogate_core.report.knowledge import segment_lines

    analysis, plan = project.finished_analysis(), project.plan
    said = answer(analysis, plan)
    say("\n".join([said.sentence, *said.cautions]))
    say_figures(figures(plan))
    if money := money_assumed(plan):
        say(money)
    if not analysis.withheld and (season := season_note(plan.basis, plan.economics)):
        say(season)
        sending.say_other_level(plan.economics)
    if open_question(plan):
        kind = f"what kind of offer it is with --offer-kind ({', '.join(OFFER_KINDS)}), and "
        say(f"Say {kind * (plan.economics.offer_kind is None)}how long it runs with --offer-periods.")
    if any(each.is_overlooked for each in plan.guardrails):
        say("Price a guardrail with --guardrail-cost, or limit it with --guardrail-limit.")
    say()
    for title, lines in segment_lines(project).items():
        say_list(title, lines)
    say_list("Checks", flagged_sentences(project.findings, analysis.failures))
    say_list("Not sent to", [*left_out_sentences(project.left_out), *project.exclusions.notes])
    method = f"Method: {method_name(analysis.methods[0])}, with T0 = {analysis.t0} of {analysis.horizon}."
    say_list("Why", filter(None, [*said.reasons, average_effect(analysis), method]), detail)
