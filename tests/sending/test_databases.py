import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import adbc_driver_postgresql.dbapi as adbc
import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import surrogate_core as sc
from surrogate_core.project.steps import load
from surrogate_core.readers.files.database import table_names
from surrogate_core.readers.files.source import NamedBytes, read_table
from tests.sending.shop import PASSWORD, Shop

SHOP = Shop(400, 300)
TABLES = {"orders": SHOP.orders(3), "groups": SHOP.groups}


def url_of(port, password=PASSWORD):
    return f"postgresql://shop:{password}@127.0.0.1:{port}/postgres"


def execute(port, *statements):
    with (
        adbc.connect(url_of(port, quote(PASSWORD, safe="")), autocommit=True) as link,
        link.cursor() as cursor,
    ):
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "sqlite":
        with closing(sqlite3.connect("shop.db")) as link:
            for name, frame in TABLES.items():
                frame.to_sql(name, link, index=False)
        return "sqlite:///shop.db"
    if request.param == "duckdb":
        with duckdb.connect("shop.db") as link:
            for name, frame in TABLES.items():
                link.from_df(frame).create(name)
        return "duckdb:///shop.db"
    port = request.getfixturevalue("postgresql")
    with (
        adbc.connect(url_of(port, quote(PASSWORD, safe="")), autocommit=True) as link,
        link.cursor() as cursor,
    ):
        for name, frame in TABLES.items():
            cursor.adbc_ingest(name, pa.Table.from_pandas(frame), mode="replace")
    return url_of(port)


def test_a_database_gives_what_its_export_gives(database):
    SHOP.export(3)
    Path("groups.sql").write_text("-- The test\nSELECT * FROM groups; -- all of it\n")
    choices = sc.Choices(order_rules=sc.OrderRules(start="2025-03-03"))
    expected = sc.read_order_campaign("orders.csv", "groups.csv", choices).experiment.fingerprint
    for listed in ("groups.sql", "groups.csv"):
        files = sc.Files(orders="ORDERS", assignments=listed, database=database)
        sc.write_description(sc.Description(files, choices), "elsewhere/campaign.toml")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PGPASSWORD", PASSWORD)
            patch.chdir("elsewhere")
            assert load(sc.read_description("campaign.toml")).campaign.experiment.fingerprint == expected


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_no_output_holds_the_password(surrogate, database):
    inputs = f"--database {database} --orders orders --assignments groups --start 2025-03-03 --horizon 3"
    printed = surrogate(f"analyze {inputs} --out out --save project.zip --details")
    written = [path.read_bytes() for path in Path("out").iterdir() if path.suffix != ".html"]
    written += [zipfile.ZipFile("project.zip").read("project.json"), printed.encode()]
    report = Path("out/report.html").read_text()
    assert "--database postgresql://shop@127.0.0.1" in report and "s3c@" not in report
    assert not any(b"s3c" in data for data in written)


def test_a_database_is_only_read(database):
    for sql in [
        "DELETE FROM groups RETURNING *",
        "SELECT 1; DROP TABLE groups",
        "SELECT nothing FROM groups",
    ]:
        with pytest.raises(sc.InputError, match="cannot be read"):
            read_table(sc.Query(database, sql=sql))
    with pytest.raises(sc.InputError, match=r"no table or view .* 'orders'"):
        read_table(sc.Query(database, "groups; DROP TABLE groups"))
    with pytest.raises(sc.InputError, match="no rows"):
        read_table(sc.Query(database, sql="SELECT * FROM groups WHERE 1 = 0"))
    assert len(read_table(sc.Query(database, "groups"))) == 300
    assert {"groups", "orders"} <= {*table_names(database)}


def test_postgresql_types_keep_their_meaning_and_a_function_cannot_write(postgresql):
    execute(
        postgresql,
        "CREATE SCHEMA crm",
        "CREATE TYPE arm AS ENUM ('control')",
        "CREATE SEQUENCE counter",
        """CREATE TABLE crm."Odd one" AS SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS id,
        12345678901234567890::numeric AS long, 1.250::numeric(8, 3) AS amount, 'control'::arm AS arm,
        true AS flag, '2025-01-05'::date AS day, 2.5::money AS paid, '{}'::jsonb AS extra""",
    )
    table = read_table(sc.Query(url_of(postgresql), "crm.Odd one"))
    assert table.cells.to_pylist() == [
        {
            "id": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
            "long": "12345678901234567890",
            "amount": 1.25,
            "arm": "control",
            "flag": "true",
            "day": "2025-01-05",
            "paid": 2.5,
            "extra": "{}",
        }
    ]
    with pytest.raises(sc.InputError, match="read-only"):
        read_table(sc.Query(url_of(postgresql), sql="SELECT nextval('counter')"))


@pytest.mark.parametrize(
    "options",
    [
        "--database postgresql://shop:s3c%zz@wrong@127.0.0.1:PORT/postgres --experiment x",
        "--database postgresql://shop@127.0.0.1:PORT/postgres?password=s3c%zz --experiment x",
        "--database postgresql://shop:s3c@127.0.0.1:PORT/postgres?odd=1 --experiment x",
        "--database 'host=127.0.0.1 password=s3c' --experiment x",
        "--experiment postgresql://shop:s3c@127.0.0.1:PORT/postgres",
        "--databse postgresql://shop:s3c@127.0.0.1:PORT/postgres",
    ],
)
def test_no_refusal_quotes_a_password(surrogate, postgresql, options):
    assert "s3c" not in surrogate(f"analyze {options.replace('PORT', str(postgresql))} --out out", status=2)


def test_sqlite_columns_may_change_type_late_and_a_missing_file_is_not_created(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as link, link:
        link.execute("CREATE TABLE mixed (id, amount)")
        link.executemany("INSERT INTO mixed VALUES (?, ?)", [(7, 20)] * 5000 + [("00123", 19.99)])
    cells = read_table(sc.Query(f"sqlite:///{tmp_path}/shop.db", "mixed")).cells.to_pylist()
    assert (cells[0], cells[-1]) == ({"id": "7", "amount": 20}, {"id": "00123", "amount": 19.99})
    with pytest.raises(sc.InputError, match="no such database"):
        read_table(sc.Query(f"sqlite:///{tmp_path}/absent.db", "mixed"))


def test_a_folder_of_parquet_parts_is_one_table_also_when_zipped(tmp_path):
    frame = pd.DataFrame({"id": ["a", "b", "c"], "zip": ["01234", "01234", "x y"], "n": [1, 2, 3]})
    frame.to_parquet(tmp_path / "parts", partition_cols=["zip"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    archive = Path(shutil.make_archive(tmp_path / "upload", "zip", tmp_path, "parts"))
    for source in (tmp_path / "parts", NamedBytes("upload.zip", archive.read_bytes())):
        assert read_table(source).cells.to_pydict() == frame.to_dict("list")
    frame[["id"]].to_parquet(buffer := io.BytesIO())
    (tmp_path / "parts" / "zz.parquet").write_bytes(buffer.getvalue())
    with pytest.raises(sc.InputError, match="other columns"):
        read_table(tmp_path / "parts")
