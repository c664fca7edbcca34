"""Questions about the input files, with the options that answer them."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from surrogate_core.domain.choices import FORMAT_OPTIONS
from surrogate_core.domain.errors import AmbiguityError, InputError, Question

if TYPE_CHECKING:
    from surrogate_core.project.description import Description
    from surrogate_core.project.project import Project
    from surrogate_core.project.questions import OpenQuestion


def load_or_ask(description: "Description", load: Callable[["Description"], "Project"]) -> "Project":
    """Load the campaign, or stop with all the questions that its files raise."""
    from surrogate_core.project.questions import open_questions

    try:
        return load(description)
    except AmbiguityError as asked:
        # Without its traceback, which holds the first reading's tables.
        first = asked.with_traceback(None)
    questions = open_questions(
        first, description.choices, lambda choices: load(replace(description, choices=choices)).campaign
    )
    raise InputError(_all_questions(questions))


def question_text(asked: AmbiguityError, consequences: Mapping[str, str] | None = None) -> str:
    """The question and how to answer it; then a line for each choice of which there is more to say."""
    lines, meanings = [asked.message + _remedy(asked)], dict(zip(asked.choices, asked.words, strict=False))
    for choice in asked.choices:
        if said := [*filter(None, [meanings.get(choice), (consequences or {}).get(choice)])]:
            lines += [f"  {_option(asked, choice)}: {said[0]}", *(f"      {each}" for each in said[1:])]
    return "\n".join(lines)


def _all_questions(questions: Sequence["OpenQuestion"]) -> str:
    from surrogate_core.report.questions import consequences, have_totals

    texts = []
    for question in questions:
        each, shared = consequences(question)
        needs = [
            " or ".join(_option(questions[condition.place].asked, choice) for choice in condition.choices)
            for condition in question.conditions
        ]
        opening = f"If you answer {', and '.join(needs)}: " * bool(needs)
        texts.append(opening + question_text(question.asked, each) + f"\n  {shared}" * bool(shared))
    if len(texts) == 1:
        return texts[0]
    parts = [f"There are {len(texts)} questions about the files. Answer them together."]
    parts += [f"{place}. {text}" for place, text in enumerate(texts, 1)]
    if have_totals(questions):
        parts.append("Each answer's totals assume the first workable answer to the other questions.")
    return "\n\n".join(parts)


def _remedy(asked: AmbiguityError) -> str:
    if asked.option == Question.OPTION:
        return ""
    if asked.choices == ("yes", "no"):
        return f" Give --{asked.option} or --no-{asked.option}."
    many = "one or more" if asked.key == "treated" else "one"
    remedy = f" Set --{asked.key} to {many} of: {', '.join(map(repr, asked.choices))}."
    for_all = asked.file is not None and asked.option in FORMAT_OPTIONS
    return remedy + f" (--{asked.option} answers for every file.)" * for_all


def _option(asked: AmbiguityError, choice: str) -> str:
    if asked.choices == ("yes", "no"):
        return f"--{'no-' * (choice == 'no')}{asked.option}"
    key, value = choice.split("=", 1) if asked.option == Question.OPTION else (asked.key, choice)
    return f"--{key} {shlex.quote(value)}"
