"""A recorded chance of treatment, as the chance of the treated arm against the control arm alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Flags, Floats, Ints
from surrogate_core.readers.cells.numbers import POINT, try_numbers
from surrogate_core.readers.covariates import FEW_VALUES
from surrogate_core.readers.table import Table, distinct

# A reading fits if each arm's inverse chances add up to the customers within this many standard errors.
FITS_Z = 3.0
ARMS_DIFFER = 0.01
# A file may have been cut down to two arms before it got here.
UNSEEN_OFFERS = (2, 3, 4)
# Within this of a slope of 1, the arms follow a chance well enough.
TOLERANCE = 0.25


def may_be_chance(table: Table, column: str, treatment: str, customer: str | None) -> bool:
    """A CRM's propensity to buy has the same name. It takes many values, which are alike in all arms."""
    values, _ = try_numbers(table, column, POINT)
    _, arm = distinct(table.text(treatment))
    if customer is not None:
        _, first = np.unique(distinct(table.text(customer))[1], return_index=True)
        values, arm = values[first], arm[first]
    known = pd.Series(values, arm).dropna()
    if known.nunique() <= FEW_VALUES:
        return True
    arms = known.groupby(level=0).agg(["mean", "size"])
    if ((values > 0) & (values < 1)).all():
        # The chance of one's own arm can be alike in all arms too, but its inverse averages their number.
        error = np.std(1 / values) / np.sqrt(len(values))
        if abs(np.mean(1 / values) - len(arms)) < min(FITS_Z * error, TOLERANCE):
            return True
    spread = arms["size"] @ (arms["mean"] - known.mean()) ** 2 / known.var()
    return bool(scipy.special.chdtrc(len(arms) - 1, spread) < ARMS_DIFFER)


def arms_follow(chance: Floats, treated: Flags) -> bool:
    """Whether treatment is as much more common as the chance is higher, whatever its level."""
    if not np.ptp(chance):
        return True
    chance = with_mean(chance, float(treated.mean()))
    centred = chance - chance.mean()
    misfit, noise = centred @ (treated - chance), np.sqrt(centred**2 @ (chance * (1 - chance)))
    return bool(abs(misfit) <= max(FITS_Z * noise, TOLERANCE * centred @ centred))


def two_arm_chance(recorded: Floats, treated: Flags, left_out: int, offer: Ints | None = None) -> Floats:
    """The first reading that the arms bear out. If none does, the plainest."""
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
    odds = scipy.special.logit(chance)
    return np.asarray(
        scipy.special.expit(
            odds
            + scipy.optimize.brentq(lambda shift: scipy.special.expit(odds + shift).mean() - share, -40, 40)
        )
    )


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
    return arms_follow(chance, treated) and all(
        abs(np.sum(arm / own - 1)) < FITS_Z * np.sqrt(np.sum(1 / own - 1))
        for arm, own in [(treated, chance), (~treated, 1 - chance)]
    )
