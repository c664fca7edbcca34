"""What finished campaigns teach: for each kind, how the effect runs over time and how much campaigns differ.

An effect is a table of coefficients, with one row a term and one column a block of periods. The terms are
functions of the covariates, orthonormal over the running test's customers, and the first is the constant.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import expit, softmax

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.offer import OFFER_KINDS, UNKNOWN_OFFER, Offer
from surrogate_core.inference.courses import lifts
from surrogate_core.inference.mixture import NormalMixture
from surrogate_core.inference.moments import Regression
from surrogate_core.inference.prior import DEFAULT_PRIOR
from surrogate_core.inference.prior_mixture import usual_by_block

# How far a campaign may differ from its kind, each with its chance: the standard deviations of its size, of
# a random walk on its course, and of a shift in who responds.
SIZES, DRIFTS, SHIFTS = (
    {0.08: 0.25, 0.22: 0.45, 0.45: 0.3},
    {0.15: 0.6, 0.6: 0.4},
    {0.05: 0.5, 0.3: 0.3, 0.8: 0.2},
)
VARIATIONS = np.array([*product(SIZES, DRIFTS, SHIFTS)])
VARIATION_CHANCES = np.prod([*product(SIZES.values(), DRIFTS.values(), SHIFTS.values())], axis=1)
# Sizes are skewed as ratios are, so that a far weaker offer is no longer of the kind.
USUAL_SIZES = np.array([np.exp(VARIATIONS[:, 0] ** 2 / 2), VARIATIONS[:, 0]])
# This share of those chances stays, however alike a kind's campaigns have been.
SURPRISE = 0.25
# Equally likely standard deviations of a kind's lift, as shares of the usual outcome.
LIFTS = np.array([0.03, 0.15, 0.75])
# As shares of the lift: how far one block may depart from its course, and a faint effect at any time.
ROUGHNESS, TAIL = 0.1, 0.02
# The share of a kind's variance that each term may add on a course of its own.
APART = 0.02
# The chance of a dud before a campaign is seen, which counts for so many campaigns.
DUD, DUD_WEIGHT = 0.2, 4


@dataclass(frozen=True, eq=False)
class Grid:
    """The blocks of periods in which effects are measured."""

    edges: Ints
    usual: Floats
    """The usual outcome in each period of the horizon, which is above 0."""

    @cached_property
    def spreading(self) -> Floats:
        """Times the effect in each block, this gives that in each period."""
        blocks = usual_by_block(self.usual, self.edges)
        return np.asarray(blocks.T / blocks.sum(axis=1))

    def courses(self, terms: Floats, offer: Offer = UNKNOWN_OFFER) -> NormalMixture:
        """Return the prior of a kind's coefficients: any course and size, with this covariance of terms."""
        blocks, found = usual_by_block(self.usual, self.edges), lifts(DEFAULT_PRIOR, self.usual, offer)
        shapes = np.array([blocks @ (np.outer(e.mean, e.mean) + e.covariance) @ blocks.T for e in found])
        # Many campaigns measure so well that a slight departure from a course shows.
        sizes = blocks.sum(axis=1)
        shapes = shapes * (1 + ROUGHNESS**2 * np.eye(len(sizes))) + TAIL**2 * np.outer(sizes, sizes) * np.exp(
            -3 * np.abs(np.subtract.outer(middles(self.edges), middles(self.edges)))
        )
        covariances = np.kron(LIFTS[:, None, None] ** 2 * terms, shapes)
        chances = np.tile([each.chance for each in found], len(LIFTS)) / len(LIFTS)
        return NormalMixture(chances, np.zeros(covariances.shape[:2]), covariances)


@dataclass(frozen=True, eq=False)
class PastResult:
    """One finished campaign's DR scores, regressed on the terms in each block that it covers."""

    name: str
    kind: int
    course: int
    """Its kind if only the average effect over time is compared."""
    regression: Regression
    signals: Mapping[str, Regression] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Lesson:
    """What to expect of one more campaign of a kind, unless it is a dud."""

    members: Mapping[str, float]
    """Each campaign's share of what is known of the kind."""
    chance: float
    mean: Floats
    covariance: Floats
    """The doubt about `mean`, which is taken row by row."""
    variations: Floats
    """The chance of each of the `VARIATIONS`."""
    signals: Mapping[str, Floats] = field(default_factory=dict)
    """The effect on each early signal, in the blocks that show it."""
    signal_errors: Mapping[str, Floats] = field(default_factory=dict)
    """By block, the standard error of each of those coefficients."""


