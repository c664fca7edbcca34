"""Whom to score, and the audience file."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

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
from surrogate_core.report.charts.offers import allocation_chart
from surrogate_core.report.exclusions import left_out_sentences
from surrogate_core.report.names import TERMS
from surrogate_core.report.rival import rival_warning
from surrogate_core.ui import messages, pages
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
from surrogate_core.ui.views.recording import can_be_sent, record_button, show_top
from surrogate_core.ui.views.sends import offer_files
from surrogate_core.ui.views.verdict import show_headline

MOST_HELD_OUT, MOST_EXPLORED = 50, 20


def choose_whom(workspace: Workspace, results: Results) -> None:
    upload = results.dataset.upload
    has_log = upload is not None and upload.orders is not None
    log_offered = has_log or results.whom is Whom.ORDER_LOG or any(each.whole_log for each in results.lists)
    of_subscribers = results.analysis.experiment.subscribers is not None
    labels = {Whom.ORDER_LOG: "Today's subscribers in the export"} if of_subscribers else {}
    results.whom = st.segmented_control(
        "Whom to score",
        [whom for whom in Whom if log_offered or whom is not Whom.ORDER_LOG],
        default=results.whom,
        required=True,
        format_func=lambda whom: labels.get(whom, whom.value),
        key=f"whom-{workspace.revision}",
    )
    _choose_list(workspace, results)
    files, listed = workspace.description.files, results.chosen_list
    named = (listed.source if listed else files.score) if results.whom is Whom.FILE else None
    workspace.edit(files=replace(files, score=named, score_all=results.whom is Whom.ORDER_LOG))
    if results.whom is Whom.TEST:
        st.caption("Each is scored by models that never saw their outcomes.")
    elif results.whom is Whom.ORDER_LOG:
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
        messages.bullets([f"The list below holds the customers of {scored.source}.", *scored.notes])


def _choose_list(workspace: Workspace, results: Results) -> None:
    lists = {each.source: each for each in results.offered_lists}
    if len(lists) > 1:
        names = sorted(lists)
        place = names.index([*lists][-1])
        results.use(
            lists[st.selectbox("Scored list", names, place, key=f"list-{workspace.revision}", width=420)]
        )


def choose_holdout(workspace: Workspace, usual_key: str) -> None:
    shown = round(100 * workspace.description.holdout)
    held_out = st.slider(
        "Keep a random holdout",
        0,
        max(MOST_HELD_OUT, shown),
        shown,
        format="%d%%",
        key=f"holdout-{workspace.revision}",
        help=f"{TERMS['holdout'].help} A customer who is held out stays so when the scores change.",
        width=420,
    )
    if held_out != shown:
        workspace.edit(holdout=held_out / 100)
    shown = round(100 * workspace.description.explore)
    explored = st.slider(
        TERMS["explore"].label,
        0,
        max(MOST_EXPLORED, shown),
        shown,
        format="%d%%",
        key=f"explore-{workspace.revision}",
        help=TERMS["explore"].help,
        width=420,
    )
    if explored != shown:
        workspace.edit(explore=explored / 100)
    if held_out:
        with st.expander("Hold out the same people as in another run", type="compact"):
            typed = st.text_input(
                "Holdout key",
                workspace.description.holdout_key or "",
                key=f"holdout-key-{workspace.revision}",
                placeholder=usual_key,
                help="Runs with the same key hold out the same customers. Each test has its own.",
                width=420,
            )
        workspace.edit(holdout_key=typed.strip() or None)


def choose_recipients(workspace: Workspace, results: Results) -> Project | None:
    """Ask for opt-outs and the CRM. Return the project with them, or None if they cannot be applied."""
    with st.expander(delivery.TITLE, key="audience-delivery"):
        delivery.ask_for_opt_outs(workspace)
        delivery.choose_delivery(workspace)
    if facts := delivery.delivery_facts(workspace, workspace.description.delivery):
        messages.caption(" ".join(facts))
    try:
        project = screened(workspace, as_project(workspace, results))
        project.exclusions.check()
    except InputError as error:
        messages.error(error.message)
        return None
    return project


def show_audience(workspace: Workspace, project: Project) -> None:
    show_headline(project, workspace)
    if warning := rival_warning(project.plan):
        messages.warning(warning)
    show_chart(allocation_chart(project.finished_analysis(), project.plan))
    _offer_audience(workspace, project)


def _offer_audience(workspace: Workspace, project: Project) -> None:
    """A list that could be sent is downloaded only once it is on record."""
    table = project.audience()
    messages.bullets([*left_out_sentences(project.left_out), *project.exclusions.notes])
    if not is_on_hold(table):
        show_top(table)
    if not can_be_sent(table):
        if not is_on_hold(table):
            _download_scores(table)
        return
    origin = read_origin(table.attrs["origin"])
    same = (send for send in reversed(workspace.sends) if send.origin.fingerprint == origin.fingerprint)
    if (send := next(same, None)) is not None:
        messages.paragraph(f"These recipients are on record as the send of {send.day}.")
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_files(workspace, send)
        pages.SENDS.link("Choose next week's recipients, or grade this send")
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
    files: dict[str, tuple[str, Callable[[], bytes]]] = {
        "All scores (not for the CRM)": ("targets.csv", lambda: csv_bytes(table)),
        "Audit record": (RECORD_NAME, table.attrs["origin"].encode),
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, (name, make) in files.items():
            st.download_button(
                label, make, mark + name, on_click="ignore", type="tertiary", icon=":material/download:"
            )
        st.caption("Everyone who was scored. Do not upload it to your CRM.")


def _score_button(workspace: Workspace, results: Results, file: NamedBytes | None, ready: bool) -> None:
    def start(choices: Choices) -> None:
        start_scoring(workspace, results, file, choices)

    choices = results.dataset.campaign.choices
    start_asking(workspace, Work.SCORING, "Score these customers", choices, start, disabled=not ready)
