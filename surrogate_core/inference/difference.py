"""The plain difference between the arms, as an analyst gets it by hand."""

import numpy as np

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.inference.intervals import Z95, Interval, cluster_freedom, student


def difference_in_means(experiment: Experiment, periods: int) -> Interval:
    """Each period's mean among those observed in it, treated less control, added over the first `periods`."""
    cluster, gap, variance = experiment.design.cluster, 0.0, 0.0
    cluster = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
    for sign, arm in [(1, experiment.treated), (-1, ~experiment.treated)]:
        outcomes = experiment.outcomes[arm, :periods]
        means, counts = np.nanmean(outcomes, axis=0), np.count_nonzero(~np.isnan(outcomes), axis=0)
        terms = np.nansum((outcomes - means) / counts, axis=1)
        if cluster is not None:
            terms = np.bincount(np.unique(cluster[arm], return_inverse=True)[1], terms)
        gap, variance = (
            gap + sign * means.sum(),
            variance + terms @ terms * len(terms) / max(len(terms) - 1, 1),
        )
    z = Z95 if cluster is None else student(Z95, cluster_freedom(cluster, experiment.treated))
    reach = z * float(np.sqrt(variance))
    return Interval(float(gap), float(gap) - reach, float(gap) + reach)
