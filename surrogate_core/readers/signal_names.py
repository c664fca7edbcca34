"""Which columns of a customer table hold early signals."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from surrogate_core.domain import limits
from surrogate_core.domain.choices import NONE
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.period_names import THROUGH, PeriodRun, period_runs
from surrogate_core.readers.table import Table, listed, name_key

_DATED = re.compile(r"(.+?) *= *(-?\d{1,9})")


@dataclass(frozen=True)
class SignalColumns:
    """One column, or a run of them."""

    name: str
    columns: tuple[str, ...]
    run: PeriodRun | None = None
    period: int | None = None
    """That of the first column, where the user stated it."""

    @classmethod
    def of(cls, run: PeriodRun, period: int | None = None) -> "SignalColumns":
        return cls(run.subject, run.columns, run, period)

    @property
    def entry(self) -> str:
        """What a user writes to choose it."""
        return self.name if self.run is None else self.run.name


def named_signals(table: Table, entries: Sequence[str]) -> list[SignalColumns]:
    """The signals that these entries name. An entry that fits no column is passed over."""
    stated: dict[str, int | None] = {}
    patterned: set[str] = set()
    for entry in entries:
        name, period = _parts(table, entry)
        columns = columns_fitting(table, name)
        patterned |= {*columns} - {table.find(name)}
        stated |= dict.fromkeys(columns, period)
    # Named one by one, `step1` and `step2` are two signals, whereas `week1` and `week2` are one.
    runs = [
        run
        for run in period_runs(stated)
        if (run.unit or run.rank or {*run.columns} <= patterned)
        and (len(run.columns) > 1 or stated[run.columns[0]] is None)
    ]
    in_runs = {column for run in runs for column in run.columns}
    found = [SignalColumns.of(run, stated[run.columns[0]]) for run in runs]
    found += [SignalColumns(name, (name,), None, stated[name]) for name in stated if name not in in_runs]
    return found


def unmatched(table: Table, entries: Sequence[str]) -> list[str]:
    return [
        entry for entry in entries if entry != NONE and not columns_fitting(table, _parts(table, entry)[0])
    ]


def check_named(table: Table, entries: Sequence[str]) -> None:
    if NONE in entries:
        return
    if missing := unmatched(table, entries):
        raise InputError(
            f"{table.name}: no column fits the signal {listed(missing)}. Write a column, a pattern such as "
            "'visits_week_*', or a column with its period such as activated=2. "
            f"The columns are {listed(table.columns, 30)}.",
            "signals",
        )
    signals = named_signals(table, entries)
    limits.SIGNALS.check(len(signals), table.name)
    keys = [name_key(each.name) for each in signals]
    if twins := [each.entry for each in signals if keys.count(name_key(each.name)) > 1]:
        raise InputError(f"{table.name}: the signals {listed(twins)} share a name. Keep one.", "signals")
    for each in signals:
        if each.period is not None and not 1 <= each.period <= limits.PERIODS.most:
            raise InputError(
                f"The period of the signal {each.name!r} is {each.period}; it must be from 1 to "
                f"{limits.PERIODS.most}. What was known before the start is a covariate.",
                "signals",
            )


def possible_signals(columns: Sequence[str]) -> list[SignalColumns]:
    """Each column on its own, and then each run."""
    return [*(SignalColumns(name, (name,)) for name in columns), *map(SignalColumns.of, period_runs(columns))]


def entries_for(names: Iterable[str], columns: Sequence[str]) -> tuple[str, ...]:
    """What a user writes to choose signals that were found in these columns, or among events."""
    found = {each.name: each.entry for each in possible_signals(columns)}
    return tuple(found.get(name, name) for name in names)


def fitting(names: Iterable[str], pattern: str) -> tuple[str, ...]:
    """In any case or padding. Only the star is special."""
    plain = re.sub(r"[\[?]", r"[\g<0>]", name_key(pattern))
    return tuple(name for name in names if fnmatchcase(name_key(name), plain))


def _parts(table: Table, entry: str) -> tuple[str, int | None]:
    dated = None if table.find(entry) else _DATED.fullmatch(entry.strip())
    return (dated[1], int(dated[2])) if dated else (entry, None)


def columns_fitting(table: Table, name: str) -> tuple[str, ...]:
    if name == NONE:
        return ()
    if column := table.find(name):
        return (column,)
    first, _, last = map(table.find, name.partition(THROUGH))
    for run in period_runs(table.columns):
        if name_key(run.pattern) == name_key(name):
            return run.columns
        if first in run.columns and last in run.columns:
            return run.columns[run.columns.index(first) : run.columns.index(last) + 1]
    return fitting(table.columns, name)
