"""Parquet files and data frames, whose columns already have types."""

import pandas as pd
import pyarrow as pa

from surrogate_core.domain import limits
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.layout import build_table, check_size
from surrogate_core.readers.table import Table


def read_parquet(name: str, data: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        layout = ParquetFile(pa.BufferReader(data)).metadata
        check_size(layout.num_rows, layout.num_columns, name)
        groups = range(layout.num_row_groups)
        limits.UNPACKED_BYTES.check(sum(layout.row_group(group).total_byte_size for group in groups), name)
        file = ParquetFile(pa.BufferReader(data))
        batches, size = [], 0
        # The recorded size counts a repeated value once.
        for batch in file.iter_batches():
            size += batch.nbytes
            limits.UNPACKED_BYTES.check(size, name)
            batches.append(batch)
        stored = pa.Table.from_batches(batches, file.schema_arrow)
        columns = {
            title: _plain(cells)
            for title, cells in zip(stored.column_names, stored.columns, strict=True)
            if not pa.types.is_nested(cells.type) and not title.startswith("__index_level_")
        }
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name}: this Parquet file cannot be read. Export it again.") from error
    return build_table(name, list(columns), list(columns.values()), 1)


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
