"""The totals of a reading in words, and what each answer to an open question would give."""

from collections.abc import Sequence

from surrogate_core.project.overview import Overview
from surrogate_core.project.questions import OpenQuestion, Preview
from surrogate_core.report.formatting import counted, in_currency, number


def outcome_words(overview: Overview) -> str:
    return overview.outcome_name or ("revenue" if overview.in_money else "purchases")


def total_text(overview: Overview) -> str:
    if overview.in_money:
        return in_currency(overview.total, overview.currency)
    return f"{overview.total:,.0f}" if overview.total.is_integer() else number(overview.total)


def total_label(overview: Overview) -> str:
    """Such as: Total purchases over 12 weeks."""
    timed = overview.periods > 1 or overview.period_length
    span = f" over {counted(overview.periods, overview.period_length or 'period')}" if timed else ""
    return f"Total {outcome_words(overview)}{span}"


def totals_sentence(overview: Overview) -> str:
    """Such as: 2,000 customers, with a mean order of $39.60. Total purchases over 12 weeks: 4,812. ..."""
    order = overview.mean_order
    mean = f", with a mean order of {in_currency(order, overview.currency)}" if order else ""
    gap = (
        in_currency(abs(overview.gap), overview.currency) if overview.in_money else number(abs(overview.gap))
    )
    return (
        f"{counted(overview.customers, 'customer')}{mean}. {total_label(overview)}: "
        f"{total_text(overview)}. The treated had {gap} {'less' if overview.gap < 0 else 'more'} "
        "per customer than the controls."
    )


def consequences(question: OpenQuestion) -> tuple[dict[str, str], str | None]:
    """A sentence for each choice that was tried; or, where all lead to the same, one for them all."""
    if question.asked.option == "encoding":
        # It changes words, which the question shows, and no figure.
        return {}, None
    sentences = dict(zip(question.asked.choices, map(_consequence, question.previews), strict=False))
    if len(sentences) > 1 and len(same := {*sentences.values()}) == 1:
        return {}, f"With any of these answers: {shared}" if (shared := same.pop()) else None
    return {choice: sentence for choice, sentence in sentences.items() if sentence}, None


def have_totals(questions: Sequence[OpenQuestion]) -> bool:
    return any(preview.overview for question in questions for preview in question.previews)


def _consequence(preview: Preview) -> str:
    if preview.overview is not None:
        return totals_sentence(preview.overview)
    return f"The files cannot be read this way. {preview.problem}" if preview.problem else ""
