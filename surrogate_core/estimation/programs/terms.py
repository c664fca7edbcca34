"""Write a program as formulas. A step written twice runs once, and one that nothing needs not at all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from surrogate_core.estimation.programs.program import Program, Step
from surrogate_core.estimation.programs.python_step import PythonStep

Operand: TypeAlias = "Term | float"


@dataclass(frozen=True, eq=False)
class Term:
    operation: str
    inputs: tuple["Term | str", ...]
    arrays: dict[str, np.ndarray]
    function: Callable[..., Any] | None = None
    """What a Python step calls."""

    def then(self, operation: str, *others: "Term", **arrays: Any) -> "Term":
        return term(operation, self, *others, **arrays)

    def clip(self, low: float = -np.inf, high: float = np.inf) -> "Term":
        return self.then("clip", low=low, high=high)

    def __add__(self, other: Operand) -> "Term":
        return total([self, other], [1, 1]) if isinstance(other, Term) else total([self], [1], other)

    def __sub__(self, other: Operand) -> "Term":
        return total([self, other], [1, -1]) if isinstance(other, Term) else self + -other

    def __mul__(self, other: Operand) -> "Term":
        return self.then("product", other) if isinstance(other, Term) else total([self], [other])

    def __pow__(self, exponent: float) -> "Term":
        return self.then("power", exponent=exponent) if exponent else ONE


ONE = Term("one", (), {})


def term(operation: str, *inputs: Term | str, **arrays: Any) -> Term:
    return Term(operation, inputs, {name: np.asarray(values) for name, values in arrays.items()})


def total(terms: Iterable[Term], weights: Any, constant: Any = 0.0) -> Term:
    pairs = [(each, float(weight)) for each, weight in zip(terms, weights, strict=True) if weight]
    used, factors = zip(*(pairs or [(ONE, 0.0)]), strict=True)
    return term("sum", *used, weights=factors, constant=np.asarray(constant, float).item())


def mean(terms: Sequence[Term]) -> Term:
    return total(terms, np.full(len(terms), 1 / len(terms)))


def outputs_of(source: Program) -> list[list[Term]]:
    """Return a program's scores, effects and spending as terms, from which another can be written."""
    terms = {-1: ONE}
    for place, step in enumerate(source.steps):
        inputs = tuple(each if isinstance(each, str) else terms[each] for each in step.inputs)
        terms[place] = Term(step.operation, inputs, dict(step.arrays), getattr(step, "function", None))
    return [[terms[each] for each in group] for group in (source.scores, source.effects, source.spending)]


def program(scores: Sequence[Term], effects: Sequence[Term], spending: Sequence[Term]) -> Program:
    steps: list[Step] = []
    places: dict[Term, int] = {ONE: -1}
    by_content: dict[object, int] = {}

    def place_of(own: Term) -> int:
        if own not in places:
            inputs = tuple(each if isinstance(each, str) else place_of(each) for each in own.inputs)
            arrays = ((each.shape, each.tobytes()) for each in own.arrays.values())
            places[own] = by_content.setdefault((own.operation, inputs, own.function, *arrays), len(steps))
            if places[own] == len(steps):
                parts = own.operation, inputs, own.arrays
                steps.append(PythonStep(*parts, function=own.function) if own.function else Step(*parts))
        return places[own]

    outputs = [tuple(map(place_of, group)) for group in (scores, effects, spending)]
    return Program(tuple(steps), *outputs)
