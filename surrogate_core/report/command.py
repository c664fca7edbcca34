"""The command that repeats a project's analysis: its description, spelled as options."""

import shlex
from collections.abc import Iterator

from surrogate_core.inference.prior import DEFAULT_PRIOR
from surrogate_core.project.description import Description
from surrogate_core.project.keys import entries_of
from surrogate_core.project.project import SAVED_NAME, Project

OUT_NAME = "reproduced"


def reproducing_command(project: Project) -> str | None:
    """Quoted for a POSIX shell. None with a custom imputer, learner or prior, which only Python can pass."""
    if project.description.settings.is_custom or (
        project.analysis and project.analysis.prior != DEFAULT_PRIOR
    ):
        return None
    return shlex.join(["surrogate", "analyze", *options_of(project.description), "--out", OUT_NAME])


def command_note(project: Project) -> str:
    if reproducing_command(project) is None:
        return (
            "This analysis used a custom imputer, learner or prior, so only its own Python code repeats it."
        )
    if project.description.files == project.files:
        return "Run this in the folder from which the input files have these names:"
    return f"Save the project as {SAVED_NAME}, then run this in its folder:"


def _word(value: object) -> str:
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def options_of(description: Description) -> Iterator[str]:
    for name, value in entries_of(description).items():
        words = [*map(_word, value if isinstance(value, tuple) else [value])]
        if isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        elif any(word.startswith("-") for word in words):
            yield from (f"--{name}={word}" for word in words)
        else:
            yield from (f"--{name}", *words)
