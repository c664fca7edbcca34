"""What the command line shows."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tqdm import tqdm

from surrogate_core.domain.errors import SurrogateError

if TYPE_CHECKING:
    from surrogate_core.analysis.execution import Progress
    from surrogate_core.project.description import Description
    from surrogate_core.project.project import Project
    from surrogate_core.report.headline import Figure

# Messages quote users' text, which must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# What follows the answer: each text, and whether it is a detail.
_held: list[tuple[str, bool]] = []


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


def say_list(title: str, lines: Iterable[str], how: Callable[[str], None] = say) -> None:
    if items := [f"  - {line}" for line in lines]:
        how("\n".join([f"{title}:", *items, ""]))


def later(text: str) -> None:
    """Say this after the answer."""
    _held.append((text, False))


def detail(text: str) -> None:
    """Say this after the answer, if --details is given."""
    _held.append((text, True))


@contextmanager
def answer_first(details: bool) -> Iterator[None]:
    """Hold back all that is for `later`. A run that fails says the details too, which may show why."""
    _held.clear()
    try:
        yield
    except SurrogateError:
        details = True
        raise
    finally:
        shown = [text.rstrip("\n") for text, is_detail in _held if details or not is_detail]
        if len(shown) < len(_held):
            shown.append("Add --details to see how the data was read, and what the answer rests on.")
        for text in shown:
            say(f"\n{text}")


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
    # The totals let a reader see at once that the wrong column or rows were read.
    later(lines[0])
    say_list("How the files were read", lines[1:], detail)


def say_figures(figures: Iterable["Figure"]) -> None:
    say("".join(f"\n  {each.label}: {each.value} ({each.detail})" for each in figures) + "\n")


def say_written(paths: Iterable[Path]) -> None:
    folders = groupby(paths, lambda path: path.parent)
    names = (f"{', '.join(path.name for path in files)} in {folder}{os.sep}" for folder, files in folders)
    say(f"Wrote {'; '.join(names)}")


def add_details_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--details", action="store_true", help="also print what the answer rests on")


def say_order_value(project: "Project") -> None:
    priced = project.economics.is_entered(project.campaign.experiment.basis)
    if priced and project.economics.order_value is None and (mean := project.campaign.experiment.order_value):
        later(f"An order is worth the log's mean, {mean:,.2f}; --order-value changes that.")


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Drawn only on a terminal."""
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:

        def show(done: float, step: str) -> None:
            bar.n = min(max(done, 0.0), 1.0)
            bar.set_description_str(step)

        yield show
