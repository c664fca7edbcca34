"""Check a public function's arguments against its annotations, so that a slip is named where it is made."""

from collections.abc import Callable
from functools import cache, wraps
from inspect import signature
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from surrogate_core.domain.errors import ArgumentError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# The package's own kinds of table, which users never make, go unnamed.
_WORDS = {"NoneType": "None", "PathLike": "path", "NamedBytes": None, "Table": None, "Handover": None}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Return the function, refusing a wrong type where it takes a table or one of the package's classes."""
    parameters = signature(function).parameters
    hints = {name: each.annotation for name, each in parameters.items() if _classes(each.annotation)}

    @wraps(function)
    def call(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in [*zip(parameters, given, strict=False), *named.items()]:
            if name in hints:
                require(value, hints[name], f"`{name}` of {function.__name__}()")
        return function(*given, **named)

    return call if hints else function


def require(value: object, annotation: Any, subject: str) -> None:
    if not isinstance(value, kinds := _classes(annotation)):
        *words, last = filter(None, (_WORDS.get(each.__name__, each.__name__) for each in kinds))
        wanted = f"{', '.join(words)} or {last}" if words else last
        raise ArgumentError(f"{subject} must be of type {wanted}, not {type(value).__name__}.")


@cache
def _classes(annotation: Any) -> tuple[type, ...]:
    """Return the classes to check for. Numbers, texts and protocols are left to the function itself."""
    parts = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = tuple(NoneType if each is None else get_origin(each) or each for each in parts)
    if not all(isinstance(each, type) and not getattr(each, "_is_protocol", False) for each in kinds):
        return ()
    return kinds * any(each.__module__.startswith(("surrogate_core", "pandas")) for each in kinds)
