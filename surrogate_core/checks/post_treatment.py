"""Whether a covariate looks as if it was measured after treatment began."""

import numpy as np
from scipy.special import ndtri

from surrogate_core.checks.balance import largest_gaps
from surrogate_core.checks.context import Context
from surrogate_core.domain.cohorts import observed_total
from surrogate_core.domain.finding import Finding
from surrogate_core.estimation.models.propensity import share_within
from surrogate_core.estimation.study import Study
from surrogate_core.inference.intervals import means_and_errors
from surrogate_core.readers.design.later_columns import named_as_earlier

TRACKS_OUTCOME = 0.15
LEVEL = 0.005


def post_treatment(study: Study, context: Context) -> Finding:
    """Readers leave out or ask about such columns. This is for those that were vouched for, or never read."""
    if not study.encoder.covariates and not study.set_aside:
        return Finding("post_treatment", "skipped", "No traits to date", "The data has no usable covariates.")
    features, total = study.panel.features, observed_total(study.panel.outcomes)
    residual = study.treated - (
        study.propensity if context.chance_recorded else share_within(study.stratum, study.treated)
    )
    gaps, errors = means_and_errors((residual * column for column in features.ranks.T), study.cluster)
    z = gaps / (errors + 1e-12)
    correlation = np.abs((total - total.mean()) / (total.std() or 1) @ features.values) / len(total)
    suspect = (np.abs(z) > ndtri(1 - LEVEL / 2 / len(z))) & (correlation > TRACKS_OUTCOME)
    suspects = dict.fromkeys(
        name
        for name, flag in zip(study.encoder.covariates, suspect, strict=False)
        if flag and not named_as_earlier(name)
    )
    aside = f"Left out, because they vary in one arm only: {', '.join(study.set_aside)}." * bool(
        study.set_aside
    )
    if not suspects:
        message = aside or "No covariate of doubtful date moves with both the treatment and the outcome."
        return Finding("post_treatment", "ok", "The traits used seem to predate the campaign", message)
    return Finding(
        "post_treatment",
        "warning",
        "A trait may have been measured after the start",
        f"These differ between the arms and move with the outcome: {', '.join(suspects)}. {aside}".strip(),
        "If one was measured after the campaign began, leave it out and run again: it hides the effect.",
        largest_gaps(study),
    )
