"""Whether a few accounts dwarf all others."""

import numpy as np

from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.cohorts import Experiment, observed_total
from surrogate_core.domain.finding import Finding
from surrogate_core.inference.difference import difference_in_means


def outliers(experiment: Experiment, rows: Ints, left_out: bool, periods: int) -> Finding:
    if not len(rows):
        return Finding(
            "outliers", "ok", "No account dominates", "The largest totals follow on from the others."
        )
    others = experiment.take(np.delete(np.arange(len(experiment)), rows))
    totals = observed_total(experiment.outcomes[:, :periods])
    named = ", ".join(
        f"{'row ' * experiment.numbered}{experiment.ids[row]} "
        f"({'treated' if experiment.treated[row] else 'control'}, {totals[row]:,.0f})"
        for row in rows
    )
    without, with_them = (
        "{estimate:+,.4g} (95% range {low:,.4g} to {high:,.4g})".format(
            **vars(difference_in_means(each, periods))
        )
        for each in (others, experiment)
    )
    one = len(rows) == 1
    them = "it" if one else "them"
    return Finding(
        "outliers",
        "warning",
        "One account dwarfs all others" if one else f"{len(rows)} accounts dwarf all others",
        f"{named} {'dwarfs' if one else 'dwarf'} the next largest total, "
        f"{np.abs(np.delete(totals, rows)).max():,.0f}. "
        + (
            f"The verdict is for the other {len(others):,} customers. "
            if left_out
            else f"The verdict includes {them}. "
        )
        + f"The plain difference between the arms is {without} without {them}, and {with_them} with {them}.",
        f"Check {them} for resellers, test orders or typing errors, and decide on {them} by hand.",
    )
