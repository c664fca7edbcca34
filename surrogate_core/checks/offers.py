"""With several offers: one finding for all of them, and whether their arms have the planned sizes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Evidence, Finding, Point
from surrogate_core.readers.design.split import LEAST_LOSS, LEVEL

_LEVELS = ("ok", "skipped", "warning", "problem")
# Offers of unequal size are planned in steps of this share, of the whole test or of the treated.
STEP = 0.05
# Sizes that differ by less than this share were meant to be even.
NEARLY_EVEN = 0.2


def gravest(findings: Sequence[Finding], labels: Sequence[str]) -> Finding:
    """Of one check, made for each offer against the control arm."""
    ranks = [(each.withholds, _LEVELS.index(each.level)) for each in findings]
    worst, *others = (place for place, rank in enumerate(ranks) if rank == max(ranks))
    also = ", ".join(repr(labels[place]) for place in others)
    message = f"For {labels[worst]!r}: {findings[worst].message}"
    return replace(findings[worst], message=message + f" The check ends alike for {also}." * bool(others))


def uneven_offers(experiment: Experiment) -> Finding | None:
    """None if the offers share the treated evenly, or in round shares."""
    design = experiment.design
    assert experiment.offer is not None
    sizes = np.bincount(
        experiment.offer[design.units(len(experiment))] + 1, minlength=len(experiment.offers) + 1
    )
    offered = sizes[1:]
    plans = [
        np.ones(len(offered)),
        *((offered / each.sum() / STEP).round().clip(1) for each in (sizes, offered)),
    ]
    for plan in plans[:1] if np.ptp(offered) < NEARLY_EVEN * offered.max() else plans:
        expected = plan / plan.sum() * offered.sum()
        misfit = np.sum((offered - expected) ** 2 / expected)
        if chdtrc(len(plan) - 1, misfit) >= LEVEL or np.ptp(offered / expected) < LEAST_LOSS:
            return None
    points = (Point("Share", *each) for each in zip(experiment.offers, offered / sizes.sum(), strict=True))
    found = ", ".join(
        f"{size:,} in {label!r}" for label, size in zip(experiment.offers, offered, strict=True)
    )
    # A recorded design or waves can explain any sizes.
    unexplained = design.planned_share is None and design.stratum is None and experiment.propensity is None
    return Finding(
        "sample_ratio",
        "problem" if unexplained else "warning",
        "Rows may be missing from one offer",
        f"The offers' sizes fit no usual split: {found}. If rows were lost, the arms no longer compare.",
        "Export everyone who was assigned."
        + f" If these sizes were intended, give {1 - sizes[0] / sizes.sum():.3g} as the planned share."
        * unexplained,
        Evidence("bars", "Offer", "Share of the test", tuple(points)),
        withholds=unexplained,
    )
