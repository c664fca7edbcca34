"""Numbers as people and spreadsheets write them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import DECIMALS, Formats
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.table import Table, cast_filled, distinct, flags, listed

GAPS = (
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "."),
    # MySQL's date for none.
    *("0000-00-00", "0000-00-00 00:00:00"),
)
YES = ("1", "true", "yes", "y", "t", "ja", "wahr", "oui")
NO = ("0", "false", "no", "n", "f", "nein", "falsch", "non")
# Single letters are left out: among numbers, F is as likely a sex or a grade as "false".
_TRUE = tuple(word for word in YES if len(word) > 1)
_FALSE = tuple(word for word in NO if len(word) > 1)
# For comparing columns, which is no reason to ask what 1.250 means.
POINT = Formats(decimal="point")
# Two roundings to the cent.
ROUNDING = 0.011

# Anything larger is a placeholder or a slip, and would overflow the models.
_LARGEST = 1e30
CURRENCY_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
_CURRENCY = r"(?:[A-Z]{1,2})?\p{Sc}|kr\.?|zł|Kč|" + CURRENCY_CODES
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "PLN": "zł", "CZK": "Kč"}
_GROUP_SPACE = r"(\d)[ '’](\d{3})"
_WITH_POINT = r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
_WITH_COMMA = r"^[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+)([eE][-+]?\d+)?$"


@dataclass(frozen=True, eq=False)
class _Spellings:
    """Values stripped to digits and marks, and the decimal marks that each one allows."""

    bare: pa.Array
    point: Flags
    comma: Flags

    @property
    def proven(self) -> set[str]:
        only = {"point": self.point & ~self.comma, "comma": self.comma & ~self.point}
        return {mark for mark, values in only.items() if values.any()}

    @property
    def ambiguous(self) -> Flags:
        return self.point & self.comma & matches(self.bare, "[.,]")


def read_numbers(table: Table, column: str, formats: Formats) -> Floats:
    """The column's numbers, with NaN for gaps. Yes and no are 1 and 0; other text is refused."""
    values, unreadable = try_numbers(table, column, formats)
    table.refuse(column, unreadable, "not a number. Correct the cell or leave it blank.")
    return values


def try_numbers(table: Table, column: str, formats: Formats) -> tuple[Floats, Flags]:
    """The numbers, and the rows that hold something else."""
    values = _plain_numbers(table, column)
    if values is not None:
        return values, np.abs(values) > _LARGEST
    words, codes = distinct(table.text(column))
    spellings = _spellings(words)
    comma = spellings.comma & ~spellings.point
    if (ambiguous := spellings.ambiguous).any():
        mark = _decimal_mark(table, column, spellings, formats, ambiguous[codes])
        comma |= ambiguous & (mark == "comma")
    readable = spellings.point | spellings.comma
    _refuse_mixed_currencies(table, column, words.filter(readable))
    as_comma = pc.replace_substring(pc.replace_substring(spellings.bare, ".", ""), ",", ".")
    plain = pc.if_else(comma, as_comma, pc.replace_substring(spellings.bare, ",", ""))
    values = pc.if_else(readable, plain, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(matches(words, "%$"), values / 100, values)
    values[is_one_of(words, _TRUE)] = 1
    values[is_one_of(words, _FALSE)] = 0
    return values[codes], (~(np.abs(values) <= _LARGEST) & ~is_one_of(words, GAPS))[codes]


def only_numbers(table: Table, column: str, formats: Formats = POINT) -> Floats | None:
    """The numbers of a column that was not asked for, or None if it holds anything else."""
    try:
        return read_numbers(table, column, formats)
    except AmbiguityError:
        raise
    except InputError:
        return None


def any_numbers(table: Table, column: str) -> Floats | None:
    """A column's numbers for screening it, with 0 for gaps and words. None if it mixes currencies."""
    try:
        return np.nan_to_num(try_numbers(table, column, POINT)[0])
    except InputError:
        return None


def mostly_equal(one: Floats, other: Floats) -> bool:
    """Whether two amounts of money agree in nine rows of ten, but for rounding."""
    return bool((np.abs(one - other) < ROUNDING).mean() > 0.9)


def looks_numeric(words: pa.Array) -> Flags:
    spellings = _spellings(words)
    return spellings.point | spellings.comma | is_one_of(words, _TRUE + _FALSE)


def read_flags(table: Table, column: str, formats: Formats) -> Flags:
    values, _ = try_numbers(table, column, formats)
    table.refuse(column, ~np.isin(values, (0, 1)), "write 1 or 0, yes or no, or true or false.")
    return np.asarray(values == 1)


def matches(words: pa.Array | pa.ChunkedArray, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(words, pattern))


def is_one_of(words: pa.Array | pa.ChunkedArray, lower_case: tuple[str, ...]) -> Flags:
    return flags(pc.is_in(pc.utf8_lower(words), pa.array(lower_case, pa.string())))


def _plain_numbers(table: Table, column: str) -> Floats | None:
    """The fast way, for stored numbers and for text such as 12 and 0.5."""
    cells = table.cells[column]
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy())
    if not table.holds_text(column):
        return None
    try:
        values = cast_filled(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    point_is_proven = matches(cells.slice(0, 1000), r"\.(\d{1,2}|\d{4,})$|^-?0\.").any()
    if point_is_proven or not flags(pc.match_substring(cells, ".")).any():
        return np.asarray(values)
    return None


def _spellings(words: pa.Array) -> _Spellings:
    bare = words
    if matches(words, r"[^\d.,-]|.-").any():
        bare = pc.utf8_normalize(bare, "NFKC")
        for pattern, replacement in [
            (r"^'|\s*%$", ""),
            (rf"\s*(?:{_CURRENCY})\s*", ""),
            ("[−–]", "-"),
            (r"^\((.+)\)$", r"-\1"),
            (r"^([\d.,]+)-$", r"-\1"),
            # Twice, since neighbouring groups share a digit.
            (_GROUP_SPACE, r"\1\2"),
            (_GROUP_SPACE, r"\1\2"),
        ]:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
    return _Spellings(bare, matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA))


def _decimal_mark(table: Table, column: str, spellings: _Spellings, formats: Formats, rows: Flags) -> str:
    """What 1.250 means: the column decides, else the user, else the file's other numbers."""
    proven = spellings.proven
    if len(proven) != 1 and formats.decimal:
        return formats.decimal
    if not proven:
        head = table.head()
        for other in filter(head.holds_text, head.columns):
            words = head.text(other).unique()
            if (looks_numeric(words) | is_one_of(words, GAPS)).all():
                proven |= _spellings(words).proven
    if len(proven) == 1:
        return proven.pop()
    raise AmbiguityError(
        f"{table.locate(column, rows)}: the mark could set off decimals or thousands. "
        "Which is the decimal mark in this file?",
        "decimal",
        column,
        DECIMALS,
    )


def _refuse_mixed_currencies(table: Table, column: str, words: pa.Array) -> None:
    found = pc.extract_regex(words, f"(?P<sign>{_CURRENCY})").drop_null()
    written = {sign.rstrip(".") for sign in pc.struct_field(found, "sign").unique().to_pylist()}
    signs = sorted({_SIGNS.get(sign, sign) for sign in written})
    if len(signs) > 1:
        raise InputError(
            f"{table.name}, column {column!r}: amounts are in several currencies ({listed(signs)}). "
            "Convert them to one."
        )
