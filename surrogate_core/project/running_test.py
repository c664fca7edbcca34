"""A test whose horizon has not passed. An offer to either of its arms would spoil it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.campaign import Campaign
from surrogate_core.project.holdout import holdout_draws
from surrogate_core.project.skipping import loose_keys

# Beside a test of a million, a stranger is taken for one of them once in four thousand times.
MARKS = 2**32


@dataclass(frozen=True, eq=False)
class RunningTest:
    """Who is in the test, as short salted hashes of their ids."""

    ends: str | None
    """The first day after its horizon; None if its data has no dates."""
    salt: str
    marks: Ints

    @classmethod
    def of(cls, campaign: Campaign, analysis: Analysis, salt: str) -> "RunningTest | None":
        """Return None for a finished test. One without ids has no marks, since no one can be recognised."""
        if analysis.dr_scores.matured_share >= 1:
            return None
        experiment, ends = campaign.experiment, None
        if (dates := campaign.enrolment or experiment.subscribers) and dates.last_start:
            span: dict[str, int] = {f"{experiment.period_length or 'week'}s": analysis.horizon}
            ends = str((pd.Timestamp(dates.last_start[:10]) + pd.DateOffset(**span)).date())  # type: ignore[arg-type]
        ids = pa.array(pd.Series(experiment.ids[: 0 if experiment.numbered else None], dtype="str"))
        return cls(ends, salt, np.unique(_marks(ids, salt)))

    def __post_init__(self) -> None:
        if self.ends is not None:
            date.fromisoformat(self.ends)

    def runs_on(self, day: str | None) -> bool:
        """Return whether it still runs on that day, or else today."""
        return self.ends is None or (day or str(date.today())) < self.ends

    def holds(self, ids: pa.Array) -> Flags:
        return np.asarray(pd.Series(_marks(ids, self.salt)).isin(self.marks))


def _marks(ids: pa.Array, salt: str) -> Ints:
    return (holdout_draws(pd.Series(loose_keys(ids), dtype="str"), f"test {salt}") * MARKS).astype(np.int64)
