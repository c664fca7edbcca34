"""Whether a list of customers beats treating everyone and treating no one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.inference.intervals import Z95, EffectScores, Interval, smaller_of

Action: TypeAlias = Literal["target", "treat_all", "treat_none"]
ACTIONS: tuple[Action, ...] = get_args(Action)
# Against a proved blanket policy, a list must be expected to lead by this share of its standard error to be
# worth having. Against no one, that share of it will do once the ranking has this chance of being real,
# and in a projection, whose range is wide for other reasons than noise.
WORTHWHILE_LEAD, REAL_RANKING = 0.1, 0.95
# Advice with this chance of being the best is worth acting on, proved or not.
SURE_ENOUGH = 0.9
Z_POWER_80 = 0.8416
MAX_TEST_GROWTH = 100
# The range of test sizes covers these quantiles of the lead, given that there is one.
SIZE_QUANTILES = (0.9, 0.5, 0.1)


@dataclass(frozen=True)
class Projection:
    """The advised action's gain under three readings of an unfinished experiment."""

    if_effect_stops: Interval
    if_index_holds: Interval
    reversing_effect: float | None
    """The effect per treated customer, after the last observed period, at which treating just breaks even."""
    if_effect_goes_on: Interval


@dataclass(frozen=True)
class Odds:
    """From the posterior of the list's and the blanket policies' profits."""

    chance_to_win: float
    """That the list beats every blanket policy."""
    chance_of_best: float
    """That no other of these beats the best guess."""
    expected_loss: float
    """Of the best guess against the best of these."""

    @classmethod
    def of(cls, draws: Floats, advised: Floats, chooses: bool) -> "Odds":
        """`draws` has a column for each policy's gain, the list's first."""
        best = draws.max(axis=1)
        wins = draws[:, 0] > draws[:, 1:].max(axis=1) if chooses else np.zeros(1)
        return cls(float(wins.mean()), float(np.mean(advised >= best)), float(np.mean(best - advised)))

    @property
    def loss_if_wrong(self) -> float:
        return self.expected_loss / (1 - self.chance_of_best) if self.chance_of_best < 1 else 0.0


@dataclass(frozen=True)
class Verdict:
    """Money is per customer in the experiment, treated or not."""

    verdict: Action | Literal["inconclusive"]
    best_guess: Action
    gain: Interval
    """Of the best guess over the best alternative."""
    list_gain: Interval
    """Of the model's list over the better uniform policy."""
    list_over_none: Interval
    list_over_all: Interval
    all_over_none: Interval
    list_share: float
    affordable_share: float
    """Below 1, "all" means a random group of this share."""
    odds: Odds | None
    test_sizes: tuple[int, int, int | None] | None
    """For an inconclusive verdict, the test size with 80% power: low, median and high, if in reach.

    Never for a projection, since more customers cannot show what later periods will bring.
    """
    projection: Projection | None
    withheld: str | None = None
    """Why the test supports no verdict. No one is then advised for treatment."""
    offer: str | None = None
    """Of several, the one that earns most when all get it. "All" then means with this offer."""

    @property
    def proved(self) -> bool:
        return self.verdict != "inconclusive"

    @property
    def is_firm(self) -> bool:
        # A proved blanket policy has only beaten the other one.
        return self.odds is not None and self.odds.chance_of_best >= (0.5 if self.proved else SURE_ENOUGH)

    @property
    def chance_to_win(self) -> float | None:
        return self.odds.chance_to_win if self.odds else None

    @property
    def expected_loss(self) -> float | None:
        return self.odds.expected_loss if self.odds else None

    @property
    def customers_needed(self) -> int | None:
        return self.test_sizes and self.test_sizes[1]


def withhold(verdict: Verdict, reason: str) -> Verdict:
    unknown = Interval(np.nan, np.nan, np.nan)
    gains = dict.fromkeys(["gain", "list_gain", "list_over_none", "list_over_all", "all_over_none"], unknown)
    nothing: dict[str, Any] = {"odds": None, "test_sizes": None, "projection": None, **gains}
    return replace(verdict, verdict="inconclusive", best_guess="treat_none", withheld=reason, **nothing)


def best_guess(
    list_gain: Interval,
    uniform: Interval,
    list_share: float,
    chance_of_ranking: float,
    projected: bool = False,
) -> Action:
    blanket: Action = "treat_all" if uniform.estimate > 0 else "treat_none"
    least = WORTHWHILE_LEAD * _error(uniform) * uniform.excludes_zero
    if blanket == "treat_none" and (projected or chance_of_ranking > REAL_RANKING):
        least *= WORTHWHILE_LEAD
    return "target" if list_gain.low > 0 or (0 < list_share < 1 and list_gain.estimate > least) else blanket


def judge(
    net: EffectScores,
    chosen: Flags,
    affordable_share: float,
    inflation: float,
    value: float,
    chance_of_ranking: float = 0.0,
    readings: Sequence[EffectScores] = (),
) -> Verdict:
    """`net` holds each customer's gain from treatment. The best guess is the action expected to earn most."""
    listed, share = chosen.astype(float), float(chosen.mean())
    over_none, over_all = net.mean(listed, inflation), net.mean(listed - affordable_share, inflation)
    uniform = net.mean(affordable_share)
    list_gain = smaller_of(over_none, over_all)

    guess = best_guess(list_gain, uniform, share, chance_of_ranking, net.projected)
    proved = list_gain.low > 0 if guess == "target" else uniform.excludes_zero or not affordable_share

    sign = 1 if uniform.estimate > 0 else -1
    advised = list_gain if guess == "target" else uniform * sign
    # The best guess less its best alternative, as a chance of treatment.
    contrast = listed - affordable_share * (sign > 0) if guess == "target" else sign * affordable_share
    widening = inflation if guess == "target" else 1.0
    projection = None
    if readings:
        treated = chosen if guess == "target" else np.ones(len(chosen), dtype=bool)
        reversing = -readings[0].mean(treated / treated.mean()).estimate / value if value else None
        stops, holds, goes_on = (reading.mean(contrast, widening) for reading in readings)
        projection = Projection(stops, holds, reversing, goes_on)

    odds = sizes = None
    if net.directions is not None:
        draws = net.draws(
            lambda gains: (
                np.array([np.einsum("i,i", gains, listed), gains.sum() * affordable_share, 0]) / len(gains)
            )
        )
        own = draws[:, ACTIONS.index(guess)]
        odds = Odds.of(draws, own, 0 < share < 1)
        if not proved and projection is None:
            lead = own - (draws[:, 1:].max(axis=1) if guess == "target" else draws[:, 1:].sum(axis=1) - own)
            sizes = sizes_to_settle(lead, net.as_measured.mean(contrast, widening), len(chosen))
    return Verdict(
        guess if proved else "inconclusive",
        guess,
        advised,
        list_gain,
        over_none,
        over_all,
        uniform,
        share,
        affordable_share,
        odds,
        sizes,
        projection,
    )


def _error(interval: Interval) -> float:
    return (interval.high - interval.low) / 2 / Z95


def sizes_to_settle(lead: Floats, measured: Interval, count: int) -> tuple[int, int, int | None] | None:
    if not (lead > 0).any():
        return None
    growth = ((Z95 + Z_POWER_80) * _error(measured) / np.quantile(lead[lead > 0], SIZE_QUANTILES)) ** 2
    low, median, high = (int(float(f"{count * min(max(each, 1.5), 1e6):.2g}")) for each in growth)
    return (
        (low, median, high if growth[2] <= MAX_TEST_GROWTH else None)
        if growth[1] <= MAX_TEST_GROWTH
        else None
    )
