"""All checks, in the order in which they are shown."""

from surrogate_core.checks.accuracy import accuracy
from surrogate_core.checks.balance import arm_sizes, balance
from surrogate_core.checks.comparability import comparability
from surrogate_core.checks.overlap import overlap
from surrogate_core.checks.post_treatment import post_treatment
from surrogate_core.checks.surrogacy import surrogacy
from surrogate_core.domain.finding import Finding
from surrogate_core.estimation.imputation.blend import usual_t0
from surrogate_core.estimation.measuring import whole_sample_index
from surrogate_core.estimation.study import Study


def run_checks(
    study: Study, t0: int, t0_was_chosen: bool, chance_recorded: bool, seed: int
) -> tuple[Finding, ...]:
    index, units = whole_sample_index(study, seed)
    # A chosen T0 moves late where surrogacy fails early, which must not hide the failure.
    tested = tuple(sorted({t0, min(t0, usual_t0(study.panel.horizon))})) if t0_was_chosen else (t0,)
    return (
        arm_sizes(study),
        balance(study, chance_recorded),
        overlap(study),
        post_treatment(study),
        comparability(study),
        accuracy(study, index, t0, seed),
        surrogacy(study, index, units, tested),
    )
