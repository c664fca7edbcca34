"""Covariates as numbers or categories, converted alike in every file of a campaign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import UNDECIDED, Formats
from surrogate_core.domain.cohorts import Customers, Experiment, Levels
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.dates import DAY, looks_like_date, read_moments
from surrogate_core.readers.cells.numbers import GAPS, is_one_of, looks_numeric, matches, read_numbers
from surrogate_core.readers.design.names import says
from surrogate_core.readers.files.typed import read_frame
from surrogate_core.readers.table import SAMPLE_ROWS, Table, distinct, listed, once_a_table, spelling_key

FEW_VALUES = 20
MOSTLY = 0.8
_DATE_NAME = re.compile(
    r"(date|timestamp|[ _]at|[ _]on|sign.?up|joined|created|since)$|^(date|last|latest|first)", re.IGNORECASE
)
# A spreadsheet's day count, 20250331, or time since 1970.
_DAY_NUMBER = r"^([34]\d{4}(\.\d+)?|(19|20)\d{6}|1\d{9}(\d{3}){0,3})$"
_JOINING = (
    r"sign(ed)? ?up|join|regist|creat|acqui|install|birth|born|dob\b|(customer|member|client|user) since"
)
_LATER_EVENTS = r"last|latest|order|purchas|ticket|cancel|coupon"
# A date that many lack may mark an event that the offer brought about.
FILLED_DATES = 0.8


@dataclass(frozen=True)
class Unfamiliar:
    """How many customers to be scored lack a covariate, or have a category that the experiment lacks."""

    covariate: str
    gaps: int
    unseen: int


@once_a_table
def column_kind(table: Table, column: str) -> str:
    """One of number, date, category and empty."""
    words = table.head().text(column).unique()
    if is_one_of(words, GAPS).all() or (table.holds_text(column) and len(words) <= FEW_VALUES):
        # The first rows of a sorted file may not show what follows.
        words = table.text(column).unique().slice(0, SAMPLE_ROWS)
    if not matches(words, ".").any():
        return "empty"
    if _DATE_NAME.search(column) and (matches(words, _DAY_NUMBER) | is_one_of(words, GAPS)).all():
        return "date"
    if not table.holds_text(column):
        return "date" if pa.types.is_timestamp(table.cells[column].type) else "number"
    words = words.filter(~is_one_of(words, GAPS))
    if not len(words) or matches(words, r"^0\d+$").any():
        return "category"
    if looks_like_date(words).mean() > MOSTLY:
        return "date"
    numeric = looks_numeric(words)
    # A stray word among many numbers is a mistake to report, not a reason to make each number a category.
    return "number" if numeric.all() or (len(words) > FEW_VALUES and numeric.mean() > MOSTLY) else "category"


@once_a_table
def predates_start(table: Table, column: str, start: str | None) -> bool:
    """Whether a column of dates lies before everyone's start, or is named as the day of joining."""
    try:
        dates = read_moments(table, column, UNDECIDED.formats)
        starts = None if start is None else read_moments(table, start, UNDECIDED.formats)
    except InputError:
        return False
    if start == column or dates.known.mean() < FILLED_DATES or not np.ptp(dates.local[dates.known]):
        return False
    named = says(column, _JOINING) and not says(column, _LATER_EVENTS)
    # A first order that no one lacks is what made them customers.
    named |= says(column, "first (order|purchase)") and bool(dates.known.all())
    if starts is None or not starts.known.all():
        return named
    days_before = (starts.local // DAY - dates.local // DAY)[dates.known]
    return bool(days_before.min() >= (0 if named else 1))


def read_covariates(
    table: Table, columns: Sequence[str], categorical: Sequence[str], formats: Formats
) -> pd.DataFrame:
    categories = {name for name in columns if name in categorical or column_kind(table, name) == "category"}
    return match_covariates(table, {name: () if name in categories else None for name in columns}, formats)


def match_covariates(table: Table, like: Levels, formats: Formats = UNDECIDED.formats) -> pd.DataFrame:
    """The columns of `like`, found by name and given its order, types and spellings."""
    missing = [name for name in like if table.find(name) is None]
    if missing:
        raise InputError(
            f"{table.name}: these covariates of the experiment are missing: {listed(missing, 30)}. "
            "Add the columns under the same names, or leave them out of the experiment.",
            "ignore",
        )
    converted = {
        name: _quantities(table, table.require(name), formats)
        if levels is None
        else _categories(table, table.require(name), levels)
        for name, levels in like.items()
    }
    return pd.DataFrame(converted, index=pd.RangeIndex(len(table)), copy=False)


def match_frame(name: str, frame: pd.DataFrame, like: Levels) -> pd.DataFrame:
    """The same for covariates that were read on their own. Those that already fit are not read again."""

    def fits(covariate: str, levels: tuple[str, ...] | None) -> bool:
        if covariate not in frame:
            return False
        column = frame[covariate]
        if levels is None:
            return bool(column.dtype == np.float64)
        return bool(column.dtype == "str") and {*column.unique().dropna()} <= {*levels}

    if not (
        others := {covariate: levels for covariate, levels in like.items() if not fits(covariate, levels)}
    ):
        return frame
    matched = match_covariates(read_frame(name, frame), others).set_axis(frame.index)
    return pd.concat([frame.drop(columns=list(others), errors="ignore"), matched], axis=1)


def count_unfamiliar(customers: Customers, experiment: Experiment) -> tuple[Unfamiliar, ...]:
    found = []
    for name, known in experiment.covariates.items():
        values = customers.covariates[name]
        is_category = not pd.api.types.is_numeric_dtype(known)
        unseen = int((~values.dropna().isin(known.dropna().unique())).sum()) if is_category else 0
        found.append(Unfamiliar(str(name), int(values.isna().sum()), unseen))
    return tuple(entry for entry in found if entry.gaps or entry.unseen)


def scoring_notes(customers: Customers, experiment: Experiment) -> tuple[str, ...]:
    alike: dict[tuple[int, str], list[str]] = {}
    for entry in count_unfamiliar(customers, experiment):
        for key in [(entry.gaps, "without a value"), (entry.unseen, "in a category new to the model")]:
            alike.setdefault(key, []).append(entry.covariate)
    notes = list(customers.notes)
    for (count, what), names in alike.items():
        traits = listed(names) if len(names) < 3 else f"{names[0]!r} and {len(names) - 1} other traits"
        notes += [f"The customers to score include {count:,} {what} for {traits}."] * bool(count)
    return tuple(notes)


def _quantities(table: Table, column: str, formats: Formats) -> Floats:
    if column_kind(table, column) == "date":
        moments = read_moments(table, column, formats)
        return np.where(moments.known, moments.local / DAY, np.nan)
    return read_numbers(table, column, formats)


def _categories(table: Table, column: str, known: Sequence[str]) -> pd.Series:
    """Spellings that differ only in case or spacing are one category."""
    words, codes = distinct(table.text(column))
    labels = words.to_pylist()
    spelling = {spelling_key(label): label for label in [*sorted(labels, reverse=True), *known]}
    merged = pa.array([spelling[spelling_key(label)] or None for label in labels], pa.string())
    return pd.Series(merged.take(codes), dtype="str")
