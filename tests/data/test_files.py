import csv
import gzip
import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from surrogate_core.domain import limits
from surrogate_core.domain.choices import Choices, Formats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import NamedBytes, read_table
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.reading import read_campaign, read_experiment
from surrogate_core.simulation.frames import experiment_frame


def random_experiment(seed):
    rng = np.random.default_rng(seed)
    count, periods = rng.integers(12, 40), rng.integers(2, 12)
    places = ["NA", "Zürich", "São Paulo", 'the "old" town', "Bonn, Nord", "a;b", "#1"]
    spend = rng.lognormal(6, 2, count).round(2) * rng.choice([1, -1], count)
    spend[rng.integers(count)] = np.nan
    outcomes = rng.poisson(2, (count, periods)).astype(float)
    outcomes[rng.integers(count), 1:] = np.nan
    return Experiment(
        ids=np.array([f"{n:05d}" if n % 2 else str(9 * 10**18 + n) for n in range(count)], dtype=object),
        covariates=pd.DataFrame(
            {"prior_spend": spend, "country": pd.array(rng.choice(places, count), "str")}
        ),
        treated=np.arange(count) % 2 == 0,
        outcomes=outcomes,
    )


def rows_of(frame, money="{:.2f}".format):
    cells = frame.astype(object).where(frame.notna(), "")
    cells["prior_spend"] = [value if value == "" else money(value) for value in cells["prior_spend"]]
    return [list(frame.columns), *cells.to_numpy().tolist()]


def as_text(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_workbook(**sheets):
    book, data = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def german(value):
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


def decorated(rows):
    header, *body = rows
    header = [f" {title.upper().replace('_', ' ')} " if "period" in title else title for title in header]
    return [
        ["Campaign report"],
        ["Exported", "May 2025"],
        [],
        header,
        *body[:5],
        [],
        header,
        *body[5:],
        ["Total"],
    ]


def without_trailing_blanks(rows):
    return [row[: max(place for place, cell in enumerate(row) if cell != "") + 1] for row in rows]


FORMS = {
    "csv": lambda frame: as_text(rows_of(frame)),
    "quoted with a byte-order mark": lambda frame: as_text(
        rows_of(frame), "utf-8-sig", quoting=csv.QUOTE_ALL
    ),
    "utf-16 tabs": lambda frame: as_text(rows_of(frame), "utf-16", delimiter="\t"),
    "german windows": lambda frame: as_text(rows_of(frame, german), "cp1252", delimiter=";"),
    "dollars": lambda frame: as_text(rows_of(frame, "${:,.2f}".format)),
    "gzip": lambda frame: gzip.compress(as_text(rows_of(frame))),
    "titles and totals": lambda frame: as_text(decorated(rows_of(frame))),
    "short rows": lambda frame: as_text(without_trailing_blanks(rows_of(frame))),
    "saved index": lambda frame: frame.to_csv().encode(),
    "xlsx": lambda frame: as_workbook(data=rows_of(frame, float)),
    "xlsx with titles": lambda frame: as_workbook(about=[["Read me"]], data=decorated(rows_of(frame, float))),
    "parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_writing_a_table_and_reading_it_back_changes_nothing(form):
    for seed in range(8):
        written = random_experiment(seed)
        file = NamedBytes("export", FORMS[form](experiment_frame(written)))
        read = read_experiment(file, formats=Formats(encoding="windows-1252"))
        pd.testing.assert_frame_equal(experiment_frame(read), experiment_frame(written))
        assert read.fingerprint == written.fingerprint


def test_a_path_and_a_frame_give_the_same(tmp_path):
    written = random_experiment(0)
    frame = experiment_frame(written)
    frame.to_csv(tmp_path / "experiment.csv", index=False)
    for source in (tmp_path / "experiment.csv", frame, frame.set_index("customer_id")):
        assert read_experiment(source).fingerprint == written.fingerprint


def test_an_accent_late_in_a_large_windows_file():
    data = ("id,city\n" + "1,Bonn\n" * 200_000 + "2,Köln\n").encode("cp1252")
    assert read_table(NamedBytes("late.csv", data)).text("city")[-1].as_py() == "Köln"


@pytest.mark.parametrize(
    ("word", "page"),
    [
        ("Иванов7", "windows-1251"),
        ("Ж", "windows-1251"),
        ("«Москва»", "windows-1251"),
        ("Gdańsk", "windows-1250"),
        ("Paweł", "windows-1250"),
        ("Šťastný", "windows-1250"),
        ("Αθήνα", "windows-1253"),
        ("Işık", "windows-1254"),
        ("crème", "windows-1252"),
    ],
)
def test_a_word_that_depends_on_the_code_page_is_asked_about_and_then_survives(word, page):
    text = "id;label\r\n" + "a;5 €\r\n" * 3000 + f"b;{word}\r\n"
    file = NamedBytes("excel.csv", text.encode(page))
    with pytest.raises(AmbiguityError) as asked:
        open_file("history", file, Choices())
    assert asked.value.key == "history-encoding"
    assert word.strip("«»7") in asked.value.words[asked.value.choices.index(page)]
    choices = Choices().answer(asked.value, page)
    for each in (file, NamedBytes("unicode.csv", text.encode())):
        assert open_file("history", each, choices).text("label")[-1].as_py() == word


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("value", ["7,25\u00a0€", "½", "Größe", "£3", "“µ”"])
def test_signs_survive_each_encoding(encoding, value):
    for count in (1, 40):
        data = ("id;price\r\n" + f"a;{value}\r\n" * count).encode(encoding)
        cells = read_table(NamedBytes("prices.csv", data)).cells
        assert cells.to_pydict() == {"id": ["a"] * count, "price": [value] * count}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('a, b\n1, "x, y"\n2,  "z"\n', {2: ["1", "x, y"], 3: ["2", "z"]}),
        ('a,b\n1,"x\ny"\n\n#2\n', {2: ["1", "x\ny"], 4: ["#2", ""]}),
        ('a,b\n"Big" Joe,5" nail\n"x,""y""" ,NA\n', {2: ["Big Joe", '5" nail'], 3: ['x,"y"', "NA"]}),
        ('\ufeff"a,\n",b\r1,2', {2: ["1", "2"]}),
        ("a;b\n1,5;2,5;\n3,5;4,5;;\n", {2: ["1,5", "2,5"], 3: ["3,5", "4,5"]}),
        ("a,b\n1,x\0y\n", {2: ["1", "x\0y"]}),
        ("id\n007\n\nNew York\n", {2: ["007"], 4: ["New York"]}),
    ],
)
def test_cells_and_their_rows(text, rows):
    preview = read_table(NamedBytes("table.csv", text.encode())).preview()
    assert preview.T.to_dict("list") == rows


