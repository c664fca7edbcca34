"""The command that repeats a project's analysis."""

import shlex
from dataclasses import fields

from surrogate_core.saving.project import Project

SAVED_NAME = "project.zip"
OUT_NAME = "reproduced"
SHOWN_IF_CHANGED = ("imputer", "forests", "discount", "coupons_per_customer", "max_share", "rule")


def reproducing_command(project: Project) -> str | None:
    """Quoted for a POSIX shell. None with a custom imputer, which only the Python API can pass."""
    settings = project.finished_analysis().settings
    if not isinstance(settings.imputer, str):
        return None
    words = ["surrogate", "analyze", *(project.input_arguments or ("--data-from", SAVED_NAME))]
    for part in (settings, project.economics):
        for field in fields(part):
            value = getattr(part, field.name)
            if field.name == "horizon":
                value = value or project.campaign.choices.order_rules.horizon
            if value is not None and (value != field.default or field.name not in SHOWN_IF_CHANGED):
                values = value if isinstance(value, tuple) else [value]
                words += [
                    f"--{field.name.replace('_', '-')}",
                    *(str(each).removesuffix(".0") for each in values),
                ]
    if project.holdout:
        words += ["--holdout", str(project.holdout)]
    return shlex.join([*words, "--out", OUT_NAME])


def command_note(project: Project) -> str:
    if reproducing_command(project) is None:
        return "This analysis used a custom imputer, so only the Python code that passed it can repeat it."
    if project.input_arguments:
        return "Run this in the folder from which the input files have these names:"
    return f"Save the project as {SAVED_NAME}, then run this in its folder:"
