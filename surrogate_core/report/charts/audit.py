"""How an earlier decision turned out."""

from collections.abc import Callable
from functools import partial

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.project.auditing import Audit
from surrogate_core.project.measured_harm import GuardrailGrade
from surrogate_core.report.charts import drawing
from surrogate_core.report.charts.drawing import Chart
from surrogate_core.report.formatting import counted, in_currency, number, with_interval
from surrogate_core.report.names import benefit_unit, outcome_noun
from surrogate_core.report.sends import earned_sentence
from surrogate_core.report.style import SERIES

GRADES = {
    "paid_off": "The earlier decision paid off",
    "lost": "The earlier decision did harm",
    "unclear": "The data cannot tell whether the earlier decision paid off",
}


def audit_sentence(audit: Audit, experiment: Experiment) -> str:
    span = f"{audit.periods} of {counted(audit.horizon or 0, audit.period_noun)}"
    opening = GRADES.get(audit.grade, f"This is an interim reading after {span}, and no grade")
    if audit.rollout:
        rival = "leaving the same customers untreated"
    elif audit.limited:
        rival = "the best other choice without a list, within the cap or budget"
    elif experiment.offers:
        rival = "the best choice without a list"
    elif audit.share in (0, 1):
        rival = f"treating {'no one' if audit.share else 'everyone'}"
    else:
        rival = "the better of treating everyone and treating no one"
    total = audit.gain * (_heads(audit) / (audit.per_unit or 1))
    change = with_interval(total, f"against {rival}", _style(audit))
    return f"{opening}: it changed {_measure(audit, experiment)} by {change}."


def _heads(audit: Audit) -> int:
    return audit.recipients or audit.customers


def _style(audit: Audit) -> Callable[[float], str]:
    return partial(in_currency, currency=audit.currency) if audit.per_unit is None else number


def _measure(audit: Audit, experiment: Experiment) -> str:
    return "profit" if audit.per_unit is None else benefit_unit(experiment)


def audit_notes(audit: Audit, experiment: Experiment) -> tuple[str, ...]:
    span = counted(audit.periods or experiment.periods, experiment.period_noun)
    since = f" from {audit.start}" if audit.start else ""
    notes = [
        *audit.caveats,
        *[earned_sentence(audit)] * audit.rollout,
        f"The grade rests on {counted(audit.customers, 'customer')}, over {span}{since}.",
        *(_guardrail_note(audit, each) for each in audit.guardrails),
    ]
    if audit.rollout:
        notes.append("The audience is compared with its own holdout, which says nothing of other customers.")
    if audit.outliers:
        notes.append(f"It leaves out {counted(audit.outliers, 'account')} that dwarf all others.")
    if audit.unmatched:
        notes.append(f"The outcomes lack {counted(audit.unmatched, 'customer')} of the audience file.")
    if audit.predicted_effect is not None and audit.actual_effect is not None:
        notes.append(
            f"Change in {outcome_noun(experiment)} per targeted customer: "
            f"predicted {number(audit.predicted_effect)}, actual {with_interval(audit.actual_effect)}."
        )
    for each in audit.offers:
        gain = with_interval(each.gain * (1 / (audit.per_unit or 1)), "each")
        whom = f"the {counted(each.targeted, 'customer')} chosen for it"
        notes.append(f"For {whom}, {each.offer!r} changed {_measure(audit, experiment)} by {gain}.")
    return tuple(notes)


def _guardrail_note(audit: Audit, grade: GuardrailGrade) -> str:
    if grade.extra is None:
        left_out = " Their cost is left out of both the earnings and the promise." * bool(grade.cost)
        return (
            f"This data lacks the guardrail {grade.name!r}, so its extra events are not measured.{left_out}"
        )
    note = f"The extra events of {grade.name!r} number {with_interval(grade.extra, style=_whole)}"
    if grade.promised is not None:
        note += f", against a promise of {_whole(grade.promised)}"
        if grade.promised_periods not in (None, audit.periods):
            note += f" for the first {counted(grade.promised_periods or 0, audit.period_noun)}"
        if grade.limit is not None:
            note += f" and a limit of {_whole(grade.limit)}"
    charged = f" Each is charged at {in_currency(grade.cost, audit.currency)}." if grade.cost else ""
    return f"{note}.{charged}"


def _whole(events: float) -> str:
    return f"{round(events):,}"


def audit_chart(audit: Audit, experiment: Experiment) -> Chart:
    gains = {"Against treating no one": audit.over_none}
    if audit.over_all is not None:
        rival = "the best offer for all" if experiment.offers else "treating everyone"
        gains[f"Against {'treating up to the limit' if audit.limited else rival}"] = audit.over_all
    looks = [SERIES[0]] * len(gains)
    return drawing.gains_chart(
        "The earlier decision, graded",
        audit_sentence(audit, experiment),
        {name: gain * (1 / (audit.per_unit or 1)) for name, gain in gains.items()},
        looks,
        f"Change in {_measure(audit, experiment)}",
        _heads(audit),
        _style(audit),
    )
