"""Results as a notebook shows them: the answer, its figures, and the notes. No model is fitted for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Template

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.errors import SurrogateError
from surrogate_core.domain.settings import Method
from surrogate_core.planning.experiment_plan import ExperimentPlan
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.project.model import Scoring
from surrogate_core.project.project import Project
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.charts import toc_chart
from surrogate_core.report.exclusions import audience_notes
from surrogate_core.report.formatting import counted
from surrogate_core.report.headline import Figure, average_effect, figures
from surrogate_core.report.names import LEVEL_NAMES, method_name
from surrogate_core.report.planning import plan_figures, plan_sentence, plan_warnings
from surrogate_core.report.scoring import drift_sentences, scoring_sentences
from surrogate_core.report.season import season_note
from surrogate_core.report.verdict import describe_plan

_CARD = Template(
    """<div style="max-width: 48em">
<p><strong>{{ answer }}</strong></p>
{% if figures %}<table>{% for each in figures %}<tr>
<th style="text-align: left">{{ each.label }}</th><td style="padding: 0 1em">{{ each.value }}</td>
<td style="text-align: left">{{ each.detail }}</td></tr>{% endfor %}</table>{% endif %}
{% for note in notes if note %}<p>{{ note }}</p>{% endfor %}
{% if reading %}<details><summary>How the data was read</summary>
{% for note in reading %}<p>{{ note }}</p>{% endfor %}</details>{% endif %}
</div>""",
    autoescape=True,
)


@dataclass(frozen=True)
class _Card:
    answer: str
    figures: Sequence[Figure] = ()
    notes: Sequence[str | None] = ()
    reading: Sequence[str] = ()


def result_html(result: object) -> str | None:
    """Return a result's HTML; None where its plain `repr` says all that there is."""
    try:
        card = _card(result)
    except SurrogateError as error:
        card = _Card(str(error), notes=[repr(result)])
    # Notebooks read the text between two dollar signs as a formula, unless an element parts them.
    return None if card is None else _CARD.render(vars(card)).replace("$", "<span>$</span>")


def _card(result: object) -> _Card | None:
    match result:
        case Analysis():
            return _of_analysis(result)
        case Decision():
            analysis, method = result.source
            return _of_plan(analysis, analysis.plan(result.economics, method), method)
        case Plan():
            analysis, method = result.decision.source
            return _of_plan(analysis, result, method)
        case Project(analysis=Analysis()):
            card = _of_plan(result.finished_analysis(), result.plan, None)
            notes = [*card.notes, *audience_notes(result)]
            return _Card(card.answer, card.figures, notes, result.campaign.notes)
        case Scoring():
            first, *others = scoring_sentences(result)
            return _Card(first, (), [*others, *drift_sentences(result)], result.notes)
        case ExperimentPlan():
            return _Card(
                plan_sentence(result), plan_figures(result), plan_warnings(result), result.base.notes
            )
    return None


def _of_analysis(analysis: Analysis) -> _Card:
    if (answer := average_effect(analysis)) is None:
        return _Card(f"No verdict. {analysis.withheld}", (), _warnings(analysis), analysis.notes)
    test, seen = analysis.experiment, analysis.dr_scores.periods_used
    basis = (
        f"This rests on {counted(len(test), 'customer')}, observed for {seen} of "
        f"{counted(analysis.horizon, test.period_noun)}. Method: {method_name(analysis.methods[0])}."
    )
    advice = "For the advice in money, call .plan(sc.Economics(...))."
    notes = [toc_chart(analysis).sentence, basis, *_warnings(analysis), advice]
    return _Card(answer, (), notes, analysis.notes)


def _of_plan(analysis: Analysis, plan: Plan, method: Method | None) -> _Card:
    text = describe_plan(analysis, plan, method)
    season = None if analysis.withheld else season_note(plan.basis, plan.economics)
    notes = [*text.notes, money_assumed(plan), season, *_warnings(analysis)]
    return _Card(text.sentence, figures(plan), notes, analysis.notes)


def _warnings(analysis: Analysis) -> list[str]:
    return [
        f"{LEVEL_NAMES[each.level]}: {each.title}. {each.message} {each.advice}"
        for each in analysis.findings
        if each.flagged and not each.withholds
    ] + [f"No result for {method_name(each.method)}: {each.reason}" for each in analysis.failures]
