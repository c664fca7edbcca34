"""Find the columns that a total adds up."""

import numpy as np

from surrogate_core.readers.cells.numbers import only_numbers
from surrogate_core.readers.table import Table

ROWS = 300
# Each part may have been rounded to cents.
ROUNDING = 0.006


def parts_of(table: Table, total: str) -> tuple[str, ...]:
    """Neighbouring columns whose sum is `total` on every row looked at, whatever their names."""
    head = table.take(np.unique(np.linspace(0, len(table) - 1, ROWS).astype(int)))
    read = {column: only_numbers(head, column) for column in head.columns}
    numbers = {column: np.nan_to_num(values) for column, values in read.items() if values is not None}
    whole = numbers.pop(total, None)
    if whole is None or not np.ptp(whole) or len(numbers) < 2:
        return ()
    sums = np.cumsum([np.zeros(len(whole)), *numbers.values()], axis=0)
    for first in range(len(numbers) - 1):
        gaps = np.abs(sums[first + 2 :] - sums[first] - whole).max(axis=1)
        if len(fits := np.flatnonzero(gaps <= ROUNDING * np.arange(2, len(gaps) + 2).clip(max=50))):
            return tuple(numbers)[first : first + 2 + fits[-1]]
    return ()
