"""How the advice compares with the team's own rule or score, in words."""

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.rival import rival_autoc
from surrogate_core.policy.decision import Plan
from surrogate_core.policy.rival import Rival
from surrogate_core.report.formatting import percent
from surrogate_core.report.headline import amount, ranged, rival_name
from surrogate_core.report.names import TODAYS_LIST, benefit_unit

ADVICE = {"target": "the list", "treat_all": "treating everyone", "treat_none": "treating no one"}
STANDINGS = {
    "beats": "beats",
    "trails": "trails",
    "unclear": "is not shown to beat",
    "same": "is the same as",
}
CUTS = {
    "as_given": "it treats {share} of the test's customers",
    "at_limit": "it exceeds your limits, so a random part of it is treated: {share} of customers",
    "same_size": "it treats its top {share}, as many as the list; a cut of its own earned no more",
    "same_spend": "it treats its top {share}, for what the list spends; a cut of its own earned no more",
    "own_best": "it treats its top {share}, the cut that paid best on other customers",
}


def rival_sentence(plan: Plan, rival: Rival) -> str:
    verdict, lead = plan.verdict, rival.total_lead
    limited = verdict.best_guess == "treat_all" and verdict.affordable_share < 1
    advice = "treating up to the limit" if limited else ADVICE[verdict.best_guess]
    advice = advice if plan.economics.rule == "profit" else ADVICE["target"]
    advice = TODAYS_LIST if plan.on_hold else advice
    claim = f"{advice.capitalize()} {STANDINGS[rival.standing]} {rival_name(rival)}"
    if rival.standing == "same":
        return f"{claim}."
    unit = "" if plan.in_money else f" in {benefit_unit(plan.decision.experiment)}"
    keep = ", so keep to that" * (rival.standing == "trails")
    return (
        f"{claim}{keep}: the {'projected ' * bool(verdict.projection)}lead is {amount(plan, lead.estimate)}"
        f"{unit} on the test's customers ({ranged(plan, lead)})."
    )


def rival_warning(plan: Plan) -> str | None:
    """For wherever the recipients are handed over."""
    if plan.on_hold or (rival := plan.decision.rival) is None or rival.standing != "trails":
        return None
    return f"These recipients are not those of {rival_name(rival)}, which earns more. Send to its choice."


def backwards_score(analysis: Analysis, plan: Plan) -> str | None:
    if (rival := plan.decision.rival) is None or not rival.is_score or not rival_autoc(analysis).high < 0:
        return None
    return "Your score ranks worse than chance. Check that it is read from the right end."


def against_rival(
    analysis: Analysis, plan: Plan, label: str, sentence: str, notes: tuple[str, ...]
) -> tuple[str, str, tuple[str, ...]]:
    """A verdict's words, with the comparison. A rival that wins comes first."""
    if (rival := plan.decision.rival) is None:
        return label, sentence, notes
    name, claim = rival_name(rival), rival_sentence(plan, rival)
    how = CUTS[rival.cut].format(share=percent(rival.treated.mean()))
    how += "" if rival.offer is None else f". It sends the offer that serves it best, {rival.offer!r}"
    if rival.cut == "own_best" and not rival.treated.any():
        how = "it treats no one, since no cut of it paid on other customers"
    own = f"The lead over {name} is as measured, with no help from the model. Here {how}."
    if plan.on_hold:
        return label, sentence, (claim, *notes, own)
    return (
        f"{label}; {STANDINGS[rival.standing].removeprefix('is ')} {name}",
        f"{claim} Failing that: {sentence}" if rival.standing == "trails" else f"{sentence} {claim}",
        (*notes, own),
    )
