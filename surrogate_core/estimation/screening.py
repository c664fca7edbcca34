"""Keep the plainest results of a campaign out of the covariates, also where no reader has judged them."""

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.design.traces import gives_away_arm, varies_in_one_arm


def one_arm_covariates(experiment: Experiment) -> tuple[str, ...]:
    """Columns such as "opened the e-mail", constant in one arm. Adjusting for them would bias the effect."""
    covariates, treated = experiment.covariates, experiment.treated
    for name in covariates.columns:
        if gives_away_arm(covariates[name], treated):
            raise InputError(
                f"{experiment.source}: the column {name!r} gives away each customer's arm. If it was "
                "recorded after assignment, leave it out of the covariates. If it decided the assignment, "
                "the test was not randomized, and its effect cannot be estimated."
            )
    return tuple(name for name in covariates.columns if varies_in_one_arm(covariates[name], treated))
