"""Peaks and dips: the periods in which a test's controls run far from past customers."""

import numpy as np

from surrogate_core.estimation.imputation.forecast import SurrogateIndex
from surrogate_core.estimation.study import Study

# A level is far from another if they differ by this factor, and by so many standard errors.
FAR, ERRORS = 1.3, 3.5
# A higher level that has lasted for more periods than this is the new normal.
LONGEST_PEAK = 8
NEIGHBOURS = 2


def season(study: Study, index: SurrogateIndex) -> tuple[float, ...]:
    """Return each observed period's level as a multiple of the normal one, or nothing if all are normal."""
    if study.history is None:
        return ()
    past, now = study.history.outcomes, study.panel.outcomes[~study.treated, : study.depth]
    # The baseline allows for a test on heavier or lighter buyers than the history's.
    mix = index.profiles.baseline.mean() / index.groups[0][0].mean_baseline
    usual, level = past.mean(axis=0), np.nanmean(now, axis=0) / mix
    if not ((usual[: study.depth] > 0) & (level > 0)).all():
        return ()
    counts = np.count_nonzero(~np.isnan(now), axis=0) * (
        1 if study.cluster is None else (study.cluster.max() + 1) / len(study.cluster)
    )
    error = ERRORS * np.sqrt(
        np.nanvar(now, axis=0) / counts / (level * mix) ** 2
        + past.var(axis=0)[: study.depth] / len(past) / usual[: study.depth] ** 2
    )
    least = np.maximum(np.log(FAR), error)
    ratio = np.log(level / usual[: study.depth])
    lasting = float(np.median(ratio))
    # A lower level may be a smaller business, so money is never raised to that of the history as a whole.
    in_a_peak = lasting > 0 and study.depth < min(LONGEST_PEAK + 1, study.panel.horizon)
    normal = 0.0 if in_a_peak or abs(lasting) < np.log(FAR) else lasting
    # A peak in the history is no dip in the test.
    around = np.array(
        [np.median(usual[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + 1]) for at in range(len(level))]
    )
    gaps = np.array([ratio, np.log(level / around.clip(1e-300))]) - normal
    far = (gaps > least).all(axis=0) | (gaps < -least).all(axis=0)
    # Noise may hide in single periods what all of them show together.
    far |= (
        in_a_peak
        and lasting > max(np.log(FAR), np.linalg.norm(error) / len(error))
        and (gaps[0] > np.log(FAR) / 2)
    )
    return tuple(map(float, np.exp(gaps[0] * far))) if far.any() else ()
