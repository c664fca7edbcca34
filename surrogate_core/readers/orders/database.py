"""An embedded DuckDB that can reach neither files nor the network."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_access": False,
            # Customers' data must not spill into the working folder.
            "temp_directory": "",
        }
    )
    database.execute("SET enable_progress_bar = false")
    return database
