"""How an experiment was randomized, beyond each customer's arm."""

from dataclasses import dataclass, replace

from surrogate_core.domain.arrays import Ints


@dataclass(frozen=True, eq=False)
class Design:
    """Arrays follow the experiment's rows. Without either, customers were drawn one by one at one rate."""

    cluster: Ints | None = None
    """The group that was randomized as a whole, such as a store. Folds and intervals keep it whole."""
    stratum: Ints | None = None
    """The wave or block within which the chance of treatment was the same."""

    def take(self, rows: Ints) -> "Design":
        cluster, stratum = (None if part is None else part[rows] for part in (self.cluster, self.stratum))
        return replace(self, cluster=cluster, stratum=stratum)


ONE_BY_ONE = Design()
