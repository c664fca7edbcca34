"""Who may be sent to, and what the CRM knows them by."""

from itertools import count

import streamlit as st

from surrogate_core.domain.delivery import INCLUDABLE, Delivery
from surrogate_core.ui.fields import ask_for_file
from surrogate_core.ui.state.screening import opt_outs
from surrogate_core.ui.state.workspace import OPT_OUT_FIELD, Workspace

TITLE = "Opt-outs and your CRM"
# A widget takes None for no answer at all.
ANY = "any"
CRMS = {ANY: "Any", "klaviyo": "Klaviyo", "braze": "Braze", "google": "Google Customer Match"}
INCLUDE = {
    "running-test": "Also send to the customers of a running test, which spoils it",
    "unlike": "Also send to customers unlike those tested, for whom the promise may not hold",
}


def ask_for_opt_outs(workspace: Workspace) -> None:
    """One more field appears as each is filled."""
    for number in count(1):
        label = "Opt-out list" if number == 1 else f"Opt-out list {number}"
        explanation = "Customers who must never be sent to. The list is kept, and applies to every send."
        file = ask_for_file(label, f"{OPT_OUT_FIELD}{number}", explanation)
        if file is None and f"{OPT_OUT_FIELD}{number + 1}" not in workspace.entered:
            return


def choose_delivery(workspace: Workspace) -> None:
    before, revision = workspace.description.delivery, workspace.revision
    with st.container(horizontal=True):
        place = list(CRMS).index(before.crm or ANY)
        why = "The recipients file gets the headers that it needs."
        crm = st.selectbox("Your CRM", CRMS, place, CRMS.__getitem__, f"crm-{revision}", why, width=260)
        contact = st.text_input(
            "Column with the address or phone number",
            before.contact or "",
            key=f"contact-{revision}",
            help="Its name in any of your files. The recipients file then carries it.",
            width=320,
        )
    include = tuple(
        each
        for each in INCLUDABLE
        if st.checkbox(INCLUDE[each], each in before.include, f"include-{each}-{revision}")
    )
    if (after := Delivery(None if crm == ANY else crm, contact.strip() or None, include)) != before:
        workspace.edit(delivery=after)


def delivery_facts(workspace: Workspace, delivery: Delivery) -> list[str]:
    """Return what the folded fields say, so that none of it acts unseen."""
    facts = [f"Everyone in {each.name} is left out." for each in opt_outs(workspace)]
    facts += [f"The file is for {CRMS[delivery.crm or ANY]}."] * bool(delivery.crm)
    facts += [f"It carries the column {delivery.contact!r}."] * bool(delivery.contact)
    facts += ["The customers of a running test are not left out."] * ("running-test" in delivery.include)
    return facts + ["Customers unlike those tested are not left out."] * ("unlike" in delivery.include)
