"""Choose among new customers with a saved model. Nothing is fitted."""

import argparse
from dataclasses import replace
from pathlib import Path

from surrogate_core.cli import sending
from surrogate_core.cli.options import add_key_options, description_from
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.sends import sends_in
from surrogate_core.cli.terminal import later, progress_bar, say, say_list, say_written
from surrogate_core.domain.errors import InputError
from surrogate_core.project import keys
from surrogate_core.project.description import Description, Files
from surrogate_core.project.disk import write_files
from surrogate_core.project.guardrail_terms import matched
from surrogate_core.readers.files.source import load_file

# The others would count the covariates in another way than the model was fitted on.
_ORDER_RULES = ("exclude-status", "amount-", "status-", "one-order", "tax-", "log-", "accept", "unlisted-")
EXAMPLE = """surrogate score --model offer.model --orders orders.csv \\
  --budget 5000 --holdout 0.1 --sends sends"""
COMMON = """model customers orders skip out sends sent xlsx order-value margin cost discount budget max-share
decide-now holdout crm contact"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", required=True, metavar="FILE", help="required; from `analyze --save-model`"
    )
    parser.add_argument("--customers", metavar="FILE", help="ids, and the covariates that no order log gives")
    parser.add_argument(
        "--orders",
        dest="log",
        metavar="FILE",
        help="an order log or subscriptions; alone, all in it are scored",
    )
    parser.add_argument(
        "--database", dest="url", metavar="URL", help="those two then name tables or .sql files"
    )
    parser.add_argument(
        "--skip",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="leave out the targets of an earlier targets.csv, or all in a list of ids",
    )
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--out", type=Path, metavar="DIR", help=f"gets {', '.join(sending.FILES)}")
    place.add_argument(
        "--sends",
        type=Path,
        metavar="DIR",
        help="record the audience as a send in this folder, and leave out the sends still running there",
    )
    parser.add_argument("--sent", metavar="DATE", help="the send's day (default: the day after the orders)")
    sending.add_workbook_option(parser)
    reading = [keys.FORMATS, keys.FILE_FORMATS.only("score-", "orders-"), keys.ROWS, keys.ORDER_COLUMNS]
    reading += [
        keys.ORDER_RULES.only(*_ORDER_RULES),
        keys.ROLES.only("customer", "guardrail"),
        keys.SUBSCRIPTIONS,
    ]
    reading += [keys.SCORED]
    add_key_options(parser, [keys.MONEY, keys.LIMITS, keys.GUARDRAILS, keys.ROLLOUT, keys.DELIVERY, *reading])
    parser.set_defaults(config=None)
    parser.epilog = "An option that is left out is as the model was saved, whatever default is shown above."


def run(args: argparse.Namespace) -> None:
    from surrogate_core.project.formats.model2 import FILE_NAME as MODEL_FILE
    from surrogate_core.project.formats.model2 import open_model
    from surrogate_core.project.formats.send_folder import TRAITS, kept_opt_outs, opt_outs_to_keep, send_paths
    from surrogate_core.project.rollout import sending_day
    from surrogate_core.project.sends import Send, with_send
    from surrogate_core.project.skipping import read_skip_list
    from surrogate_core.report import scoring as words
    from surrogate_core.report.sends import total_sentences

    files = Files(orders=args.log, score=args.customers, database=args.url)
    if args.sent and not args.sends:
        raise InputError("The day belongs to a send that is recorded.", "sends")
    outputs = sending.audience_paths(args) | {words.FILE_NAME: args.out / words.FILE_NAME} if args.out else {}
    check_outputs(list(outputs.values()) or [args.sends / "send"], [args.model, *args.skip, *files.on_disk])
    model, sends = open_model(saved := load_file(Path(args.model))), sends_in(args.sends)
    guarded = model.evidence.costs.basis.guardrails
    said = description_from(
        args,
        Description(
            choices=replace(model.choices, roles=replace(model.choices.roles, guardrails=guarded)),
            economics=model.economics,
            holdout=model.holdout,
            delivery=model.delivery,
            explore=model.explore,
        ),
    )
    said = replace(said, economics=matched(said.economics, guarded))
    with progress_bar() as progress:
        scoring = model.score(
            *(files.source(name) if name else None for name in (files.score, files.orders)),
            economics=said.economics,
            holdout=said.holdout,
            holdout_key=said.holdout_key,
            explore=said.explore,
            keep_traits=bool(args.sends),
            skip=[*args.skip, *(kept_opt_outs(args.sends) if args.sends else ())],
            sends=sends,
            day=args.sent and sending_day(args.sent, None, said.choices.formats),
            delivery=said.delivery,
            choices=said.choices,
            progress=progress,
        )
    opt_outs: dict[Path, bytes] = {}
    if args.sends and len(scoring.recipients):
        sends = with_send(sends, send := Send.of(scoring.audience, args.sent, traits=scoring.traits))
        names = [*sending.FILES, words.FILE_NAME, MODEL_FILE, *[sending.WORKBOOK] * args.xlsx]
        names += [TRAITS] * (scoring.traits is not None)
        outputs = send_paths(args.sends, send, names)
        lists = [name for name in args.skip if read_skip_list(name, said.choices.formats)[0].kind == "list"]
        opt_outs = opt_outs_to_keep(args.sends, send.day, [load_file(Path(name)) for name in lists])
    contents = sending.audience_contents(scoring.audience, outputs)
    contents |= {words.FILE_NAME: words.scoring_json(scoring).encode(), MODEL_FILE: saved.data}
    if scoring.traits is not None:
        contents[TRAITS] = scoring.traits.to_parquet(index=False)
    write_files({path: contents[name] for name, path in outputs.items()} | opt_outs)
    say_list("Notes on the data", scoring.notes, later)
    say_list("Drift (how these customers differ from the test's)", words.drift_sentences(scoring), later)
    sending.say_money(said, model.predictor.offers)
    say("\n".join(words.scoring_sentences(scoring)))
    if scoring.basis.season:
        sending.say_other_level(scoring.economics)
    if not outputs:
        return say("There are no recipients, so no send is recorded.")
    say()
    say_written(outputs.values())
    if args.sends:
        say("\n".join(total_sentences(sends)))
    elif (args.out / "report.html").exists():
        say(f"The report and summary in {args.out} are of the analysis, and not of this audience.")
    sending.say_what_to_send(scoring.audience, outputs)
