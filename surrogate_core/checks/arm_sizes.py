"""Whether each arm has enough of the units that were randomized."""

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Evidence, Finding, Point

SMALL_ARM = 100
# With fewer groups, the spread between them is too poorly known for an interval to hold.
FEW_CLUSTERS = 8


def arm_sizes(experiment: Experiment) -> Finding:
    design = experiment.design
    units = experiment.treated[design.units(len(experiment))]
    treated, control = int(units.sum()), int((~units).sum())
    unit = "Customers" if design.cluster is None else "Groups"
    evidence = Evidence(
        "bars", "Arm", unit, (Point(unit, "Treated", treated), Point(unit, "Control", control))
    )
    if design.cluster is not None:
        named = f" of {design.cluster_column!r}" if design.cluster_column else ""
        message = f"Whole groups{named} were randomized: {treated:,} were treated and {control:,} were not."
        if min(treated, control) < FEW_CLUSTERS:
            return Finding(
                "arm_sizes",
                "problem",
                "Too few groups for a verdict",
                f"{message} With fewer than {FEW_CLUSTERS} in an arm, the offer cannot be told from "
                "their other "
                "differences.",
                "Test in more groups. If single customers were randomized, set the cluster column to 'none'.",
                evidence,
                withholds=True,
            )
        return Finding(
            "arm_sizes", "ok", "Enough groups", f"{message} Every interval allows for that.", "", evidence
        )
    message = f"{treated:,} customers were treated and {control:,} were not."
    if min(treated, control) < SMALL_ARM:
        advice = (
            f"With fewer than {SMALL_ARM} in an arm, intervals are only approximate. Confirm with a "
            "larger test."
        )
        return Finding("arm_sizes", "warning", "One arm is very small", message, advice, evidence)
    return Finding("arm_sizes", "ok", "Both arms are large enough", message, "", evidence)
