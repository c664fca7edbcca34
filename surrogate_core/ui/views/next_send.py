"""Choose the next send's recipients, preview them, and record the send."""

from dataclasses import dataclass, replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.project.description import Description
from surrogate_core.project.formats.model2 import FILE_NAME, open_model
from surrogate_core.project.holdout import campaign_key
from surrogate_core.project.origin import Origin
from surrogate_core.project.rollout import newer_choices
from surrogate_core.project.sends import Send
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.escaping import markdown_text
from surrogate_core.report.sends import ready_sentence
from surrogate_core.ui import messages, pages
from surrogate_core.ui.fields import ask_for_date, ask_for_file, forget_files
from surrogate_core.ui.loading.databases import ask_for_table
from surrogate_core.ui.loading.questions import start_asking
from surrogate_core.ui.state.drafts import Preview, SendRequest
from surrogate_core.ui.state.jobs import Work
from surrogate_core.ui.state.screening import opt_outs
from surrogate_core.ui.state.sending import next_terms, start_preview, terms_of
from surrogate_core.ui.state.workspace import Workspace
from surrogate_core.ui.views import delivery
from surrogate_core.ui.views.audience import choose_draws, choose_holdout
from surrogate_core.ui.views.economics import type_economics
from surrogate_core.ui.views.layout import show_answer
from surrogate_core.ui.views.recording import can_be_sent, record_button, show_top
from surrogate_core.ui.views.terms import OwnTerms
from surrogate_core.ui.views.waiting import choose_level, choose_to_decide


@dataclass(frozen=True)
class ModelOutline:
    """What the form must know of a model, which may not have been made yet."""

    file: NamedBytes | None
    basis: MoneyBasis
    unfinished: bool
    reads_orders: bool
    choices: Choices
    terms: Description
    key: str


def show_next_send(workspace: Workspace, opening: DeltaGenerator | None) -> None:
    """Show the form for a newer export. `opening` takes the page's answer, unless it has one."""
    try:
        model = _outline(workspace)
    except InputError as error:
        messages.error(str(error))
        model = None
    if model is None:
        if workspace.sends:
            pages.RESULTS.link("Analyse the test to choose more recipients")
        with st.expander("Use a model file", expanded=workspace.entered.get("file-model") is not None):
            _ask_for_model()
        return
    with st.container(border=True):
        request = _ask(workspace, model)

        def start(choices: Choices) -> None:
            start_preview(workspace, request, choices)

        lacking = not (request.customers or request.orders)
        start_asking(workspace, Work.WEEKLY, "Preview the recipients", model.choices, start, lacking)
        sentence = "Nothing is ready to send: add a newer export below, and preview its recipients."
        if (preview := workspace.preview) is not None and preview.request == request:
            _show_preview(workspace, preview)
            sentence = ready_sentence(preview.audience)
        elif day := st.session_state.pop("just-recorded", None):
            st.success(f"The send of {day} is on record. Download its recipients above.")
    if opening is not None:
        with opening:
            show_answer(sentence, "info")


def _outline(workspace: Workspace) -> ModelOutline | None:
    """Of an uploaded model, or else that of the results, or else the last that chose a send."""
    file, said = workspace.entered.get("file-model"), workspace.description
    if file is None and (results := workspace.results) is not None:
        analysis, campaign = results.analysis, results.dataset.campaign
        return ModelOutline(
            None,
            analysis.experiment.basis,
            analysis.evaluated_on == "projected",
            campaign.enrolment is not None,
            newer_choices(Origin.of(analysis, said.economics, campaign.choices).choices),
            terms_of(said),
            campaign_key(analysis.experiment, analysis.settings.seed),
        )
    sent = (NamedBytes(FILE_NAME, send.model) for send in reversed(workspace.sends) if send.model)
    if (file := file or next(sent, None)) is None:
        return None
    model = workspace.memo(open_model, file)
    terms, evidence = (
        Description(
            economics=model.economics, holdout=model.holdout, delivery=model.delivery, explore=model.explore
        ),
        model.evidence,
    )
    has_log = model.enrolment is not None
    return ModelOutline(
        file, evidence.costs.basis, evidence.unfinished, has_log, model.choices, terms, model.holdout_key
    )


