"""The vocabulary in which a format is written down.

A document is JSON's dicts, lists and scalars, with arrays and frames. Reading checks it against the format,
and raises TypeError or ValueError. A file never chooses what is built.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints


def _as_it_is(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Entry:
    read: Callable[[Any], Any]
    write: Callable[[Any], Any] = _as_it_is
    attribute: str | None = None

    def of(self, attribute: str) -> "Entry":
        """For a key whose attribute has another name. Keys never change; attributes may."""
        return replace(self, attribute=attribute)


def checked(fits: Callable[[Any], bool]) -> Entry:
    def read(node: Any) -> Any:
        if not fits(node):
            raise TypeError(f"{type(node).__name__} does not fit the format")
        return node

    return Entry(read)


def scalar(*kinds: type) -> Entry:
    return checked(lambda node: type(node) in kinds)


def array(kinds: str, dimensions: int = 1) -> Entry:
    return checked(
        lambda node: isinstance(node, np.ndarray) and node.dtype.kind in kinds and node.ndim == dimensions
    )


def optional(entry: Entry) -> Entry:
    return Entry(
        lambda node: None if node is None else entry.read(node),
        lambda value: None if value is None else entry.write(value),
    )


def several(entry: Entry) -> Entry:
    return Entry(
        lambda node: tuple(map(entry.read, scalar(list).read(node))),
        lambda values: list(map(entry.write, values)),
    )


def one_or_several(entry: Entry) -> Entry:
    return Entry(
        lambda node: (several(entry) if isinstance(node, list) else entry).read(node),
        lambda value: (several(entry) if isinstance(value, tuple) else entry).write(value),
    )


def by_name(entry: Entry) -> Entry:
    return Entry(
        lambda node: {name: entry.read(part) for name, part in node.items()},
        lambda parts: {name: entry.write(part) for name, part in list(parts.items())},
    )


def record(build: Callable[..., Any], /, **keys: Entry) -> Entry:
    """A key that a file lacks takes its attribute's default, so keys can be added within a format."""
    names = {key: entry.attribute or key for key, entry in keys.items()}
    return Entry(
        lambda node: build(**{names[key]: keys[key].read(part) for key, part in node.items()}),
        lambda value: {key: entry.write(getattr(value, names[key])) for key, entry in keys.items()},
    )


# Far above any amount, and small enough that products and their sums stay finite.
LARGEST = 1e30
# JSON can spell half a character, which no page or file can hold.
TEXT = Entry(lambda node: scalar(str).read(node).encode(errors="replace").decode())
WHOLE = checked(lambda node: type(node) is int and abs(node) < 2**63)
NUMBER = checked(lambda node: type(node) in (int, float) and not LARGEST < abs(node) < np.inf)
FLAG = scalar(bool)
NAME, NAMES = optional(TEXT), several(TEXT)
FRAME = checked(lambda node: isinstance(node, pd.DataFrame))
# Ids and numbers may have been given as whole numbers.
IDS, FLAGS, WHOLES, NUMBERS = array("Oiu"), array("b"), array("iu"), array("fiu")
MATRIX = array("fiu", 2)

LONGEST_LIST = 500


def _listed(node: Any) -> np.ndarray:
    values = np.asarray(node)
    return values.astype(object) if values.dtype.kind == "U" else values


def _is_short(values: np.ndarray) -> bool:
    """A list without rows would lose its other dimensions."""
    return values.size <= LONGEST_LIST and 0 not in values.shape[:-1]


# A short array is a list in the JSON, and a long one a table.
ARRAY = Entry(_listed, lambda values: values.tolist() if _is_short(values) else values)


def _numbers(node: object) -> np.ndarray:
    values: np.ndarray = ARRAY.read(node)
    if (
        not values.ndim
        or values.dtype.kind not in "fiub"
        or (np.abs(values[np.isfinite(values)]) > LARGEST).any()
    ):
        raise ValueError("no array of numbers")
    return values


NUMBER_LIST = Entry(_numbers, ARRAY.write)


class Records:
    """Describes dataclasses by their annotations, with a field's name as its key, and remembers each."""

    def __init__(self, known: Mapping[Any, Entry]) -> None:
        plain = {str: TEXT, int: WHOLE, float: NUMBER, bool: FLAG, bytes: scalar(bytes), pd.DataFrame: FRAME}
        self.known = {**plain, Floats: NUMBERS, Ints: WHOLES, Flags: FLAGS, **known}

    def __call__(self, kind: Any, without: Sequence[str] = (), /, **given: Entry) -> Entry:
        """Return the entry for a dataclass. `given` are the keys that its annotations do not settle."""
        settled = [*without, *given, *(each.attribute for each in given.values())]
        self.known[kind] = record(kind, **self.keys(kind, settled), **given)
        return self.known[kind]

    def keys(self, kind: Any, without: Sequence[str | None] = ()) -> dict[str, Entry]:
        names = [each.name for each in fields(kind) if each.init and each.name not in without]
        return {name: self._entry(get_type_hints(kind)[name]) for name in names}

    def _entry(self, hint: Any) -> Entry:
        origin, parts = get_origin(hint), get_args(hint)
        if hint in self.known:
            return self.known[hint]
        if origin is Literal:
            return checked(parts.__contains__)
        if parts[1:] == (type(None),):
            return optional(self._entry(parts[0]))
        if origin in (dict, Mapping):
            return by_name(self._entry(parts[1]))
        return several(self._entry(parts[0])) if origin is tuple else self(hint)
