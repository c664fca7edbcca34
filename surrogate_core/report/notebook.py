"""Results as a notebook shows them: the answer, its figures, and the notes. No model is fitted for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jinja2 import Template

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.errors import SurrogateError
from surrogate_core.planning.experiment_plan import ExperimentPlan
from surrogate_core.policy.decision import Decision, Plan
from surrogate_core.project.model import Scoring
from surrogate_core.project.project import Project
from surrogate_core.report.answer import answer
from surrogate_core.report.assumptions import money_assumed
from surrogate_core.report.charts import toc_chart
from surrogate_core.report.exclusions import audience_notes
from surrogate_core.report.flags import flagged_sentences
from surrogate_core.report.formatting import counted
from surrogate_core.report.headline import Figure, average_effect, figures
from surrogate_core.report.names import method_name
from surrogate_core.report.planning import plan_figures, plan_sentence, plan_warnings
from surrogate_core.report.scoring import drift_sentences, scoring_sentences
from surrogate_core.report.season import season_note

_CARD = Template(
    """<div style="max-width: 48em">
<p><strong>{{ answer }}</strong></p>
{% for note in cautions %}<p>{{ note }}</p>{% endfor %}
{% if figures %}<table>{% for each in figures %}<tr>
<th style="text-align: left">{{ each.label }}</th><td style="padding: 0 1em">{{ each.value }}</td>
<td style="text-align: left">{{ each.detail }}</td></tr>{% endfor %}</table>{% endif %}
{% for note in notes if note %}<p>{{ note }}</p>{% endfor %}
{% for title, folded in [("Why", reasons), ("How the data was read", reading)] if folded %}
<details><summary>{{ title }}</summary>{% for note in folded %}<p>{{ note }}</p>{% endfor %}</details>
{% endfor %}
</div>""",
    autoescape=True,
)


@dataclass(frozen=True)
class _Card:
    answer: str
    figures: Sequence[Figure] = ()
    notes: Sequence[str | None] = ()
    reading: Sequence[str] = ()
    cautions: Sequence[str] = ()
    reasons: Sequence[str] = ()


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
            return _of_plan(analysis, analysis.plan(result.economics, method))
        case Plan():
            return _of_plan(result.decision.source[0], result)
        case Project(analysis=Analysis()):
            card = _of_plan(result.finished_analysis(), result.plan)
            notes = [*card.notes, *audience_notes(result)]
            return replace(card, notes=notes, reading=result.campaign.notes)
        case Scoring():
            first, *others = scoring_sentences(result)
            return _Card(first, (), [*others, *drift_sentences(result)], result.notes)
        case ExperimentPlan():
            return _Card(
                plan_sentence(result), plan_figures(result), plan_warnings(result), result.base.notes
            )
    return None


def _of_analysis(analysis: Analysis) -> _Card:
    flags = flagged_sentences(analysis.findings, analysis.failures)
    if (effect := average_effect(analysis)) is None:
        return _Card(f"No advice. {analysis.withheld}", (), flags, analysis.notes)
    test, seen = analysis.experiment, analysis.dr_scores.periods_used
    basis = (
        f"This rests on {counted(len(test), 'customer')}, observed for {seen} of "
        f"{counted(analysis.horizon, test.period_noun)}. Method: {method_name(analysis.methods[0])}."
    )
    advice = "For the advice in money, call .plan(sc.Economics(...))."
    notes = [toc_chart(analysis).sentence, basis, *flags, advice]
    return _Card(effect, (), notes, analysis.notes)


def _of_plan(analysis: Analysis, plan: Plan) -> _Card:
    said = answer(analysis, plan, plan.decision.source[1])
    season = None if analysis.withheld else season_note(plan.basis, plan.economics)
    notes = [money_assumed(plan), season, *flagged_sentences(analysis.findings, analysis.failures)]
    return _Card(said.sentence, figures(plan), notes, analysis.notes, said.cautions, said.reasons)
