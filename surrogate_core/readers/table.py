"""A file's cells under their column names, before any column has a role."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.errors import InputError

PADDING = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
SAMPLE_ROWS = 2000
Question = ParamSpec("Question")
Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells are text, except numbers and times that a workbook, Parquet file or frame stored as such."""

    name: str
    cells: pa.Table
    row_numbers: Ints
    """As a spreadsheet shows them, for messages."""
    notes: tuple[str, ...] = ()
    """Which rows of the file were left out."""
    sheet: str | None = None
    """The sheet that it is, of a workbook with several."""
    sheets: tuple[str, ...] = ()
    """All of that workbook's."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.column_names)

    def find(self, name: str) -> str | None:
        """The column of this name, in any case or padding."""
        if name in self.columns:
            return name
        key = name_key(name)
        return next((column for column in self.columns if name_key(column) == key), None)

    def first_of(self, names: Iterable[str], skip: Iterable[str | None] = ()) -> str | None:
        return next(iter(self.all_of(names, skip)), None)

    def all_of(self, names: Iterable[str], skip: Iterable[str | None] = ()) -> list[str]:
        """The columns of these names, in the names' order and in any case or padding."""
        skipped = set(skip)
        by_key = {name_key(column): column for column in reversed(self.columns) if column not in skipped}
        return [by_key[key] for key in map(name_key, names) if key in by_key]

    def require(self, name: str) -> str:
        column = self.find(name)
        if column is None:
            raise InputError(
                f"{self.name}: there is no column {name!r}. Its columns are {listed(self.columns, 30)}."
            )
        return column

    def text(self, column: str) -> pa.ChunkedArray:
        """The column without padding; a gap is the empty string."""
        return as_text(self.cells[column])

    def holds_text(self, column: str) -> bool:
        return bool(pa.types.is_string(self.cells[column].type))

    def where(self, keep: Flags) -> "Table":
        if keep.all():
            return self
        return replace(self, cells=self.cells.filter(keep), row_numbers=self.row_numbers[keep])

    def take(self, rows: Ints) -> "Table":
        return replace(self, cells=self.cells.take(rows), row_numbers=self.row_numbers[rows])

    def without(self, columns: Iterable[str | None]) -> "Table":
        return replace(self, cells=self.cells.drop_columns([name for name in columns if name is not None]))

    def head(self, rows: int = SAMPLE_ROWS) -> "Table":
        return self._head if rows == SAMPLE_ROWS else self.rows(0, rows)

    @cached_property
    def _head(self) -> "Table":
        """Readers ask for it column by column, and a slice takes time for every column."""
        return self.rows(0, SAMPLE_ROWS)

    def sample(self, rows: int) -> "Table":
        """A copy of the first rows, which unlike `head` does not keep the others in memory."""
        return self.head(rows).take(np.arange(min(rows, len(self))))

    def rows(self, begin: int, count: int) -> "Table":
        numbers = self.row_numbers[begin : begin + count]
        return replace(self, cells=self.cells.slice(begin, count), row_numbers=numbers)

    def preview(self, rows: int = 20) -> pd.DataFrame:
        head = self.head(rows)
        return pd.DataFrame({name: head.text(name).to_pylist() for name in self.columns}, head.row_numbers)

    def locate(self, column: str, rows: Flags) -> str:
        """Such as: orders.csv, column 'Total', rows 4 ('n.a.'), 9 ('x') and 12 more."""
        found = np.flatnonzero(rows)
        values = [as_text(self.cells[column].slice(row, 1))[0].as_py() for row in found[:3]]
        shown = [
            f"{number} ({value[:40]!r})" if value else str(number)
            for number, value in zip(self.row_numbers[found[:3]], values, strict=True)
        ]
        more = f" and {len(found) - 3:,} more" if len(found) > 3 else ""
        return f"{self.name}, column {column!r}, row{'s' * (len(found) > 1)} {', '.join(shown)}{more}"

    def refuse(self, column: str, rows: Flags, problem: str, *options: str) -> None:
        """Raise if any of `rows` is set."""
        if rows.any():
            first = self.rows(int(rows.argmax()), 1)
            cells = tuple(first.text(name)[0].as_py() for name in self.columns)
            if cells != self.columns and len({*cells} & {*self.columns}) > max(1, len(cells) / 2):
                problem = (
                    "a second header, with other columns or another order. The rows below it do not fit the "
                    "first header, so export all rows at once."
                )
            raise InputError(f"{self.locate(column, rows)}: {problem}", *options)


def once_a_table(
    ask: Callable[Concatenate[Table, Question], Answer],
) -> Callable[Concatenate[Table, Question], Answer]:
    """For a question that several readers ask. The answer lives as long as the table, so must be small."""
    answers: WeakKeyDictionary[Table, dict[object, Answer]] = WeakKeyDictionary()

    @wraps(ask)
    def remembered(table: Table, /, *given: Question.args, **named: Question.kwargs) -> Answer:
        known, key = answers.setdefault(table, {}), (given, *named.items())
        if key not in known:
            known[key] = ask(table, *given, **named)
        return known[key]

    return remembered


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):
        # Arrow would write the id 12345678901.0 with an exponent.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 1e15))
        digits = pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string())
        cells = pc.coalesce(digits, pc.if_else(pc.is_nan(cells), None, cells).cast(pa.string()))
    return pc.utf8_trim(cells.cast(pa.string()).fill_null(""), PADDING)


def flags(mask: pa.Array | pa.ChunkedArray) -> Flags:
    return np.asarray(mask.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)


def distinct(text: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """Each different value once, and every row's place among them."""
    chunks = text.dictionary_encode().chunks
    if not chunks:
        return pa.array([], pa.string()), np.empty(0, np.int32)
    return chunks[-1].dictionary, np.concatenate([chunk.indices.to_numpy() for chunk in chunks])


def same_values(text: pa.ChunkedArray) -> tuple[Ints, Flags]:
    """A code that cells share if they differ only in case or Unicode form, and which cells are filled."""
    words, codes = distinct(text)
    keys, merged = distinct(pa.chunked_array([pc.utf8_lower(pc.utf8_normalize(words, "NFKC"))]))
    return merged[codes], flags(pc.not_equal(keys, ""))[merged[codes]]


def cast_filled(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Cast with blanks as nulls, a chunk at a time so that the text is never copied whole."""
    return pa.chunked_array(
        [pc.if_else(pc.equal(chunk, ""), None, chunk).cast(kind) for chunk in text.chunks], kind
    )


def name_key(name: str) -> str:
    """The same for `Customer ID`, ` customer_id ` and `CustomerID`."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(rf"[_\-{PADDING}]+", "", plain) or plain


def spelling_key(label: str) -> str:
    """The same for labels that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def listed(names: Iterable[str], most: int = 10) -> str:
    everything = list(names)
    shown = ", ".join(repr(name[:60]) for name in everything[:most])
    return shown + (f" and {len(everything) - most:,} more" if len(everything) > most else "")


def unused_notes(source: str, reasons: Mapping[str, str], most: int = 10) -> tuple[str, ...]:
    """A note for each reason why columns are no covariates. A column with a blank reason gets none."""
    return tuple(
        f"{source}: not used as a covariate, since {reason}: "
        f"{listed((column for column in reasons if reasons[column] == reason), most)}."
        for reason in dict.fromkeys(filter(None, reasons.values()))
    )
