"""The courses that an offer's lift may take, under a prior and what is known of the offer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.offer import ONGOING, RETENTION, SHORT, STOCK_UP, Offer
from surrogate_core.inference.prior import Course, EffectPrior

# The shares of the horizon that stand for all lengths of an offer, beside its first few periods.
LENGTHS, FIRST_PERIODS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0), 4
# A payback's delay and length, as multiples of the offer's length, and how much its periods differ.
# One lasts to the horizon, and so hardly shows in any period.
PAYBACKS, UNEVENNESS = ((0.0, 1.5), (0.0, 4.0), (0.4, 2.0), (0.5, 4.0), (1.0, 2.5), (0.0, np.inf)), 0.4
# The kind of offer that is known for a payback, or for a lift that builds, makes it so much likelier.
LIKELIER = 4


@dataclass(frozen=True, eq=False)
class Lift:
    """A normal distribution of the lift in each period, up to its size."""

    chance: float
    mean: Floats
    covariance: Floats
    paid_back: bool = False


def lifts(prior: EffectPrior, usual: Floats, offer: Offer) -> list[Lift]:
    """Return every course that the offer may take. `usual` is the size of the outcome in each period."""
    horizon, period, kind = len(usual), np.arange(1, len(usual) + 1), offer.kind
    found = [lift for course in prior.courses for lift in _variants(prior, course, usual, offer)]
    if kind not in (SHORT, STOCK_UP):
        chance = prior.late_start / (1 - prior.late_start + 1e-9) / len(prior.late_starts)
        starts = np.floor(np.array(prior.late_starts) * horizon)
        found += [_drifting(prior, chance, (period > start) * 1.0) for start in starts if 0 < start < horizon]
    total = sum(each.chance for each in found) / (1 - prior.patternless + 1e-9) or 1.0
    return [
        *(replace(each, chance=each.chance / total) for each in found),
        Lift(prior.patternless / 2, np.ones(horizon), np.eye(horizon)),
        Lift(prior.patternless / 2, np.zeros(horizon), np.minimum.outer(period, period) * 1.0),
    ]


def _variants(prior: EffectPrior, course: Course, usual: Floats, offer: Offer) -> Iterator[Lift]:
    """Yield a course for each length of the offer, unless the offer's kind rules it out."""
    horizon, period, kind = len(usual), np.arange(1, len(usual) + 1), offer.kind
    typical = (course.builds and kind == RETENTION) or (course.repaid and kind == STOCK_UP)
    chance = course.chance * (LIKELIER if typical else 1)
    if (course.repaid and kind in (SHORT, RETENTION)) or (course.builds and kind in (SHORT, STOCK_UP)):
        return
    for last, weight in zip(*_lengths(prior, course, horizon, offer), strict=True):
        acting = period <= last
        # A lift that builds up starts at some time within the first period.
        missing = course.builds * acting * (last - period) / (last - 0.5)
        lift = acting - missing + course.carryover * ~acting
        doubts = [course.carryover_sd * ~acting, missing / (2 * last - 1)]
        # It may also compound, or level off.
        doubts.append(course.builds * lift * period / horizon)
        if not course.repaid or last == horizon:
            yield _drifting(prior, chance * weight, lift, *doubts)
            continue
        for delay, length in PAYBACKS:
            start = last * (1 + delay)
            span = min(length * last, max(horizon - start, last))
            during = np.diff(np.r_[0, period].clip(start, start + span))
            # The fall in each period that takes back all that was gained, as far as the horizon reaches.
            whole = during * (acting @ usual) / (during @ usual or 1.0) * during.sum() / span
            each = _drifting(
                prior,
                chance * weight / len(PAYBACKS),
                lift - course.repaid * whole,
                *doubts,
                prior.repaid_sd * whole,
            )
            yield replace(
                each, covariance=each.covariance + np.diag((UNEVENNESS * whole) ** 2), paid_back=True
            )


def _lengths(prior: EffectPrior, course: Course, horizon: int, offer: Offer) -> tuple[Ints, Floats]:
    """Return the numbers of periods for which the lift may act or build, and their chances."""
    lengths = np.ceil(np.array(prior.building if course.builds else LENGTHS) * horizon - 1e-9).astype(int)
    if course.builds:
        return lengths, np.full(len(lengths), 1 / len(lengths))
    lengths = np.union1d(lengths, np.arange(1, min(FIRST_PERIODS, horizon) + 1))
    if stated := offer.periods or horizon * (offer.kind == ONGOING):
        lengths = np.array([min(stated, horizon)])
    elif offer.kind in (SHORT, STOCK_UP):
        lengths = lengths[: max(1, len(lengths) - 1)]
    usual = prior.duration_chances(lengths, horizon)
    return lengths, usual + prior.any_length * (1 / len(lengths) - usual)


def _drifting(prior: EffectPrior, chance: float, lift: Floats, *doubts: Floats) -> Lift:
    """`doubts` are independent ways in which the lift may differ, each by one standard deviation."""
    steps = np.arange(len(lift))
    walk = prior.drift**2 * np.minimum.outer(steps, steps) / len(lift)
    return Lift(chance, lift, walk * np.outer(lift, lift) + sum(np.outer(each, each) for each in doubts))