def _ask(workspace: Workspace, model: ModelOutline) -> SendRequest:
    entered, orders = workspace.entered, None
    if model.reads_orders:
        orders = ask_for_table("Newer orders", "file-newer-orders")
    else:
        customers = ask_for_table("Customers", "file-new-customers")
    own = _ask_for_terms(workspace, model)
    usual = "the day after the orders end" if model.reads_orders else "today"
    day = entered["send-day"] = ask_for_date(
        "Day of the send",
        entered.get("send-day"),
        f"send-day-{workspace.revision}",
        "Its horizon runs from this day.",
        200,
    )
    if day is None:
        st.caption(f"If left blank, it is {usual}.")
    with st.expander(delivery.TITLE, key="send-delivery"):
        delivery.ask_for_opt_outs(workspace)
        delivery.choose_delivery(own)
    with st.expander("Other customers or another model", key="send-files"):
        if model.reads_orders:
            customers = ask_for_table("Only these customers", "file-new-customers")
        _ask_for_model()
    facts = delivery.delivery_facts(workspace, own.description.delivery)
    if workspace.sends:
        facts.insert(
            0, "Recipients and holdouts of earlier sends are left out until their horizon has passed."
        )
    if orders and customers:
        facts.append(f"Only those in {customers.name} are scored.")
    if (uploaded := entered.get("file-model")) is not None:
        facts.append(f"The model is that in {uploaded.name}.")
    elif model.file is not None:
        facts.append("The campaign has no results now, so the model is that of an earlier send.")
    if facts:
        messages.caption(" ".join(facts))
    earlier = tuple(f"{send.day} {send.origin.fingerprint}" for send in workspace.sends)
    return SendRequest(model.file, customers, orders, opt_outs(workspace), own.description, day, earlier)


def _ask_for_terms(workspace: Workspace, model: ModelOutline) -> OwnTerms:
    basis, terms = model.basis, next_terms(workspace, model.terms)
    if any(len(each) != len(basis.offers) for each in terms.economics.by_offer.values()):
        # Money for other offers than this model's cannot be shown in its fields.
        terms = replace(terms, economics=model.terms.economics)
    own = OwnTerms(workspace, "send", terms, basis, lambda typed: setattr(workspace, "send_terms", typed))
    type_economics(own, basis, unfinished=model.unfinished)
    st.caption("These figures are for this send and later ones. They do not change the page Results.")
    if basis.season:
        choose_level(own, own.economics.period_noun(basis))
    if model.unfinished:
        choose_to_decide(own)
    choose_holdout(own)
    choose_draws(own, model.key)
    return own


def _ask_for_model() -> None:
    ask_for_file("Model file", "file-model", "A model.zip. It is used in place of the campaign's own model.")


def _show_preview(workspace: Workspace, preview: Preview) -> None:
    audience, request = preview.audience, preview.request
    with st.container(key="preview"):
        st.markdown(f"#### {markdown_text(ready_sentence(audience))}", anchors=False)
        messages.bullets(preview.sentences)
        for warning in preview.warnings:
            messages.warning(warning)
        with st.expander("Notes on these customers, and the top of the list"):
            messages.bullets(preview.details)
            show_top(audience)
        if not can_be_sent(audience):
            return
        send = Send.of(audience, request.day, preview.model, preview.traits)
        if record_button(workspace, send, request.terms):
            # Next week's export must not be last week's. A list that limits an order log still applies.
            forget_files("file-newer-orders" if request.orders else "file-new-customers")
            workspace.entered["send-day"] = None
            st.session_state["just-recorded"] = send.day
            st.rerun()
