"""Order covariates by what they hold, so that their names and their order in a file change no result."""

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Ints

# Whole numbers add up to the same in any order of rows, which fractions do not.
RESOLUTION = 2**20


def by_content(covariates: pd.DataFrame) -> list[str]:
    """Return the column names in an order that ignores names, category labels and the order of rows.

    Columns go by their distribution, and those with the same one by how they vary with all the others.
    Names decide only where the table is symmetric in two columns.
    """
    keys, row_totals = {}, np.zeros(len(covariates), dtype=np.int64)
    for name, column in covariates.items():
        cells = _cells(column)
        keys[name] = int(cells.sum())
        row_totals += cells
    tied = pd.Series(keys, dtype=int).duplicated(keep=False)
    jointly = {name: int(_cells(covariates[name]) @ row_totals**2) for name in tied.index[tied]}
    return sorted(covariates.columns, key=lambda name: (keys[name], jointly.get(name, 0), name))


def level_sizes(column: pd.Series) -> Ints:
    """Return the number of customers in each customer's level of a category, or 0 for a gap."""
    codes = pd.factorize(column)[0]
    return np.r_[np.bincount(codes[codes >= 0]), 0][codes]


def _cells(column: pd.Series) -> Ints:
    """A column as whole numbers that depend on neither its unit nor its labels."""
    if not pd.api.types.is_numeric_dtype(column):
        return level_sizes(column)
    values = column.to_numpy(dtype=float)
    known = values[np.isfinite(values)]
    low, width = (known.min(), np.ptp(known)) if len(known) else (0.0, 0.0)
    shares = np.where(np.isfinite(values), (values - low) / (width or 1.0), -1.0)
    return np.rint(RESOLUTION * shares).astype(np.int64)
