"""Whether the arms are large enough and alike before treatment."""

import numpy as np

from surrogate_core.domain.arrays import Floats
from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.estimation.models.propensity import predictors_of
from surrogate_core.estimation.study import Study

SMALL_ARM = 200
NOTABLE_GAP = 0.1
SHOWN = 10


def gaps_in_sd(one: Floats, other: Floats) -> Floats:
    spread = np.sqrt((one.var(axis=0, dtype=float) + other.var(axis=0, dtype=float)) / 2)
    return (one.mean(axis=0, dtype=float) - other.mean(axis=0, dtype=float)) / spread.clip(1e-9)


def largest_gaps(labels: list[str], gaps: Floats) -> Evidence:
    points = sorted(
        (Point("Gap", label, float(abs(gap))) for label, gap in zip(labels, gaps, strict=False)),
        key=lambda point: -point.value,
    )
    return Evidence("bars", "Covariate", "Gap (standard deviations)", tuple(points[:SHOWN]), NOTABLE_GAP)


def arm_sizes(study: Study) -> Finding:
    treated, control = int(study.treated.sum()), int((~study.treated).sum())
    points = Point("Customers", "Treated", treated), Point("Customers", "Control", control)
    small = min(treated, control) < SMALL_ARM
    return Finding(
        "arm_sizes",
        "warning" if small else "ok",
        "Group sizes",
        f"{treated:,} customers were treated and {control:,} were not.",
        f"With fewer than {SMALL_ARM} in a group, intervals are wide and only approximate." if small else "",
        Evidence("bars", "Group", "Customers", points),
    )


def balance(study: Study, chance_recorded: bool) -> Finding:
    features = study.panel.features
    gaps = gaps_in_sd(features.values[study.treated], features.values[~study.treated])
    evidence = largest_gaps(study.encoder.labels, gaps)
    level: Level = "ok"
    message, advice = "The groups differ before treatment by no more than chance explains.", ""
    # An estimated chance varies only if covariates predicted the arm, so that test is already done.
    uneven = (
        predictors_of(study.treated, features) is not None
        if chance_recorded
        else np.ptp(study.propensity) > 0
    )
    if uneven:
        worst = evidence.points[0]
        level = "warning"
        message = (
            f"The groups differ before treatment by more than chance. Their means differ most in "
            f"{worst.label} ({worst.value:.2f} standard deviations). "
            "All results adjust for this with each customer's "
            f"{'recorded' if chance_recorded else 'estimated'} chance of treatment."
        )
        advice = "Check how customers were assigned. Anything that decided it must be among the covariates."
    return Finding(
        "balance",
        level,
        "Groups alike before treatment",
        message,
        advice,
        evidence if evidence.points else None,
    )
