"""Time zones, wherever a file or a user states one."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import NO_TIME, Moments
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.identifiers import words_of
from surrogate_core.readers.table import Table, listed

COMMON_ZONES = (
    *("UTC", "America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York"),
    *("America/Sao_Paulo", "Europe/London", "Europe/Berlin", "Europe/Helsinki", "Asia/Dubai"),
    *("Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney", "Pacific/Auckland"),
)
# Rails's names, which Square uses, where they are not a city of the IANA database; and US abbreviations.
_ALIASES = {
    **{"eastern": "America/New_York", "central": "America/Chicago", "mountain": "America/Denver"},
    **{"pacific": "America/Los_Angeles", "atlantic": "America/Halifax", "indiana": "America/Indianapolis"},
    **{"edinburgh": "Europe/London", "osaka": "Asia/Tokyo", "sapporo": "Asia/Tokyo", "bern": "Europe/Zurich"},
    **{"wellington": "Pacific/Auckland", "mumbai": "Asia/Kolkata", "new delhi": "Asia/Kolkata"},
    **{"est": "-05", "edt": "-04", "cst": "-06", "cdt": "-05", "mst": "-07", "mdt": "-06"},
    **{"pst": "-08", "pdt": "-07", "cest": "+02", "gmt": "+00", "utc": "+00", "z": "+00"},
}
# Clocks change on the quarter hour, so each quarter is looked up once.
_QUARTER = 900
# A stray year 1 or 9999 is beyond what a zone can be asked about.
_YEARS_1900_TO_2200 = (-2_208_988_800, 7_258_118_400)


def find_zone(text: str) -> tzinfo | None:
    """From an IANA name, a city, a name such as `Pacific Time (US & Canada)`, or an offset such as +02:00."""
    name = re.sub(r"^\((gmt|utc)[^)]*\) (?=.)", "", text.strip().casefold().replace("−", "-"))
    name = re.sub(r"(?<=.) \(.*\)$", "", name).removesuffix(" time")
    name = _ALIASES.get(name, name).casefold()
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name, re.ASCII):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    known = _iana_names().get(name.replace(" ", "_"))
    return None if known is None else ZoneInfo(known)


def require_zone(text: str, option: str) -> tzinfo:
    if (zone := find_zone(text)) is None:
        raise InputError(f"{text!r} is no time zone. Write it as America/New_York or UTC+02:00.", option)
    return zone


def offsets(seconds: Ints, zone: tzinfo, *, in_utc: bool = False) -> Ints:
    """Seconds ahead of UTC at each clock time. An hour that occurs twice is taken as its first."""
    codes, quarters = pd.factorize(np.clip(seconds, *_YEARS_1900_TO_2200) // _QUARTER)
    clock = pd.DatetimeIndex((quarters * _QUARTER).astype("datetime64[s]"))
    if in_utc:
        zoned = clock.tz_localize("UTC").tz_convert(zone)
    else:
        zoned = clock.tz_localize(zone, np.ones(len(clock), dtype=bool), nonexistent="shift_backward")
    ahead = zoned.tz_localize(None) - zoned.tz_convert(None)
    return np.asarray(ahead.total_seconds()).astype(np.int32)[codes]


def with_stated_zone(
    table: Table,
    column: str,
    moments: Moments,
    given: str | None,
    otherwise: str | None = None,
    ignore: tuple[str, ...] = (),
) -> tuple[Moments, str | None]:
    """The times with their zone, and its name: from themselves, the user, their header or a zone column."""
    if moments.offset is not None:
        stated = np.unique(pd.unique(moments.offset[moments.known]))
        return moments, " and ".join(map(_offset_name, stated[:4]))
    # Only a bracket or the word itself: `price_est` and `date (London office)` name no zone.
    in_header = re.search(r"(?<![a-z])(?:utc|gmt)(?:[+-][\d:]+)?(?![a-z])|(?<=\().+(?=\)$)", column, re.I)
    for name in (given, in_header and in_header[0]):
        if name and (zone := find_zone(name)):
            return Moments(moments.local, offsets(moments.local, zone)), name
    for zone_column in named(table, ("time_zone", "tz"), ignore):
        words, codes = words_of(table, zone_column)
        names = words.to_pylist()
        used = {names[code] for code in np.unique(codes[moments.known])}
        zones = {name: zone for name in used - {""} if (zone := find_zone(name))}
        if zones and (len(zones) == len(used) or len(used - {""}) == 1):
            offset = np.zeros(len(table), np.int32)
            for name, zone in zones.items():
                rows = np.array([each in (name, "") for each in names])[codes]
                offset[rows] = offsets(moments.local[rows], zone)
            return Moments(moments.local, offset), listed(sorted(zones), 4).replace("'", "")
    if otherwise and not moments.dates_only:
        return with_stated_zone(table, column, moments, otherwise)
    return moments, None


def on_clock_of(moments: Moments, zone: tzinfo) -> Moments:
    utc = moments.in_utc()
    offset = offsets(utc, zone, in_utc=True)
    return Moments(np.where(moments.known, utc + offset, NO_TIME), offset)


def _offset_name(seconds: int) -> str:
    return str(timezone(timedelta(seconds=int(seconds))))


@cache
def _iana_names() -> dict[str, str]:
    names = sorted(available_timezones(), reverse=True)
    cities = {name.rpartition("/")[2].casefold(): name for name in names if not name.startswith("Etc/")}
    return cities | {name.casefold(): name for name in names}
