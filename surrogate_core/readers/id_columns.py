"""Tell a customer's id by its name or its content, where it has none of the usual names."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.readers.cells.numbers import matches
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.files.layout import UNNAMED
from surrogate_core.readers.table import Table, name_key

_WHO = (
    "customer|cust|client|cliente|user|usuario|member|subscriber|account|acct|contact|visitor|shopper|buyer"
    "|person|profile|recipient|participant|subject|donor|guest|player|loyalty|crm|external|distinct"
    "|kunde|kunden|kd|klant|kund|nutzer|mitglieds"
)
_CODE = (
    "id|key|no|nr|num|number|nummer|numero|numéro|code|codigo|código|codice|ref|reference|uuid|guid|hash|sk"
)
_CUSTOMER = re.compile(rf".*({_WHO})({_CODE}|#)|({_CODE})(de|du)?({_WHO})|[ucp]id|[ug]uid")
_ANY_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key))$|[a-z](Id|ID|Key)$|^(?i:id)[\W_]")
_NOT_A_PERSON = re.compile(r"order|invoice|transaction|session|coupon|voucher|promo|^(index|row|line)")
# A few repeats are slips to report, and no reason to number the rows instead.
NEARLY_UNIQUE = 0.95
FEWEST_ROWS = 20
# Measurements of this range would have tied about this often, so no tie at all means a code.
EXPECTED_TIES = 10


def likeliest_id(table: Table, columns: Iterable[str], period: str | None) -> str | None:
    """`period` is a column that may make the table a long one."""
    people = [column for column in columns if not _NOT_A_PERSON.search(name_key(column))]
    ranks = {column: id_rank(table, column, period) for column in people}
    return max(ranks, key=ranks.__getitem__) if any(ranks.values()) else None


def names_customer(column: str) -> bool:
    return bool(_CUSTOMER.fullmatch(name_key(column).replace(".", "")))


def id_rank(table: Table, column: str, period: str | None = None) -> int:
    """3 for a customer id by name, 2 for unique codes or e-mail addresses, 1 for unique numbers, else 0."""
    head = table.head()
    words = head.text(column).unique()
    if len(words) <= 2 < len(head):
        return 0
    named = names_customer(column)
    if not named and (len(head) < FEWEST_ROWS or not matches(words, r"^\S+$").all()):
        return 0
    if len(words) < NEARLY_UNIQUE * len(head):
        if period is None or not (named or table.holds_text(column)):
            return 0
        pairs = pc.binary_join_element_wise(head.text(column), head.text(period), "\t")
        if len(pairs.unique()) < len(head):
            return 0
    if named:
        return 3
    kind = column_kind(table, column)
    if kind == "category":
        return 2 * bool(matches(words, r"[\d@]").mean() > 0.5 or _ANY_ID.search(column))
    if kind != "number" or column.startswith(UNNAMED) or not matches(words, r"^\d+$").all():
        return 0
    unique = len(words) == len(head)
    return int(bool(_ANY_ID.search(column)) or (unique and _are_codes(words, column == table.columns[0])))


def _are_codes(digits: pa.Array, leading: bool) -> bool:
    widths = pc.utf8_length(digits).to_numpy()
    numbers = digits.cast(pa.float64()).to_numpy()
    crowded = len(numbers) ** 2 / 2 > EXPECTED_TIES * np.ptp(numbers)
    width = widths[0] if (widths == widths[0]).all() else 0
    return bool(width >= 8 or (leading and (crowded or width >= 6)) or (crowded and width >= 5))
