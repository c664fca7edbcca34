"""The verdict in plain words."""

from dataclasses import dataclass

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.verdict import Projection, Verdict
from surrogate_core.report.formatting import THOUSAND, counted, money, number, per_thousand, percent
from surrogate_core.report.names import VERDICT_NAMES, benefit_unit, method_name


@dataclass(frozen=True)
class VerdictText:
    label: str
    """Two or three words, for a badge."""
    sentence: str
    notes: tuple[str, ...]
    """What must be shown with the sentence."""


def describe_verdict(analysis: Analysis, economics: Economics, method: Method | None = None) -> VerdictText:
    verdict, notes = analysis.verdict(economics, method), []
    if verdict.withheld is not None:
        advice = next(finding.advice for finding in analysis.findings if finding.withholds)
        return VerdictText(verdict_label(verdict), verdict_sentence(verdict), (advice,))
    if analysis.outliers is not None:
        left_out = counted(len(analysis.outliers.ids), "account")
        notes.append(
            f"This is for {len(analysis.experiment):,} customers, without {left_out} far larger "
            "than all others."
        )
    asked, used = analysis.settings.methods[0], analysis.result(method).method
    if used == analysis.methods[0] != asked:
        reason = next(failure.reason for failure in analysis.failures if failure.method == asked)
        notes.append(f'"{method_name(asked)}" failed, so "{method_name(used)}" gives this verdict. {reason}')
    if 0 < verdict.affordable_share < 1:
        notes.append(
            f"The cap or budget allows {percent(verdict.affordable_share)} of the test's customers, so a "
            "random group of that size takes the place of treating everyone."
        )
    if (projection := verdict.projection) is not None:
        notes.append(
            f"Only {analysis.dr_scores.periods_used} of {analysis.horizon} periods are observed. "
            f"{projected_range(projection)} The estimate assumes an effect halfway between the two, and its "
            "interval spans both. Neither counts what a treatment that keeps acting would add."
        )
        notes += filter(None, [reversal(analysis, verdict)])
    if economics.rule == "positive-effect" and verdict.verdict in ("treat_all", "treat_none"):
        notes.append(
            f"The audience does not follow this verdict: under the paper's rule it holds the "
            f"{percent(verdict.list_share)} of customers with an effect above zero, whatever they cost."
        )
    return VerdictText(verdict_label(verdict), verdict_sentence(verdict), tuple(notes))


def verdict_label(verdict: Verdict) -> str:
    if verdict.withheld is not None:
        return "No verdict"
    limited = verdict.verdict == "treat_all" and verdict.affordable_share < 1
    label = "Treat up to the limit" if limited else VERDICT_NAMES[verdict.verdict]
    return label if verdict.projection is None else f"{label} (projected)"


def verdict_sentence(verdict: Verdict) -> str:
    if verdict.withheld is not None:
        return f"No verdict. {verdict.withheld}"
    if not verdict.affordable_share:
        return "Treat no one: the cap or budget leaves no room for treatment."
    action, gain = _action(verdict), per_thousand(verdict.gain, f"over {_alternative(verdict)}")
    if verdict.verdict != "inconclusive":
        limited = verdict.verdict == "treat_all" and verdict.affordable_share < 1
        subject = "a random group of that size" if limited else "this"
        sentence = f"{action}: {subject} adds a profit of {gain}."
    else:
        sentence = (
            f"the data cannot tell, but the best guess is to {action}, which may add a profit of {gain}; "
            f"{_what_would_settle(verdict)}."
        )
    return sentence[0].upper() + sentence[1:] if verdict.projection is None else f"Projected: {sentence}"


def everyone(verdict: Verdict) -> str:
    """Whom the uniform policy treats."""
    if verdict.affordable_share == 1:
        return "everyone"
    return f"a random {percent(verdict.affordable_share)}"


def projected_range(projection: Projection) -> str:
    stops, holds = (
        money(end.estimate * THOUSAND) for end in (projection.if_effect_stops, projection.if_index_holds)
    )
    return (
        f"The gain per 1,000 customers is {stops} if the effect stops now, and {holds} if the index "
        "(the forecast from past customers) is right."
    )


def reversal(analysis: Analysis, verdict: Verdict) -> str | None:
    """The unseen later effect that would reverse the decision."""
    if verdict.projection is None or (effect := verdict.projection.reversing_effect) is None:
        return None
    whom = "the list" if verdict.best_guess == "target" else "everyone"
    amount = f"{number(abs(effect))} in {benefit_unit(analysis.experiment)} per treated customer"
    later = f"after period {analysis.dr_scores.periods_used}"
    if effect < 0:
        return f"Treating {whom} would turn into a loss if the campaign took back more than {amount} {later}."
    return f"Treating {whom} pays only if the campaign adds more than {amount} {later}."


def _action(verdict: Verdict) -> str:
    if verdict.best_guess == "target":
        return f"target the model's list ({percent(verdict.list_share)} of customers)"
    if verdict.best_guess == "treat_none":
        return "treat no one"
    if verdict.affordable_share == 1:
        return "treat everyone"
    return f"treat as many customers as the cap or budget allows ({percent(verdict.affordable_share)})"


def _alternative(verdict: Verdict) -> str:
    if verdict.best_guess == "target":
        return f"treating {everyone(verdict)} or no one, whichever is better"
    return "treating no one" if verdict.best_guess == "treat_all" else f"treating {everyone(verdict)}"


def _what_would_settle(verdict: Verdict) -> str:
    if verdict.customers_needed is not None:
        return f"a test of about {verdict.customers_needed:,} customers would probably settle it"
    if verdict.projection is not None:
        return "a larger test alone would not settle it, so wait for more periods"
    return "the measured difference is too small for a test of practical size to settle"
