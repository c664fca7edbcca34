"""Drop the answers whose column or file has changed since an earlier reading, and say so."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pyarrow.compute as pc

from surrogate_core.domain.choices import NONE, Choices
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import PERIODS_A_YEAR, Economics
from surrogate_core.project import keys, subjects
from surrogate_core.project.description import Description, with_horizon
from surrogate_core.project.guardrail_terms import matched
from surrogate_core.project.subjects import as_tuple
from surrogate_core.readers.files.pairs import FILE_NAMES
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.readers.table import Table, listed
from surrogate_core.report.formatting import counted, joined
from surrogate_core.ui.state.carrying import Carried, file_of

_ANSWER_NAMES = {
    "lower-is-better": "the aim",
    "in-money": "the outcome's unit",
    "control": "the control group",
    "treated": "the treated group",
    "amount-unit": "cents",
    "price-unit": "cents",
}


@dataclass(frozen=True, eq=False)
class Reading:
    """One side of the comparison."""

    sources: Mapping[str, NamedBytes]
    tables: Mapping[str, Table]
    """Of the earlier reading, only the first rows."""
    said: Choices
    found: Choices
    """What was said, with the columns that were found for the other roles."""


def without_opening_answers(
    choices: Choices, earlier: Mapping[str, NamedBytes], later: Mapping[str, NamedBytes]
) -> Choices:
    """Sheets and encodings are needed to open a file, when only its name can show it to be a correction."""
    for file, source in earlier.items():
        if file not in later or (later[file].name != source.name and later[file].data != source.data):
            formats = replace(getattr(choices.file_formats, file), sheets=(), encoding=None)
            choices = choices.with_formats(file, formats)
    return choices


def without_lapsed(earlier: Reading, later: Reading) -> Carried:
    """An answer that has been given anew stays."""
    before, entries, notices = _entries(earlier.said), _entries(later.said), []
    for change, answers in _lapsed(earlier, later):
        if gone := [name for name in answers if name in entries and entries[name] == before.get(name)]:
            entries = {name: value for name, value in entries.items() if name not in gone}
            what = joined([_ANSWER_NAMES.get(name, name.replace("-", " ")) for name in gone])
            notices.append(f"{change}, so what you said about {what} no longer applies.")
    for name in subjects.NAMING_THEIR_COLUMN:
        carried = (entry for entry in entries.get(name, ()) if entry in before.get(name, ()))
        if gone := [entry for entry in carried if not _still_holds(name, entry, earlier, later)]:
            entries[name] = tuple(entry for entry in entries[name] if entry not in gone)
            notices.append(f"Your answer {listed(gone)} was about a column that has changed, and is dropped.")
    for file, table in later.tables.items():
        if not {*entries.get(f"{file}-sheet", ())} & {*table.sheets}:
            entries.pop(f"{file}-sheet", None)
    if former := _former_outcomes(earlier, later):
        entries["ignore"] = tuple(dict.fromkeys((*entries.get("ignore", ()), *former)))
    horizon, words = _horizon(earlier.said, later.said)
    return with_horizon(keys.with_entries(Description(), entries).choices, horizon), notices + words


def without_lapsed_figures(
    settings: Settings, economics: Economics, earlier: Experiment, later: Experiment
) -> tuple[Settings, Economics, list[str]]:
    """The typed figures that are in the outcome's unit, or in its periods."""
    notices = []
    if (
        economics.order_value is not None
        and earlier.outcome_name != later.outcome_name
        and not later.in_money
    ):
        economics = replace(economics, order_value=None)
        notices.append("The outcome is another one, so the value that you gave to one unit of it is dropped.")
    unit, other = earlier.period_length, later.period_length
    if unit and other and unit != other:
        if settings.t0 != "auto":
            settings = replace(settings, t0="auto")
            notices.append(f"Your T0 was in {unit}s, so it is now chosen automatically.")
        if periods := economics.offer_periods:
            economics = replace(economics, offer_periods=(now := _converted(periods, unit, other)))
            notices.append(f"The offer's length of {counted(periods, unit)} is now {counted(now, other)}.")
    return settings, economics, notices


def with_guardrails_of(economics: Economics, experiment: Experiment) -> tuple[Economics, list[str]]:
    """Keep the costs and limits of the guardrails that these files have."""
    with suppress(InputError):
        economics = matched(economics, experiment.guardrails)
    kept = tuple(each for each in economics.guardrails if each.name in experiment.guardrails)
    notices = [
        f"These files have no guardrail {each.name!r}, so its cost and limit are dropped."
        if each.name
        else "A guardrail's cost or limit does not name its guardrail, and is dropped."
        for each in economics.guardrails
        if each.is_heeded and each not in kept
    ]
    return replace(economics, guardrails=kept), notices


