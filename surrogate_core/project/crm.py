"""The recipients as a CRM takes them: by id, e-mail address or phone number, under its own headers."""

import pandas as pd
import pyarrow as pa

from surrogate_core.domain.delivery import Delivery
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.ids import matching_keys
from surrogate_core.readers.contacts import EMAIL, PHONE, kind_of
from surrogate_core.readers.table import listed, name_key

# The audience's column for each kind of contact. One of the kind `id` is whatever else the user named.
COLUMNS = {"email": "email", "phone": "phone", "id": "contact"}
_HEADERS: dict[str | None, dict[str, str]] = {
    None: {"email": "Email", "phone": "Phone", "id": "contact"},
    "klaviyo": {"email": "Email", "phone": "Phone Number"},
    "google": {"email": "Email", "phone": "Phone"},
    "braze": {"email": "email", "phone": "phone", "id": "external_id"},
}


def contact_of(ids: pa.Array, contacts: pd.DataFrame | None, delivery: Delivery) -> pd.Series | None:
    """Return each customer's contact, blank if unusable and named as in `COLUMNS`; None if ids will do."""
    if not delivery.needs_contacts or (delivery.contact is None and kind_of("", ids) != "id"):
        return None
    if contacts is None:
        raise InputError("The contacts are in the input files, which are not at hand. Load them.", "contact")
    own = contacts[contacts["column"].isin(_columns(contacts, delivery))]
    if (kind := own["kind"].iloc[0]) not in _HEADERS[delivery.crm]:
        raise InputError(
            f"{delivery.contact!r} holds neither e-mail addresses nor phone numbers, which that CRM needs.",
            "contact",
        )
    if kind != "id":
        own = own[own["value"].str.fullmatch(EMAIL if kind == "email" else PHONE)]
    # Without its spaces, a number with a plus sign needs no apostrophe to be safe in a spreadsheet.
    values = own["value"].str.replace(r"\(0\)|[^\d+]", "", regex=True) if kind == "phone" else own["value"]
    first = values.set_axis(own["customer"])[~own["customer"].duplicated().to_numpy()]
    found = first.reindex(pd.Series(matching_keys(ids), dtype="str")).reset_index(drop=True)
    if found.isna().all():
        raise InputError(f"None of these customers has a value in {own['column'].iloc[0]!r}.", "contact")
    return found.fillna("").rename(COLUMNS[kind])


def for_crm(audience: pd.DataFrame, sent: pd.Series, crm: str | None, numbered: bool) -> pd.DataFrame:
    """Return the rows that are `sent`, with only the columns that the CRM should get."""
    kind = next((kind for kind, column in COLUMNS.items() if column in audience), None)
    headers = {} if kind is None else {COLUMNS[kind]: _HEADERS[crm][kind]}
    if crm == "braze":
        headers = headers if kind == "id" else {"customer_id": "external_id"} | headers
    elif kind is None:
        own = kind_of(
            "", pa.array(audience["customer_id"].iloc[:: len(audience) // 10_000 + 1].astype("str"))
        )
        headers = {"customer_id": "customer_id" if own == "id" else _HEADERS[crm][own]}
    elif crm is None:
        headers = {"customer_id": "customer_id"} | headers
    headers = {"customer_id": "row_number"} if numbered else headers
    rows = audience.loc[sent, [*headers, *["offer"] * ("offer" in audience)]]
    rows.attrs = {}
    return rows.reset_index(drop=True).rename(columns=headers)


def _columns(contacts: pd.DataFrame, delivery: Delivery) -> list[str]:
    """The named column as each file spells it, or else the only one with e-mail addresses."""
    known = contacts[["column", "kind"]].drop_duplicates()
    if delivery.contact is not None:
        found = [name for name in known["column"] if name_key(name) == name_key(delivery.contact)]
        problem = f"No input file has a filled column {delivery.contact!r} beside the customers' ids."
    else:
        found = [*known["column"][known["kind"] == "email"]]
        problem = "That CRM knows people by e-mail address or phone number. Name the column that holds them."
    if len({*map(name_key, found)}) != 1:
        others = known["column"][known["kind"] != "id"].unique()
        raise InputError(problem + f" The files have {listed(others)}." * bool(len(others)), "contact")
    return found
