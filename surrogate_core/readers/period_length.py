"""How long a table's periods are, where their names or dates show it."""

import re

import numpy as np

from surrogate_core.domain.choices import Formats, Roles
from surrogate_core.readers.calendar_names import unit_of_days
from surrogate_core.readers.cells.dates import DAY, read_moments
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.period_names import whole_run
from surrogate_core.readers.table import Table


def period_length(table: Table, roles: Roles, formats: Formats) -> str | None:
    """Of a table whose outcomes have been read, so that its periods are known to be evenly spaced."""
    if (column := roles.period) is None:
        return _unit(roles.outcomes)
    if unit := _unit(tuple(table.text(column).unique().to_pylist())):
        return unit
    if column_kind(table, column) == "date":
        moments = read_moments(table, column, formats)
        steps = np.diff(np.unique(moments.local[moments.known]))
        return unit_of_days(round(steps[0] / DAY)) if len(steps) else None
    name = re.sub(r"(?i)[ _]?(number|no|index)$", "", column)
    return _unit((f"{name} 1", f"{name} 2"))


def _unit(names: tuple[str, ...]) -> str | None:
    run = whole_run(names)
    # A letter alone, as in `y1` or `d1`, need not be a unit.
    sure = run is not None and (run.calendar_unit or run.rank > 2)
    return run.unit if run and sure and run.unit != "period" else None
