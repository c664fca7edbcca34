"""All checks, in the order in which they are shown."""

from surrogate_core.checks.accuracy import accuracy
from surrogate_core.checks.arm_sizes import arm_sizes
from surrogate_core.checks.balance import balance
from surrogate_core.checks.comparability import comparability
from surrogate_core.checks.context import Context
from surrogate_core.checks.offers import gravest, uneven_offers
from surrogate_core.checks.outliers import outliers
from surrogate_core.checks.overlap import overlap
from surrogate_core.checks.sample_ratio import sample_ratio
from surrogate_core.checks.signals import signals
from surrogate_core.checks.surrogacy import surrogacy
from surrogate_core.domain.arrays import Ints
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Finding
from surrogate_core.estimation.measuring import whole_sample_index
from surrogate_core.estimation.study import Study


def design_checks(
    experiment: Experiment, dominant: Ints, left_out: bool, periods: int
) -> tuple[Finding, ...]:
    sizes, split = arm_sizes(experiment), sample_ratio(experiment)
    if labels := experiment.offers:
        sizes = gravest([arm_sizes(experiment.with_offer(place)) for place in range(len(labels))], labels)
        split = split if split.flagged else uneven_offers(experiment) or split
    return sizes, split, outliers(experiment, dominant, left_out, periods)


def run_checks(study: Study, context: Context) -> tuple[Finding, ...]:
    index, units = whole_sample_index(study)
    return (
        balance(study, context),
        overlap(study),
        comparability(study, context),
        accuracy(study, index, context),
        surrogacy(study, index, units, context),
        *signals(study, index, units, context),
    )
