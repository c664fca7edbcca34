"""Dates and times as exports spell them. One order of day and month holds for a whole column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.domain.choices import DATE_ORDERS, Formats
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.cells.numbers import GAPS, is_one_of, matches
from surrogate_core.readers.table import Table, cast_filled, distinct, flags

DAY = 86_400
NO_TIME = np.iinfo(np.int64).min
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_SPREADSHEET_DAYS_TO_1970 = 25_569
_CENTURY_PIVOT = 69
_STEP = 250_000
_FEWEST_SWAPPED = 8
# Not CST, IST or BST, each of which names several zones.
_ZONE_WORDS = {
    **{"est": "-05", "edt": "-04", "cdt": "-05", "mst": "-07", "mdt": "-06", "pst": "-08", "pdt": "-07"},
    **{"cet": "+01", "cest": "+02", "mez": "+01", "mesz": "+02", "aest": "+10", "aedt": "+11", "jst": "+09"},
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_PART = r"\d{1,4}|[a-z]{3,9}"
_BETWEEN = r"(?:st|nd|rd|th)?[-/., ]+"
_MOMENT = (
    rf"^{_WEEKDAY}(?P<a>{_PART}){_BETWEEN}(?P<b>{_PART}){_BETWEEN}(?P<c>\d{{1,4}})\.?"
    rf"(?:(?:t|,? |,? at | - ){_CLOCK})?$"
)


@dataclass(frozen=True, eq=False)
class Moments:
    local: Ints
    """Seconds since 1970 on the clock as written; NO_TIME for a gap."""
    offset: Ints | None = None
    """Seconds ahead of UTC, where every value states its zone."""

    @property
    def known(self) -> Flags:
        return np.asarray(self.local != NO_TIME)

    @property
    def dates_only(self) -> bool:
        return not np.any(self.local % DAY, where=self.known)

    def in_utc(self) -> Ints:
        return self.local if self.offset is None else np.where(self.known, self.local - self.offset, NO_TIME)


def read_moments(table: Table, column: str, formats: Formats) -> Moments:
    cells = table.cells[column]
    if pa.types.is_timestamp(cells.type):
        if cells.type.tz is None:
            return Moments(_seconds(cells))
        local = _seconds(pc.local_timestamp(cells))
        return Moments(local, local - _seconds(cells))
    if table.holds_text(column) and (plain := _iso_moments(cells)) is not None:
        return plain
    words, codes = distinct(table.text(column))
    gap = is_one_of(words, GAPS)
    if (gap | matches(words, r"^\d+(\.\d+)?$")).all():
        moments = _from_numbers(
            pc.if_else(gap, None, words).cast(pa.float64()).to_numpy(zero_copy_only=False)
        )
    else:
        moments = _from_words(table, column, words, codes, formats)
    table.refuse(
        column, (~moments.known & ~gap)[codes], "not a date. Write it as 2025-03-31 or 2025-03-31 14:05."
    )
    return Moments(moments.local[codes], None if moments.offset is None else moments.offset[codes])


def read_clock(table: Table, column: str) -> Ints:
    """Seconds since midnight; 0 for a gap."""
    words, codes = distinct(table.text(column))
    parts = pc.extract_regex(_tidy(words), f"^{_CLOCK}$")
    seconds = _time_of_day(parts)
    unreadable = (flags(parts.is_null()) | np.isnan(seconds)) & ~is_one_of(words, GAPS)
    table.refuse(column, unreadable[codes], "not a time of day. Write it as 14:05 or 14:05:30.")
    return np.nan_to_num(seconds).astype(np.int64)[codes]


def looks_like_date(words: pa.Array) -> Flags:
    """Codes such as `3-1-3` and labels such as `age 18-24` have three parts too, but no year or no month."""
    parts = pc.extract_regex(_tidy(words), _MOMENT)
    numbers = sum(~np.isnan(_number(parts, name)) for name in "ab")
    months = sum(~np.isnan(_month(parts, name)) for name in "ab")
    full_year = _has(parts, "a", r"\d{4}") | _has(parts, "c", r"\d{4}")
    has_year = (_number(parts, "a") > 31) | _has(parts, "c", "..")
    # Beside a full year, an unknown word may be a month in another language.
    dated = (numbers > 0) & (full_year | (has_year & (numbers + months == 2)))
    return np.asarray(dated & ~matches(words, r"^\d{1,3}([.,]\d{3})+([.,]\d+)?$|^\d+ \d{3}[ ,.]"))


def date_text(seconds: int) -> str:
    return day_text(seconds // DAY)


def moment_text(seconds: int) -> str:
    """With the time of day, unless that is midnight."""
    return str(np.datetime64(seconds, "s")).removesuffix("T00:00:00").replace("T", " ")


def day_text(days: float) -> str:
    return str(np.datetime64(int(np.floor(days)), "D"))


def day_of(text: str | None) -> int:
    """Days since 1970 of a date that `day_text` or `moment_text` wrote; 0 for None."""
    return int(np.datetime64(text or 0, "D").astype(np.int64))


def _seconds(stamps: pa.ChunkedArray) -> Ints:
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    counts = stamps.cast(pa.int64())
    return np.asarray((counts if ticks == 1 else pc.divide(counts, ticks)).fill_null(NO_TIME).to_numpy())


def _iso_moments(cells: pa.ChunkedArray) -> Moments | None:
    """The fast way, for 2025-03-31 14:05:30 with or without a zone such as +0200."""
    zoned = matches(cells.slice(0, 100), r":\d\d ?(Z|[+-]\d\d:?\d\d)$").any()
    local = np.empty(len(cells), np.int64)
    offset = np.empty(len(cells), np.int32) if zoned else None
    try:
        for begin in range(0, len(cells), _STEP):
            text, rows = cells.slice(begin, _STEP), slice(begin, begin + _STEP)
            clock = text if offset is None else pc.utf8_slice_codeunits(text, 0, 19)
            local[rows] = _seconds(cast_filled(clock, pa.timestamp("s")))
            if offset is not None:
                compact = pc.replace_substring(pc.replace_substring(text, " +", "+"), " -", "-")
                offset[rows] = local[rows] - _seconds(cast_filled(compact, pa.timestamp("s", "UTC")))
    except pa.ArrowInvalid:
        return None
    return Moments(local, offset)


def _from_numbers(values: Floats) -> Moments:
    """20250331, a spreadsheet's day count, or time since 1970 in seconds down to nanoseconds."""
    seconds = np.full(len(values), np.nan)
    for ticks in (1, 1e3, 1e6, 1e9):
        seconds = np.where((values >= 3e8 * ticks) & (values < 5e9 * ticks), values // ticks, seconds)
    since_1970 = not np.isnan(seconds).all()
    days = (values > 30_000) & (values < 70_000)
    seconds[days] = np.round((values[days] - _SPREADSHEET_DAYS_TO_1970) * DAY)
    packed = (values > 1900_00_00) & (values < 2200_00_00)
    digits = values[packed]
    seconds[packed] = _midnights(digits // 10_000, digits // 100 % 100, digits % 100)
    return Moments(_whole(seconds), np.zeros(len(values), np.int64) if since_1970 else None)


def _from_words(table: Table, column: str, words: pa.Array, codes: Ints, formats: Formats) -> Moments:
    parts = pc.extract_regex(_tidy(words), _MOMENT)
    a, b, c = (_number(parts, name) for name in "abc")
    named_a, named_b = _month(parts, "a"), _month(parts, "b")
    year_first = a > 31
    year = np.where(year_first, a, c)
    year = np.where(year < 100, year + np.where(year < _CENTURY_PIVOT, 2000, 1900), year)
    month_first = ~np.isnan(named_a)
    numeric = ~year_first & ~np.isnan(a) & ~np.isnan(b)
    if numeric.any():
        day_proof, month_proof = numeric & (a > 12) & (b <= 12), numeric & (b > 12) & (a <= 12)
        if day_proof.any() and month_proof.any():
            table.refuse(
                column,
                min(day_proof[codes], month_proof[codes], key=np.count_nonzero),
                "day and month are in the other order than elsewhere. Write all dates as 2025-03-31.",
            )
        # A spreadsheet converts only the dates that it can read in its own order, and so swaps those.
        converted = year_first & ~np.isnan(c)
        split = (c[converted] <= 12).all() and (day_proof | month_proof)[numeric].all()
        table.refuse(
            column,
            (converted & split & (min(converted.sum(), numeric.sum()) >= _FEWEST_SWAPPED))[codes],
            "a spreadsheet seems to have swapped day and month in the dates up to the 12th, and left the "
            "later ones as text. Export the file again, and do not open it in a spreadsheet.",
        )
        unclear = numeric & (a != b) & (a <= 12) & (b <= 12)
        if day_proof.any() or month_proof.any() or not unclear.any():
            month_first |= numeric & month_proof.any()
        elif formats.date_order:
            month_first |= numeric & (formats.date_order == "month-first")
        else:
            question = f"{table.locate(column, unclear[codes])}: does the day or the month come first?"
            raise AmbiguityError(question, "date-order", column, DATE_ORDERS)
    month = np.where(month_first, np.fmax(a, named_a), np.fmax(b, named_b))
    day = np.where(year_first, c, np.where(month_first, b, a))
    local = _whole(_midnights(year, month, day) + _time_of_day(parts))
    zoned = _has(parts, "utc", ".") | _has(parts, "sign", ".")
    if not zoned[local != NO_TIME].all():
        return Moments(local)
    ahead = (
        np.nan_to_num(_number(parts, "zone_hour")) * 3600 + np.nan_to_num(_number(parts, "zone_minute")) * 60
    )
    local[ahead >= DAY] = NO_TIME
    return Moments(local, np.where(_has(parts, "sign", "-"), -ahead, ahead).astype(np.int64))


def _tidy(words: pa.Array) -> pa.Array:
    tidy = pc.replace_substring_regex(pc.utf8_lower(words), r"[\s\x{a0}\x{202f}]+", " ")
    if matches(tidy, f" ({'|'.join(_ZONE_WORDS)})$").any():
        for word, ahead in _ZONE_WORDS.items():
            tidy = pc.replace_substring_regex(tidy, f" {word}$", f" {ahead}")
    return tidy


def _has(parts: pa.StructArray, name: str, pattern: str) -> Flags:
    return matches(pc.struct_field(parts, name), pattern)


def _number(parts: pa.StructArray, name: str) -> Floats:
    text = pc.struct_field(parts, name)
    return np.asarray(pc.if_else(pc.ascii_is_decimal(text), text, None).cast(pa.float64()))


def _month(parts: pa.StructArray, name: str) -> Floats:
    prefix = pc.utf8_slice_codeunits(pc.struct_field(parts, name), 0, 3)
    return np.asarray(pc.index_in(prefix, pa.array(MONTHS)).cast(pa.float64())) + 1


def _time_of_day(parts: pa.StructArray) -> Floats:
    hour, minute, second = (np.nan_to_num(_number(parts, name)) for name in ("hour", "minute", "second"))
    valid = (hour < 24) & (minute < 60) & (second <= 60)
    hour = np.where(_has(parts, "half", "."), hour % 12 + 12 * _has(parts, "half", "p"), hour)
    return np.where(valid, hour * 3600 + minute * 60 + second, np.nan)


def _midnights(year: Floats, month: Floats, day: Floats) -> Floats:
    """Seconds since 1970; NaN for a day that the calendar lacks."""
    valid = (year >= 1900) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.where(valid, day - 1, 0).astype(np.int64)
    valid &= days.astype("datetime64[M]") == months
    return np.where(valid, days.astype(np.int64) * float(DAY), np.nan)


def _whole(seconds: Floats) -> Ints:
    return np.where(np.isnan(seconds), NO_TIME, np.nan_to_num(seconds).astype(np.int64))
