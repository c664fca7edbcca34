"""Finished work, kept so that a change of settings fits only what is new."""

import pickle
from collections.abc import Hashable
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache


class Cache:
    """Holds customer-level data, so give each user their own. The least recently used entries go first."""

    def __init__(self, max_bytes: int = 500_000_000) -> None:
        self._entries: LRUCache[Hashable, Any] = LRUCache(max_bytes, getsizeof=_bytes)
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: Hashable, value: object) -> None:
        with self._lock:
            if _bytes(value) <= self._entries.maxsize:
                self._entries[key] = value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


def _bytes(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, list | tuple):
        return sum(map(_bytes, value))
    if type(value).__module__.startswith("surrogate_core."):
        return 100 + sum(map(_bytes, vars(value).values()))
    # A library's fitted trees keep their arrays out of sight.
    return len(pickle.dumps(value)) if hasattr(value, "predict") else 100
