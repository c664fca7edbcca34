"""CSV that is safe to open in a spreadsheet: text that would run as a formula gets a leading apostrophe."""

import pandas as pd

# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell inside our cells too.
_CELL_START = r"(^|[;\t\r\n])"
# Apostrophes already there count as part of the formula, so that removing one always undoes adding one.
_FORMULA = r"""('*[ "]*[-=+@－＝＋＠])"""
_SIGNED_NUMBER = r"[-+][0-9]+(\.[0-9]+)?"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, without the index. Numbers stay numbers, negative ones too."""
    safe = table.copy(deep=False)
    for place, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(place, _escaped(column).array)
    header = _escaped(pd.Series(table.columns)).tolist()
    return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode()


def unescaped(cells: pd.Series) -> pd.Series:
    """The text that `csv_bytes` was given."""
    return cells.astype("str").str.replace(f"{_CELL_START}'{_FORMULA}", r"\1\2", regex=True)


def _escaped(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    marked = text.str.replace(_CELL_START + _FORMULA, r"\1'\2", regex=True)
    return text.where(text.str.fullmatch(_SIGNED_NUMBER), marked)
