"""Column names that hold a place in the calendar: `Jan`, `orders_2025-01`, `2025-W07`, `06.01.2025`."""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

# English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTHS = (
    "jan january januar jänner janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar févr fév février febrero febbraio februari fev fevereiro",
    "mar march mär mrz märz maerz mars marzo mrt maart março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTH = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_NAME = rf"(?<![^\W\d_])(?P<name>{'|'.join(_MONTH)})(?![^\W\d_])\.?"
_YEAR, _GAP = r"(?P<year>(?:19|20)\d\d)", "[-/._ ]"
_TWO = rf"(?P<a>\d\d?){_GAP}(?P<b>\d\d?)"
_DAYS = {"day": (1, 1), "week": (7, 7), "month": (28, 31), "quarter": (89, 92), "year": (365, 366)}

Found = Sequence[re.Match[str]]
Counted = tuple[str, list[int]]
"""The length of a period, and each name's number among such periods."""


def unit_of_days(days: int) -> str | None:
    return next((unit for unit, (least, most) in _DAYS.items() if least <= days <= most), None)


def _year(found: re.Match[str]) -> int:
    return int(found["year"]) % 100 + 2000


def _months(found: Found) -> Counted:
    return "month", [12 * _year(each) + int(each["month"]) for each in found]


def _named_months(found: Found) -> Counted:
    months = [_MONTH[each["name"].lower()] for each in found]
    if all(each["year"] for each in found):
        return "month", [12 * _year(each) + month for each, month in zip(found, months, strict=True)]
    # November may come before January, and a pivot table may sort the names by alphabet.
    openers = [month for month in months if (month - 2) % 12 + 1 not in months]
    first = openers[0] if openers else months[0] if (months[1] - months[0]) % 12 == 1 else 1
    return "month", [(month - first) % 12 for month in months]


def _quarters(found: Found) -> Counted:
    return "quarter", [4 * _year(each) + int(each["quarter"]) for each in found]


def _weeks(found: Found) -> Counted:
    mondays = (date.fromisocalendar(_year(each), int(each["week"]), 1) for each in found)
    return "week", [monday.toordinal() // 7 for monday in mondays]


def _days(found: Found) -> Counted:
    """Of day first and month first, the reading that spaces the dates evenly."""
    for month, day in ("ab", "ba"):
        try:
            days = [date(_year(each), int(each[month]), int(each[day])) for each in found]
        except ValueError:
            continue
        steps = np.diff(sorted(each.toordinal() for each in days))
        if len(steps) and 0 < steps.max() <= 1.2 * steps.min():
            return unit_of_days(int(steps[0])) or "period", [sorted(days).index(each) for each in days]
    raise ValueError("the dates are not evenly spaced")


_FORMS: tuple[tuple[str, Callable[[Found], Counted]], ...] = (
    (rf"{_YEAR}{_GAP}{_TWO}(?:[ T]00:00(?::00)?)?", _days),
    (rf"{_TWO}{_GAP}(?P<year>(?:20)?\d\d)", _days),
    (rf"{_YEAR}{_GAP}?(?:w|kw|wk){_GAP}?(?P<week>\d\d?)", _weeks),
    (rf"{_YEAR}{_GAP}?q(?P<quarter>[1-4])", _quarters),
    (rf"q(?P<quarter>[1-4]){_GAP}?{_YEAR}", _quarters),
    (rf"{_YEAR}{_GAP}?m?(?P<month>0[1-9]|1[0-2]|(?<=\D)[1-9])", _months),
    (rf"(?P<month>0?[1-9]|1[0-2]){_GAP}{_YEAR}", _months),
    (rf"{_YEAR}{_GAP}?{_NAME}", _named_months),
    (rf"{_NAME}(?:[-/_ ']*(?P<year>(?:20)?\d\d))?", _named_months),
)
FORMS = tuple(
    (re.compile(rf"(?P<before>\D*?){form}(?P<after>\D*)", re.IGNORECASE), count) for form, count in _FORMS
)
