"""Carry a user's answers over to new files. What no longer fits is dropped, with a word."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from surrogate_core.domain.choices import NONE, UNDECIDED, Arms, Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.project import keys
from surrogate_core.project.description import Description, with_horizon
from surrogate_core.project.subjects import file_about
from surrogate_core.readers.arms import arm_labels, label_key
from surrogate_core.readers.period_names import period_runs
from surrogate_core.readers.roles import arm_column, columns_named
from surrogate_core.readers.signal_names import unmatched
from surrogate_core.readers.subscriptions.traits import DERIVED
from surrogate_core.readers.table import Table, listed

_SPARE = ("covariates", "categorical", "ignore")
Carried = tuple[Choices, list[str]]


def file_of(name: str, files: Collection[str]) -> str | None:
    """The file whose columns or labels a key names."""
    key = keys.key_named(name)[1]
    return file_about(name, files) if key.metavar in ("COLUMN", "LABEL") and key.kind is str else None


def without_log_end(choices: Choices) -> Carried:
    if (end := choices.order_rules.log_end) is None:
        return choices, []
    word = f"The earlier export ended on {end}. That date is dropped, and the new file's own end is used."
    return replace(choices, order_rules=replace(choices.order_rules, log_end=None)), [word]


def fitted_to(choices: Choices, tables: Mapping[str, Table], before: Mapping[str, Table]) -> Carried:
    """Keep the columns and labels that the new tables have. `before` are the earlier tables' first rows."""
    listing, words = next(iter(tables)), []
    entries = keys.entries_of(Description(choices=with_horizon(choices, None)), *keys.READING)
    for name, value in list(entries.items()):
        if (file := file_of(name, tables)) is None or value == NONE:
            continue
        if file not in tables:
            del entries[name]
            continue
        table, names = tables[file], value if isinstance(value, tuple) else (value,)
        if keys.key_named(name)[0] is keys.ARMS:
            column = table.find(entries["treatment"]) if "treatment" in entries else arm_column(table)
            labels = {*map(label_key, arm_labels(table, column))} if column else set()
            gone = [label for label in names if label_key(label) not in labels]
        else:
            derived = DERIVED if name in _SPARE else ()
            gone = [each for each in names if not _columns(table, each) and each not in derived]
        # The rest of a list of periods would be another outcome.
        kept = () if gone and name.endswith("outcome") else tuple(each for each in names if each not in gone)
        if gone:
            words.append(
                f"{table.name} has no {listed(gone)}, so that choice ({name.replace('-', ' ')}) is dropped."
            )
        if (
            kept
            and name.endswith("outcome")
            and file in before
            and (later := _later(kept, table, before[file]))
        ):
            kept = (*(column for each in kept for column in _columns(table, each)), *later)
            words.append(f"{table.name} has later periods, which are added: {listed(later)}.")
        if kept:
            entries[name] = kept if isinstance(value, tuple) else value
        else:
            del entries[name]
    if "events" not in tables:
        signals = entries.pop("signals", ())
        gone = unmatched(tables[listing], signals) if listing == "experiment" else [*signals]
        entries["signals"] = tuple(each for each in signals if each not in gone)
        words += [f"These files have no {listed(gone)}, so that choice (signals) is dropped."] * bool(gone)
    fitted = keys.with_entries(Description(choices=UNDECIDED), entries).choices
    return with_horizon(fitted, choices.order_rules.horizon), words


def with_changes(description: Description, changes: Mapping[str, Any]) -> Description:
    """The changes, less the earlier answers that they contradict."""
    entries, said = dict(changes), keys.entries_of(description)
    if changes.get("start") or changes.get("start-column"):
        entries["start-from"] = "given" if changes.get("start") else "list"
    for name, value in changes.items():
        if name == "start-column":
            entries.setdefault("start", None)
        if name in ("control", "treated"):
            other = "treated" if name == "control" else "control"
            if {*Arms(treated=said.get(other)).offers} & {*Arms(treated=value).offers}:
                entries.setdefault(other, None)
        elif file_of(name, ["experiment"]) == "experiment":
            taken = value if isinstance(value, tuple) else (value,)
            for spare in () if name in _SPARE else _SPARE:
                rest = entries.get(spare, said.get(spare, ()))
                entries[spare] = tuple(column for column in rest if column not in taken)
    return keys.with_entries(description, entries)


def _columns(table: Table, name: str) -> tuple[str, ...]:
    try:
        return columns_named(table, name)
    except InputError:
        return ()


def _later(chosen: tuple[str, ...], table: Table, before: Table) -> tuple[str, ...]:
    """A choice that reached the last period of the earlier export reaches that of the new one."""
    last = _columns(table, chosen[-1])[-1]
    for run in period_runs(table.columns):
        if last in run.columns and (run.rank or len(chosen) > 1 or last != chosen[-1]):
            later = run.columns[run.columns.index(last) + 1 :]
            return () if any(map(before.find, later)) else later
    return ()
