"""Give freed memory back to the system. Each allocator keeps what it has freed, where no other can use it."""

import pyarrow as pa


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    # This one trims the C library's heaps, which NumPy and pandas use.
    pa.system_memory_pool().release_unused()
