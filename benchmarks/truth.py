"""Judge scores against the true effects of fresh customers."""

from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Customers
from surrogate_core.inference.ranking import Ranking
from surrogate_core.simulation.campaigns import simulate_customers

FRESH_CUSTOMERS = 10_000
FRESH_SEEDS = 1_000_000


@dataclass(frozen=True, eq=False)
class Truth:
    customers: Customers
    effect: Floats

    @classmethod
    def draw(cls, scenario: str, seed: int) -> "Truth":
        return cls(*simulate_customers(scenario, FRESH_CUSTOMERS, seed=FRESH_SEEDS + seed))

    def autoc(self, score: Floats) -> float:
        return float(Ranking(score).autoc(self.effect)[0][0])

    def share_of_autoc(self, score: Floats) -> float:
        return self.autoc(score) / self.autoc(self.effect)

    def share_of_gain(self, effect: Floats) -> float:
        """At a cost equal to the mean effect, or at none where that is negative."""
        cost = max(0.0, float(self.effect.mean()))
        return gain(self.effect - cost, effect > cost) / gain(self.effect - cost, self.effect > cost)


def gain(net: Floats, chosen: Flags) -> float:
    """Per customer, over the better of treating all and treating none."""
    return float(np.mean(net * chosen) - max(0.0, net.mean()))
