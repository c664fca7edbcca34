"""What was learned from past campaigns. It holds no customer's row, and needs no library that fits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Levels
from surrogate_core.domain.display import Brief
from surrogate_core.estimation.programs.program import Program
from surrogate_core.inference.lessons import Lessons
from surrogate_core.inference.replay import Replay
from surrogate_core.readers.covariates import match_frame


@dataclass(frozen=True, eq=False)
class Library(Brief, shows="names horizon"):
    """Models of who responded to past campaigns, with how each kind of campaign ran and its replays."""

    names: tuple[str, ...]
    levels: Levels
    program: Program
    """Its one effect is the baseline, and its scores are each model's."""
    mixing: Floats
    """Times a constant, the baseline and the scores, this gives the terms of the `lessons`."""
    lessons: Lessons
    replays: tuple[Replay, ...]
    periods: int
    """Those that the longest campaign covers."""

    @property
    def horizon(self) -> int:
        return len(self.lessons.grid.usual)

    def terms(self, covariates: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the terms, with one row a customer, and each one's baseline."""
        scores, baseline, _ = self.program.predict(match_frame("the test", covariates, self.levels))
        return np.c_[np.ones(len(scores)), baseline, scores] @ self.mixing, baseline[:, 0]
