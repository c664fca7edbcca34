"""Ask about a file that can be read in more than one way."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import AmbiguityError, Question
from surrogate_core.policy.economics import PERIODS_A_YEAR
from surrogate_core.ui import messages
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.workspace import Workspace

ANSWERS: dict[str, dict[Any, str]] = {
    "decimal": {"point": "A point, as in 19.99", "comma": "A comma, as in 19,99"},
    "date-order": {
        "day-first": "Day first: 01/05 is 1 May",
        "month-first": "Month first: 01/05 is 5 January",
    },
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


def ask(
    question: AmbiguityError, key: str, own_words: dict[str, str] | None = None
) -> str | list[str] | None:
    """The answer, on the run in which it is confirmed."""
    wording = ANSWERS.get(question.option, {}) | {
        f"{question.column}=before": "It was known before the start: adjust for it",
        f"{question.column}=after": "It was measured after the start: leave it out",
    }
    if isinstance(question, Question):
        wording |= {reply.choice: reply.words for reply in question.replies}
    wording |= own_words or {}
    with st.container(border=True):
        st.subheader("One question about your file", anchor=False, icon=":material/help:")
        messages.paragraph(question.message)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            answer: str | list[str] | None
            if question.option == "treated":
                answer = st.multiselect(
                    "Your answer", question.choices, question.choices, key=f"answer-{key}"
                )
            else:
                answer = st.selectbox(
                    "Your answer",
                    question.choices,
                    None,
                    format_func=lambda choice: wording.get(choice, choice),
                    key=f"answer-{key}",
                )
            confirmed = st.button("Continue", f"continue-{key}", type="primary", disabled=not answer)
    return answer if confirmed else None
