"""Carry a plan's horizon, outcome and money into the analysis of its test."""

from dataclasses import replace
from typing import TYPE_CHECKING

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.report.formatting import counted
from surrogate_core.ui.state.same_test import has_groups, same_draw
from surrogate_core.ui.state.uploads import Attempt, Upload

if TYPE_CHECKING:
    from surrogate_core.planning.experiment_plan import ExperimentPlan
    from surrogate_core.project.description import Description


def is_test_of(plan: "ExperimentPlan", experiment: Experiment) -> bool:
    groups = plan.groups()
    treated = groups["treatment"].to_numpy(dtype=bool)
    if plan.base.today is not None:
        return has_groups(experiment, groups["customer_id"].to_numpy(), treated)
    # New customers take the list's rows in order, and their ids are filled in later.
    count = min(len(treated), len(experiment))
    return same_draw(experiment.treated[:count], treated[:count])


def as_planned(upload: Upload, plan: "ExperimentPlan", said: "Description") -> Upload:
    """Return the upload with what the plan settled. The answers about these files stay."""
    choices, planned = upload.choices, plan.base.choices.order_rules
    if upload.orders is not None:
        kept = {name: getattr(planned, name) for name in ("measure", "audience", "period_length")}
        choices = replace(
            choices, order_rules=replace(choices.order_rules, **kept, horizon=plan.base.horizon)
        )
    settings = replace(said.settings, horizon=plan.base.horizon, t0="auto")
    described = replace(
        said, files=upload.files, choices=choices, settings=settings, economics=plan.economics
    )
    return replace(upload, choices=choices, described=described)


def with_plan_notice(attempt: Attempt, plan: "ExperimentPlan") -> Attempt:
    span = counted(plan.base.horizon, plan.base.past.period_noun)
    notice = f"This is the test that you planned, so it takes the plan's money and its horizon of {span}."
    return replace(attempt, notices=(*attempt.notices, notice))
