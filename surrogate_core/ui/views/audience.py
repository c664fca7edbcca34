"""Whom to choose from, and the list that the results give."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import is_on_hold
from surrogate_core.project.formats.origin import FILE_NAME as RECORD_NAME
from surrogate_core.project.formats.origin import read_origin
from surrogate_core.project.origin import drawn_rows, sent_rows
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.answer import answer
from surrogate_core.report.charts.sends import recipients_chart
from surrogate_core.report.exclusions import left_out_sentences, not_for_sending
from surrogate_core.report.names import TERMS
from surrogate_core.report.rival import rival_warning
from surrogate_core.report.sends import ready_sentence
from surrogate_core.ui import messages
from surrogate_core.ui.fields import ask_for_date
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.loading.sources import template_button
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.screening import screened
from surrogate_core.ui.state.sending import terms_of
from surrogate_core.ui.state.side_files import start_scoring
from surrogate_core.ui.state.workspace import Results, Whom, Workspace
from surrogate_core.ui.views import delivery
from surrogate_core.ui.views.downloads import ALL_SCORES, ITS_RECORD, NOT_FOR_THE_CRM, download
from surrogate_core.ui.views.layout import fold, show_answer
from surrogate_core.ui.views.recording import can_be_sent, record_button, show_top
from surrogate_core.ui.views.verdict import show_doubts, show_headline
from surrogate_core.ui.views.waiting import choose_to_decide

MOST_HELD_OUT, MOST_EXPLORED = 50, 20
NEWER = "A newer export"


def choose_whom(workspace: Workspace, results: Results) -> bool:
    """Return whether the list is that of the results, and not one from a newer export."""
    upload = results.dataset.upload
    has_log = upload is not None and upload.orders is not None
    log_offered = has_log or results.whom is Whom.ORDER_LOG or any(each.whole_log for each in results.lists)
    of_subscribers = results.analysis.experiment.subscribers is not None
    sources = {whom.value: whom for whom in Whom if log_offered or whom is not Whom.ORDER_LOG}
    labels = {Whom.ORDER_LOG.value: "Today's subscribers in the export"} if of_subscribers else {}
    # Each send that is recorded begins the choice anew.
    memory = f"newer-{workspace.id}-{len(workspace.sends)}"
    newer = st.session_state.get(memory, bool(workspace.sends or workspace.preview))
    chosen = st.segmented_control(
        "Choose the recipients from",
        [*sources, NEWER],
        default=NEWER if newer else results.whom.value,
        required=True,
        format_func=lambda name: labels.get(name, name),
        key=f"whom-{workspace.revision}",
        help=f"{NEWER} is for regular sends: it has its own budget, and leaves out those in earlier sends.",
    )
    st.session_state[memory] = chosen == NEWER
    if chosen == NEWER:
        return False
    results.whom = sources[chosen]
    _choose_list(workspace, results)
    files, listed = workspace.description.files, results.chosen_list
    named = (listed.source if listed else files.score) if results.whom is Whom.FILE else None
    workspace.edit(files=replace(files, score=named, score_all=results.whom is Whom.ORDER_LOG))
    if results.whom is Whom.TEST:
        return True
    if results.whom is Whom.ORDER_LOG:
        st.caption("Their traits are worked out from the export, in the same way as for the test.")
        if results.chosen_list is None:
            _score_button(workspace, results, None, ready=has_log)
    else:
        file = ask_for_table("Customers to score", "file-customers")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "An export of subscriptions. Its current subscribers are scored."
                if of_subscribers
                else "An id and any traits of the group list; the rest comes from the order log."
                if has_log
                else "An id and the same traits as the test, matched by column name.",
                width="content",
            )
            template_button("subscriptions" if of_subscribers else "customers")
        _score_button(workspace, results, file, ready=file is not None)
    if (scored := results.chosen_list) is not None:
        messages.bullets([f"The list is chosen from the customers of {scored.source}.", *scored.notes])
    return True


def _choose_list(workspace: Workspace, results: Results) -> None:
    lists = {each.source: each for each in results.offered_lists}
    if len(lists) > 1:
        names = sorted(lists)
        place = names.index([*lists][-1])
        results.use(
            lists[st.selectbox("Scored list", names, place, key=f"list-{workspace.revision}", width=420)]
        )


def choose_holdout(workspace: Workspace) -> None:
    _slide_share(workspace, "holdout", "Keep a random holdout", MOST_HELD_OUT)
    st.caption("A holdout gets nothing, so that you can measure what the send earns.")


def choose_draws(workspace: Workspace, usual_key: str) -> None:
    with st.expander("More about the random draw"):
        _slide_share(workspace, "explore", TERMS["explore"].label, MOST_EXPLORED)
        if workspace.description.holdout:
            typed = st.text_input(
                "Holdout key",
                workspace.description.holdout_key or "",
                key=f"holdout-key-{workspace.revision}",
                placeholder=usual_key,
                help="Runs with the same key hold out the same customers. Each test has its own.",
                width=420,
            )
            workspace.edit(holdout_key=typed.strip() or None)
    if share := workspace.description.explore:
        st.caption(f"A random {share:.0%} of those outside the list are sent the offer too.")


def _slide_share(workspace: Workspace, name: str, label: str, most: int) -> None:
    shown, key = round(100 * getattr(workspace.description, name)), f"{name}-{workspace.revision}"
    chosen = st.slider(label, 0, max(most, shown), shown, 1, "%d%%", key, TERMS[name].help, width=420)
    if chosen != shown:
        workspace.edit(**{name: chosen / 100})


def show_list(workspace: Workspace, results: Results, opening: DeltaGenerator) -> DeltaGenerator:
    """Show the results' list, with its answer in `opening`. Return the place beside its button."""
    cautions, (steps, picture) = st.container(), st.columns([1, 1.3], gap="medium")
    with steps:
        choose_holdout(workspace)
        with st.expander(delivery.TITLE, key="audience-delivery"):
            delivery.ask_for_opt_outs(workspace)
            delivery.choose_delivery(workspace)
    choose_draws(workspace, as_project(workspace, results).key)
    project, problem = as_project(workspace, results), None
    try:
        project = screened(workspace, project)
        project.exclusions.check()
    except InputError as error:
        problem = error.message
    with cautions:
        show_doubts(project)
        if facts := delivery.delivery_facts(workspace, workspace.description.delivery):
            messages.caption(" ".join(facts))
        if problem:
            messages.error(problem)
    if problem or not (results.whom is Whom.TEST or results.chosen_list):
        with opening:
            todo = "mend the problem below" if problem else "score these customers first"
            show_answer(f"Nothing is ready to send: {todo}.", "warning" if problem else "info")
        return steps
    table, plan = project.audience(), project.plan
    with opening:
        _show_readiness(workspace, project, table)
    with steps:
        _offer_to_record(workspace, project, table)
    with picture, st.container():
        show_chart(recipients_chart(plan))
        messages.bullets([*left_out_sentences(project.left_out), *project.exclusions.notes])

    def show_details() -> None:
        show_headline(project, workspace)
        if not is_on_hold(table):
            show_top(table)

    fold("The money, and the top of the list", show_details)
    return steps


