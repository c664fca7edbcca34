"""Whom to score, and the audience file."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import is_on_hold, read_audience, recipients
from surrogate_core.project.formats.origin import FILE_NAME as RECORD_NAME
from surrogate_core.project.origin import fingerprint, sent_rows
from surrogate_core.project.project import Project
from surrogate_core.project.spreadsheet import csv_bytes, xlsx_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.charts.offers import allocation_chart
from surrogate_core.report.formatting import counted
from surrogate_core.report.names import TERMS
from surrogate_core.report.rival import rival_warning
from surrogate_core.report.scoring import holdout_warning, sending_advice
from surrogate_core.report.tables import sortable
from surrogate_core.ui import messages
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.loading.sources import template_button
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.side_files import start_scoring
from surrogate_core.ui.state.visits import current_visit
from surrogate_core.ui.state.workspace import Results, Whom, Workspace
from surrogate_core.ui.views.verdict import show_headline

PREVIEW_ROWS = 5
MOST_HELD_OUT = 50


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


def show_audience(workspace: Workspace, project: Project) -> None:
    show_headline(project, workspace)
    if warning := rival_warning(project.plan):
        messages.warning(warning)
    show_chart(allocation_chart(project.finished_analysis(), project.plan))
    offer_audience(workspace, project.audience())


def offer_audience(workspace: Workspace, table: pd.DataFrame) -> None:
    if is_on_hold(table):
        messages.note(
            "There is no list to download while the advice is to wait. To send today's best list anyway, "
            'switch on "Decide now" above.'
        )
        return
    record, kept = NamedBytes(RECORD_NAME, table.attrs["origin"].encode()), current_visit().kept

    def remembered(make: Callable[[], bytes]) -> bytes:
        """The Audit page grades what was last downloaded, whatever is changed afterwards."""
        workspace.entered |= {
            "file-audience": NamedBytes("targets.csv", csv_bytes(table)),
            "file-record": None,
            f"record-{fingerprint(table)}": table.attrs["origin"],
        }
        kept.save()
        return make()

    def download(label: str, name: str, make: Callable[[], bytes], kind: Any = "tertiary") -> None:
        # A rerun on the click would race the download, and could withdraw its file.
        st.download_button(
            label, lambda: remembered(make), name, on_click="ignore", type=kind, icon=":material/download:"
        )

    if warning := holdout_warning(table):
        messages.warning(warning)
    st.dataframe(sortable(_top_rows(table)), hide_index=True, alt="The top of the list")
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download the recipients", "recipients.csv", lambda: csv_bytes(recipients(table)), "primary")
        download("As a workbook", "recipients.xlsx", lambda: xlsx_bytes(recipients(table)))
        st.caption(
            f"{counted(int(sent_rows(table).sum()), 'customer')}. {sending_advice(table, 'this file')}"
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        download("Download the audience", "targets.csv", lambda: csv_bytes(table))
        download("Its record", RECORD_NAME, lambda: record.data)
        st.caption("Everyone who was scored, for the audit. Do not upload it to your CRM.")


def known_record(workspace: Workspace, targets: NamedBytes) -> NamedBytes | None:
    """Of an audience that was downloaded here."""
    text = workspace.entered.get(f"record-{workspace.memo(_fingerprint, targets)}")
    return None if text is None else NamedBytes(RECORD_NAME, text.encode())


def _fingerprint(targets: NamedBytes) -> str | None:
    try:
        return fingerprint(read_audience(targets))
    except InputError:
        # Grading it will say what is wrong.
        return None


def _top_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.nlargest(PREVIEW_ROWS, ["target", "effect"])


def _score_button(workspace: Workspace, results: Results, file: NamedBytes | None, ready: bool) -> None:
    def start(choices: Choices) -> None:
        start_scoring(workspace, results, file, choices)

    choices = results.dataset.campaign.choices
    start_asking(workspace, Work.SCORING, "Score these customers", choices, start, disabled=not ready)
