"""Tables and queries of SQLite, DuckDB and PostgreSQL, read through ADBC and never written to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain import limits
from surrogate_core.domain.errors import InputError, SurrogateError
from surrogate_core.readers.files.address import Address
from surrogate_core.readers.files.layout import gathered
from surrogate_core.readers.table import listed

CONNECT_SECONDS = 10
_CATALOGUE = (
    "SELECT table_schema::text, table_name::text, table_schema = current_schema() "
    "FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"
)
_SQLITE_CATALOGUE = (
    "SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)


@dataclass(frozen=True)
class Query:
    """The table or view called `name`, or else the rows that `sql` selects."""

    database: str
    name: str = "query"
    sql: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "database", Address(self.database))


def table_names(database: str) -> list[str]:
    with _cursor(Address(database), "The database") as cursor:
        return sorted(_tables(cursor, Address(database)))


def query_batches(query: Query) -> Iterator[pa.Table]:
    address = Address(query.database)
    with _cursor(address, query.name) as cursor:
        # As a subquery, it can only be one statement that gives rows.
        rows = (
            _table(cursor, address, query.name) if query.sql is None else f"({_bare(query.sql)}\n) AS found"
        )
        columns, decimals = "*", list[int]()
        if address.kind == "postgresql":
            columns, decimals = _postgresql_columns(cursor, rows)
        if address.kind == "sqlite":
            # SQLite's columns have no type, and the driver settles on one within its first batch.
            count = cursor.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]
            limits.ROWS.check(count, query.name)
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(count + 1)})
        for batch in cursor.execute(f"SELECT {columns} FROM {rows}").fetch_record_batch():
            table = pa.Table.from_batches([batch])
            for place in decimals:
                table = table.set_column(place, table.field(place).name, table[place].cast(pa.float64()))
            yield table


def read_query(query: Query) -> pa.Table:
    parts = gathered(query.name, query_batches(query), limits.BYTES)
    if not any(map(len, parts)):
        raise InputError(f"{query.name}: there are no rows of data.")
    return pa.concat_tables(parts)


def _bare(sql: str) -> str:
    """Without the closing semicolon, which comments may follow."""
    return str(pc.replace_substring_regex(sql, r";(\s|--[^\n']*)*$", "").as_py())


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _tables(cursor: Any, address: Address) -> dict[str, str]:
    found = cursor.execute(_SQLITE_CATALOGUE if address.kind == "sqlite" else _CATALOGUE).fetchall()
    return {
        name if usual else f"{schema}.{name}": f"{_quoted(schema)}.{_quoted(name)}"
        for schema, name, usual in found
    }


def _table(cursor: Any, address: Address, name: str) -> str:
    """Only what the catalogue lists, so that a name is never run as SQL."""
    tables = _tables(cursor, address)
    spellings = {sql.replace('"', "").lower(): sql for sql in tables.values()}
    spellings |= {title.lower(): sql for title, sql in tables.items()}
    if (sql := tables.get(name) or spellings.get(name.lower())) is None:
        raise InputError(
            f"The database has no table or view {name!r}. It has {listed(sorted(tables), 30) or 'none'}."
        )
    return sql


def _postgresql_columns(cursor: Any, rows: str) -> tuple[str, list[int]]:
    """The driver gives UUIDs as bytes, MONEY in cents, and NUMERIC as text in which 1.250 is in doubt."""
    columns, decimals = [], []
    fields = cursor.execute(f"SELECT * FROM {rows} LIMIT 0").fetch_arrow_table().schema
    kinds = ", ".join(
        f"pg_typeof({_quoted(field.name)})::text AS t{place}" for place, field in enumerate(fields)
    )
    [named] = cursor.execute(f"SELECT {kinds} FROM (SELECT) AS one LEFT JOIN {rows} ON false").fetchall()
    for place, (field, kind) in enumerate(zip(fields, named, strict=True)):
        name = _quoted(field.name)
        if kind == "numeric":
            fraction = f"SELECT 1 FROM {rows} WHERE scale({name}) > 0 LIMIT 1"
            decimals += [place] * len(cursor.execute(fraction).fetchall())
        opaque = pa.types.is_binary(field.type) or isinstance(field.type, pa.BaseExtensionType)
        cast = "::numeric::float8" if kind == "money" else "::text" * opaque
        columns.append(f"{name}{cast} AS {name}")
    return ", ".join(columns), decimals


@contextmanager
def _cursor(address: Address, name: str) -> Iterator[Any]:
    from adbc_driver_manager import Error

    try:
        with _connect(address) as connection, connection.cursor() as cursor:
            if address.kind == "postgresql":
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield cursor
    except ModuleNotFoundError as error:
        raise InputError(
            f"The driver for {address.kind} is missing. Install surrogate-targeting[{address.kind}]."
        ) from error
    except SurrogateError:
        raise
    except (Error, pa.ArrowException, OSError) as error:
        said = " ".join(str(error).split())
        for password in (address.secret, *address.passwords, *map(unquote, address.passwords)):
            said = said.replace(password, "***")
        # The cause may quote the URL, so it is not chained.
        raise InputError(f"{name} cannot be read from {address}: {said[:400]}") from None


def _connect(address: Address) -> Any:
    if address.file is None:
        import adbc_driver_postgresql.dbapi as postgresql

        joint = "&" if "?" in address.secret else "?"
        patience = f"{joint}connect_timeout={CONNECT_SECONDS}" * ("connect_timeout=" not in address)
        return postgresql.connect(address.secret + patience)
    path = Path(address.file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{address.file}: there is no such database file. Check the path.", "database")
    if address.kind == "sqlite":
        import adbc_driver_sqlite.dbapi as sqlite

        return sqlite.connect(f"{path.as_uri()}?mode=ro")
    import adbc_driver_duckdb
    from adbc_driver_manager import dbapi

    options = {"path": str(path), "access_mode": "read_only", "enable_external_access": "false"}
    return dbapi.connect(adbc_driver_duckdb.driver_path(), entrypoint="duckdb_adbc_init", db_kwargs=options)