def test_trailing_delimiters_late_in_a_file(file):
    table = read_table(file("a,b", *["1,2"] * 300, "3,4,", "5,6,,,,"))
    assert table.cells.to_pydict() == {"a": ["1"] * 300 + ["3", "5"], "b": ["2"] * 300 + ["4", "6"]}


def test_a_long_row_is_refused_where_the_parser_starts_a_new_block():
    data = b"a,b\n" + b"1,2\n" * (2**18 - 1) + b"3,4,5\n6,7\n"
    with pytest.raises(InputError, match="row 262145: 3 cells under a header of 2"):
        read_table(NamedBytes("long.csv", data))


def test_rows_are_numbered_as_a_spreadsheet_shows_them(file):
    table = read_table(file("Report", "", 'id,"prior', 'spend"', "a,1", "", "b,2"))
    assert (table.columns, table.row_numbers.tolist()) == (("id", "prior spend"), [4, 6])


def text_and_sheet(rows):
    return [NamedBytes("export", as_text(rows)), NamedBytes("export", as_workbook(data=rows))]


def test_a_category_called_total_is_data():
    frame = pd.DataFrame({"category": ["Food"] * 90 + ["Total"] * 10, "spend": range(100)})
    rows = [list(frame.columns), *frame.to_numpy().tolist()]
    for source in (frame, NamedBytes("export", frame.to_parquet()), *text_and_sheet(rows)):
        table = read_table(source)
        assert (table.text("spend").to_pylist(), table.notes) == ([str(n) for n in range(100)], ())
    for source in text_and_sheet([*rows, ["Exported by the shop"]]):
        assert len(read_table(source)) == 100


def test_frames_and_parquet_have_no_footer():
    frame = pd.DataFrame({"id": ["a", "Total", "Exported by the shop"], "spend": [1, 1, None]})
    for source in (frame, NamedBytes("export", frame.to_parquet())):
        assert read_table(source).text("id").to_pylist() == list(frame["id"])


def test_each_footer_row_is_reported():
    rows = [["id", "day", "spend"], ["a", "Mon", 1], ["b", "Tue", 2], []]
    for source in text_and_sheet([*rows, ["Total", "", 1], ["Total", "", 2], ["Exported by the shop"]]):
        table = read_table(source)
        assert table.text("id").to_pylist() == ["a", "b"]
        assert table.notes == (
            "export: left out row 5 ('Total') as a total or remark.",
            "export: left out row 6 ('Total') as a total or remark.",
            "export: left out row 7 ('Exported by the shop') as a total or remark.",
        )


