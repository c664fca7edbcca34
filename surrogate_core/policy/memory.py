"""Keep the latest results of work that a change of margin or cost leaves the same."""

from collections.abc import Callable
from typing import Any, TypeVar

# Enough for every length of the offer that is tried.
REMEMBERED = 16
Made = TypeVar("Made")


class Memory(dict[object, Any]):
    """A small cache, which starts afresh when it is full."""

    def once(self, key: object, make: Callable[[], Made]) -> Made:
        if (value := self.get(key)) is None:
            if len(self) > REMEMBERED:
                self.clear()
            value = self[key] = make()
        return value
