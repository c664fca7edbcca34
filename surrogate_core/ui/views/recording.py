"""The step from a list to a send on record, for the results' list and for a newer export alike."""

import pandas as pd
import streamlit as st

from surrogate_core.domain.errors import InputError
from surrogate_core.project.audience import is_on_hold
from surrogate_core.project.description import Description
from surrogate_core.project.formats.origin import read_origin
from surrogate_core.project.origin import sent_rows
from surrogate_core.project.sends import Send
from surrogate_core.report.exclusions import not_for_sending
from surrogate_core.report.formatting import counted
from surrogate_core.report.scoring import holdout_warning
from surrogate_core.report.tables import sortable
from surrogate_core.ui import messages
from surrogate_core.ui.state.sending import record_send
from surrogate_core.ui.state.workspace import Workspace

PREVIEW_ROWS = 5


def show_top(audience: pd.DataFrame) -> None:
    top = audience.nlargest(PREVIEW_ROWS, ["target", "effect"])
    st.dataframe(sortable(top), hide_index=True, alt="The top of the list")


def can_be_sent(audience: pd.DataFrame) -> bool:
    """Say what stands in the way, if anything."""
    if is_on_hold(audience):
        messages.note(
            "There is no list to download while the advice is to wait. To send today's best list anyway, "
            'switch on "Decide now". Until the test ends, only customers outside it can be sent to.'
        )
    elif not sent_rows(audience).any():
        return False
    elif warning := not_for_sending(read_origin(audience.attrs["origin"])):
        messages.warning(warning)
    else:
        return True
    return False


def record_button(workspace: Workspace, send: Send, terms: Description) -> bool:
    """Return whether the send was recorded on this run."""
    if warning := holdout_warning(send.table):
        messages.warning(warning)
    elif not send.can_be_graded:
        messages.warning("Without a holdout, you cannot measure what this send earns.")
    elif not send.held_out:
        messages.warning("Without a holdout, only the recipients from outside the list can be graded.")
    clicked = st.button("Record this send", type="primary", icon=":material/send:")
    messages.caption(
        f"{counted(send.recipients, 'recipient')} on {send.day}. You can then download them. "
        "Nothing is sent from here."
    )
    if clicked:
        try:
            record_send(workspace, send, terms)
        except InputError as error:
            messages.error(str(error))
            return False
    return clicked
