"""The prior: how effects run over time and vary between customers. It is a value that is passed in."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.errors import InputError

# The shares of the horizon that stand for all lengths of an offer.
LENGTHS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)


@dataclass(frozen=True)
class Course:
    """One way for a lift to run. Sizes are shares of the lift in the offer's last period."""

    chance: float
    carryover: float
    """The lift that stays after the offer. A negative one is a payback, which lasts as long as the offer."""
    carryover_sd: float
    builds: bool = False
    """Whether the lift grows in a line while the offer acts, as it does when the offer keeps customers."""


@dataclass(frozen=True)
class Trust:
    """One view of how far a model's predictions come true. Sizes are multiples of what they predict."""

    chance: float
    level_sd: float
    """The standard deviation of the true average effect around the predicted one."""
    slope: float
    """The expected slope of the true effect on the predicted one."""
    slope_sd: float
    bend_sd: float
    """The standard deviation of each bend by which the true effect departs from that line."""


@dataclass(frozen=True)
class EffectPrior:
    """What is believed of an offer's effect before its test is seen. docs/method.md explains each part."""

    courses: tuple[Course, ...] = (
        Course(0.28, 0.0, 0.0),
        Course(0.35, 0.4, 0.3),
        Course(0.22, 1.0, 0.4, builds=True),
        Course(0.07, -1.5, 1.2),
        Course(0.08, 0.5, 2.5),
    )
    usual_duration: float = 0.3
    """The median time for which an offer acts, as a share of the horizon."""
    duration_sd: float = 0.5
    """The standard deviation of that time's logarithm."""
    whole_horizon: float = 0.2
    """The chance that the offer acts throughout instead."""
    drift: float = 0.6
    """The standard deviation, at the horizon, of a random walk that multiplies the lift."""
    patternless: float = 0.04
    """The chance that the lift follows no course: it then jumps about, or wanders on from where it is."""
    as_indexed: float = 0.4
    """The chance that the surrogate index foretells the periods not yet observed."""
    index_share: float = 0.6
    index_share_sd: float = 0.4
    """The share of its forecast that then comes true, and that share's standard deviation."""
    trusts: tuple[Trust, ...] = (
        Trust(0.1, 0.25, 0.0, 0.0, 0.0),
        Trust(0.8, 0.25, 1.1, 0.3, 0.2),
        Trust(0.1, 30.0, 0.5, 2.0, 1.0),
    )
    """The ranking is noise, the model is about right, or it is far off."""
    distrust: float = 0.35
    """The share of the posterior's draws that ignores all of the above, and follows the measured scores."""
    unforeseen: float = 1.5
    """In those draws, the standard deviation of the lift still to come, as a multiple of the lift so far."""

    def __post_init__(self) -> None:
        parts: list[Course | Trust] = [*self.courses, *self.trusts]
        shares = np.array(
            [*(part.chance for part in parts), self.patternless, self.as_indexed, self.distrust]
        )
        shares = np.r_[shares, self.whole_horizon, self.usual_duration]
        if not (self.courses and self.trusts and ((shares >= 0) & (shares <= 1)).all()):
            raise InputError(
                "A prior needs courses and trusts, and each chance or share must be from 0 to 1."
            )
        sizes = [*(size for part in parts for size in astuple(part)), self.drift, self.duration_sd]
        if not (
            np.all(np.abs([*sizes, self.index_share, self.index_share_sd, self.unforeseen]) < 1e3)
            and self.duration_sd > 0
        ):
            raise InputError("A prior's sizes must be below 1,000, and its `duration_sd` above 0.")

    def duration_chances(self, lengths: Ints, horizon: int) -> Floats:
        """Return the chance that an offer acts for each of these rising lengths, which stand for all."""
        distance = np.log(lengths / max(1, self.usual_duration * horizon)) / self.duration_sd
        if len(lengths) == 1 or lengths[-1] < horizon:
            return np.asarray(softmax(-(distance**2) / 2))
        return np.r_[(1 - self.whole_horizon) * softmax(-(distance[:-1] ** 2) / 2), self.whole_horizon]

    def lifts(self, horizon: int, offer_periods: int | None) -> Iterator[tuple[float, Floats, Floats]]:
        """Yield each course's chance, its lift in each period, and the covariance around that lift."""
        period = np.arange(1, horizon + 1)
        walk = self.drift**2 * np.minimum.outer(period - 1, period - 1) / horizon
        lengths = np.unique(np.ceil(np.array(LENGTHS) * horizon - 1e-9)).astype(int)
        if offer_periods is not None:
            lengths = np.array([min(offer_periods, horizon)])
        for last, weight in zip(lengths, self.duration_chances(lengths, horizon), strict=True):
            acting = period <= last
            for course in self.courses:
                after = ~acting & ((course.carryover >= 0) | (period <= 2 * last + 1))
                # A lift that builds up starts at some time within the first period.
                missing = course.builds * acting * (last - period) / (last - 0.5)
                lift, onset = acting - missing + course.carryover * after, missing / (2 * last - 1)
                covariance = walk * np.outer(lift, lift) + course.carryover_sd**2 * np.outer(after, after)
                covariance += np.outer(onset, onset)
                yield (1 - self.patternless) * weight * course.chance, lift, covariance
        yield self.patternless / 2, np.ones(horizon), np.eye(horizon)
        yield self.patternless / 2, np.zeros(horizon), np.minimum.outer(period, period) * 1.0


DEFAULT_PRIOR = EffectPrior()
