"""Runs of columns such as `week 1`, `W02`, `orders_wk10` and `Jan`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from surrogate_core.readers.calendar_names import FORMS
from surrogate_core.readers.table import name_key

THROUGH = ".."
_NUMBERED = re.compile(r"(.*?)(\d{1,4})(\D*)")
_UNITS = {
    "period": "period periode période periodo período",
    "day": "day jour día giorno",
    "week": "week wk woche semaine semana settimana vecka",
    "month": "month mth monat mois mese maand",
    "quarter": "quarter quartal trimestre",
    "year": "year jahr",
}
# These also end other words, so they must stand alone.
_SHORT_UNITS = {
    "period": "p t",
    "day": "d tag dia dag",
    "week": "w kw cw sem",
    "month": "m mo mes mês",
    "year": "y",
}
_UNIT = {word: unit for each in (_UNITS, _SHORT_UNITS) for unit in each for word in each[unit].split()}
_CLEAR_UNIT = re.compile(rf"({'|'.join(' '.join(_UNITS.values()).split())})s?$")
_SHORT_UNIT = re.compile(rf"(?:^|[\W_])({'|'.join(' '.join(_SHORT_UNITS.values()).split())})[\W_]*$")
_MEASURES = re.compile(
    r"((order|purchase|sale|txn|trx|tx|transaction|visit|booking)s?|rev(enue)?|spend|umsatz|bestellungen)?\*"
)
_EARLIER = re.compile(
    r"(?:^|[\W_])(pre|prior|prev|previous|before|past|last|lag|ago|minus|baseline|vor)(?![a-z])"
)


@dataclass(frozen=True)
class PeriodRun:
    pattern: str
    """The columns' name with a star for the number or date."""
    columns: tuple[str, ...]
    numbers: tuple[int, ...]
    calendar_unit: str | None = None
    """Set where the names are months or dates."""

    @property
    def name(self) -> str:
        """What a user writes to choose the whole run."""
        return span(self.columns) if self.calendar_unit or self.pattern == "*" else self.pattern

    @property
    def subject(self) -> str:
        """What is counted: `visits`, of `visits_week_*`."""
        before, _, after = self.pattern.partition("*")
        if word := self._unit_word:
            before = re.sub(rf"(?i){word}s?[\W_]*$", "", before)
            after = re.sub(rf"(?i)^(st|nd|rd|th)?[\W_]*{word}s?(?![^\W_])", "", after)
        parts = (part.strip(" _-.:()[]") for part in (before, after))
        return " ".join(filter(None, parts)) or self.name

    def label(self, place: int) -> str:
        """The number or date in one column's name."""
        before, _, after = map(name_key, self.pattern.partition("*"))
        return name_key(self.columns[place]).removeprefix(before).removesuffix(after)

    @property
    def unit(self) -> str | None:
        return self.calendar_unit or _UNIT.get(self._unit_word or "")

    @property
    def rank(self) -> int:
        """How surely the columns are the campaign's periods; 0 if they are not."""
        if _EARLIER.search(self.pattern.casefold()):
            return 0
        if self.calendar_unit:
            return 2 * (len(self.columns) > 2)
        if name_key(self.pattern) == "period*":
            return 4
        if len(self.columns) < 2:
            return 0
        if (word := self._unit_word) is not None:
            return 2 if word in ("m", "d", "p", "t", "y", "tag") else 3
        return int(bool(_MEASURES.fullmatch(name_key(self.pattern))))

    @property
    def _unit_word(self) -> str | None:
        before, _, after = self.pattern.partition("*")
        # As in `1. Woche` and `2nd week`.
        word = before or re.sub(r"^(st|nd|rd|th)\b", "", after)
        found = _CLEAR_UNIT.search(name_key(word)) or _SHORT_UNIT.search(before.casefold())
        return found[1] if found else None


def span(columns: tuple[str, ...]) -> str:
    return THROUGH.join(dict.fromkeys((columns[0], columns[-1])))


def period_runs(columns: Iterable[str]) -> list[PeriodRun]:
    """Every set of columns whose names differ only in a date or their last number, each in order of time."""
    names = list(columns)
    dated = list(_calendar_runs(names))
    taken = {column for run in dated for column in run.columns}
    members: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for column in names:
        if column not in taken and (found := _NUMBERED.fullmatch(column)):
            if found[1].endswith((" -", "_-")):
                # `week -1` is before the start, unlike `week-1`.
                continue
            pattern = f"{found[1]}*{found[3]}"
            members[name_key(pattern)].append((int(found[2]), column, pattern))
    runs = (zip(*sorted(_across_new_year(group)), strict=True) for group in members.values())
    return [PeriodRun(patterns[0], names, numbers) for numbers, names, patterns in runs] + dated


def likeliest_runs(columns: Iterable[str]) -> list[PeriodRun]:
    runs = period_runs(columns)
    best = max((run.rank for run in runs), default=0)
    return [run for run in runs if best and run.rank == best]


def whole_run(columns: Iterable[str]) -> PeriodRun | None:
    """The run that these names make up, if they make up one."""
    runs = period_runs(names := list(columns))
    return runs[0] if len(runs) == 1 and len(runs[0].columns) == len(names) else None


def _across_new_year(group: list[tuple[int, str, str]]) -> list[tuple[int, str, str]]:
    """Columns that stand as weeks 51, 52, 1, 2 or months 11, 12, 1 are numbered on."""
    numbers = [number for number, _, _ in group]
    turn = numbers.index(1) if 1 in numbers else 0
    last = numbers[turn - 1]
    ends = {"week": (52, 53), "month": (12,)}.get(PeriodRun(group[0][2], (), ()).unit or "", ())
    counted = [*numbers[:turn], *(number + last for number in numbers[turn:])]
    if not turn or last not in ends or counted != list(range(numbers[0], numbers[0] + len(group))):
        return group
    return [(number, column, pattern) for number, (_, column, pattern) in zip(counted, group, strict=True)]


def _calendar_runs(columns: list[str]) -> Iterator[PeriodRun]:
    for form, count in FORMS:
        groups: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
        for found in filter(None, map(form.fullmatch, columns)):
            groups[name_key(f"{found['before']}*{found['after']}")].append(found)
        for group in groups.values():
            try:
                unit, numbers = count(group)
            except ValueError:
                continue
            if len(set(numbers)) == len(group) > 1:
                ordered, names = zip(
                    *sorted(zip(numbers, (each[0] for each in group), strict=True)), strict=True
                )
                yield PeriodRun(f"{group[0]['before']}*{group[0]['after']}", names, ordered, unit)
                columns = [column for column in columns if column not in names]