def _converted(periods: int, unit: str, other: str) -> int:
    """About the same span of time, in the other unit."""
    return max(1, round(periods * PERIODS_A_YEAR[other] / PERIODS_A_YEAR[unit]))


def _lapsed(earlier: Reading, later: Reading) -> Iterator[tuple[str, list[str]]]:
    """Each change in words, with the keys of the answers that it ends."""
    for file in earlier.sources:
        if _is_another(file, earlier, later):
            answers = [name for name, value in _entries(later.said).items() if _is_answer(name, value)]
            about = [name for name in answers if subjects.file_about(name, earlier.sources) == file]
            yield f"The file with {FILE_NAMES.get(file, file)} is another one", about
    was, now = _entries(earlier.found), _entries(later.found)
    said_before, said = _entries(earlier.said), _entries(later.said)
    for subject, dependent in subjects.ANSWERS_ABOUT.items():
        file = subjects.file_about(subject, later.sources) or ""
        edited = any(said.get(name) != said_before.get(name) for name in (subject, "ignore", "order-ignore"))
        untouched = not edited and earlier.sources.get(file) is later.sources.get(file)
        if untouched or (subject not in was and subject not in said):
            continue
        if subjects.is_other_column(subject, was.get(subject), now.get(subject)):
            role = subject.removesuffix("-column").replace("-", " ")
            yield f"The {role} is no longer read from the same column", [*dependent]
        elif not _holds_the_same(file, column := as_tuple(was[subject])[0], earlier, later):
            yield f"The column {column!r} holds other values now", [*dependent]


def _still_holds(name: str, entry: str, earlier: Reading, later: Reading) -> bool:
    """For an entry that reads COLUMN=VALUE."""
    column = entry.rpartition("=")[0] if name == "timing" else entry.partition("=")[0]
    files = [file for file, head in earlier.tables.items() if head.find(column)] or [*earlier.sources]
    return not _is_another(files[0], earlier, later) and _holds_the_same(files[0], column, earlier, later)


def _is_answer(name: str, value: Any) -> bool:
    """A named column stays for as long as the file has it, and the file has been opened with the rest."""
    if name in subjects.NAMING_THEIR_COLUMN or name.endswith(("-sheet", "-encoding")):
        return False
    return value == NONE or keys.key_named(name)[0] is keys.ARMS or file_of(name, ()) is None


def _is_another(file: str, earlier: Reading, later: Reading) -> bool:
    """A correction or a later export keeps its columns, or its name and most of them."""
    if file not in later.sources:
        return True
    old, new, head = earlier.sources[file], later.sources[file], earlier.tables.get(file)
    if head is None or old.data == new.data:
        return old.name != new.name and old.data != new.data
    kept = len({*head.columns} & {*later.tables[file].columns}) / len(head.columns)
    return kept < (0.5 if old.name == new.name else 1)


def _holds_the_same(file: str, column: str, earlier: Reading, later: Reading) -> bool:
    """Whether most of the column's earlier values are still in it, as they are in a later export."""
    head, table = earlier.tables.get(file), later.tables.get(file)
    if head is None or (old := head.find(column)) is None:
        return True
    if table is None or (new := table.find(column)) is None:
        return False
    if earlier.sources[file] is later.sources[file]:
        return True
    found = pc.is_in(head.text(old).unique(), table.text(new).unique()).to_pylist()
    return 2 * sum(found) >= len(found)


def _former_outcomes(earlier: Reading, later: Reading) -> list[str]:
    """They were measured after the start, and would otherwise be suggested as traits."""
    table, roles = next(iter(later.tables.values())), later.found.roles
    used = {*roles.outcomes, *roles.signal_columns, *roles.guardrail_columns, *later.said.roles.covariates}
    former = filter(None, map(table.find, earlier.found.roles.outcomes))
    return [column for column in former if roles.outcomes and column not in used]


def _horizon(earlier: Choices, later: Choices) -> tuple[int | None, list[str]]:
    old, new = earlier.order_rules, later.order_rules
    if new.horizon is None or new.horizon != old.horizon or new.period_length == old.period_length:
        return new.horizon, []
    horizon = _converted(new.horizon, old.period_length, new.period_length)
    before, after = counted(new.horizon, old.period_length), counted(horizon, new.period_length)
    return horizon, [f"Your horizon of {before} is now {after}."]


def _entries(choices: Choices) -> dict[str, Any]:
    return keys.entries_of(Description(choices=with_horizon(choices, None)), *keys.READING)
