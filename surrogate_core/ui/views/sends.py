"""A campaign's sends: the running total, and each send with its files."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.domain.errors import InputError
from surrogate_core.project.auditing import Audit
from surrogate_core.project.sends import Send, running_total
from surrogate_core.report.charts.sends import sends_chart
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.formatting import bounds, counted, in_currency, number, with_interval
from surrogate_core.report.sends import cost_words, currency_of, money_sentences, record_sentence, send_status
from surrogate_core.report.tables import money_words
from surrogate_core.ui import messages
from surrogate_core.ui.fields import ask_for_date
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.state.sending import correct_day, delete_send
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views.downloads import offer_recipients, offer_send_files
from surrogate_core.ui.views.layout import show_answer

GRADE_COLOURS: dict[str, Any] = {"paid_off": "green", "lost": "red", "interim": "orange", "unclear": "blue"}


def show_sends(workspace: Workspace) -> DeltaGenerator:
    """Return the place for the latest send's files."""
    earned = running_total(workspace.sends).earned
    tone: Any = "success" if earned is None or earned.low > 0 else "warning"
    show_answer(record_sentence(workspace.sends), tone)
    files, picture = st.columns([1, 1.3], gap="medium")
    with picture:
        show_chart(sends_chart(workspace.sends))
    st.subheader("Your sends", anchor=False)
    if len(workspace.sends) > 1:
        _show_total(workspace.sends)
    for send in reversed(workspace.sends):
        with st.container(border=True, key=f"send-{send.day}", gap="xsmall"):
            _show_send(workspace, send)
    return files


def _show_total(sends: tuple[Send, ...]) -> None:
    total, currency = running_total(sends), currency_of(sends)

    def money(value: float | None) -> str:
        return "Not known" if value is None else in_currency(value, currency)

    due = min((send.ends for send in sends if send.can_be_graded), default=None)
    pending = f"The first final grade needs orders up to {due}." if due else "No send kept a holdout."
    earned = "Not known yet", pending
    if total.earned is not None:
        detail = f"By {total.graded:,} of {total.sends:,} sends; {bounds(total.earned, money)}."
        earned = money(total.earned.estimate), detail
    cost = f"After {cost_words(money(total.cost), [send.origin for send in sends])}."
    tiles = {
        "Recipients": (f"{total.recipients:,}", f"In {counted(total.sends, 'send')}."),
        "Profit promised": (
            money(total.promised),
            "Not every send has one." if total.promised is None else cost,
        ),
        "Profit earned": earned,
    }
    with st.grid(len(tiles), min_column_width=150, border=True):
        for label, (value, detail) in tiles.items():
            with st.container(gap="xxsmall"):
                st.metric(label, markdown_text(value))
                messages.caption(detail)


def _show_send(workspace: Workspace, send: Send) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{send.day}**: {counted(send.recipients, 'recipient')}, {send.held_out:,} held out")
        st.badge(send_status(send), color=GRADE_COLOURS[send.grade.grade] if send.grade else "gray")
    words = money_sentences(send)
    if send.graded_with is not None:
        words.append(f"Graded with other money: {money_words(send.graded_with, send.origin.offers)}.")
    if words:
        messages.paragraph(" ".join(words))
    with st.popover("Files and details", key=f"details-{send.day}-{workspace.revision}", type="tertiary"):
        offer_recipients(workspace, send, send.day)
        offer_send_files(workspace, send, send.day)
        _show_details(workspace, send)


def _show_details(workspace: Workspace, send: Send) -> None:
    said, grade = money_words(send.origin.economics, send.origin.offers), send.grade
    messages.bullets(
        [
            f"Chosen with {said}." if said else "No money was entered.",
            f"Later sends leave its recipients and holdout alone until {send.ends}.",
            *(grade_details(grade) if grade else ()),
        ]
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"day-{send.day}-{workspace.revision}"
        day = ask_for_date("It really went out on", None, key, "Another day drops its grade.", 200)
        moved = st.button("Correct the day", f"correct-{send.day}")
    if moved and day not in (None, send.day):
        try:
            correct_day(workspace, send, str(day))
        except InputError as error:
            messages.error(str(error))
        else:
            st.rerun()
    never = st.checkbox("It never went out, so these customers may be chosen again", key=f"never-{key}")
    if st.button("Delete this send", f"delete-{send.day}", disabled=not never, icon=":material/delete:"):
        delete_send(workspace, send)
        st.rerun()


def grade_details(grade: Audit) -> list[str]:
    span = counted(grade.periods or grade.horizon or 0, grade.period_noun)
    words = [f"The grade rests on {counted(grade.customers, 'customer')} over {span}."]
    words += [f"It leaves out {counted(grade.outliers, 'account')} that dwarf all others."] * bool(
        grade.outliers
    )
    words += [f"The orders lack {counted(grade.unmatched, 'customer')} of the list."] * bool(grade.unmatched)
    if grade.predicted_effect is not None and grade.actual_effect is not None:
        actual = with_interval(grade.actual_effect)
        words.append(f"Effect per recipient: predicted {number(grade.predicted_effect)}, actual {actual}.")
    style = partial(in_currency, currency=grade.currency) if grade.per_unit is None else number
    for each in grade.offers:
        gain = with_interval(each.gain * (1 / (grade.per_unit or 1)), "each", style)
        words.append(f"The {counted(each.targeted, 'customer')} chosen for {each.offer!r} added {gain}.")
    return [*words, *grade.caveats]
