"""The choice among a list, treating everyone and treating no one, from posterior draws of what each earns."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.inference.intervals import TAIL, Z95, Interval, credible_interval, credible_lead

Action: TypeAlias = Literal["target", "treat_all", "treat_none"]
# Two actions tie if they differ by less than this share of the stake.
TIE = 0.02
# From this confidence the advice is proved: the 95% interval of its lead then ends no lower than a tie.
PROVED = 1 - TAIL
# From this confidence the advice is worth acting on, proved or not.
LIKELY = 0.8
Z_POWER_80 = 0.8416
MAX_TEST_GROWTH = 100
# The range of test sizes covers these quantiles of the lead, given that there is one.
SIZE_QUANTILES = (0.9, 0.5, 0.1)


@dataclass(frozen=True)
class Projection:
    """The advice's lead under three readings of an unfinished experiment."""

    if_effect_stops: Interval
    if_index_holds: Interval
    reversing_effect: float | None
    """The effect per treated customer, after the last observed period, at which treating just breaks even."""
    if_effect_goes_on: Interval


@dataclass(frozen=True)
class Verdict:
    """The advice, and how sure it is. Money is per customer, treated or not."""

    best_guess: Action
    confidence: float | None
    """The chance that no other action earns noticeably more than the advice."""
    gain: Interval
    """The advice's lead over its best alternative."""
    list_gain: Interval
    """The lead of the model's list over the best blanket policy."""
    all_over_none: Interval
    """What treating everyone earns, with the offer that suits that best."""
    chance_to_win: float | None
    """The chance that the model's list beats every blanket policy."""
    expected_loss: float | None
    """What the advice is expected to give up against the best action."""
    blanket_offer: int
    """The place of the offer that earns most when all get it."""
    list_share: float
    tie: float
    """Two actions tie if they differ by less than this."""
    affordable_share: float
    """Below 1, "everyone" means a random group of this share."""
    test_sizes: tuple[int, int, int | None] | None = None
    """For advice that is not proved, the test size with 80% power: low, median and high, if in reach."""
    projection: Projection | None = None
    withheld: str | None = None
    """Why the test supports no verdict. No one is then advised for treatment."""
    offer: str | None = None
    """The label of `blanket_offer`, if there are several."""
    waits: bool = False
    """Whether the advice is to wait. `best_guess` is then what today's evidence favours."""
    may_lose: bool = False
    """Whether the advice risks more against treating no one than against treating everyone."""

    @property
    def proved(self) -> bool:
        return self.confidence is not None and self.confidence >= PROVED and not self.waits

    @property
    def verdict(self) -> Action | Literal["inconclusive"]:
        return self.best_guess if self.proved else "inconclusive"

    @property
    def is_firm(self) -> bool:
        return self.confidence is not None and self.confidence >= LIKELY

    @property
    def customers_needed(self) -> int | None:
        return self.test_sizes and self.test_sizes[1]


def judge(
    listed: Floats,
    blankets: Floats,
    list_share: float,
    shares: Floats,
    tested: int,
    fixed: tuple[Action, int] | None = None,
) -> Verdict:
    """Return the verdict from draws of the list's gain, and of each offer's for all (one column an offer).

    `shares` are those that the limits let each offer reach, and `tested` is the size of the test. `fixed` is
    an action that has been chosen already, with the offer that "everyone" means.
    """
    room = np.flatnonzero(shares) if shares.any() else np.arange(len(shares))
    place = int(room[blankets[:, room].mean(axis=0).argmax()])
    place = fixed[1] if fixed and fixed[0] == "treat_all" else place
    for_all = credible_interval(blankets[:, place])
    # Column 0 is treating no one.
    simple = np.column_stack([np.zeros(len(listed)), blankets[:, place], blankets[:, room[room != place]]])
    list_lead = listed - simple.max(axis=1)
    list_gain = credible_lead(listed, simple)
    # Where little can be earned, the stake is what is not known.
    tie = TIE * max(listed.mean(), for_all.estimate, for_all.high - for_all.low)

    guess: Action = (
        "target" if list_gain.estimate > tie else "treat_all" if for_all.estimate > 0 else "treat_none"
    )
    guess = fixed[0] if fixed else guess
    if guess == "target":
        advised, lead, gain = listed, list_lead, list_gain
    else:
        best_simple, expected = int(guess == "treat_all"), simple.mean(axis=0)
        advised = simple[:, best_simple]
        lead = advised - np.delete(simple, best_simple, axis=1).max(axis=1)
        # A list that ties with the advice is no alternative to it, except where it earns noticeably more.
        lead = np.where(advised - listed < -tie, np.minimum(lead, advised - listed), lead)
        rival = max(*np.delete(expected, best_simple), listed.mean() if list_gain.estimate > tie else -np.inf)
        gain = credible_interval(lead, expected[best_simple] - rival)
    confidence = float(np.mean(lead >= -tie))
    return Verdict(
        guess,
        confidence,
        gain,
        list_gain,
        for_all,
        float(np.mean(list_lead > 1e-6 * tie)),
        float(np.mean(np.maximum(listed, simple.max(axis=1)) - advised)),
        place,
        list_share,
        float(tie),
        float(shares[place]),
        _sizes_to_settle(lead, tested) if confidence < PROVED else None,
        may_lose=bool((simple - advised[:, None]).clip(0).mean(axis=0).argmax() == 0),
    )


def withhold(verdict: Verdict, reason: str) -> Verdict:
    """Return a verdict that advises no one and claims nothing."""
    unknown: dict[str, Any] = dict.fromkeys(["gain", "list_gain", "all_over_none"], Interval(*[np.nan] * 3))
    unknown |= dict.fromkeys(["confidence", "chance_to_win", "expected_loss", "test_sizes", "projection"])
    return replace(verdict, best_guess="treat_none", withheld=reason, **unknown)


def _sizes_to_settle(lead: Floats, tested: int) -> tuple[int, int, int | None] | None:
    if not (lead > 0).any():
        return None
    growth = ((Z95 + Z_POWER_80) * lead.std() / np.quantile(lead[lead > 0], SIZE_QUANTILES)) ** 2
    low, median, high = (int(float(f"{tested * min(max(each, 1.5), 1e6):.2g}")) for each in growth)
    if growth[1] > MAX_TEST_GROWTH:
        return None
    return low, median, high if growth[2] <= MAX_TEST_GROWTH else None
