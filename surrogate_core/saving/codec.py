"""The core's dataclasses as JSON, with their arrays and frames set aside as tables.

Reading follows the type annotations down from the class asked for. A file therefore never chooses what is
built: it can only fill in the fields that our own classes declare, with values of the declared types.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.saving.project import UnsavedImputer, imputer_name
from surrogate_core.settings import Regressor

# Floats and ids may have been given as whole numbers.
_DTYPE_KINDS = {np.floating: "fiu", np.integer: "iu", np.bool_: "b", np.object_: "Oiu"}
_hints = cache(get_type_hints)


class Encoder:
    """What several objects share, such as the experiment of each sweep point, is written once."""

    def __init__(self, store: Callable[[pa.Table], str]) -> None:
        self._store = store
        self._written: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not isfinite(value):
            return {"type": "float", "value": str(value)}
        if isinstance(value, str | int | float | NoneType):
            return value
        if isinstance(value, tuple | list):
            return [self.encode(item) for item in value]
        if isinstance(value, Regressor):
            return {"type": "Regressor", "name": imputer_name(value)}
        kind = type(value).__name__
        if id(value) in self._written:
            return {"type": kind, "same_as": self._written[id(value)]}
        number = self._written[id(value)] = len(self._written)
        return {"type": kind, "id": number} | self._contents(value)

    def _contents(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            flat = value.ravel() if value.dtype.kind in "fiub" else value.ravel().astype(object)
            return {"shape": value.shape, "table": self._store(pa.table({"values": flat}))}
        if isinstance(value, pd.DataFrame):
            table = pa.table({name: pa.array(column) for name, column in value.items()})
            return {"rows": len(value), "table": self._store(table) if table.num_columns else None}
        return {"fields": {field.name: self.encode(getattr(value, field.name)) for field in fields(value)}}


class Decoder:
    """Raises ValueError, TypeError or KeyError where the JSON does not fit the classes."""

    def __init__(self, load: Callable[[str], pa.Table]) -> None:
        self._load = load
        self._read: dict[tuple[str, int], Any] = {}

    def decode(self, node: Any, hint: Any) -> Any:
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        fitting = [option for option in options if _fits(node, option)]
        if not fitting:
            raise TypeError(f"a value is not of type {hint}")
        hint = fitting[0]
        if isinstance(node, list):
            return tuple(self.decode(item, get_args(hint)[0]) for item in node)
        if not isinstance(node, dict):
            return node
        if hint is float:
            return float(node["value"])
        if hint is Regressor:
            return UnsavedImputer(self.decode(node["name"], str))
        if "same_as" in node:
            return self._read[node["type"], node["same_as"]]
        value = self._read[node["type"], node["id"]] = self._build(node, hint)
        return value

    def _build(self, node: dict[str, Any], hint: Any) -> Any:
        if is_dataclass(hint) and isinstance(hint, type):
            hints = _hints(hint)
            return hint(**{name: self.decode(part, hints[name]) for name, part in node["fields"].items()})
        if hint is pd.DataFrame:
            if node["table"] is None:
                return pd.DataFrame(index=pd.RangeIndex(node["rows"]))
            return self._load(node["table"]).to_pandas(ignore_metadata=True)
        array = np.array(self._load(node["table"])["values"].to_numpy()).reshape(node["shape"])
        [scalar] = get_args(get_args(hint)[1])
        if array.dtype.kind not in _DTYPE_KINDS[get_origin(scalar) or scalar]:
            raise TypeError(f"an array holds {array.dtype}")
        return array


def _fits(node: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if isinstance(node, dict):
        return bool(node["type"] == getattr(kind, "__name__", None))
    if isinstance(node, list):
        return kind in (tuple, Sequence)
    if kind is Literal:
        return node in get_args(hint)
    return type(node) is kind or (type(node) is int and kind is float)
