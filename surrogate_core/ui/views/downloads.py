"""The files that leave the dashboard: the recipients, the report beside them, and the rest folded."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import recipients
from surrogate_core.project.config import FILE_NAME, description_bytes
from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.formats.model2 import FILE_NAME as MODEL_NAME
from surrogate_core.project.formats.origin import FILE_NAME as RECORD_NAME
from surrogate_core.project.project import CONTAINS_CUSTOMER_DATA, SAVED_NAME, Project
from surrogate_core.project.sends import Send
from surrogate_core.project.spreadsheet import csv_bytes, xlsx_bytes
from surrogate_core.report.formatting import counted
from surrogate_core.report.scoring import sending_advice
from surrogate_core.ui import messages
from surrogate_core.ui.downloading import download_button
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.screening import screened
from surrogate_core.ui.state.sending import file_name
from surrogate_core.ui.state.workspace import Results, Workspace
from surrogate_core.ui.views.model import offer_model

ALL_SCORES = "All scores (not for the CRM)"
NOT_FOR_THE_CRM = "Everyone who was scored. Do not upload it to your CRM."
ITS_RECORD = "The list's horizon, rules and money, for grading it later."


def download(label: str, name: str, make: Callable[[], bytes | str], why: str, **look: Any) -> None:
    look = {"type": "tertiary", "icon": ":material/download:"} | look
    download_button(label, name, make, help=why, **look)


def offer_downloads(workspace: Workspace) -> None:
    """The latest send's recipients, if there is one, and the files of the results."""
    send, results = next(reversed(workspace.sends), None), workspace.results
    project = results and as_project(workspace, results)
    with suppress(InputError):
        project = project and screened(workspace, project)
    with st.container(horizontal=True, key="downloads"):
        if send:
            is_due = send.grade is None and workspace.preview is None
            offer_recipients(workspace, send, "latest", "primary" if is_due else "secondary")
        if project:
            why = "One file that opens offline and prints. It holds no customer's data."
            download("Download the report", "report.html", lambda: _report(project), why, type="secondary")
    if send:
        messages.caption(f"The file holds the {counted(send.recipients, 'recipient')} of {send.day}.")
    if send or project:
        with st.expander("Other files", type="compact", key="other-files"):
            if send:
                offer_send_files(workspace, send, "latest")
            if results and project:
                _offer_work(workspace, results, project)


def offer_recipients(workspace: Workspace, send: Send, place: str, kind: str = "secondary") -> None:
    """Only a send's recipients are downloaded, so that every list that leaves is on record."""
    name, audience = file_name(workspace, send, "recipients.csv"), send.audience
    why, key = sending_advice(audience, "this file"), f"recipients-{place}"
    download(
        "Download the recipients", name, lambda: csv_bytes(recipients(audience)), why, type=kind, key=key
    )


def offer_send_files(workspace: Workspace, send: Send, place: str) -> None:
    def offer(label: str, file: str, make: Callable[[], bytes], why: str) -> None:
        download(label, file_name(workspace, send, file), make, why, key=f"{file}-{place}")

    audience, keeps = send.audience, "The same recipients. Excel keeps their long ids."
    with st.container(horizontal=True):
        offer("As a workbook", "recipients.xlsx", lambda: xlsx_bytes(recipients(audience)), keeps)
        offer(ALL_SCORES, "targets.csv", lambda: csv_bytes(audience), NOT_FOR_THE_CRM)
        offer("Audit record", RECORD_NAME, send.record.encode, ITS_RECORD)
        if (model := send.model) is not None:
            offer("The model used", MODEL_NAME, lambda: model, "The model that chose these recipients.")


def _offer_work(workspace: Workspace, results: Results, project: Project) -> None:
    sends = workspace.sends
    with st.container(horizontal=True, vertical_alignment="center"):
        download(
            "Save the project",
            SAVED_NAME,
            lambda: project_bytes(replace(screened(workspace, project), sends=sends)),
            "It reopens on the Data page, with its results and sends.",
        )
        if not project.description.settings.is_custom:
            why = "Repeats this run on the Data page, or with `surrogate analyze --config`."
            download(
                f"Settings only ({FILE_NAME})", FILE_NAME, lambda: description_bytes(project.description), why
            )
        offer_model(workspace, results, project)
    st.caption(f"{CONTAINS_CUSTOMER_DATA} The settings and the model, for the command line, hold none.")


def _report(project: Project) -> str:
    from surrogate_core.report.report import render_report

    return render_report(project)
