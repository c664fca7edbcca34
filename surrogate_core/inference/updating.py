"""Bayes' rule for a test's coefficients: under the default prior, and as one more of the past campaigns."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.offer import Offer
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.prior import EffectPrior
from surrogate_core.inference.prior_mixture import late_turn, prior_mixture

# A dud's effect is 0, give or take this share of what its kind brings.
DUD_SD = 0.03


@dataclass(frozen=True, eq=False)
class Update:
    """A posterior in three parts, whose weights add up to 1."""

    new: NormalMixture
    """The offer is of a new kind. Without past campaigns, this is all."""
    alike: NormalMixture
    dud: NormalMixture
    record: float = 0.0

    @property
    def whole(self) -> NormalMixture:
        return NormalMixture.of([self.new, self.alike, self.dud])

    @property
    def foreseen(self) -> float:
        return self.record * float(self.alike.weights.sum())


def updated(data: Moments, prior: EffectPrior, offer: Offer, wanted: Floats) -> Update:
    """Return the posterior of `wanted @ x`, where x has each term's coefficient in each block."""
    edges = data.edges
    seen = np.eye(len(edges) - 1)[edges[1:] <= data.periods]
    measurement = np.kron(data.quiet.mapping, seen), data.quiet.measured, data.quiet.noise
    default = prior_mixture(data, prior, edges, offer)
    if (learned := data.learned) is None:
        new = default.given(*measurement, wanted)
        found = Update(new, new.take(slice(0)), new.take(slice(0)))
    else:
        default, running = default.weighing(learned.novelty), data.periods < len(data.usual)
        found = weighed(default, learned.knowing(offer), learned.dud, (*measurement, wanted), running)
        found = replace(found, record=learned.record)
    return replace(found, new=found.new.plus(late_turn(data, prior, edges, offer).mapped(wanted)))


def weighed(
    new: NormalMixture,
    alike: NormalMixture,
    dud: float,
    measurement: tuple[Floats, Floats, Floats, Floats],
    running: bool,
) -> Update:
    """Return the posterior from the priors of a new kind and of known ones, and from the chance of a dud."""
    usual = alike.weighing(1).mean
    nothing = NormalMixture(np.array([dud]), 0 * usual[None], DUD_SD**2 * np.outer(usual, usual)[None])
    parts = new, alike, nothing
    evidence = np.array([each.log_evidence(*measurement[:3]) for each in parts])
    odds = np.exp(evidence - evidence.max())
    _, agreement, idle = odds / odds.sum()
    # Once the known kinds are ruled out, they have no say in whether this is a dud or a late start.
    idle *= agreement
    # However well the first periods agree, they cannot show that later ones will.
    least = new.weights.sum() * running
    known = min(1.0, (1 - least) / (agreement + idle + 1e-300)) * np.array([agreement, idle])
    weights = max(0.0, 1 - known.sum()), *known
    found = (
        each.weighing(1).given(*measurement).weighing(own) for each, own in zip(parts, weights, strict=True)
    )
    return Update(next(found), next(found), next(found))
