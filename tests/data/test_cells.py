from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import read_clock, read_moments
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.files.source import read_table


def numbers(*values, **formats):
    return read_numbers(read_table(pd.DataFrame({"a": values, "b": "x"})), "a", Formats(**formats))


def moments(*values, **formats):
    return read_moments(read_table(pd.DataFrame({"a": values, "b": "x"})), "a", Formats(**formats))


def seconds(text):
    return int(pd.Timestamp(text).timestamp())


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.50", 1234.5),
        ("1.234,50", 1234.5),
        ("1560,00", 1560),
        ("1 234 567,5", 1234567.5),
        ("1\u202f234,5 €", 1234.5),
        ("CHF 1'234.50", 1234.5),
        ("1,23,456.00", 123456),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("-$3.00", -3),
        ("($3.00)", -3),
        ("−3", -3),
        ("3.00-", -3),
        ("12.5%", 0.125),
        ("1.5E+03", 1500),
        ("１２．５", 12.5),
        ("TRUE", 1),
        ("n/a", np.nan),
        ("", np.nan),
    ],
)
def test_number_spellings(text, value):
    assert_array_equal(numbers(text, "7"), [value, 7])


@pytest.mark.parametrize("text", ["inf", "1e99", "#DIV/0!", "about 12", "1,2,3", "12 3", "2024-01-05"])
def test_other_text_is_refused_with_its_row(text):
    with pytest.raises(InputError, match=r"column 'a', row 2 .*not a number"):
        numbers("7", text)


@pytest.mark.parametrize(("text", "point", "comma"), [("1.250", 1.25, 1250), ("1,250", 1250, 1.25)])
def test_three_digits_after_a_mark_are_asked_about(text, point, comma):
    with pytest.raises(AmbiguityError, match="Set decimal") as asked:
        numbers(text, "7")
    assert (asked.value.column, asked.value.choices) == ("a", ("point", "comma"))
    assert numbers(text, "7", decimal="point")[0] == point
    assert numbers(text, "7", decimal="comma")[0] == comma


def test_the_column_or_the_file_can_settle_the_mark(file):
    assert numbers("1.250", "0.5")[0] == 1.25
    assert numbers("1.250", "0,5")[0] == 1250
    assert read_numbers(read_table(file("a;b", "1.250;0,5")), "a", Formats())[0] == 1250
    assert numbers(1.125, 2.375).tolist() == [1.125, 2.375]


def test_mixed_currencies_are_refused():
    with pytest.raises(InputError, match="several currencies"):
        numbers("$5", "€5")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("2025-03-14", "2025-03-14"),
        ("2025-03-14T14:05:09.250", "2025-03-14 14:05:09"),
        ("2025/3/14 2:05 PM", "2025-03-14 14:05"),
        ("3/14/25 12:05 am", "2025-03-14 00:05"),
        ("14.03.2025 14:05", "2025-03-14 14:05"),
        ("14-Mar-25", "2025-03-14"),
        ("Friday, March 14th, 2025", "2025-03-14"),
        ("20250314", "2025-03-14"),
        ("45730.5", "2025-03-14 12:00"),
        ("1741961100", "2025-03-14 14:05"),
        ("1741961100000", "2025-03-14 14:05"),
        ("1741961100000000", "2025-03-14 14:05"),
    ],
)
def test_date_spellings(text, meaning):
    read = moments(text, "")
    assert read.local[0] == seconds(meaning)
    assert read.known.tolist() == [True, False]


@pytest.mark.parametrize(
    "text", ["2025-03-14 14:05:00 +0200", "2025-03-14T14:05:00+02:00", "14 Mar 2025 14:05 GMT+02"]
)
def test_a_zone_is_kept_beside_the_clock_time(text):
    read = moments(text)
    assert (read.local[0], read.in_utc()[0]) == (seconds("2025-03-14 14:05"), seconds("2025-03-14 12:05"))


def test_day_and_month_are_asked_about_only_when_nothing_tells():
    with pytest.raises(AmbiguityError, match="Set date-order"):
        moments("01/05/2024", "02/05/2024")
    assert moments("01/05/2024", date_order="day-first").local[0] == seconds("2024-05-01")
    assert moments("01/05/2024", date_order="month-first").local[0] == seconds("2024-01-05")
    assert moments("01/05/2024", "13/05/2024").local[0] == seconds("2024-05-01")
    assert moments("2024-01-05", date_order="day-first").local[0] == seconds("2024-01-05")


def test_impossible_and_contradictory_dates_are_refused():
    with pytest.raises(InputError, match=r"row 2 \('2025-02-30'\): not a date"):
        moments("2025-02-28", "2025-02-30")
    with pytest.raises(InputError, match=r"row 3 .*other order"):
        moments("13/05/2024", "14/05/2024", "05/15/2024")


PIECES = st.sampled_from(
    [
        *"-/.,: +TZe%$€()'−²٣１\u00a0",
        "2025-03-14",
        "14:05",
        "Mar",
        "pm",
        "UTC",
        "n/a",
        "yes",
        "inf",
        "0000",
        "9999",
    ]
)
CELLS = st.lists(PIECES | st.integers(0, 99).map(str) | st.integers(0).map(str), max_size=9).map("".join)
COLUMNS = st.one_of(
    *(
        st.lists(cell, min_size=1, max_size=4)
        for cell in (CELLS, st.text(), st.floats(), st.integers(), st.datetimes())
    )
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(COLUMNS)
def test_any_cells_are_read_or_refused(values):
    with suppress(InputError):
        assert not np.isinf(numbers(*values)).any()
    with suppress(InputError):
        assert len(moments(*values).in_utc()) == len(values)
    with suppress(InputError):
        assert (read_clock(read_table(pd.DataFrame({"a": values, "b": "x"})), "a") <= 86_400).all()
