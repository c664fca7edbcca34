"""The databases that whoever started the dashboard has named. A visitor can reach no other."""

import io
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.address import Address

if TYPE_CHECKING:
    from surrogate_core.readers.files.source import NamedBytes

PREFIX = "SURROGATE_DATABASE_"


def name_databases(entries: Iterable[str]) -> None:
    """Each is NAME=URL, or a URL alone, which is then named after its kind."""
    for entry in entries:
        named = re.fullmatch(r"(\w+)=(.*)", entry, re.DOTALL)
        address = Address(named[2] if named else entry)
        os.environ[PREFIX + (named[1] if named else address.kind)] = address.secret


def named_databases() -> list[str]:
    return sorted(name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX))


def address_of(name: str) -> Address:
    if name not in named_databases():
        raise InputError(f"No database is named {name!r}.")
    return Address(os.environ[PREFIX + name])


def fetch(database: str, table: str) -> "NamedBytes":
    """A copy, as if it had been uploaded. Visitors write no SQL, which could read the server's files."""
    from pyarrow.parquet import write_table

    from surrogate_core.readers.files.database import Query
    from surrogate_core.readers.files.source import NamedBytes, read_table

    write_table(read_table(Query(address_of(database), table)).cells, sink := io.BytesIO())
    return NamedBytes(table, sink.getvalue())
