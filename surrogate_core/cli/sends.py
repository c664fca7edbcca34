"""The folder of a campaign's sends, to which `score` adds one and which `audit` grades."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate_core.cli.options import description_from
from surrogate_core.cli.terminal import say, say_list
from surrogate_core.domain.errors import InputError
from surrogate_core.project.description import Description
from surrogate_core.project.rollout import TooEarlyError, newer_choices

if TYPE_CHECKING:
    from surrogate_core.domain.cohorts import Experiment
    from surrogate_core.project.sends import Send


def sends_in(folder: Path | None, to_grade: bool = False) -> tuple["Send", ...]:
    from surrogate_core.project.formats.send_folder import read_sends

    sends = () if folder is None else read_sends(folder, to_grade)
    if folder is not None and to_grade and not sends:
        raise InputError(f"{folder} holds no send. `surrogate score` records them.", "sends")
    return sends


def grade_sends(args: argparse.Namespace, table: "Experiment | None") -> None:
    """Grade the sends that have no final grade, from any orders or `table`, and show the running total."""
    from surrogate_core.project.formats.send_folder import write_grade
    from surrogate_core.report.sends import send_line, total_sentences

    if args.sent or args.not_sent or args.out:
        raise InputError("Each send has its own day and folder. Drop those options.", "sent", "out")
    sends, notes = list(sends_in(args.sends, to_grade=True)), []
    tabled = table and _send_of(table, sends)
    for place, send in enumerate(sends):
        kept = Description(choices=newer_choices(send.origin.choices), economics=send.origin.economics)
        said = description_from(args, kept)
        files, is_open = said.files, send.grade is None or send.grade.interim
        if said.economics != kept.economics:
            raise InputError(
                "A send is graded with its own money. For other money, grade it alone.", "targets"
            )
        if table and send is tabled:
            sends[place] = send.graded_on(table)
            write_grade(args.sends, sends[place])
        if not (files.orders and is_open and send.can_be_graded):
            continue
        rules = replace(said.choices.order_rules, log_end=getattr(args, "log-end"))
        beside = (files.source(name) if name else None for name in (files.payments, files.events))
        try:
            sends[place] = send.graded(
                files.source(files.orders), None, replace(said.choices, order_rules=rules), *beside
            )
        except TooEarlyError as early:
            notes.append(str(early))
        else:
            write_grade(args.sends, sends[place])
    say("\n".join([*total_sentences(sends), ""]))
    say_list("Sends", map(send_line, sends))
    say_list("Not graded yet", notes)


def _send_of(table: "Experiment", sends: Sequence["Send"]) -> "Send":
    """A table has no dates, so its periods can count from one send's day only."""
    still_open = [send for send in sends if send.can_be_graded and (not send.grade or send.grade.interim)]
    if len(found := [send for send in still_open if send.is_in(table)]) != 1:
        raise InputError(
            f"{table.source} holds the customers of {len(found)} sends that await a grade. Give a table of "
            "one send's recipients and holdout, with the periods since that send.",
            "experiment",
        )
    return found[0]
