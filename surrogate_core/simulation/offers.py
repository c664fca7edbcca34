"""Draw a test of several offers whose true effects are known."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.design import ONE_BY_ONE
from surrogate_core.simulation.campaigns import Simulation, simulate


def simulate_offers(
    offers: Mapping[str, tuple[str, float]], customers: int, *, seed: int = 0
) -> tuple[Simulation, Floats]:
    """Equal arms, and each offer's true effect on everyone.

    An offer is a scenario with its strength. The scenarios must differ in nothing but the response.
    """
    # One seed gives every draw the same customers and the same controls.
    drawn = [
        simulate(
            scenario,
            customers=customers,
            strength=strength,
            treated_share=len(offers) / (len(offers) + 1),
            seed=seed,
        )
        for scenario, strength in offers.values()
    ]
    first = drawn[0].experiment
    offer = np.full(customers, -1)
    offer[first.treated] = np.arange(first.n_treated) % len(offers)
    outcomes = np.array([each.experiment.outcomes for each in drawn])[offer.clip(0), np.arange(customers)]
    experiment = replace(
        first,
        outcomes=outcomes,
        offers=tuple(offers),
        offer=offer,
        true_effect=None,
        source="simulated test of several offers",
        design=ONE_BY_ONE,
    )
    truth = np.column_stack([np.asarray(each.experiment.true_effect) for each in drawn])
    return Simulation(experiment, drawn[0].history), truth
