"""The step by which a program calls a custom learner. A model that has one cannot be saved without pickle."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from surrogate_core.estimation.programs.program import Step

PYTHON = "python"


@dataclass(frozen=True, eq=False)
class PythonStep(Step):
    """A step that passes its input columns to a fitted Python object. Its operation is `PYTHON`."""

    function: Callable[..., Any] = field(kw_only=True)

    @cached_property
    def run(self) -> Callable[..., Any]:
        return self.function

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (PythonStep,), vars(self)
