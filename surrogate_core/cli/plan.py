"""Size a test from a history or an order log, and draw its group list."""

import argparse
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from surrogate_core.cli.options import add_key_options, description_from
from surrogate_core.cli.outputs import check_outputs
from surrogate_core.cli.terminal import (
    add_details_option,
    detail,
    later,
    progress_bar,
    say,
    say_figures,
    say_list,
    say_written,
)
from surrogate_core.domain.errors import InputError
from surrogate_core.project import config, keys
from surrogate_core.project.disk import write_files
from surrogate_core.project.spreadsheet import csv_bytes

FILES = ("plan.json", "plan.html", "test_recipients.csv", "groups.csv", config.FILE_NAME)
_ROLES = ("customer", "outcome", "period-column", "covariates", "categorical", "ignore", "in-money")
_NOT_YET = ("start-zone", "start-from", "unlisted-customers", "history-cutoff", "history-units")
EXAMPLE = """surrogate plan --orders orders.csv --lift 5% --margin 0.3 --cost 2 \\
  --start 2027-03-01 --out plan"""
COMMON = """lift out details customers size history orders planned-share horizon order-value margin cost
discount offer-periods currency start period-length measure audience"""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lift",
        required=True,
        type=fraction,
        metavar="X",
        help="required; the rise to look for, as 0.05 or 5%%",
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help=f"required; gets {', '.join(FILES)}"
    )
    parser.add_argument(
        "--customers", dest="score", metavar="FILE", help="those who may be drawn (default: all)"
    )
    parser.add_argument(
        "--size", type=int, metavar="N", help="customers in the group list (default: those needed, or all)"
    )
    add_details_option(parser)
    sections = [
        keys.FILES.only("history", "orders", "database"),
        keys.DESIGN.only("planned-share", "lower-is-better"),
        keys.STUDY,
        keys.METHODS.only("outliers"),
        keys.MONEY,
        keys.ROLES.only(*_ROLES),
        keys.FORMATS,
        keys.FILE_FORMATS.only("history-", "orders-", "score-"),
        keys.HISTORY,
        keys.ORDER_COLUMNS,
        keys.ORDER_RULES,
        keys.SUBSCRIPTIONS,
    ]
    add_key_options(parser, [_for_planning(section) for section in sections])
    parser.set_defaults(config=None)


def fraction(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _for_planning(section: keys.Section) -> keys.Section:
    words = {
        "orders": "an order log or subscriptions, in place of the history",
        "planned-share": "the share to treat (default: 0.5)",
        "horizon": "periods that the lift is over (default: the history's, or 12 weeks)",
        "audience": "whom the test is for (default: existing)",
        "start": "the day of the launch, for the group list",
    }
    own = (
        replace(key, help=words.get(key.name, key.help)) for key in section.keys if key.name not in _NOT_YET
    )
    return replace(
        section, title=section.title.removesuffix(" (found from the data unless given)"), keys=(*own,)
    )


def run(args: argparse.Namespace) -> None:
    from surrogate_core.planning.base import read_customer_base
    from surrogate_core.planning.experiment_plan import check_lift, plan_experiment
    from surrogate_core.report import planning as words

    check_lift(args.lift)
    said = description_from(args)
    files, paths = said.files, [args.out / name for name in FILES]
    other = (keys.HISTORY, keys.ROLES.only(*_ROLES[1:]), keys.DESIGN.only("lower-"))
    if stray := [
        *keys.entries_of(said, *(other if files.orders else (keys.ORDER_COLUMNS, keys.ORDER_RULES)))
    ]:
        needs = "a history" if files.orders else "an order log"
        raise InputError(f"{stray[0]} applies only to {needs}.", stray[0])
    check_outputs(paths, files.on_disk)
    *_, groups_path, config_path = paths
    config.refuse_edited(config_path)
    sources = (files.source(name) if name else None for name in (files.history, files.orders, files.score))
    history, orders, customers = sources
    base = read_customer_base(history, orders, customers, said.choices, said.settings.horizon)
    say_list("Notes on the data", base.notes, later)
    with progress_bar() as progress:
        plan = plan_experiment(
            base,
            args.lift,
            said.economics,
            said.settings,
            share=said.choices.design.planned_share or 0.5,
            size=args.size,
            start=said.choices.order_rules.start,
            progress=progress,
        )
    launched = plan.description(files.history or files.orders or "", str(groups_path), files.database)
    described = config.description_bytes(launched, args.out)
    groups = csv_bytes(plan.groups())
    contents = [
        words.plan_json(plan).encode(),
        words.render_plan(plan).encode(),
        csv_bytes(plan.recipients()),
        groups,
        config.signed(described),
    ]
    # An earlier list may have been sent, and is then the only record of who was treated.
    earlier = groups_path.read_bytes() if groups_path.exists() else groups
    kept = {args.out / f"groups-{sha256(earlier).hexdigest()[:8]}.csv": earlier} if earlier != groups else {}
    write_files(kept | dict(zip(paths, contents, strict=True)))
    say("\n".join([words.plan_sentence(plan), *words.plan_warnings(plan)]))
    say_figures(words.plan_figures(plan))
    say_list("What it rests on", words.plan_statements(plan), detail)
    say_written(paths)
    for path in kept:
        say(f"The earlier list is now {path}.")
    say(words.next_step(plan))
