"""Whether a covariate looks as if it was measured after treatment began."""

from surrogate_core.checks.balance import largest_gaps
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Finding
from surrogate_core.estimation.study import Study
from surrogate_core.readers.design.later_columns import judge_columns


def post_treatment(study: Study, experiment: Experiment) -> Finding:
    """Readers leave out or ask about such columns. This is for those that were vouched for, or never read."""
    if not study.encoder.covariates and not study.set_aside:
        return Finding("post_treatment", "skipped", "No traits to date", "The data has no usable covariates.")
    verdicts = judge_columns(experiment, list(dict.fromkeys(study.encoder.covariates)))
    suspects = [f"{name}: {verdict.reason}." for name, verdict in verdicts.items()]
    aside = f"Left out, because they vary in one arm only: {', '.join(study.set_aside)}." * bool(
        study.set_aside
    )
    if not suspects:
        message = aside or "No covariate shows a trace of the treatment or holds the outcome."
        return Finding("post_treatment", "ok", "The traits used seem to predate the campaign", message)
    return Finding(
        "post_treatment",
        "warning",
        "A trait may have been measured after the start",
        " ".join([*suspects, aside]).strip(),
        "If one was measured after the campaign began, leave it out and run again: it hides the effect.",
        largest_gaps(study),
    )
