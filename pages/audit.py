from dataclasses import replace

import streamlit as st

from surrogate_core.domain.choices import UNDECIDED, Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.economics import NO_COSTS
from surrogate_core.project.formats.origin import FILE_NAME, read_origin
from surrogate_core.project.rollout import newer_choices
from surrogate_core.project.spreadsheet import csv_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.charts import audit_chart
from surrogate_core.report.charts.audit import audit_notes
from surrogate_core.report.formatting import counted
from surrogate_core.report.tables import money_words
from surrogate_core.ui import messages, pages
from surrogate_core.ui.fields import ask_for_date, ask_for_file
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import open_page, shown_campaign
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.side_files import Sent, start_audit, start_rollout_audit
from surrogate_core.ui.views.audience import known_record
from surrogate_core.ui.views.economics import type_economics

workspace = open_page("Audit", "Once the long term has happened, see whether an earlier decision paid off.")
dataset, entered, origin = workspace.dataset, workspace.entered, None

left, right = st.columns(2, border=True)
with left:
    st.subheader("1. The audience", anchor=False)
    targets = ask_for_file("Audience file", "file-audience", "targets.csv. The last download is filled in.")
    record = ask_for_file("Its record", "file-record", f"{FILE_NAME} holds its horizon, date and money.")
    if targets is not None and record is None and (record := known_record(workspace, targets)):
        st.caption("This audience was downloaded here, so its record is known.")
    if targets is None and workspace.results is not None:
        st.caption("Without a file, this campaign's audience is graded as it stands.")
        table = as_project(workspace, workspace.results).audience()
        targets = NamedBytes("This campaign's audience", csv_bytes(table))
        record = NamedBytes(FILE_NAME, table.attrs["origin"].encode())
    try:
        origin = read_origin(record.data) if record else None
    except InputError as error:
        messages.error(str(error))
with right:
    st.subheader("2. What happened since", anchor=False)
    ways = ["Newer orders", "The loaded test"]
    by_test = dataset is not None and dataset.campaign.enrolment is None
    rollout = st.segmented_control("Grade it on", ways, default=ways[by_test], required=True) == ways[0]
    orders = None
    if rollout:
        st.caption("Its recipients are compared with its holdout.")
        orders = ask_for_table("Newer orders", "file-newer-orders")
        made = (
            f"Without a date, {origin.made}: the day its orders were exported."
            if origin and origin.made
            else None
        )
        day = entered["sent"] = ask_for_date("Sent on", entered.get("sent"), "sent-on", width=320)
        if made:
            st.caption(made)
    elif dataset is None:
        pages.DATA.link("Load the test, with its later results, on the Data page")
    else:
        test = shown_campaign(workspace, dataset).experiment
        messages.caption(f"{dataset.title}, {counted(test.periods, test.period_noun)}.")
        not_sent = st.checkbox("The audience was not sent while the test was running")
        pages.DATA.link("Load the test with its later results")

economics = origin.economics if origin else NO_COSTS
with st.container(border=True):
    st.subheader("3. What it earned and cost", anchor=False)
    offers, loaded = origin.offers if origin else (), dataset.campaign.experiment.offers if dataset else ()
    # The fields are those of the loaded test, so it must have each of the audience's offers.
    if (
        dataset is not None
        and (not offers or not loaded or {*offers} <= {*loaded})
        and (origin is None or st.toggle("Enter other money than it was chosen with"))
    ):
        typed = type_economics(workspace, dataset.campaign.experiment.basis, with_limits=False)
        economics = replace(typed, budget=None, max_share=1.0)
        economics = economics.for_offers(loaded, offers) if rollout and offers else economics
    else:
        said = money_words(economics, offers)
        messages.paragraph(f"As it was chosen: {said}." if said else "No money was entered.")

usual = newer_choices(origin.choices if origin else dataset.campaign.choices if dataset else UNDECIDED)


def start(choices: Choices) -> None:
    if targets is not None and orders is not None:
        start_rollout_audit(workspace, Sent(targets, record), orders, day, choices, economics)
    elif targets is not None and dataset is not None:
        start_audit(workspace, dataset, Sent(targets, record), not_sent, economics)


ready = targets and (orders if rollout else dataset)
start_asking(workspace, Work.AUDIT, "Grade the decision", usual, start, disabled=not ready)
if (graded := workspace.graded) is not None:
    if graded.economics != economics:
        messages.warning("The money figures have changed since this grade. Grade the decision again.")
    show_chart(audit_chart(graded.audit, graded.experiment))
    messages.bullets([f"Graded: {graded.file_name}.", *audit_notes(graded.audit, graded.experiment)])
