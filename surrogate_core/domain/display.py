"""How results show themselves at a prompt and in a notebook."""

import reprlib
from dataclasses import fields
from operator import attrgetter
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxother, _SHORT.maxtuple = 60, 160, 3


def _repr(result: Any) -> str:
    names = result._shows or [
        each.name for each in fields(result) if getattr(result, each.name) != each.default
    ]
    parts = [f"customers={len(result)}"] if hasattr(result, "__len__") else []
    parts += [f"{name.rpartition('.')[2]}={_short(attrgetter(name)(result))}" for name in names]
    return f"{type(result).__name__}({', '.join(parts)})"


def _short(value: object) -> str:
    return repr(value) if isinstance(value, Brief) else _SHORT.repr(value)


class Brief:
    """Gives a dataclass a short `repr` of the attributes in `shows`, or else of the fields that were set.

    Name only attributes that are at hand: a debugger or a log must not set off any work.
    """

    _shows: tuple[str, ...] = ()

    def __init_subclass__(cls, shows: str = "") -> None:
        cls._shows = tuple(shows.split()) or cls._shows
        # `dataclass` writes its own unless the class itself has one.
        cls.__repr__ = _repr  # type: ignore[method-assign]


class Displayed(Brief):
    """A result that a notebook shows with its answer first."""

    def _repr_html_(self) -> str | None:
        # The one import that goes up the layers: the words belong to the report.
        from surrogate_core.report.notebook import result_html

        return result_html(self)
