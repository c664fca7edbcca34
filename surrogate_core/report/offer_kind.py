"""The question about the kind of offer, and what its answer means for a projection."""

from surrogate_core.domain.offer import ONGOING, RETENTION, SHORT, STOCK_UP
from surrogate_core.policy.decision import Plan
from surrogate_core.report.formatting import joined, percent
from surrogate_core.report.headline import span

QUESTION = "What kind of offer is it?"
ANSWERS = {
    None: "I don't know",
    SHORT: "It runs for a short time, and customers cannot stock up",
    STOCK_UP: "It runs for a short time, and customers can stock up",
    ONGOING: "It keeps running",
    RETENTION: "It works on retention, as onboarding or a trial does",
}
_WHOLE = {0.0: "no one", 1.0: "everyone"}


def open_question(plan: Plan) -> str | None:
    """Return the question, where an answer may shorten the wait or change the list."""
    lists = [
        f"{_WHOLE.get(each.share, f'{percent(each.share)} of customers')}{_by_offer(each.offers)} "
        f"if the offer runs for {span(plan, each.offer_periods)}"
        for each in plan.decision.advice_by_length
    ]
    unknown = plan.economics.offer_kind is None
    sooner = unknown and plan.verdict.waits
    if not (lists or sooner):
        return None
    return (
        (QUESTION if unknown else "How long does the offer run?")
        + " Answering may settle this sooner." * sooner
        + f" The best list holds {', but '.join(lists)}." * bool(lists)
    )


def projection_note(plan: Plan, from_past: bool = False) -> str:
    """Return how much is observed, and which unseen courses the range holds."""
    (periods, kind), scores = plan.economics.offer, plan.decision.dr_scores
    ends = periods < scores.horizon if periods else kind != ONGOING
    courses = {
        "a payback (sales that were only brought forward)": ends and kind not in (SHORT, RETENTION),
        "an effect that builds": kind not in (SHORT, STOCK_UP),
        "one that has not begun": kind not in (SHORT, STOCK_UP),
    }
    held = joined([name for name, possible in courses.items() if possible])
    ruled_out = joined([name.partition(" (")[0] for name, possible in courses.items() if not possible])
    allowed = f"allows for {held or 'some of the effect to last'}"
    if from_past:
        allowed = "gives less weight to any course that the past campaigns did not take"
    return (
        f"Only {scores.periods_used} of {span(plan)} are observed."
        + f" The range {allowed}."
        + f" What you said of the offer rules out {ruled_out}." * bool(ruled_out)
    )


def offer_assumed(plan: Plan) -> str:
    """Return the answer, as one of the report's assumptions."""
    periods, kind = plan.economics.offer
    answer = (
        "The kind of offer is not known." if kind is None else f'The offer, as stated: "{ANSWERS[kind]}".'
    )
    return answer + f" It is taken to run for {span(plan, periods)}." * bool(periods)


def _by_offer(shares: dict[str, float]) -> str:
    parts = [f"{percent(share)} with {label}" for label, share in shares.items() if share]
    return f" ({', '.join(parts)})" if parts else ""