@dataclass(frozen=True, eq=False)
class Lessons:
    """All kinds of campaign. Their chances, that of a dud and that of a new kind add up to 1."""

    grid: Grid
    kinds: tuple[Lesson, ...]
    dud: float
    novelty: float
    fits: Mapping[str, Floats] = field(default_factory=dict)
    """By the user's word for an offer, how far each kind can be such an offer: from 0 to 1."""
    record: Floats | None = None
    """After each block, the share of the final effects that the campaigns' replays had foreseen."""


def learn_lessons(results: Sequence[PastResult], grid: Grid, with_fits: bool = True) -> Lessons:
    """Return the lessons of these campaigns. Comparing them with each word for an offer takes time."""
    terms, count = len(results[0].regression.mapping), len(results)
    courses, kinds = grid.courses(np.eye(terms)), sorted({each.kind for each in results})
    offers = {word: grid.courses(np.eye(terms), Offer(None, word)) for word in OFFER_KINDS if with_fits}
    # The share of campaigns that were one of a kind estimates how often the next will be (Good and Turing).
    alone = np.count_nonzero(np.bincount([each.course for each in results]) == 1)
    novelty, found, fits, duds = (alone + 0.5) / (count + 2), [], [], 0.0
    groups = [[each for each in results if each.kind == kind] for kind in kinds]
    workings = [_working(members, courses) for members in groups]
    duds = sum(float((1 - each).sum()) for each in workings)
    dud = (1 - novelty) * (duds + DUD * DUD_WEIGHT) / (count + DUD_WEIGHT)
    shifted = (sum(len(each) == 1 for each in groups) - alone) / count
    for members, working in zip(groups, workings, strict=True):
        chance = (1 - novelty - dud) * working.sum() / (count - duds)
        found.append(_lesson(members, working, courses, grid, chance, max(0.0, shifted)))
        pooled = _pooled(members, working, courses.means.shape[1])
        any_offer = courses.log_evidence(*pooled)
        fits.append([np.exp(min(0.0, each.log_evidence(*pooled) - any_offer)) for each in offers.values()])
    return Lessons(grid, tuple(found), dud, novelty, dict(zip(offers, np.array(fits).T, strict=True)))


def varied(
    mean: Floats, doubt: Floats, times: Floats, shifts: Floats, sizes: Floats | None = None
) -> NormalMixture:
    """Return each of the `VARIATIONS` of a kind's `mean` effect, with the chances that any kind has.

    `times` are the blocks' middles, as shares of the horizon. `shifts` says how far each term takes part in
    a shift. `sizes` has the mean and standard deviation of each variation's size, if more is known of them.
    """
    size, size_sd = USUAL_SIZES if sizes is None else sizes
    _, strength, course = np.linalg.svd(mean, full_matrices=False)
    whole, pattern = mean.ravel(), (mean * (np.arange(len(mean)) > 0)[:, None]).ravel()
    common = np.outer(whole, whole)
    drifting = common * np.tile(np.minimum.outer(times, times), (len(mean), len(mean)))
    shifting = np.kron(np.diag((shifts * strength[0]) ** 2), np.outer(course[0], course[0]))
    spreads = np.c_[size_sd**2, size**2 + size_sd**2, (VARIATIONS[:, 1:] * size[:, None]) ** 2]
    parts = np.array([common, doubt, drifting, shifting + np.outer(pattern, pattern) / 2])
    # The further the responders shift, the less of the old pattern is left.
    means = size[:, None] * (whole - VARIATIONS[:, 2:] / 2 * pattern)
    return NormalMixture(VARIATION_CHANCES, means, np.tensordot(spreads, parts, 1))


def middles(edges: Ints) -> Floats:
    return np.asarray((edges[:-1] + edges[1:]) / 2 / edges[-1])


