"""Column names as words, so that a pattern fits `storeId`, `store_id` and `Store ID` alike."""

import re

RAMPS = r"wave|welle|batch|phase|stage|ramp|round\b|cohort|strat|block|drop\b"
WAVES = (
    rf"{RAMPS}|campaign|experiment|test\b|flight|start|assign|enrol|entry|entered|launch|sen[dt]\b|mailed|"
    r"expos|random|sign ?up|regist|join|created"
)
_EARLIER = (
    r"pre\b|prior|prev|past\b|before|baseline|hist|lag|initial|first|last (year|quarter)|age\b|gender|sex\b|"
    r"(fe)?male|birth|sign ?up|acqui|tenure|country|region|city|state\b|zip|language|educ"
)
_LATER = (
    r"post\b|after|life ?time|ltv|clv|total|cumul|to date|ytd|current|last|latest|recent|updat|redeem|open|"
    r"click|conver|used\b|took"
)


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def says(name: str, beginnings: str) -> bool:
    """Whether a word of the name begins with one of these alternatives; `\\b` ends one that must be whole."""
    return bool(re.search(rf"\b(?:{beginnings})", words_of(name)))


def named_as_earlier(name: str) -> bool:
    """A total "since sign-up" runs until the export, whereas the days since then do not follow the offer."""
    return says(name, _EARLIER) and not (says(name, "since") and not says(name, "day|week|month|year|time"))


def named_as_later(name: str) -> bool:
    """Such a name lowers the bar for suspecting a column. Only its contents decide."""
    return says(name, _LATER) and not named_as_earlier(name)
