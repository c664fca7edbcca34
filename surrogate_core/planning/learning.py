"""How large a test must be to learn whom to treat, found by planting an effect on past customers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from surrogate_core.analysis.execution import Progress
from surrogate_core.analysis.run import rank_customers
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.cohorts import Customers, History
from surrogate_core.domain.settings import Settings
from surrogate_core.planning.noise import Noise, Population

WORTH_HAVING = 0.75
"""The share of the best list's gain over treating all or none from which a list is worth having."""
MULTIPLES = (1, 2, 4, 8, 16)
REHEARSALS, LEAST_REHEARSALS = 6, 3
# A rehearsal has fewer customers and a larger effect than the test, for the same signal against its noise.
USUAL_ROWS, MOST_ROWS, JUDGED_ROWS = 3000, 24_000, 10_000
CHANGES = np.geomspace(0.0001, 0.38, 1000)
# Responders hold about half of all purchases.
LEAST_PART, MOST_PART = 0.4, 0.7
LEAST_ROWS = 200


@dataclass(frozen=True)
class LearningCurve:
    """The mean share of the best list's gain, at multiples of the size that finds the average lift."""

    multiples: tuple[int, ...]
    shares: tuple[float, ...]
    errors: tuple[float, ...]

    @property
    def multiple(self) -> float | None:
        """At which the list is worth having. None if that lies beyond what was tried."""
        if not self.shares or self.shares[-1] < WORTH_HAVING:
            return None
        return float(2 ** np.interp(WORTH_HAVING, self.shares[-2:], np.log2(self.multiples[-2:])))


def learning_curve(
    population: Population, noise: Noise, change: float, seed: int, progress: Progress
) -> LearningCurve | None:
    """None if no covariate divides the customers."""
    if not (rules := responder_rules(population)):
        return None
    means: list[float] = []
    errors: list[float] = []
    for place, multiple in enumerate(MULTIPLES):
        rows = min(multiple * noise.customers(change), USUAL_ROWS)
        rows = max(rows, multiple * noise.customers(-CHANGES[-1]), LEAST_ROWS)
        if rows > MOST_ROWS or (means and means[-1] >= WORTH_HAVING):
            break
        planted = next(cut for cut in CHANGES if multiple * noise.customers(-cut) <= rows)
        count, shares = max(LEAST_REHEARSALS, min(REHEARSALS, MOST_ROWS // rows)), []
        for number in range(count):
            progress((place + number / count) / len(MULTIPLES), "Rehearsing the test")
            rng = np.random.default_rng([seed, multiple, number])
            responds = rules[number * len(rules) // count if len(rules) > count else number % len(rules)]
            shares.append(rehearse(population, noise, responds, planted, rows, rng))
        means.append(float(np.mean(shares)))
        errors.append(float(np.std(shares, ddof=1) / np.sqrt(count)))
    return LearningCurve(MULTIPLES[: len(means)], tuple(means), tuple(errors))


def responder_rules(population: Population) -> list[Flags]:
    """For each covariate that allows it, those on one side of the value that halves the purchases."""
    mass, rules = population.weight * population.expected, []
    for place, name in enumerate(sorted(population.past.covariates.columns)):
        codes = pd.factorize(population.past.covariates[name], sort=True)[0] + 1
        below = np.cumsum(np.bincount(codes, mass)) / mass.sum()
        cut = int(np.abs(below - 0.5).argmin())
        sides = [(codes <= cut, below[cut]), (codes > cut, 1 - below[cut])][:: 1 if place % 2 else -1]
        rules += [side for side, part in sides if LEAST_PART <= part <= MOST_PART][:1]
    return rules


def thinned(outcomes: Floats, share: Floats, lump: float, rng: np.random.Generator) -> Floats:
    """Without this share of each customer's events, at random: the outcomes of a lower rate."""
    events = np.round(np.abs(outcomes) / max(lump, 1e-9)).clip(1, 1e9).astype(int)
    return outcomes * rng.binomial(events, 1 - share[:, None]) / events


def rehearse(
    population: Population, noise: Noise, responds: Flags, change: float, rows: int, rng: np.random.Generator
) -> float:
    """Real orders can be removed but not invented, so the effect is planted as a fall, and sought as one."""
    past, weight, expected = population.past, population.weight, population.expected
    share = responds * change * population.mean(expected) / population.mean(expected * responds)
    pool, others = np.array_split(rng.permutation(len(past)), 2)
    drawn = rng.choice(
        pool, rows, bool(rows > len(pool) or np.ptp(weight)), weight[pool] / weight[pool].sum()
    )
    test = past.take(drawn)
    treated = rng.permutation(len(test)) % 2 == 0
    outcomes = thinned(test.outcomes, share[drawn] * treated, noise.lump, rng)
    test = replace(test, treated=treated, outcomes=outcomes, propensity=np.full(rows, 0.5))
    others = others[:JUDGED_ROWS]
    covariates = past.covariates.iloc[others].reset_index(drop=True)
    history, judged = History(covariates, past.outcomes[others]), Customers(past.ids[others], covariates)
    fall = -rank_customers(test, history, Settings(outliers="count"), judged)
    # The offer just pays for itself on average, so neither blanket policy earns anything.
    effect = (share * expected)[others]
    cost = np.average(effect, weights=weight[others])
    gain = weight[others] * (effect - cost)
    return float(gain[fall > np.average(fall, weights=weight[others])].sum() / gain.clip(0).sum())
