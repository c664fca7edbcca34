"""Find the columns that a total adds up."""

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import try_numbers
from surrogate_core.readers.table import Table

ROWS = 300
# Each part may have been rounded to cents.
ROUNDING = 0.006


def parts_of(table: Table, total: str) -> tuple[str, ...]:
    """Neighbouring columns whose sum is `total` on every row looked at, whatever their names."""
    head = table.take(np.unique(np.linspace(0, len(table) - 1, ROWS).astype(int)))
    numbers = {column: values for column in head.columns if (values := _numbers(head, column)) is not None}
    whole = numbers.pop(total, None)
    if whole is None or not np.ptp(whole) or len(numbers) < 2:
        return ()
    sums = np.cumsum([np.zeros(len(whole)), *numbers.values()], axis=0)
    for first in range(len(numbers) - 1):
        gaps = np.abs(sums[first + 2 :] - sums[first] - whole).max(axis=1)
        if len(fits := np.flatnonzero(gaps <= ROUNDING * np.arange(2, len(gaps) + 2).clip(max=50))):
            return tuple(numbers)[first : first + 2 + fits[-1]]
    return ()


def _numbers(table: Table, column: str) -> Floats | None:
    try:
        values, unreadable = try_numbers(table, column, Formats(decimal="point"))
    except InputError:
        return None
    return None if unreadable.any() else np.nan_to_num(values)
