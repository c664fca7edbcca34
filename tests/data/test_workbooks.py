import io
import re
import zipfile
from datetime import date, datetime

import numpy as np
import pytest
from openpyxl import Workbook

from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import read_numbers
from surrogate_core.readers.files.source import NamedBytes, read_table

SHEET = "xl/worksheets/sheet2.xml"


def workbook(rows, **formats):
    """The table is on the second sheet. `formats` are by cell."""
    book, data = Workbook(), io.BytesIO()
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for place, code in formats.items():
        sheet[place].number_format = code
    book.save(data)
    return data.getvalue()


def rewritten(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == SHEET else old.read(part))
    return out.getvalue()


def read(data):
    return read_table(NamedBytes("book.xlsx", data))


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml,
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb'<dimension ref="[^"]*"', b'<dimension ref="A1"', xml),
    ],
    ids=["plain", "no places", "prefixed", "false size"],
)
def test_a_number_shown_with_leading_zeros_keeps_them(change):
    rows = [[*(f"c{n}" for n in range(27)), "id"], *([*[n] * 27, n] for n in (123, 7, 1.5, 45))]
    data = workbook(rows, AB2="00000", AB3="000", AB4="00000", A2="0", B2="0.00", AD9="00000")
    table = read(rewritten(data, change))
    assert table.text("id").to_pylist() == ["00123", "007", "1.5", "45"]
    assert table.cells["c26"].to_pylist() == table.cells["c0"].to_pylist() == [123, 7, 1.5, 45]


def test_a_table_away_from_the_corner_keeps_its_zeros_and_row_numbers():
    table = read(workbook([[], [], [None, "id", "spend"], [None, 12, 3], [None, 13, 4]], B5="0000"))
    assert table.text("id").to_pylist() == ["12", "0013"]
    assert table.row_numbers.tolist() == [4, 5]


def test_an_error_in_a_cell_is_no_gap():
    table = read(workbook([["id", "spend"], ["a", 1], ["b", "#DIV/0!"]]))
    with pytest.raises(InputError, match=r"row 3 \('#DIV/0!'\): not a number"):
        read_numbers(table, "spend", Formats())


def test_cells_keep_their_kinds():
    days = [datetime(2025, 3, 1), datetime(2025, 3, 2, 14, 5), None]
    rows = zip(days, [7, "007", date(2025, 3, 1)], [True, False, None], [1.5, "gap", 2], strict=True)
    data = workbook([["day", "mixed", "flag", "spend"], *rows])
    table = read(rewritten(data, lambda xml: xml.replace(b">gap<", b"><")))
    assert table.cells.to_pydict() == {
        "day": days,
        "mixed": ["7", "007", "2025-03-01 00:00:00"],
        "flag": ["True", "False", ""],
        "spend": [1.5, None, 2],
    }


def test_a_stray_cell_in_the_far_corner_is_refused_without_filling_the_sheet():
    data = workbook([["id", "spend"], ["a", 1]])
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    with pytest.raises(InputError, match="cells far outside its table"):
        read(rewritten(data, lambda xml: xml.replace(b"</sheetData>", corner)))


def test_a_damaged_sheet_is_read_or_refused():
    data, rng = workbook([["id", "day"], [1, date(2025, 3, 1)], [2, "x"]], A2="000"), np.random.default_rng(0)

    def damage(xml):
        place = rng.integers(len(xml))
        return xml[:place] + rng.choice([b"", b"0", b"99999999999", b"<", b"-", b"Z"]) + xml[place + 1 :]

    refused = 0
    for _ in range(300):
        try:
            read(rewritten(data, damage))
        except InputError:
            refused += 1
    assert 0 < refused < 300
