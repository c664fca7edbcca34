"""Choose among new customers with a saved model. Nothing is fitted."""

import argparse
from pathlib import Path

from surrogate_core.cli import sending
from surrogate_core.cli.options import add_key_options, description_from
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import progress_bar, say, say_list
from surrogate_core.project import keys
from surrogate_core.project.description import Description, Files
from surrogate_core.project.disk import write_files

# The others would count the covariates in another way than the model was fitted on.
_ORDER_RULES = ("exclude-status", "amount-", "status-", "one-order", "tax-", "log-", "unlisted-")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="FILE", help="from `analyze --save-model`")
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
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help=f"gets {', '.join(sending.FILES)}"
    )
    sending.add_workbook_option(parser)
    reading = [keys.FORMATS, keys.FILE_FORMATS.only("score-", "orders-"), keys.ORDER_COLUMNS]
    reading += [keys.ORDER_RULES.only(*_ORDER_RULES), keys.ROLES.only("customer"), keys.SUBSCRIPTIONS]
    add_key_options(parser, [keys.MONEY, keys.LIMITS, keys.ROLLOUT, *reading])
    parser.set_defaults(config=None)
    parser.epilog = "An option that is left out is as the model was saved, whatever default is shown above."


def run(args: argparse.Namespace) -> None:
    from surrogate_core.project.formats.model2 import open_model
    from surrogate_core.report import scoring as words

    files = Files(orders=args.log, score=args.customers, database=args.url)
    outputs = sending.audience_paths(args) | {words.FILE_NAME: args.out / words.FILE_NAME}
    check_outputs(list(outputs.values()), [args.model, *args.skip, *files.on_disk])
    model = open_model(args.model)
    said = description_from(
        args, Description(choices=model.choices, economics=model.economics, holdout=model.holdout)
    )
    with progress_bar() as progress:
        scoring = model.score(
            *(files.source(name) if name else None for name in (files.score, files.orders)),
            economics=said.economics,
            holdout=said.holdout,
            holdout_key=said.holdout_key,
            skip=args.skip,
            choices=said.choices,
            progress=progress,
        )
    contents = sending.audience_contents(scoring.audience, outputs)
    contents[words.FILE_NAME] = words.scoring_json(scoring).encode()
    write_files({path: contents[name] for name, path in outputs.items()})
    say_list("Notes on the data", scoring.notes)
    say_list("Drift", words.drift_sentences(scoring))
    sending.say_money(said, model.predictor.offers)
    say("\n".join(words.scoring_sentences(scoring)))
    if scoring.basis.season:
        sending.say_other_level(scoring.economics)
    say(f"Wrote {', '.join(map(str, outputs.values()))}.")
    if (args.out / "report.html").exists():
        say(f"The report and summary in {args.out} are of the analysis, and not of this audience.")
    sending.say_what_to_send(scoring.audience, outputs)
