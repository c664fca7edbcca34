"""The ways in which an offer's effect may run over the periods, and how likely each is beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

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
# In an unfinished test, the chance of each other end among the observed blocks. A payback shows only by it.
SEEN_END = 0.1
# As shares of the lift: how far it drifts over the horizon, and how far single blocks stray.
DRIFT, STRAY = 0.6, 0.2
# A course that follows a trend of its own: its chance, its drift, and the trend over the horizon.
FREE, FREE_DRIFT, FREE_TREND = 0.05, 1.5, 2.5
# A lift that runs out in a straight line by these shares of the horizon, and may then turn: the chance of
# each, and the share that stays with its doubt.
RUNS_OUT_BY, RUNS_OUT, TURNED, TURNED_DOUBT = (0.25, 0.4, 0.6), 0.02, -0.3, 0.6
# The chance of a course without a pattern, which leaves each period to its own data.
ERRATIC = 0.03
# Whatever an unfinished test has shown, it may yet be taken back: the chance, the share and its doubt.
UNFORESEEN, TAKEN_BACK, TAKEN_BACK_DOUBT = 0.08, 1.2, 0.8
# Unless the offer is known to act still, the index may say what follows: the chance, the share of its
# forecast, and that share's doubt. It overstates where those who buy more are simply heavier buyers.
AS_INDEXED, INDEX_SHARE, INDEX_DOUBT = 0.5, 0.6, 0.4

Course: TypeAlias = tuple[float, Floats, Floats]
"""Its chance, its mean and the covariance around that."""


@dataclass(frozen=True, eq=False)
class Courses:
    """One entry a course, over blocks of periods. Each is scaled to move the observed blocks by about 1."""

    chance: Floats
    mean: Floats
    spread: Floats
    """The covariance around the mean."""
    foreseeable: Flags
    """It holds no surprise in the periods still to come."""


def courses(usual: Floats, edges: Ints, observed: int, offer_periods: int | None, forecast: float) -> Courses:
    """A lift multiplies `usual`, each period's level. The first `observed` blocks have been seen.

    The index expects `forecast` times their effect in the rest.
    """
    block = np.searchsorted(edges, np.arange(len(usual)), "right") - 1
    blocks = (block == np.arange(len(edges) - 1)[:, None]) * usual
    seen, sizes = np.arange(len(blocks)) < observed, blocks.sum(axis=1)
    stray = np.diag((STRAY * sizes * seen / sizes[seen].sum()) ** 2)

    def in_blocks(chance: float, lift: Floats, covariance: Floats) -> Course:
        mean, spread = blocks @ lift, blocks @ covariance @ blocks.T
        size = np.hypot(mean, np.sqrt(spread.diagonal()))[seen].sum()
        return chance, mean / size, spread / size**2 + stray

    patterned = [in_blocks(*each) for each in _patterned(len(usual), offer_periods, edges[: observed + 1])]
    free, paid_back = [in_blocks(*each) for each in _free(len(usual))], []
    if not seen.all():
        later = sizes * ~seen / sizes[~seen].sum()
        # Little time left can take little back.
        room = later * min(1.0, 2 * sizes[~seen].sum() / sizes[seen].sum())
        paid_back = _followed(patterned + free, UNFORESEEN, seen, -TAKEN_BACK * room, TAKEN_BACK_DOUBT * room)
        if (offer_periods or 0) <= edges[observed]:
            indexed = forecast * later
            patterned = [
                ((1 - AS_INDEXED) * chance, mean, spread) for chance, mean, spread in patterned
            ] + _followed(patterned, AS_INDEXED, seen, INDEX_SHARE * indexed, INDEX_DOUBT * indexed)
    chance, mean, spread = map(np.array, zip(*patterned, *free, *paid_back, strict=True))
    return Courses(chance, mean, spread, np.arange(len(chance)) < len(chance) - len(paid_back))


def _followed(given: list[Course], weight: float, seen: Flags, later: Floats, doubt: Floats) -> list[Course]:
    """The same blocks so far, and then `later` times their sum."""
    onward = np.diag(seen * 1.0) + np.outer(later, seen)
    return [
        (weight * chance, onward @ mean, onward @ spread @ onward.T + np.outer(doubt, doubt))
        for chance, mean, spread in given
    ]


def _patterned(horizon: int, offer_periods: int | None, edges: Ints) -> Iterator[Course]:
    """Lifts by period, without the surprises that have yet to begin. `edges` bound the observed blocks."""
    period = np.arange(1, horizon + 1)
    time = (period - 1) / horizon
    walk = np.minimum.outer(time, time)
    durations = [(max(1, round(share * horizon)), chance) for share, chance in DURATIONS]
    if edges[-1] < horizon:
        durations += [(int(end), SEEN_END) for end in edges[1:] if end not in dict(durations)]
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
            if not (after.surprise and edges[-1] <= last < horizon):
                yield weight * after.chance, lift, covariance


def _free(horizon: int) -> Iterator[Course]:
    time = np.arange(horizon) / horizon
    drift = FREE_DRIFT**2 * np.minimum.outer(time, time)
    yield FREE, np.ones(horizon), drift + FREE_TREND**2 * np.outer(time, time)
    for end in RUNS_OUT_BY:
        left, beyond = (1 - time / end).clip(0), (2 * (time / end - 1)).clip(0, 1)
        yield RUNS_OUT, left + TURNED * beyond, TURNED_DOUBT**2 * np.outer(beyond, beyond)
    yield ERRATIC, np.ones(horizon), np.eye(horizon)
