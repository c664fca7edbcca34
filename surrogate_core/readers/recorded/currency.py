"""The currency of a file's amounts. Only a sign or a code is taken, since it is shown beside every figure."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from surrogate_core.readers.cells.numbers import CURRENCY_CODES, GAPS
from surrogate_core.readers.table import Table

CURRENCY_NAMES = ("currency", "currency_code", "order_currency", "währung")
# `GMV` in a header is no currency, so only known codes count there.
_CODE = re.compile(rf"(?<![a-z])({CURRENCY_CODES})(?![a-z])", re.IGNORECASE)
# After letters, as in `R$`, the sign alone would name another currency.
_SYMBOL = re.compile(r"(?<![A-Z])[^\w\s]")


def find_currency(table: Table, amounts: Sequence[str], stated: Iterable[str] = ()) -> str | None:
    """`stated` are the values of a currency column. A code says more than a sign, so it comes first."""
    values = {value.upper() for value in stated if value.lower() not in GAPS}
    if len(values) > 1:
        return None
    head = table.head()
    cells = [" ".join(head.text(name).unique().to_pylist()) for name in amounts if head.holds_text(name)]
    for found in (
        _codes(amounts),
        {value for value in values if re.fullmatch("[A-Z]{3}", value)},
        _codes(cells),
        _signs([*amounts, *cells, *(value for value in values if len(value) == 1)]),
    ):
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _codes(texts: Iterable[str]) -> set[str]:
    return {code.upper() for text in texts for code in _CODE.findall(text)}


def _signs(texts: Iterable[str]) -> set[str]:
    symbols = {symbol for text in texts for symbol in _SYMBOL.findall(text)}
    return {symbol for symbol in symbols if unicodedata.category(symbol) == "Sc"}
