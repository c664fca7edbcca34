"""Ask about a file that can be read in more than one way."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import ENCODINGS, Choices
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.policy.economics import PERIODS_A_YEAR
from surrogate_core.project.questions import MOST_CHOICES, OpenQuestion
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import joined
from surrogate_core.report.questions import consequences, have_totals
from surrogate_core.ui import messages
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Workspace

Answer = str | list[str]
ANSWERS: dict[str, dict[Any, str]] = {
    "encoding": ENCODINGS,
    "decimal": {"point": "A point, as in 19.99", "comma": "A comma, as in 19,99"},
    "date-order": {
        "day-first": "Day first: 01/05 is 1 May",
        "month-first": "Month first: 01/05 is 5 January",
    },
    "rising-periods": {"running-totals": "The total so far", "own-values": "Only that period's own value"},
    "blank-periods": {
        "zero": "Every blank means no purchases",
        "zero-between": "Only blanks before a filled period mean no purchases",
        "unobserved": "A blank has not been observed, and ends the customer's record",
    },
    "amount-per": {"line": "Each line's own amount", "order": "The order's total"},
    "history-units": {"same": "The same units: use it", "other": "Other units: leave it out"},
    "start-from": {"list": "The list's dates", "given": "The one start that I entered"},
    "one-order-per": {
        "id": "All rows with one id",
        "time": "A customer's rows at one time",
        "row": "Each row",
    },
    "tax-and-shipping": {"included": "Included in the amount", "separate": "Not to be taken off"},
    "amount-unit": {"whole": "Whole units", "cents": "Cents"},
    "price-unit": {"whole": "Whole units", "cents": "Cents"},
    "price-per": {"bill": "That of a whole bill", "month": "That of a month"},
    "overlaps": {"add": "They add up", "replace": "The later one replaces the earlier"},
    "subscription-end": {"none": "None: these are no subscriptions"},
    "subscription-price": {"none": "None: count paid months"},
    "unlisted-customers": {"leave-out": "Leave them out", "score": "Score them without it"},
    "in-money": {False: "A count, such as purchases", True: "Money"},
    "lower-is-better": {
        True: "Less of it",
        "yes": "Less is better",
        False: "More of it",
        "no": "More is better",
    },
    "current-rule-order": {"highest-first": "The highest first", "lowest-first": "The lowest first"},
    "cluster-column": {"none": "No: single customers were drawn"},
    "measure": {"orders": "Orders", "revenue": "Revenue"},
    "period-length": {"day": "Day", "week": "Week", "month": "Month"},
    "period-unit": {unit: unit.capitalize() for unit in PERIODS_A_YEAR},
    "refunded-orders": {"exclude": "Left out", "count": "Counted"},
    "audience": {"new": "New customers", "existing": "Existing customers"},
}
_STATUS_WORDS = {"paid": "Yes, they were paid", "unpaid": "No", "refunded": "They were paid, and refunded"}


def start_asking(
    workspace: Workspace,
    work: Work,
    label: str,
    choices: Choices,
    start: Callable[[Choices], None],
    disabled: bool = False,
) -> None:
    """A button for a job that reads a file. A question about the file is asked, and the job started again."""
    answered = f"answers-{work.name}"

    def start_with(these: Choices) -> None:
        st.session_state[answered] = these
        start(these)

    start_button(label, lambda: start_with(choices), key=work.name.lower(), disabled=disabled)
    ending = workspace.jobs.endings.get(work)
    if ending is None or ending.question is None or disabled:
        show_endings(workspace.jobs, work)
    elif answer := ask(ending.question, f"{work.name}-{ending.question.option}"):
        start_with(st.session_state.get(answered, choices).answer(ending.question, answer))
        st.rerun()


def ask(question: AmbiguityError, key: str, own_words: dict[str, str] | None = None) -> Answer | None:
    """The answer, on the run in which it is confirmed."""
    return ask_all([OpenQuestion(question)], key, own_words).get(0)


def ask_all(
    questions: Sequence[OpenQuestion], key: str, own_words: dict[str, str] | None = None
) -> dict[int, Answer]:
    """The answers by each question's place, on the run in which they are confirmed."""
    answers: dict[int, Answer] = {}
    several, as_assumed = len(questions) > 1, True
    with st.container(border=True, key=f"questions-{key}"):
        title = "Questions about your files" if several else "One question about your file"
        st.subheader(title, anchor=False, icon=":material/help:")
        if several and have_totals(questions):
            st.caption(
                "Each answer's totals assume the first workable answer to the other questions. "
                "Leave a question open to see it again with totals that follow your answers."
            )
        for place, question in enumerate(questions):
            if not question.applies(answers):
                continue
            undecided = [str(each.place + 1) for each in question.conditions if each.place not in answers]
            if several:
                depends = f" (it may not come up, depending on question {joined(undecided)})"
                st.markdown(f"**Question {place + 1}**{depends * bool(undecided)}")
            # Totals that rest on another answer than the one given would mislead.
            shown = question if as_assumed else replace(question, previews=())
            if (answer := _answer_field(shown, f"answer-{place}-{key}", own_words or {})) and not undecided:
                answers[place] = answer
                as_assumed &= answer == question.assumed or question.asked.option == "encoding"
        confirmed = st.button("Continue", f"continue-{key}", type="primary", disabled=not answers)
    return answers if confirmed else {}


def _answer_field(question: OpenQuestion, key: str, own_words: dict[str, str]) -> Answer | None:
    asked, (each, shared) = question.asked, consequences(question)
    wording = {
        **{choice: choice for choice in asked.choices},
        **ANSWERS.get(asked.option, {}),
        f"{asked.column}=before": "It was known before the start: adjust for it",
        f"{asked.column}=after": "It was measured after the start: leave it out",
        **dict(zip(asked.choices, asked.words, strict=False)),
        **own_words,
    }
    if asked.option == "status-means":
        wording = {choice: _STATUS_WORDS[choice.rpartition("=")[2]] for choice in asked.choices}
    messages.paragraph(asked.message)
    answer: Answer | None
    if asked.option == "treated":
        answer = st.multiselect("Your answer", asked.choices, asked.choices, key=key)
        messages.bullets(f"{choice} alone: {sentence}" for choice, sentence in each.items())
    elif len(asked.choices) > MOST_CHOICES:
        answer = st.selectbox("Your answer", asked.choices, None, wording.__getitem__, key)
    else:
        answer = st.radio(
            "Your answer",
            asked.choices,
            None,
            lambda choice: markdown_text(wording[choice]),
            key,
            captions=[markdown_text(each.get(choice, "")) for choice in asked.choices] if each else None,
            label_visibility="collapsed",
        )
    if shared:
        messages.caption(shared)
    return answer
