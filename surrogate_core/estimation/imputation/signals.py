"""Early signals, such as visits, as the inputs of a forecast."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.cohorts import Signals
from surrogate_core.domain.errors import InputError
from surrogate_core.estimation.imputation.panel import Panel

# A signal enters as a line that may bend at these quantiles of its values above the lowest.
BENDS = (0.0, 0.5, 0.8, 0.995)


def matched(panel: Panel, history: Panel | None, source: str) -> tuple[Panel, Panel | None]:
    """Return the test and its history with the test's signals, each over the periods that both record."""
    if history is not None and (lacking := [name for name in panel.signals if name not in history.signals]):
        raise InputError(
            f"{source} lacks the signal {lacking[0]!r}, so nothing shows what it says of later outcomes. "
            "Add it there, or leave it out.",
            "signals",
        )
    cohorts = [each for each in (panel, history) if each is not None]
    widths = {name: min(_recorded(each, name) for each in cohorts) for name in panel.signals}
    cut = [
        replace(
            each, signals={name: each.signals[name][:, :width] for name, width in widths.items() if width}
        )
        for each in cohorts
    ]
    return cut[0], None if history is None else cut[1]


def _recorded(panel: Panel, name: str) -> int:
    """Return how many first periods of a signal are known for most of those whose outcome is."""
    values = panel.signals[name][:, : panel.horizon]
    seen = ~np.isnan(panel.outcomes[:, : values.shape[1]])
    return int(np.cumprod(2 * (seen & ~np.isnan(values)).sum(axis=0) > seen.sum(axis=0)).sum())


class SignalTerms:
    """Each signal's total so far and its latest value, as pieces of a line fitted to past customers."""

    def __init__(self, past: Signals, period: int) -> None:
        self._period, self._pieces = period, list[tuple[tuple[str, bool], float, float, float, float]]()
        for key, values in self._summaries(past).items():
            if len(above := values[values > values.min()]):
                for low, high in pairwise(np.unique([values.min(), *np.quantile(above, BENDS)])):
                    piece = values.clip(low, high)
                    self._pieces.append((key, low, high, piece.mean(), piece.std()))

    @property
    def owners(self) -> list[str]:
        """The signal of each term."""
        return [name for (name, _), *_ in self._pieces]

    def of(self, signals: Signals, count: int) -> Floats:
        """Return the standardized terms, with one row for each of `count` customers."""
        summaries, terms = self._summaries(signals), np.empty((count, len(self._pieces)), np.float32, "F")
        for place, (key, low, high, mean, sd) in enumerate(self._pieces):
            terms[:, place] = (summaries[key].clip(low, high) - mean) / sd
        return terms

    def _summaries(self, signals: Signals) -> dict[tuple[str, bool], Floats]:
        found = {}
        for name in sorted(signals):
            early = np.nan_to_num(signals[name][:, : self._period].astype(float))
            found[name, False] = early.sum(axis=1)
            if early.shape[1] > 1:
                found[name, True] = early[:, -1]
        return found
