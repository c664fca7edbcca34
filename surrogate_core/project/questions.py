"""Find all open questions about a campaign's files, and what each answer would give.

A reader stops at its first question. It is answered provisionally and the opened tables are read again,
which brings up the next one. No provisional answer outlasts the search.
"""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import AmbiguityError, InputError, Question
from surrogate_core.project.overview import Overview
from surrogate_core.readers.files.source import kept_open
from surrogate_core.readers.table import Table

MOST_READINGS = 24
MOST_CELLS = 100_000_000
"""Over all readings, so that a large file is read again only once or twice."""
MOST_CHOICES = 8
"""A longer list, such as of all columns, has no choice that is worth trying unasked."""


@dataclass(frozen=True)
class Preview:
    """What one answer leads to: totals, a refusal, or neither if it was not followed to the end."""

    overview: Overview | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Condition:
    """A question comes up only after one of these answers to the earlier one at `place`."""

    place: int
    choices: tuple[str, ...]


@dataclass(frozen=True)
class OpenQuestion:
    asked: AmbiguityError
    previews: tuple[Preview, ...] = ()
    """One for each choice, if any was tried."""
    assumed: str | None = None
    """The answer on which the other questions' previews rest."""
    conditions: tuple[Condition, ...] = ()

    def applies(self, answers: Mapping[int, str | Sequence[str]]) -> bool:
        """Whether it still comes up after these answers to the questions before it."""
        given = {
            place: {answer} if isinstance(answer, str) else {*answer} for place, answer in answers.items()
        }
        return all(given[each.place] <= {*each.choices} for each in self.conditions if each.place in given)


def open_questions(
    first: AmbiguityError, choices: Choices, read: Callable[[Choices], Campaign]
) -> tuple[OpenQuestion, ...]:
    """`first` is the question that `read(choices)` raised."""
    with kept_open() as tables:
        search = _Search(read, tables, {choices: copy(first)})
        steps, _ = search.follow(choices, {})
        assumed = {_identity(step.asked): step.assumed for step in steps if step.assumed is not None}
        questions: list[OpenQuestion] = []
        earlier: list[_Trails] = []
        for asked, before, choice in steps:
            if any(_is_reworded(asked, each) for each in earlier):
                continue
            tried = asked.choices if len(asked.choices) <= MOST_CHOICES else ()
            trails = {each: search.follow(before.answer(asked, each), assumed) for each in tried}
            previews = tuple(preview for _, preview in trails.values())
            questions.append(OpenQuestion(asked, previews, choice, _conditions(asked, earlier)))
            earlier.append(trails)
    return tuple(questions)


class _Step(NamedTuple):
    asked: AmbiguityError
    before: Choices
    assumed: str | None


_Trails = Mapping[str, tuple[list[_Step], Preview]]
"""For each choice of one question: the questions that follow it, and where they end."""


@dataclass
class _Search:
    read: Callable[[Choices], Campaign]
    tables: Mapping[Hashable, Table]
    found: dict[Choices, AmbiguityError | Preview]

    def follow(self, choices: Choices, assumed: Mapping[Hashable, str]) -> tuple[list[_Step], Preview]:
        """Answer each question as `assumed`, or else by its first choice that is not refused."""
        steps: list[_Step] = []
        while isinstance(asked := self._reading(choices), AmbiguityError):
            if any(_identity(step.asked) == _identity(asked) for step in steps):
                return steps, Preview()
            if not 0 < len(asked.choices) <= MOST_CHOICES:
                return [*steps, _Step(asked, choices, None)], Preview()
            workable = (each for each in asked.choices if not self._refuses(choices, asked, each))
            choice = assumed.get(_identity(asked)) or next(workable, asked.choices[0])
            steps.append(_Step(asked, choices, choice))
            choices = choices.answer(asked, choice)
        return steps, asked

    def _refuses(self, choices: Choices, asked: AmbiguityError, choice: str) -> bool:
        found = self._reading(choices.answer(asked, choice))
        return isinstance(found, Preview) and found.problem is not None

    def _reading(self, choices: Choices) -> AmbiguityError | Preview:
        if choices not in self.found:
            readings = len(self.found) - 1
            cells = sum(len(table) * len(table.columns) for table in self.tables.values())
            if readings >= MOST_READINGS or readings * cells > MOST_CELLS:
                return Preview()
            self.found[choices] = self._try(choices)
        return self.found[choices]

    def _try(self, choices: Choices) -> AmbiguityError | Preview:
        try:
            return Preview(Overview.of(self.read(choices).experiment))
        except AmbiguityError as asked:
            # A copy, because the traceback would keep that reading's arrays in memory.
            return copy(asked)
        except InputError as error:
            return Preview(problem=error.message)
        except Exception:
            # An answer that the user never gave must not cost them the question.
            logging.getLogger(__name__).debug("A provisional reading failed", exc_info=True)
            return Preview()


def _identity(asked: AmbiguityError) -> Hashable:
    """Without the message, whose figures may follow other answers."""
    return asked.key, asked.column, asked.choices


def _is_reworded(asked: AmbiguityError, trails: _Trails) -> bool:
    """Whether an earlier answer decides its choices, as an encoding does the arms' labels. It must wait."""
    variants = [
        {step.asked.choices for step in steps if step.asked.key == asked.key} for steps, _ in trails.values()
    ]
    return (
        asked.option != Question.OPTION
        and all(variants)
        and any(asked.choices not in each for each in variants)
    )


def _conditions(asked: AmbiguityError, earlier: Sequence[_Trails]) -> tuple[Condition, ...]:
    conditions = []
    for place, trails in enumerate(earlier):
        raising = tuple(
            choice
            for choice, (steps, _) in trails.items()
            if any(_identity(step.asked) == _identity(asked) for step in steps)
        )
        if len(raising) < len(trails):
            conditions.append(Condition(place, raising))
    return tuple(conditions)