def test_a_campaign_reports_the_footers_of_all_its_files(file):
    arms = [f"c{n},{n % 2}" for n in range(20)]
    long = [f"{arm},{period},{period - 1}" for arm in arms for period in (1, 2)]
    experiment = file("customer_id,treatment,period,value", *long, "Total,10,60,20", name="experiment")
    history = file(
        "customer_id,period_1,period_2", *(f"{arm},1" for arm in arms), "Sum,10,20", name="history"
    )
    days = [f"c{n},2025-{month:02d}-{n + 1 + n // 3:02d}" for month in (1, 2, 3) for n in range(20)]
    orders = file("customer_id,date", *days, "Exported by the shop", name="orders")
    groups = file(
        "customer_id,treatment,start_date", *(f"{a},2025-02-01" for a in arms), "Total", name="groups"
    )
    notes = read_campaign(experiment, history).notes + read_order_campaign(orders, groups).notes
    assert [note.removesuffix(" as a total or remark.") for note in notes if "remark" in note] == [
        "experiment: left out row 42 ('Total')",
        "history: left out row 22 ('Sum')",
        "groups: left out row 22 ('Total')",
        "orders: left out row 62 ('Exported by the shop')",
    ]


def test_several_sheets_are_asked_about():
    book = NamedBytes("book.xlsx", as_workbook(May=[["a", "b"], [1, 2]], June=[["c", "d"], [3, 4]]))
    with pytest.raises(AmbiguityError) as asked:
        read_table(book)
    assert asked.value.choices == ("May", "June")
    assert read_table(book, Formats(sheets=("June",))).columns == ("c", "d")


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("orders.csv", "a,b\n1,2\n")
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n\n", "empty"),
        (b"a,b\n", "no rows of data"),
        (b"a,a\n1,2\n", "two columns are named 'a'"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "row 3: 3 cells under a header of 2"),
        (b'a,b\n1,2\n3,"4\n5,6\n', "row 3: a quotation mark"),
        (b"a,b\n" + b'1,"2\n2"\n' * 300 + b"\n3,4,,5\n", "row 303: 4 cells under a header of 2"),
        (b"a,b\n" + b"1,2\n" * 300 + b"," * 5000, "row 302: more than the limit of 2,000 columns"),
        (b'a,b\n"1\n1",2\n\n3,"4\n5,"6\n7,8\n', "row 4: a quotation mark"),
        (b'a,b,c\n1,2,3\n"4,"5",6\n', "row 3: a quotation mark"),
        ('a,b\n1,2\n3,"4\n5,"6\n'.encode("utf-16"), "row 3: a quotation mark"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        (gzip.compress(b"a,b\n1,2\n" * 100)[:-12], "damaged or cut short"),
        (zipped(), "not a readable xlsx"),
        (b"PAR1 and no more", "Parquet file cannot be read"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old xls"),
        (np.random.default_rng(0).bytes(5001), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_its_cause(data, message):
    with pytest.raises(InputError, match=f"^bad.*{message}"):
        read_table(NamedBytes("bad", data))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: the file cannot be opened"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "most", "forms"),
    [
        ("BYTES", 100, ["csv", "xlsx"]),
        ("UNPACKED_BYTES", 100, ["gzip", "parquet"]),
        ("WORKBOOK_BYTES", 100, ["xlsx"]),
        ("ROWS", 5, ["csv", "xlsx", "parquet"]),
        ("COLUMNS", 3, ["csv", "xlsx", "parquet"]),
        ("CELLS", 20, ["csv", "xlsx", "parquet"]),
        ("PERIODS", 1, ["csv"]),
    ],
)
def test_limits(monkeypatch, limit, most, forms):
    lowered = replace(getattr(limits, limit), most=most)
    monkeypatch.setattr(limits, limit, lowered)
    for form in forms:
        with pytest.raises(InputError, match=f"big: more than the limit of {most} {lowered.unit}"):
            read_experiment(NamedBytes("big", FORMS[form](experiment_frame(random_experiment(0)))))


def test_a_frame_column_of_mixed_types_becomes_text():
    table = read_table(pd.DataFrame({"id": [7, "007", None, 2**70], "arm": 1}))
    assert table.text("id").to_pylist() == ["7", "007", "", str(2**70)]


@pytest.mark.parametrize("delimiter", [";", "\t", "|"])
def test_a_comma_in_every_row_is_not_the_delimiter(file, delimiter):
    rows = [f"{number}{delimiter}Nov 07, 2024" for number in range(30)]
    assert read_table(file("Orders, January 2024", f"id{delimiter}date", *rows)).columns == ("id", "date")


def test_a_packed_upload_reads_the_same_and_keeps_its_limit(monkeypatch):
    file = NamedBytes("big", b"id,spend\n" + b"a,1\n" * 1000)
    packed = file.packed()
    assert len(packed.data) < 100
    assert read_table(packed).cells.equals(read_table(file).cells)
    assert packed.packed() is packed
    with pytest.raises(InputError, match="zstd file is damaged or cut short"):
        read_table(replace(packed, data=packed.data[:-4]))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", replace(limits.UNPACKED_BYTES, most=1000))
    with pytest.raises(InputError, match="once unpacked"):
        read_table(packed)
