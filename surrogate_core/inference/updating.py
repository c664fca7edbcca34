"""Bayes' rule for a test's coefficients: under the default prior, and as one more of the past campaigns."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.offer import RETENTION, SHORT, Offer
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import Moments
from surrogate_core.inference.prior import EffectPrior, LearnedPrior
from surrogate_core.inference.prior_mixture import late_turn, prior_mixture

# A dud's effect is 0, give or take this share of what its kind brings.
DUD_SD = 0.03
# A few big buyers make some contrasts look exact. Agreement allows each estimate this much more variance.
LENIENCE = 0.2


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
        if running and offer.kind not in (SHORT, RETENTION):
            found = _with_payback(found, data, learned, (*measurement, wanted))
    return replace(found, new=found.new.plus(late_turn(data, prior, edges, offer).mapped(wanted)))


def _with_payback(
    found: Update, data: Moments, learned: LearnedPrior, measurement: tuple[Floats, Floats, Floats, Floats]
) -> Update:
    """Return the posterior with duds that start like a known kind, and then take it all back."""
    edges, agreement = data.edges, found.alike.weights.sum()
    seen = edges[1:] <= data.periods
    later = np.add.reduceat(data.usual, edges[:-1]) * ~seen
    chance = max(0.0, agreement * learned.dud * later.sum() / data.usual.sum() - found.dud.weights.sum())
    undoing = np.kron(np.eye(len(data.baseline)), np.diag(seen * 1.0) - np.outer(later / later.sum(), seen))
    undone = learned.alike.weighing(1).given(*measurement[:3], measurement[3] @ undoing).weighing(chance)
    return replace(
        found, alike=found.alike.weighing(agreement - chance), dud=NormalMixture.of([found.dud, undone])
    )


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
    observing, measured, noise, _ = measurement
    noise = noise + LENIENCE * np.diag(noise.diagonal())
    evidence = np.array([each.log_evidence(observing, measured, noise) for each in parts])
    odds = np.exp(evidence - evidence.max())
    _, agreement, idle = odds / odds.sum()
    # Once the known kinds are ruled out, they have no say in whether this is a dud or a late start.
    idle *= agreement
    # However well the first periods agree, they cannot show that later ones will.
    least = new.weights.sum() ** 2 * running
    known = min(1.0, (1 - least) / (agreement + idle + 1e-300)) * np.array([agreement, idle])
    weights = max(0.0, 1 - known.sum()), *known
    found = (
        each.weighing(1).given(*measurement).weighing(own) for each, own in zip(parts, weights, strict=True)
    )
    return Update(next(found), next(found), next(found))
