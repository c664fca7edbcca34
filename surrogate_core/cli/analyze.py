"""Decide whom to treat, and write the audience, a summary and a report."""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from surrogate_core.audience import audience_size, check_holdout
from surrogate_core.cli import inputs, options
from surrogate_core.cli.executors import add_executor_options, executor_for
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import progress_bar, say, say_list
from surrogate_core.data.covariates import scoring_notes
from surrogate_core.data.reading import read_campaign_customers
from surrogate_core.disk import write_file
from surrogate_core.errors import InputError
from surrogate_core.evaluation.economics import Economics
from surrogate_core.presentation.formatting import counted, with_interval
from surrogate_core.presentation.names import LEVEL_NAMES, method_name, outcome_unit
from surrogate_core.presentation.spreadsheet import csv_bytes
from surrogate_core.presentation.verdict import describe_verdict
from surrogate_core.saving import CONTAINS_CUSTOMER_DATA, Project, open_project, project_bytes
from surrogate_core.settings import Settings

FILES = ("targets.csv", "summary.json", "report.html")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help=f"gets {', '.join(FILES)}")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="also save data and results for the dashboard"
    )
    parser.add_argument("--data-from", metavar="FILE", help="take the data from a saved project")
    options.add_money_options(parser)
    options.add_audience_options(parser)
    options.add_study_options(parser)
    options.add_method_options(parser)
    add_executor_options(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    settings, economics = options.from_options(Settings, args), options.from_options(Economics, args)
    check_holdout(args.holdout)
    paths = [*(args.out / name for name in FILES), *filter(None, [args.save])]
    check_outputs(
        paths, [args.experiment, args.history, args.orders, args.assignments, args.score, args.data_from]
    )
    project = _load(args)
    say_list("Notes on the data", _notes(project))
    economics = options.with_mean_order(economics, args, project.campaign)
    project = _fitted(replace(project, settings=settings, economics=economics, holdout=args.holdout), args)
    for path, data in zip(paths, _contents(project, bool(args.save)), strict=True):
        write_file(path, data)
    _say_results(project)
    say(f"Wrote {', '.join(map(str, paths))}.")
    if args.save:
        say(CONTAINS_CUSTOMER_DATA)


def _load(args: argparse.Namespace) -> Project:
    files = inputs.InputFiles(
        **{field.name: getattr(args, field.name) for field in fields(inputs.InputFiles)}
    )
    choices = inputs.choices_from(args)
    arguments = tuple(inputs.input_arguments(files, choices))
    if args.data_from is None:
        campaign = inputs.load_campaign(args)
        return Project(campaign, customers=inputs.load_customers(args, campaign), input_arguments=arguments)
    if stray := inputs.input_arguments(replace(files, score=None), choices):
        raise InputError(f"--data-from supplies the data as it was read before. Drop {stray[0]}.")
    saved = open_project(args.data_from)
    customers = read_campaign_customers(args.score, saved.campaign) if args.score else saved.customers
    return Project(
        saved.campaign, customers=customers, input_arguments=(f"--data-from={args.data_from}", *arguments)
    )


def _notes(project: Project) -> list[str]:
    campaign = project.campaign
    notes = list(campaign.notes)
    if (rows := campaign.reconciliation) is not None:
        notes.append(f"Of {rows.rows_read:,} order rows, {rows.rows_used:,} are used; the report says why.")
    if project.customers is not None:
        notes += scoring_notes(project.customers, campaign.experiment)
    return notes


def _fitted(project: Project, args: argparse.Namespace) -> Project:
    from surrogate_core.pipeline.cache import Cache
    from surrogate_core.pipeline.run import analyze, score_customers

    experiment, history, settings = project.campaign.experiment, project.campaign.history, project.settings
    # Only scoring has any use for what the analysis leaves behind.
    cache, scored = None if project.customers is None else Cache(), None
    with executor_for(args, len(experiment), settings) as executor, progress_bar() as progress:
        analysis = analyze(experiment, history, settings, executor=executor, cache=cache, progress=progress)
        if project.customers is not None:
            method = analysis.methods[0]
            scored = score_customers(
                experiment,
                history,
                project.customers,
                settings.only(method),
                executor=executor,
                cache=cache,
                progress=progress,
            )[method]
    return replace(project, analysis=analysis, scored=scored)


def _contents(project: Project, save: bool) -> list[bytes]:
    from surrogate_core.presentation.report import render_report
    from surrogate_core.presentation.summary import summary_json

    contents = [
        csv_bytes(project.audience()),
        summary_json(project).encode(),
        render_report(project).encode(),
    ]
    return [*contents, project_bytes(project)] if save else contents


def _say_results(project: Project) -> None:
    analysis, size = project.finished_analysis(), audience_size(project.audience())
    verdict, unit = (
        describe_verdict(analysis, project.test_economics),
        outcome_unit(analysis.experiment.in_money),
    )
    say("\n".join([verdict.sentence, *verdict.notes, ""]))
    holdout = (
        f"; {size.held_out:,} of them are held out, so send to `treatment` = 1" if project.holdout else ""
    )
    say(f"Audience: {size.targeted:,} of {counted(size.customers, 'customer')}{holdout}.")
    say(f"Average effect: {with_interval(analysis.ate(), f'in {unit} per customer')}.")
    say(f"Method: {method_name(analysis.methods[0])}, with T0 = {analysis.t0} of {analysis.horizon}.\n")
    flagged = (finding for finding in analysis.findings if finding.level != "ok")
    say_list(
        "Checks", (f"{LEVEL_NAMES[each.level]}: {each.message} {each.advice}".strip() for each in flagged)
    )
    say_list("No result", (f"{method_name(each.method)}: {each.reason}" for each in analysis.failures))
