"""The ways in which an offer's effect may run over the periods, and how likely each is beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats, Ints


class Aftermath(NamedTuple):
    """What follows the offer, as a share of its last lift."""

    chance: float
    stays: float
    doubt: float
    builds_from: float | None = None
    """The lift grows from this period while the offer acts, as when it keeps customers."""
    surprise: bool = False
    """Nothing foretells it before it begins."""


AFTERMATHS = (
    Aftermath(0.28, 0.0, 0.0),
    Aftermath(0.30, 0.35, 0.25),
    Aftermath(0.05, 1.0, 0.3),
    Aftermath(0.11, 0.9, 0.3, builds_from=0.0),
    Aftermath(0.08, 1.0, 0.4, builds_from=0.95),
    Aftermath(0.08, -1.5, 1.2, surprise=True),
    Aftermath(0.10, 0.5, 2.5, surprise=True),
)
# Where it is not stated: the share of the horizon for which the offer acts, and its chance.
DURATIONS = ((0.0, 0.1), (0.2, 0.2), (0.3, 0.35), (0.5, 0.15), (1.0, 0.2))
# As shares of the lift: how far it drifts over the horizon, and how far single blocks stray.
DRIFT, STRAY = 0.6, 0.2
# A course that follows a trend of its own: its chance, its drift, and the trend over the horizon.
FREE, FREE_DRIFT, FREE_TREND = 0.05, 1.5, 2.5
# The chance of a course without a pattern, which leaves each period to its own data.
ERRATIC = 0.03
# Whatever an unfinished test has shown, it may yet be taken back: the chance, the share and its doubt.
UNFORESEEN, TAKEN_BACK, TAKEN_BACK_DOUBT = 0.08, 1.2, 0.8


@dataclass(frozen=True, eq=False)
class Courses:
    """One entry a course, over blocks of periods. Each is scaled to move the observed blocks by about 1."""

    chance: Floats
    mean: Floats
    spread: Floats
    """The covariance around the mean."""
    foreseeable: Flags
    """It holds no surprise in the periods still to come."""


def courses(usual: Floats, edges: Ints, observed: int, offer_periods: int | None) -> Courses:
    """A lift multiplies `usual`, each period's level. The first `observed` blocks have been seen."""
    block = np.searchsorted(edges, np.arange(len(usual)), "right") - 1
    blocks = (block == np.arange(len(edges) - 1)[:, None]) * usual
    seen, sizes = np.arange(len(blocks)) < observed, blocks.sum(axis=1)
    rows = []
    for chance, lift, covariance, surprise_from in _lifts(len(usual), offer_periods):
        mean, spread = blocks @ lift, blocks @ covariance @ blocks.T
        size = np.hypot(mean, np.sqrt(spread.diagonal()))[seen].sum()
        stray = np.diag((STRAY * sizes * seen / sizes[seen].sum()) ** 2)
        if surprise_from is None or surprise_from < edges[observed]:
            rows.append((chance, mean / size, spread / size**2 + stray, True))
    if not seen.all():
        # Little time left can take little back.
        later = sizes * ~seen / max(sizes[~seen].sum(), sizes[seen].sum() / 2)
        back = np.diag(seen * 1.0) - TAKEN_BACK * np.outer(later, seen)
        doubt = TAKEN_BACK_DOUBT**2 * np.outer(later, later)
        rows += [
            (UNFORESEEN * chance, back @ mean, back @ spread @ back.T + doubt, False)
            for chance, mean, spread, _ in rows
        ]
    return Courses(*map(np.array, zip(*rows, strict=True)))


def _lifts(horizon: int, offer_periods: int | None) -> Iterator[tuple[float, Floats, Floats, int | None]]:
    """Each course's chance, its mean lift by period, the covariance, and after which period it surprises."""
    period = np.arange(1, horizon + 1)
    time = (period - 1) / horizon
    walk = np.minimum.outer(time, time)
    durations = [(max(1, round(share * horizon)), chance) for share, chance in DURATIONS]
    for last, weight in durations if offer_periods is None else [(min(offer_periods, horizon), 1.0)]:
        acting = period <= last
        for after in AFTERMATHS:
            # A payback ends once customers have used what they bought ahead.
            later = ~acting & ((after.stays >= 0) | (period <= 2 * last + 1))
            start = after.builds_from
            lift = (
                acting * (1.0 if start is None else (period - start) / (last - start)) + after.stays * later
            )
            covariance = DRIFT**2 * walk * np.outer(lift, lift) + after.doubt**2 * np.outer(later, later)
            yield weight * after.chance, lift, covariance, last if after.surprise and last < horizon else None
    yield FREE, np.ones(horizon), FREE_DRIFT**2 * walk + FREE_TREND**2 * np.outer(time, time), None
    yield ERRATIC, np.ones(horizon), np.eye(horizon), None
