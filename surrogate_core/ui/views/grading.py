"""Grade sends on newer orders; and, folded away, audiences that come as files or are graded on the test."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Description
from surrogate_core.project.formats.origin import FILE_NAME, origin_of
from surrogate_core.project.origin import Origin
from surrogate_core.project.sends import Send
from surrogate_core.report.charts import audit_chart
from surrogate_core.report.charts.audit import audit_notes
from surrogate_core.report.tables import money_words
from surrogate_core.ui import messages, pages
from surrogate_core.ui.fields import ask_for_date, ask_for_file, forget_files
from surrogate_core.ui.figures import show_chart
from surrogate_core.ui.gates import start_button
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.progress import show_endings
from surrogate_core.ui.state.audience_files import as_send, uploaded_audience
from surrogate_core.ui.state.grading import open_sends, start_audit, start_grading, usual_choices
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.projects import as_project
from surrogate_core.ui.state.sending import add_send, file_name
from surrogate_core.ui.state.workspace import Dataset, Workspace
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.terms import OwnTerms

OWN_AUDIENCE = "This campaign's list as it stands"


def offer_grading(workspace: Workspace) -> None:
    if not (gradable := {send.day: send for send in workspace.sends if send.can_be_graded}):
        return
    st.subheader("Grade the sends", anchor=False)
    with st.container(border=True):
        st.caption("Recipients are compared with their holdout. The grades appear above.")
        orders, payments = ask_for_table("Orders since the sends", "file-later-orders"), None
        if any(send.origin.of_subscribers for send in gradable.values()):
            payments = ask_for_table("Invoices or payments (optional)", "file-later-payments")
        sends, money, label = open_sends(workspace.sends), None, "Grade the sends"
        if st.toggle("Grade one send again, or with other money"):
            send = gradable[st.selectbox("Send", gradable, width=200)]
            sends, money, label = [send], _grade_money(workspace, send), "Grade this send"
        elif not sends:
            st.markdown("Every send with a holdout has its final grade.")
            return

        def start(choices: Choices) -> None:
            assert orders is not None
            start_grading(workspace, sends, orders, choices, payments, money)

        start_asking(workspace, Work.GRADING, label, usual_choices(sends), start, orders is None)
        for note in workspace.grade_notes:
            messages.warning(note)


def _grade_money(workspace: Workspace, send: Send) -> Economics:
    origin = send.origin
    st.caption("This money changes only the grade of this send.")
    return _typed_money(
        workspace, f"grade-{send.day}", send.graded_with or origin.economics, _basis(workspace, origin)
    )


def _basis(workspace: Workspace, origin: Origin) -> MoneyBasis:
    """Return the campaign's basis, with the audience's own outcome, order value and offers."""
    rules = origin.choices.order_rules
    basis = workspace.dataset.campaign.experiment.basis if workspace.dataset else MoneyBasis()
    return replace(
        basis,
        in_money=rules.measure == "revenue",
        order_value=origin.order_value or basis.order_value,
        period_length=rules.period_length,
        offers=origin.offers,
    )


def _typed_money(workspace: Workspace, purpose: str, usual: Economics, basis: MoneyBasis) -> Economics:
    """The figures last as long as the page is open, since they belong to one grade."""
    key = f"money-{purpose}-{workspace.revision}"
    terms = st.session_state.get(key, Description(economics=usual))
    own = OwnTerms(workspace, purpose, terms, basis, lambda typed: st.session_state.update({key: typed}))
    type_economics(own, basis, with_limits=False)
    return own.description.economics


def offer_audience_files(workspace: Workspace) -> None:
    with st.expander("Add a send from its files, or grade a list on the test"):
        st.markdown("**Add a send from its files**")
        uploaded = _ask_for_audience(workspace)
        st.markdown("**Grade a list on the test's own files**")
        if workspace.dataset is None:
            pages.DATA.link("Load the test, with its later results, on the Data page")
        else:
            _offer_audit(workspace, workspace.dataset, uploaded)
        if (graded := workspace.graded) is not None:
            said = money_words(graded.economics, graded.experiment.offers) or "no money"
            messages.paragraph(f"Last graded here: {graded.file_name}, with {said}.")
            show_chart(audit_chart(graded.audit, graded.experiment))
            messages.bullets(audit_notes(graded.audit, graded.experiment))


def _ask_for_audience(workspace: Workspace) -> dict[str, pd.DataFrame]:
    """Return the uploaded audience by its file's name, if there is one."""
    st.caption("For a list that was made on the command line or in another campaign.")
    left, right = st.columns(2)
    with left:
        targets = ask_for_file("All scores", "file-audience", "Its targets.csv.")
    with right:
        record = ask_for_file(
            "Audit record", "file-record", f"{FILE_NAME} holds its horizon, date and money."
        )
    if targets is None:
        return {}
    audiences = {}
    try:
        audiences[targets.name] = workspace.memo(uploaded_audience, workspace, targets, record)
        day = ask_for_date(
            "Sent on", None, f"sent-{workspace.revision}", "By default, the day in its record.", 200
        )
        if st.button("Add the send", icon=":material/add:"):
            add_send(workspace, as_send(workspace, audiences[targets.name], day))
            forget_files("file-audience", "file-record")
            st.rerun()
    except InputError as error:
        messages.error(str(error))
    return audiences


def _offer_audit(workspace: Workspace, dataset: Dataset, uploaded: dict[str, pd.DataFrame]) -> None:
    st.caption("For a list of the test's own customers. Load the test with its later results on Data first.")
    audiences = {
        file_name(workspace, send, "targets.csv"): send.audience for send in workspace.sends
    } | uploaded
    names, results = (
        [*reversed(audiences), *[OWN_AUDIENCE] * (workspace.results is not None)],
        workspace.results,
    )
    if not names:
        st.markdown("Upload its files above.")
        return
    name, basis = st.selectbox("List", names, width=420), dataset.campaign.experiment.basis
    origin = origin_of(audiences[name]) if name in audiences else None
    money = origin.economics if origin else workspace.description.economics
    not_sent = st.checkbox("The list was not sent while the test was running")
    if st.toggle("Enter other money than it was chosen with"):
        # The fields are those of the loaded test, whose offers may come in another order.
        usual = money.for_offers(origin.offers, basis.offers) if origin and basis.offers else money
        money = _typed_money(workspace, f"audit-{name}", usual, basis)
    elif said := money_words(money, origin.offers if origin else basis.offers):
        messages.paragraph(f"As it was chosen: {said}.")

    def start() -> None:
        audience = (
            as_project(workspace, results).audience()
            if results and name not in audiences
            else audiences[name]
        )
        start_audit(workspace, dataset, name, audience, not_sent, money)

    start_button("Grade the decision", start, key="audit")
    show_endings(workspace.jobs, Work.AUDIT)