def measurement(regression: Regression, size: int) -> tuple[Floats, Floats, Floats]:
    """Return what a campaign observes of `size` coefficients, what it measured, and the noise of that."""
    terms = len(regression.mapping)
    covered = np.eye(len(regression.measured) // terms, size // terms)
    return np.kron(regression.mapping, covered), regression.measured, regression.noise


def _pooled(members: Sequence[PastResult], weights: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """Return one measurement that holds all of theirs."""
    information, gradient = np.zeros((size, size)), np.zeros(size)
    for member, weight in zip(members, weights, strict=True):
        observing, measured, noise = measurement(member.regression, size)
        weighted = weight * np.linalg.solve(noise, observing)
        information, gradient = information + observing.T @ weighted, gradient + measured @ weighted
    scale = np.sqrt(information.diagonal()) + 1e-150
    strengths, axes = np.linalg.eigh(information / np.outer(scale, scale))
    kept = strengths > 1e-10 * strengths.max()
    roots, axes = np.sqrt(strengths[kept]), axes[:, kept]
    return (axes * roots).T * scale, (gradient / scale) @ axes / roots, np.eye(kept.sum())


def _working(members: Sequence[PastResult], courses: NormalMixture) -> Floats:
    """Return each campaign's chance of having worked as its kind does, and not been a dud."""
    size, working = courses.means.shape[1], np.ones(len(members))
    if len(members) < 3:
        return working
    mean = courses.given(*_pooled(members, working, size), np.eye(size)).mean
    for place, member in enumerate(members):
        observing, measured, noise = measurement(member.regression, size)
        weighted = np.linalg.solve(noise, observing @ mean)
        information, gradient, doubt = weighted @ observing @ mean, weighted @ measured, 0.4**2
        growth = 1 + doubt * information
        gain = gradient - information / 2 + doubt * (gradient - information) ** 2 / growth / 2
        working[place] = expit(gain - np.log(growth) / 2 + np.log((1 - DUD) / DUD))
    return working.clip(1e-6)


def _lesson(
    members: Sequence[PastResult],
    working: Floats,
    courses: NormalMixture,
    grid: Grid,
    chance: float,
    shifted: float,
) -> Lesson:
    """`shifted` is the share of all campaigns that ran like others, but on other customers."""
    size, terms = courses.means.shape[1], len(members[0].regression.mapping)
    rough = courses.given(*_pooled(members, working, size), np.eye(size)).mean.reshape(terms, -1)
    gaps = varied(rough, np.zeros((size, size)), middles(grid.edges), np.full(terms, 0.5))
    evidence = np.log(VARIATION_CHANCES)
    if (count := working.sum()) > 1.5:
        for member, weight in zip(members, working, strict=True):
            observing, measured, noise = measurement(member.regression, size)
            # A campaign lies closer to a mean that it is part of.
            gap = (measured - observing @ rough.ravel()) * np.sqrt(count / (count - 1))
            evidence += weight * gaps.log_likelihoods(observing, gap + observing @ rough.ravel(), noise)
    spread = np.tensordot(likely := softmax(evidence), gaps.covariances, 1)
    # Terms that respond together are taken to run their course together.
    responses = rough / np.sqrt(np.add.reduceat(grid.usual, grid.edges[:-1]))
    together = responses @ responses.T / (np.sum(responses**2) + 1e-300)
    found = grid.courses(terms * (together + APART * np.eye(terms))).given(
        *_pooled(members, working, size), np.eye(size)
    )
    furthest = VARIATION_CHANCES * (VARIATIONS[:, 2] == max(SHIFTS))
    variations = (1 - SURPRISE) * likely + SURPRISE * VARIATION_CHANCES
    # A short campaign's total has a small error, but tells less.
    periods = grid.edges[[len(each.regression.measured) // terms for each in members]]
    shares = working * (periods / np.array([each.regression.totals[1][0] for each in members])) ** 2
    signals = {name: _signal(members, working, name) for each in members for name in each.signals}
    return Lesson(
        dict(zip((each.name for each in members), map(float, shares / shares.sum()), strict=True)),
        float(chance),
        found.mean.reshape(terms, -1),
        found.covariance + spread / max(count, 1.0),
        (1 - shifted) * variations + shifted * furthest / furthest.sum(),
        {name: mean for name, (mean, _) in signals.items()},
        {name: errors for name, (_, errors) in signals.items()},
    )


def _signal(members: Sequence[PastResult], working: Floats, name: str) -> tuple[Floats, Floats]:
    """Return the least-squares effect on a signal, and the standard error of a coefficient in each block."""
    own = [
        (each.signals[name], weight)
        for each, weight in zip(members, working, strict=True)
        if name in each.signals
    ]
    terms = len(own[0][0].mapping)
    blocks = min(len(each.measured) for each, _ in own) // terms
    variances = np.array([each.noise.diagonal()[:blocks] / weight for each, weight in own])
    roots = 1 / np.sqrt(variances.sum(axis=1))
    design = np.vstack([each.mapping * root for (each, _), root in zip(own, roots, strict=True)])
    measured = [
        each.measured.reshape(terms, -1)[:, :blocks] * root
        for (each, _), root in zip(own, roots, strict=True)
    ]
    return np.linalg.lstsq(design, np.vstack(measured), rcond=1e-3)[0], np.sum(1 / variances, axis=0) ** -0.5
