"""Column names as words, so that a pattern fits `storeId`, `store_id` and `Store ID` alike."""

import re

WAVES = (
    r"wave|welle|batch|phase|stage|ramp|round\b|cohort|strat|block|campaign|experiment|test\b|flight|drop\b|"
    r"start|assign|enrol|entry|entered|launch|sen[dt]\b|mailed|expos|random|sign ?up|regist|join|created"
)


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def says(name: str, beginnings: str) -> bool:
    """Whether a word of the name begins with one of these alternatives; `\\b` ends one that must be whole."""
    return bool(re.search(rf"\b(?:{beginnings})", words_of(name)))
