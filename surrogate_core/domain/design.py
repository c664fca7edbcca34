"""How an experiment was randomized, beyond each customer's arm."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints

_SMALLER_ARM = (0.5, 0.4, 1 / 3, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.03, 0.02, 0.01)
USUAL_SHARES = np.unique([[share, 1 - share] for share in _SMALLER_ARM]).round(12)


@dataclass(frozen=True, eq=False)
class Design:
    """Arrays follow the experiment's rows. Without either, customers were drawn one by one at one rate."""

    cluster: Ints | None = None
    """The group that was randomized as a whole, such as a store. Folds and intervals keep it whole."""
    stratum: Ints | None = None
    """The wave or block within which the chance of treatment was the same."""
    planned_share: float | None = None
    """Of the two arms compared, the share that was meant to be treated, where that is known."""
    other_arms: int = 0
    """Arms of the same test that are left out."""
    cluster_column: str | None = None
    stratum_columns: tuple[str, ...] = ()

    def take(self, rows: Ints) -> "Design":
        cluster, stratum = (None if part is None else part[rows] for part in (self.cluster, self.stratum))
        return replace(self, cluster=cluster, stratum=stratum)

    def units(self, count: int) -> Ints:
        """One row for each unit that was randomized."""
        return np.arange(count) if self.cluster is None else np.unique(self.cluster, return_index=True)[1]

    def usual_share(self, treated: Flags, offers: int = 1) -> float:
        """The usual split nearest to that of these units. Several offers share the treated evenly."""
        offered = USUAL_SHARES * offers / (offers + self.other_arms)
        shares = np.r_[USUAL_SHARES, offered / (offered + 1 - USUAL_SHARES), offers / (offers + 1)]
        return nearest(shares, float(treated.mean()))


def nearest(shares: Floats, share: float) -> float:
    return float(shares[np.argmin(np.abs(shares - share))].round(12))


ONE_BY_ONE = Design()
