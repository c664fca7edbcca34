"""The prior: how effects run over time and vary between customers. It is a value that is passed in."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.special import softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.mixture import NormalMixture


@dataclass(frozen=True)
class Course:
    """One way for a lift to run. Sizes are shares of the lift in the offer's last period."""

    chance: float
    carryover: float
    """The lift that stays after the offer."""
    carryover_sd: float
    builds: bool = False
    """Whether the lift grows in a line, as when the offer keeps customers. That may outlast it."""
    repaid: float = 0.0
    """The share of all the lift that customers pay back by buying less afterwards."""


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
        Course(0.22, 0.0, 0.0),
        Course(0.28, 0.4, 0.3),
        Course(0.26, 1.0, 0.4, builds=True),
        Course(0.19, 0.0, 0.0, repaid=0.75),
        Course(0.05, 0.5, 2.5),
    )
    usual_duration: float = 0.3
    """The median time for which an offer acts, as a share of the horizon."""
    duration_sd: float = 0.5
    """The standard deviation of that time's logarithm."""
    whole_horizon: float = 0.2
    """The chance that the offer acts throughout instead."""
    any_length: float = 0.3
    """The share of the prior in which every length is as likely, whatever the last three fields say."""
    building: tuple[float, ...] = (0.25, 0.5, 1.0)
    """The shares of the horizon for which a lift may build up, which are as likely."""
    drift: float = 0.6
    """The standard deviation, at the horizon, of a random walk that multiplies the lift."""
    patternless: float = 0.04
    """The chance that the lift follows no course: it then jumps about, or wanders on from where it is."""
    repaid_sd: float = 0.6
    """The standard deviation of the share that a payback takes."""
    late_start: float = 0.22
    """The chance that nothing happens until one of the `late_starts`, which are shares of the horizon."""
    late_starts: tuple[float, ...] = (0.1, 0.2, 0.3, 0.45)
    late_turn: float = 0.15
    """The chance that such an effect is still to come on top of any course, as a gain may follow a dip."""
    late_lift_sd: float = 0.2
    """The standard deviation of a lift that has yet to show, as a share of the usual outcome."""
    as_signalled: float = 0.8
    """The chance that what early signals foretell comes true, after one of the `signal_lags`."""
    signal_lags: tuple[float, ...] = (0.0, 0.15, 0.3)
    signal_share_sd: float = 0.4
    """The standard deviation of the share of it that does."""
    signal_builds: float = 0.3
    """The chance that it then grows on in a line, as it has since the start."""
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

    def __post_init__(self) -> None:
        parts: list[Course | Trust] = [*self.courses, *self.trusts]
        shares = np.r_[
            [part.chance for part in parts],
            [self.patternless, self.as_indexed, self.distrust, self.whole_horizon, self.usual_duration],
            [self.any_length, self.late_start, self.late_turn, self.as_signalled, self.signal_builds],
            [*self.late_starts, *self.signal_lags, *self.building],
        ]
        listed = self.courses and self.trusts and self.late_starts and self.signal_lags and self.building
        if not (listed and ((shares >= 0) & (shares <= 1)).all()):
            raise InputError(
                "A prior's lists may not be empty, and each chance or share must be from 0 to 1."
            )
        sizes = [*(size for part in parts for size in astuple(part)), self.drift, self.duration_sd]
        sizes += [self.repaid_sd, self.late_lift_sd, self.signal_share_sd]
        if not (
            np.all(np.abs([*sizes, self.index_share, self.index_share_sd]) < 1e3) and self.duration_sd > 0
        ):
            raise InputError("A prior's sizes must be below 1,000, and its `duration_sd` above 0.")

    def duration_chances(self, lengths: Ints, horizon: int) -> Floats:
        """Return the chance that an offer acts for each of these rising lengths, which stand for all."""
        distance = np.log(lengths / max(1, self.usual_duration * horizon)) / self.duration_sd
        if len(lengths) == 1 or lengths[-1] < horizon:
            return np.asarray(softmax(-(distance**2) / 2))
        return np.r_[(1 - self.whole_horizon) * softmax(-(distance[:-1] ** 2) / 2), self.whole_horizon]


DEFAULT_PRIOR = EffectPrior()


@dataclass(frozen=True, eq=False)
class LearnedPrior:
    """What other campaigns lead one to expect of a test's coefficients, term by term and block by block."""

    alike: NormalMixture
    """The ways to run like one of them. The weights are chances before the test's outcomes are seen."""
    kind: Ints
    """For each of those, the place of its kind of campaign."""
    dud: float
    """The chance that the offer is of such a kind, but does nothing."""
    novelty: float
    """The chance that it is of a new kind, for which the `EffectPrior` holds."""
    record: float
    """From 0 to 1: how much of those campaigns' final effects their replays had foreseen by now."""
    fits: Mapping[str, Floats]
    """By the user's word for the offer, how far each kind of campaign can be such an offer: from 0 to 1."""

    def knowing(self, offer: Offer) -> NormalMixture:
        """Return `alike` without the kinds that ran otherwise than this offer is known to."""
        if offer.kind is None or offer.kind not in self.fits:
            return self.alike
        return replace(self.alike, weights=self.alike.weights * self.fits[offer.kind][self.kind])
