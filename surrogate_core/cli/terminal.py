"""What the command line shows."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from tqdm import tqdm

if TYPE_CHECKING:
    from surrogate_core.analysis.execution import Progress
    from surrogate_core.project.description import Description
    from surrogate_core.project.project import Project

# Messages quote users' text, which must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", stream: TextIO | None = None) -> None:
    """If no one reads any more, as after `| head`, the run goes on and still writes its files."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        print(
            _CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding),
            file=stream,
            flush=True,
        )
    except OSError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say_list(title: str, lines: Iterable[str]) -> None:
    if items := [f"  - {line}" for line in lines]:
        say("\n".join([f"{title}:", *items, ""]))


def say_reading(project: "Project", description: "Description") -> None:
    from surrogate_core.project import keys
    from surrogate_core.report.reading import by_period_lines, statements

    lines = []
    for each in statements(project.campaign, description):
        # A saved project cannot be read again.
        fixed = keys.READING if description.files.data_from else ()
        options = ", ".join(f"--{name}" for name in each.keys if keys.key_named(name)[0] not in fixed)
        lines.append(f"{each.topic}: {each.sentence}" + f" ({options})" * bool(options))
    if by_period := by_period_lines(project.campaign):
        lines.insert(1, "\n      ".join(by_period))
    say_list("How the files were read", lines)


def say_order_value(project: "Project") -> None:
    priced = project.economics.is_entered(project.campaign.experiment.basis)
    if priced and project.economics.order_value is None and (mean := project.campaign.experiment.order_value):
        say(f"An order is worth the log's mean, {mean:,.2f}; --order-value changes that.\n")


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Drawn only on a terminal."""
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:

        def show(done: float, step: str) -> None:
            bar.n = min(max(done, 0.0), 1.0)
            bar.set_description_str(step)

        yield show
