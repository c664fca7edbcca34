"""A document's arrays and frames, kept as Parquet in the zip. A reader unpacks no more than a known size."""

import io
import zipfile
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from surrogate_core.domain.limits import Limit

UNPACKED = Limit(4_000_000_000, "bytes once unpacked", "Save the project with fewer methods or T0s.")


class TableWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._unpacked = archive, 0
        self._written: dict[int, dict[str, Any]] = {}

    def pack(self, node: Any) -> Any:
        """The document as strict JSON. What several parts share, such as the experiment, is stored once."""
        if isinstance(node, dict):
            return {key: self.pack(part) for key, part in node.items()}
        if isinstance(node, list):
            return list(map(self.pack, node))
        if isinstance(node, np.ndarray | pd.DataFrame):
            if id(node) not in self._written:
                self._written[id(node)] = self._stored(node)
            return self._written[id(node)]
        node = node.item() if isinstance(node, np.generic) else node
        return {"$float": str(node)} if isinstance(node, float) and not isfinite(node) else node

    def add(self, name: str, data: bytes) -> str:
        # ZipInfo's fixed date makes equal projects give equal files.
        self._archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return name

    def _stored(self, values: np.ndarray | pd.DataFrame) -> dict[str, Any]:
        if isinstance(values, np.ndarray):
            flat = values.ravel() if values.dtype.kind in "fiub" else values.ravel().astype(object)
            return {"$array": self._table(pa.table({"values": flat})), "shape": values.shape}
        table = pa.table({name: pa.array(column) for name, column in values.items()})
        return {"$frame": self._table(table) if table.num_columns else None, "rows": len(values)}

    def _table(self, table: pa.Table) -> str:
        # Only the zip compresses, so that a reader knows the unpacked size before it unpacks.
        sink = io.BytesIO()
        pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
        self._unpacked += _footprint(sink.tell(), table.num_rows, table.num_columns)
        UNPACKED.check(self._unpacked, "The project")
        return self.add(f"tables/{len(self._archive.filelist)}.parquet", sink.getvalue())


class TableReader:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive, self._unpacked = name, archive, 0
        self._read: dict[str, Any] = {}
        UNPACKED.check(sum(entry.file_size for entry in archive.infolist()), name)

    def unpack(self, node: Any) -> Any:
        if isinstance(node, list):
            return list(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        if "$array" in node:
            return self.array(node["$array"], node["shape"])
        if "$frame" in node:
            return self.frame(node["$frame"], node["rows"])
        if "$float" in node:
            return float(node["$float"])
        return {key: self.unpack(part) for key, part in node.items()}

    def array(self, name: str, shape: list[int]) -> np.ndarray:
        if name not in self._read:
            self._read[name] = np.array(self._table(name)["values"].to_numpy()).reshape(shape)
        return self._read[name]

    def frame(self, name: str | None, rows: int) -> pd.DataFrame:
        if name is None:
            return pd.DataFrame(index=pd.RangeIndex(rows))
        if name not in self._read:
            self._read[name] = self._table(name).to_pandas(ignore_metadata=True)
        return self._read[name]

    def member(self, name: str) -> bytes:
        entry = self._archive.getinfo(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("only deflate can be unpacked within a bound")
        with self._archive.open(entry) as stream:
            # Asking for the declared size keeps a false one from unpacking more.
            return stream.read(entry.file_size)

    def _table(self, name: str) -> pa.Table:
        data = self.member(name)
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(place) for place in range(file.num_row_groups)]
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        plain = all(
            chunk.compression == "UNCOMPRESSED" and {*chunk.encodings} <= {"PLAIN", "RLE"} for chunk in chunks
        )
        if not plain or any(pa.types.is_nested(field.type) for field in file.schema_arrow):
            raise ValueError(f"{name} is not plain Parquet")
        self._unpacked += _footprint(len(data), sum(group.num_rows for group in groups), len(file.schema))
        UNPACKED.check(self._unpacked, self._name)
        return file.read()


def _footprint(size: int, rows: int, columns: int) -> int:
    """Gaps take almost no room in Parquet, but eight bytes each in memory."""
    return max(size, 8 * rows * columns)
