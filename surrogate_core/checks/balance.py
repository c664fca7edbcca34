"""Whether the arms were alike before treatment."""

import numpy as np

from surrogate_core.checks.context import Context
from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.finding import Evidence, Finding, Point
from surrogate_core.estimation.models.propensity import share_within
from surrogate_core.estimation.study import Study

NOTABLE_GAP = 0.1
SHOWN = 10


def gaps_in_sd(one: Floats, other: Floats) -> Floats:
    spread = np.sqrt((one.var(axis=0, dtype=float) + other.var(axis=0, dtype=float)) / 2)
    return (one.mean(axis=0, dtype=float) - other.mean(axis=0, dtype=float)) / spread.clip(1e-9)


def largest_gaps(study: Study) -> Evidence:
    """The covariates' largest standardized mean differences between the arms."""
    values, labels = study.panel.features.values, study.encoder.labels
    gaps = gaps_in_sd(values[study.treated], values[~study.treated])
    points = sorted(
        (Point("Gap", label, float(abs(gap))) for label, gap in zip(labels, gaps, strict=False)),
        key=lambda point: -point.value,
    )
    return Evidence("bars", "Covariate", "Gap (standard deviations)", tuple(points[:SHOWN]), NOTABLE_GAP)


def balance(study: Study, context: Context) -> Finding:
    if not study.encoder.covariates:
        return Finding("balance", "skipped", "No traits to compare", "The data has no usable covariates.")
    evidence = largest_gaps(study)
    if context.chance_recorded or study.cluster is not None:
        cause = (
            "each customer's recorded chance"
            if context.chance_recorded
            else "the groups that were randomized"
        )
        message = f"Any gap before treatment is allowed for through {cause}."
        return Finding(
            "balance", "skipped", "The design explains gaps between the arms", message, "", evidence
        )
    # An estimated chance departs from the design's only if covariates predicted the arm.
    if np.allclose(study.propensity, share_within(study.stratum, study.treated)):
        message = "Within each wave, the arms" if study.stratum is not None else "The arms"
        message += " differ before treatment by no more than chance explains."
        return Finding("balance", "ok", "The arms were alike before treatment", message, "", evidence)
    worst = evidence.points[0]
    return Finding(
        "balance",
        "warning",
        "The arms differed before treatment",
        f"They differ by more than chance, most in {worst.label} ({worst.value:.2f} standard deviations). "
        "All results adjust for this with each customer's estimated chance of treatment.",
        "Check how customers were assigned. Anything that decided it must be among the covariates.",
        evidence,
    )
