"""Find the column for each role of a file: as the user names it, else by a usual name and its contents."""

import re
from collections.abc import Callable, Iterable, Mapping

from surrogate_core.domain.choices import NONE
from surrogate_core.readers.table import Table, name_key

_UNIT = re.compile(r"\s*\([^)]*\)$|(?i:[ _](in[ _])?(utc|gmt|cents|usd|eur|gbp))$")


class RoleFinder:
    """Fills roles one after the other, so that each column serves one role."""

    def __init__(self, table: Table, given: Mapping[str, object], skip: Iterable[str | None] = ()) -> None:
        """Text in `given` names a role's column, or is `none` if the file has no such column."""
        self.table, self._skip = table, tuple(skip)
        self.found: dict[str, str | None] = {
            role: table.find(name) if name == NONE else table.require(name)
            for role, name in given.items()
            if isinstance(name, str)
        }

    def free(self, names: Iterable[str]) -> list[str]:
        """Return the columns of these names that have no role yet, the likeliest first."""
        return named(self.table, names, (*self._skip, *self.found.values()))

    def suggest(
        self, role: str, names: Iterable[str], fits: Callable[[str], object] | None = None
    ) -> str | None:
        """Give an open role the first free column of these names that `fits`. Return the role's column."""
        if role not in self.found and (column := next(filter(fits, self.free(names)), None)):
            self.found[role] = column
        return self.found.get(role)


def named(table: Table, names: Iterable[str], skip: Iterable[str | None] = ()) -> list[str]:
    """The columns of these names, then those that add a unit or zone, as `Amount ($)` and `date_utc` do."""
    skipped, keys = set(skip), list(map(name_key, names))
    free = [column for column in table.columns if column not in skipped]
    spellings = [[(spell(column), column) for column in free] for spell in (name_key, bare_key)]
    found = (column for spelled in spellings for key in keys for own, column in spelled if own == key)
    return list(dict.fromkeys(found))


def bare_key(column: str) -> str:
    """The column's name without a unit or zone at its end."""
    return name_key(_UNIT.sub("", column))
