"""Whom to score, and the audience file."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from surrogate_core.project.project import Project
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.names import TERMS
from surrogate_core.report.tables import readable
from surrogate_core.ui import messages
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.loading.questions import ask
from surrogate_core.ui.loading.sources import template_button
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.side_files import start_scoring
from surrogate_core.ui.state.workspace import Results, Whom, Workspace
from surrogate_core.ui.views.verdict import show_headline

PREVIEW_ROWS = 5
MOST_HELD_OUT = 50


def choose_whom(workspace: Workspace, results: Results) -> None:
    upload = results.dataset.upload
    has_log = upload is not None and upload.orders is not None
    log_offered = has_log or results.whom is Whom.ORDER_LOG or any(each.whole_log for each in results.lists)
    results.whom = st.segmented_control(
        "Whom to score",
        [whom for whom in Whom if log_offered or whom is not Whom.ORDER_LOG],
        default=results.whom,
        required=True,
        format_func=lambda whom: whom.value,
        key=f"whom-{workspace.revision}",
    )
    _choose_list(workspace, results)
    files, listed = workspace.description.files, results.chosen_list
    named = (listed.source if listed else files.score) if results.whom is Whom.FILE else None
    workspace.edit(files=replace(files, score=named, score_all=results.whom is Whom.ORDER_LOG))
    if results.whom is Whom.TEST:
        st.caption("Each is scored by models that never saw their outcomes.")
    elif results.whom is Whom.ORDER_LOG:
        st.caption("Their traits are worked out from the log, in the same way as for the test.")
        if results.chosen_list is None:
            _score_button(workspace, results, None, ready=has_log)
    else:
        file = ask_for_file("Customers to score", "file-customers")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "An id and any traits of the group list; the rest comes from the order log."
                if has_log
                else "An id and the same traits as the test, matched by column name.",
                width="content",
            )
            template_button("customers")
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


def choose_holdout(workspace: Workspace) -> None:
    shown = round(100 * workspace.description.holdout)
    held_out = st.slider(
        "Keep a random holdout",
        0,
        max(MOST_HELD_OUT, shown),
        shown,
        format="%d%%",
        key=f"holdout-{workspace.revision}",
        help=f"{TERMS['holdout'].help} The draw follows the analysis's seed, so it can be repeated.",
        width=420,
    )
    if held_out != shown:
        workspace.edit(holdout=held_out / 100)


def show_audience(project: Project) -> None:
    table = project.audience()
    column = "treatment" if project.holdout else "target"
    show_headline(project)
    st.dataframe(_top_rows(table), hide_index=True, alt="The top of the list")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.download_button(
            "Download the audience",
            lambda: csv_bytes(project.audience()),
            "targets.csv",
            "text/csv",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
        st.caption(
            f"Send the campaign to the rows with `{column}` = 1. `effect` is the change expected over "
            "the horizon. Keep the file: the Audit page can grade it later."
        )


def _top_rows(table: pd.DataFrame) -> pd.DataFrame:
    return readable(table.nlargest(PREVIEW_ROWS, ["target", "effect"]))


def _score_button(workspace: Workspace, results: Results, file: NamedBytes | None, ready: bool) -> None:
    def start() -> None:
        results.scoring_choices = results.dataset.campaign.choices
        start_scoring(workspace, results, file, results.scoring_choices)

    start_button("Score these customers", start, key="score", disabled=not ready)
    ending = workspace.jobs.endings.get(Work.SCORING)
    if ending is None or ending.question is None or not ready:
        show_endings(workspace.jobs, Work.SCORING)
    elif answer := ask(ending.question, f"scoring-{ending.question.option}"):
        results.scoring_choices = results.scoring_choices.answer(ending.question, answer)
        start_scoring(workspace, results, file, results.scoring_choices)
        st.rerun()
