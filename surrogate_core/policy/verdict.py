"""Whether a list of customers beats treating everyone and treating no one."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from surrogate_core.domain.arrays import Flags
from surrogate_core.inference.intervals import Z95, EffectScores, Interval, smaller_of

Action: TypeAlias = Literal["target", "treat_all", "treat_none"]
# A list must be expected to lead a blanket policy by this share of that policy's standard error to be worth
# having. Once the ranking has shown itself by this z-score, any list that pays beats sending nothing.
WORTHWHILE_LEAD, PROVEN_RANKING = 0.1, 2.0
Z_POWER_80 = 0.8416
MAX_TEST_GROWTH = 100


@dataclass(frozen=True)
class Projection:
    """The advised action's gain under the two readings of an unfinished experiment."""

    if_effect_stops: Interval
    if_index_holds: Interval
    reversing_effect: float | None
    """The effect per treated customer, after the last observed period, at which treating just breaks even."""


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
    customers_needed: int | None
    """For an inconclusive verdict, the test size with 80% power; None if size alone would not settle it."""
    projection: Projection | None
    withheld: str | None = None
    """Why the test supports no verdict. No one is then advised for treatment."""


def withhold(verdict: Verdict, reason: str) -> Verdict:
    unknown = Interval(np.nan, np.nan, np.nan)
    gains = dict.fromkeys(["gain", "list_gain", "list_over_none", "list_over_all", "all_over_none"], unknown)
    nothing: dict[str, Any] = {"customers_needed": None, "projection": None, **gains}
    return replace(verdict, verdict="inconclusive", best_guess="treat_none", withheld=reason, **nothing)


def judge(
    net: EffectScores,
    chosen: Flags,
    affordable_share: float,
    inflation: float,
    value: float,
    ranking_z: float = 0.0,
) -> Verdict:
    """`net` holds each customer's gain from treatment. The best guess is the action expected to earn most."""
    listed, share = chosen.astype(float), float(chosen.mean())
    over_none, over_all = net.mean(listed, inflation), net.mean(listed - affordable_share, inflation)
    uniform = net.mean(affordable_share)
    list_gain = smaller_of(over_none, over_all)

    blanket: Action = "treat_all" if uniform.estimate > 0 else "treat_none"
    least = WORTHWHILE_LEAD * (uniform.high - uniform.low) / 2 / Z95
    if blanket == "treat_none" and ranking_z > PROVEN_RANKING:
        least = 0.0
    guess: Action = (
        "target" if list_gain.low > 0 or (0 < share < 1 and list_gain.estimate > least) else blanket
    )
    decided = list_gain.low > 0 if guess == "target" else uniform.excludes_zero or not affordable_share

    def gain(scores: EffectScores) -> Interval:
        if guess == "target":
            return smaller_of(
                scores.mean(listed, inflation), scores.mean(listed - affordable_share, inflation)
            )
        return scores.mean(affordable_share if guess == "treat_all" else -affordable_share)

    projection = None
    if net.projected:
        treated = chosen if guess == "target" else np.ones(len(chosen), dtype=bool)
        reversing = -float(net.if_effect_stops.central[treated].mean()) / value if value else None
        projection = Projection(gain(net.if_effect_stops), gain(net.if_index_holds), reversing)
    advised = gain(net)
    needed = None if decided else _customers_needed(advised, uniform, projection, len(chosen))
    return Verdict(
        guess if decided else "inconclusive",
        guess,
        advised,
        list_gain,
        over_none,
        over_all,
        uniform,
        share,
        affordable_share,
        needed,
        projection,
    )


def _customers_needed(
    gain: Interval, uniform: Interval, projection: Projection | None, count: int
) -> int | None:
    if projection is not None:
        gain = smaller_of(projection.if_effect_stops, projection.if_index_holds)
    elif gain.estimate <= 0:
        # The list shows no gain, so what a larger test would settle is everyone against no one.
        gain = uniform * float(np.sign(uniform.estimate))
    if gain.estimate <= 0:
        return None
    growth = ((Z95 + Z_POWER_80) * (gain.estimate - gain.low) / Z95 / gain.estimate) ** 2
    return int(float(f"{count * max(growth, 2):.2g}")) if growth <= MAX_TEST_GROWTH else None
