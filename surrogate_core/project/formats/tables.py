"""A document's arrays and frames, kept as Parquet. A zip's reader unpacks no more than a known size."""

import io
import zipfile
from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from surrogate_core.domain.limits import Limit

UNPACKED = Limit(4_000_000_000, "bytes once unpacked", "Save the project with fewer methods or T0s.")


class Packer:
    """`put` stores a file and gives its name. `stored` has, by name, the parts that are stored already."""

    def __init__(self, put: Callable[[bytes], str], stored: Mapping[str, Any]) -> None:
        self._put, self._names = put, {id(part): name for name, part in stored.items()}
        self.used: dict[str, Any] = {}

    def pack(self, node: Any) -> Any:
        """The document as strict JSON. What several parts share, such as the experiment, is stored once."""
        if isinstance(node, dict):
            return {key: self.pack(part) for key, part in node.items()}
        if isinstance(node, list):
            return list(map(self.pack, node))
        if isinstance(node, np.ndarray):
            return {"$array": self._name(node), "shape": node.shape}
        if isinstance(node, pd.DataFrame):
            return {"$frame": self._name(node) if node.shape[1] else None, "rows": len(node)}
        if isinstance(node, bytes):
            return {"$bytes": self._name(node)}
        node = node.item() if isinstance(node, np.generic) else node
        return {"$float": str(node)} if isinstance(node, float) and not isfinite(node) else node

    def _name(self, part: np.ndarray | pd.DataFrame | bytes) -> str:
        if id(part) not in self._names:
            self._names[id(part)] = self._put(part if isinstance(part, bytes) else self._parquet(part))
        self.used[name := self._names[id(part)]] = part
        return name

    def _parquet(self, values: np.ndarray | pd.DataFrame) -> bytes:
        if isinstance(values, np.ndarray):
            flat = values.ravel() if values.dtype.kind in "fiub" else values.ravel().astype(object)
            table = pa.table({"values": flat})
        else:
            table = pa.table({name: pa.array(column) for name, column in values.items()})
        # Only the zip compresses, so that a reader knows the unpacked size before it unpacks.
        sink = io.BytesIO()
        pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
        self._count(_footprint(sink.tell(), table.num_rows, table.num_columns))
        return sink.getvalue()

    def _count(self, size: int) -> None:
        """Told of each table's size in memory."""


class TableWriter(Packer):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        super().__init__(lambda data: self.add(f"tables/{len(archive.filelist)}.parquet", data), {})
        self._archive, self._unpacked = archive, 0

    def add(self, name: str, data: bytes) -> str:
        # ZipInfo's fixed date makes equal projects give equal files.
        self._archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
        return name

    def _count(self, size: int) -> None:
        self._unpacked += size
        UNPACKED.check(self._unpacked, "The project")


class Unpacker:
    def __init__(self, get: Callable[[str], bytes]) -> None:
        self._get = get
        self.read: dict[str, Any] = {}

    def unpack(self, node: Any) -> Any:
        if isinstance(node, list):
            return list(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        if "$array" in node:
            return self.array(node["$array"], node["shape"])
        if "$frame" in node:
            return self.frame(node["$frame"], node["rows"])
        if "$bytes" in node:
            return self._once(node["$bytes"], self._get)
        if "$float" in node:
            return float(node["$float"])
        return {key: self.unpack(part) for key, part in node.items()}

    def array(self, name: str, shape: list[int]) -> np.ndarray:
        return self._once(name, lambda _: np.array(self._table(name)["values"].to_numpy()).reshape(shape))

    def frame(self, name: str | None, rows: int) -> pd.DataFrame:
        if name is None:
            return pd.DataFrame(index=pd.RangeIndex(rows))
        return self._once(name, lambda _: self._table(name).to_pandas(ignore_metadata=True))

    def _once(self, name: str, make: Callable[[str], Any]) -> Any:
        if name not in self.read:
            self.read[name] = make(name)
        return self.read[name]

    def _table(self, name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self._get(name))).read()


class TableReader(Unpacker):
    """For a zip, which anyone may have made."""

    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        super().__init__(self.member)
        self._name, self._archive, self._unpacked = name, archive, 0
        UNPACKED.check(sum(entry.file_size for entry in archive.infolist()), name)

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
