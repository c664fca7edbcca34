"""Refuse a stray quotation mark, which a parser pairs with the next one, joining all cells between."""

import re
from codecs import BOM_UTF8

import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.domain.errors import InputError


def check_quotes(name: str, data: bytes, encoding: str, delimiter: str) -> None:
    if b'"' not in data:
        return
    text = data.decode(encoding).encode() if encoding == "utf-16" else data
    ends, space = rf"{delimiter}\r\n", " \t".replace(delimiter, "")
    # Text may follow a closing quote, as in `"Big" Joe`, only if the quotes hold no end of a cell.
    word = rf'(?:"[^"{ends}]*")'
    after = rf'(?:[^"{space}{ends}]|[{space}]+[^{space}{ends}])'
    cell = rf' *(?:(?:"[^"]*")+[{space}]*|(?:[^ "{ends}]|{word}+{after})[^{ends}]*)?'
    cells = rf"{cell}(?:[{delimiter}]{cell})*"
    row = rf"{cells}(?:\r\n?|\n)"
    start = len(BOM_UTF8) * text.startswith(BOM_UTF8)
    # Arrow's expressions are many times faster than Python's, but do not say where they fail.
    bounds = pa.array([start, len(text)]).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(text)])
    if pc.match_substring_regex(whole, rf"^(?:{row})*{cells}$")[0].as_py():
        return
    number, next_row = 1, re.compile(row.encode()).match
    while found := next_row(text, start):
        number, start = number + 1, found.end()
    raise InputError(
        f"{name}, row {number}: a quotation mark is misplaced or never closed. "
        "Correct that row, or export the file again."
    )
