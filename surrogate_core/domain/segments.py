"""A column's values as a few groups of customers."""

from dataclasses import dataclass

from surrogate_core.domain.arrays import Ints


@dataclass(frozen=True, eq=False)
class Segments:
    """It holds no customer's own value, so a column that was left out stays out of saved projects."""

    column: str
    labels: tuple[str, ...]
    codes: Ints
    """Each customer's place among the labels, in the order of the experiment's rows."""