def _show_readiness(workspace: Workspace, project: Project, table: pd.DataFrame) -> None:
    plan, sent = project.plan, bool(sent_rows(table).any())
    advice, ready = answer(project.finished_analysis(), plan), sent and not not_for_sending(project.origin)
    tone: Any = "success" if advice.firm and ready else "warning" if sent or not advice.firm else "info"
    show_answer(ready_sentence(table), tone, "draft" if workspace.sends else "verdict")
    messages.bullets([*[f"The advice: {advice.sentence}"] * (tone != "success"), *advice.cautions])
    if warning := rival_warning(plan):
        messages.warning(warning)
    if plan.verdict.waits:
        choose_to_decide(workspace)


def _offer_to_record(workspace: Workspace, project: Project, table: pd.DataFrame) -> None:
    """A list that could be sent is downloaded only once it is on record."""
    if not can_be_sent(table):
        if not is_on_hold(table):
            _download_scores(table)
        return
    origin = read_origin(table.attrs["origin"])
    same = (send for send in reversed(workspace.sends) if send.origin.fingerprint == origin.fingerprint)
    if (send := next(same, None)) is not None:
        messages.note(f"These recipients are on record as the send of {send.day}. Its files are above.")
        return
    usual = "the day after the orders end" if origin.made else "today"
    day = ask_for_date(
        "Day of the send", None, f"audience-day-{workspace.revision}", f"By default, {usual}.", 200
    )
    model = workspace.results.model if workspace.results else None
    try:
        send = Send.of(table, day, model.file.data if model else None, _traits(project, table))
    except InputError as error:
        messages.error(str(error))
        return
    if record_button(workspace, send, terms_of(project)):
        st.rerun()


def _traits(project: Project, table: pd.DataFrame) -> pd.DataFrame | None:
    """Return the traits of those whom chance decided on, so that later tests can learn from the send."""
    if "propensity" not in table:
        return None
    whom = project.customers or project.campaign.experiment
    traits = whom.covariates.assign(customer_id=whom.ids)
    return traits[traits["customer_id"].isin(table["customer_id"][drawn_rows(table)])]


def _download_scores(table: pd.DataFrame) -> None:
    """Of a list that cannot be sent, and so is not recorded. It has no file for a CRM."""
    mark = "not-for-sending-" * bool(sent_rows(table).any())
    with st.expander("Scores, not for sending", type="compact"), st.container(horizontal=True):
        download(ALL_SCORES, f"{mark}targets.csv", lambda: csv_bytes(table), NOT_FOR_THE_CRM)
        download("Audit record", mark + RECORD_NAME, table.attrs["origin"].encode, ITS_RECORD)


def _score_button(workspace: Workspace, results: Results, file: NamedBytes | None, ready: bool) -> None:
    def start(choices: Choices) -> None:
        start_scoring(workspace, results, file, choices)

    choices = results.dataset.campaign.choices
    start_asking(workspace, Work.SCORING, "Score these customers", choices, start, disabled=not ready)
