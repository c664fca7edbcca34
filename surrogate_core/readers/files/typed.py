"""Parquet files and data frames, whose columns already have types."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.layout import build_table, check_size, gathered
from surrogate_core.readers.table import Table


def read_parquet(name: str, parts: Mapping[str, bytes | Path]) -> Table:
    # The recorded size counts a repeated value once, so the batches are measured too.
    batches = gathered(name, parquet_batches(name, parts, whole=True), limits.UNPACKED_BYTES)
    try:
        return read_arrow(name, pa.concat_tables(batches, promote_options="permissive"))
    except pa.ArrowException as error:
        raise InputError(f"{name}: its Parquet parts hold different types in one column.") from error


def parquet_batches(name: str, parts: Mapping[str, bytes | Path], whole: bool = False) -> Iterator[pa.Table]:
    """`parts` are by their path. A folder on it such as `region=north` gives a column."""
    from pyarrow.parquet import ParquetFile

    columns = None
    for path, part in parts.items():
        folders = (each.partition("=") for each in path.split("/")[:-1])
        keys = {unquote(key): unquote(value) for key, marked, value in folders if marked}
        try:
            file = ParquetFile(pa.BufferReader(part) if isinstance(part, bytes) else part, pre_buffer=False)
            layout, own = file.metadata, file.schema_arrow.names
            if (columns := columns or {*own, *keys}) != {*own, *keys}:
                raise InputError(f"{name}: the part {path} has other columns than those before it.")
            if whole:
                check_size(layout.num_rows, layout.num_columns, name)
                groups = map(layout.row_group, range(layout.num_row_groups))
                limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), name)
            for batch in file.iter_batches() if layout.num_rows else [file.schema_arrow.empty_table()]:
                table = pa.table(batch)
                for key in (key for key in keys if key not in own):
                    value = "" if keys[key] == "__HIVE_DEFAULT_PARTITION__" else keys[key]
                    table = table.append_column(key, pa.repeat(value, len(table)))
                yield table
        except (pa.ArrowException, OSError) as error:
            where = f"{name}, {path}" if path else name
            raise InputError(f"{where}: this Parquet file cannot be read. Export it again.") from error


def is_part(path: str) -> bool:
    """Writers leave markers and checksums beside the parts. Some give the parts no suffix."""
    hidden = any(each.startswith(("_", ".")) and "=" not in each for each in path.split("/"))
    return not hidden and not path.endswith("/") and Path(path).suffix.lower() in (".parquet", ".pq", "")


def parts_in(folder: Path) -> dict[str, Path]:
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder}: a Delta table's folder also holds deleted rows. Export it as Parquet.")
    found = {
        path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()
    }
    if not (parts := {name: path for name, path in found.items() if is_part(name)}):
        raise InputError(f"{folder}: this folder holds no Parquet parts. Name a file.")
    return parts


def read_arrow(name: str, stored: pa.Table) -> Table:
    kept = [
        (title, cells)
        for title, cells in zip(stored.column_names, stored.columns, strict=True)
        if not pa.types.is_nested(cells.type) and not title.startswith("__index_level_")
    ]
    try:
        return build_table(name, [title for title, _ in kept], [_plain(cells) for _, cells in kept], 1)
    except pa.ArrowException as error:
        raise InputError(f"{name}: a column holds neither text, numbers nor dates. Leave it out.") from error


def read_frame(name: str, frame: pd.DataFrame) -> Table:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    check_size(*frame.shape, name)
    columns = [_from_series(series) for _, series in frame.items()]
    return build_table(name, [str(title) for title in frame.columns], columns, 1)


def _from_series(series: pd.Series) -> pa.ChunkedArray:
    try:
        return _plain(pa.chunked_array(pa.array(series, from_pandas=True)))
    except (pa.ArrowException, OverflowError):
        text = [str(value) for value in series]
        return pa.chunked_array([pa.array(text, pa.string(), mask=series.isna().to_numpy())])


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_integer(cells.type) or pa.types.is_timestamp(cells.type):
        return cells
    if pa.types.is_floating(cells.type):
        return cells.cast(pa.float64())
    if pa.types.is_decimal(cells.type) and cells.type.scale > 0:
        return cells.cast(pa.string()).cast(pa.float64())
    return cells.cast(pa.string())
