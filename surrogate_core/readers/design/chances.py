"""A recorded chance of treatment, as the chance of the treated arm against the control arm alone."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from surrogate_core.domain.arrays import Flags, Floats, Ints

# A reading fits if each arm's inverse chances add up to the customers within this many standard errors.
FITS_Z = 3.0
# A file may have been cut down to two arms before it got here.
UNSEEN_OFFERS = (2, 3, 4)


def two_arm_chance(recorded: Floats, treated: Flags, left_out: int, offer: Ints | None = None) -> Floats:
    """The first reading that the arms bear out. If none does, the check of the split will say so."""
    offers = _offers(int(treated.sum()), left_out)
    totals = [recorded]
    if offer is not None:
        # With several offers, the record may be of each offer or of the customer's own arm.
        shares = np.bincount(offer[treated]) / treated.sum()
        totals += [recorded * len(shares), np.where(treated, recorded / shares[offer], 1 - recorded)]
    readings = [
        chance
        for total in totals
        for chance in _readings(total, treated, offers, UNSEEN_OFFERS if offer is None else ())
        if ((chance > 0) & (chance < 1)).all()
    ]
    return next((chance for chance in readings if _fits(chance, treated)), readings[0])


def with_mean(chance: Floats, share: float) -> Floats:
    odds = logit(chance)
    return np.asarray(expit(odds + brentq(lambda shift: expit(odds + shift).mean() - share, -40, 40)))


def _offers(treated: int, left_out: int) -> float:
    """All offers over this one. Equal offers give a whole number, and noise in it would tilt every chance."""
    others = left_out / treated
    error = np.sqrt(others * (1 + others) / treated)
    return 1.0 + (round(others) if abs(others - round(others)) < FITS_Z * error else others)


def _readings(recorded: Floats, treated: Flags, offers: float, unseen: tuple[int, ...]) -> Iterator[Floats]:
    """Of this offer, of any offer, or of the customer's own arm. `offers` is all offers over this one."""

    def of_this_offer(chance: Floats, count: float) -> Floats:
        return chance / np.maximum(1 - chance * (count - 1), 1e-12) if count > 1 else chance

    yield of_this_offer(recorded, offers)
    yield of_this_offer(recorded / offers, offers)
    yield of_this_offer(np.where(treated, recorded, (1 - recorded) / offers), offers)
    yield recorded
    for count in unseen if offers == 1 else ():
        yield of_this_offer(recorded, count)


def _fits(chance: Floats, treated: Flags) -> bool:
    return all(
        abs(np.sum(arm / own - 1)) < FITS_Z * np.sqrt(np.sum(1 / own - 1))
        for arm, own in [(treated, chance), (~treated, 1 - chance)]
    )
