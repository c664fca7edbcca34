"""A text file's encoding. Unicode shows itself; a Windows code page is asked for if words depend on it."""

import math
import re

from charset_normalizer import from_bytes

from surrogate_core.domain.choices import ENCODINGS
from surrogate_core.domain.errors import AmbiguityError, InputError

WESTERN = next(iter(ENCODINGS))
_ASCII = bytes(range(128))
_TOKEN = re.compile(rb"[A-Za-z\x80-\xff]*")
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ž]{2,}|[Ά-ӿ]{2,}")
_LONGEST_WORD = 20


def encoding_of(name: str, data: bytes, given: str | None) -> str:
    """`given` applies only to a file that is not Unicode."""
    tried = ["utf_8", "utf_16", (given or WESTERN).replace("windows-", "cp")]
    # Its score for odd characters counts against prices and short files, so the first that decodes is taken.
    matches = from_bytes(data, cp_isolation=tried, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((match.encoding for match in matches), key=tried.index, default=None)
    if given is None and encoding in (None, tried[-1]) and b"\0" not in data:
        _ask_if_words_differ(name, data, reads_as_western=encoding is not None)
    if encoding is None or "\0" in data[:4].decode(encoding, "replace"):
        problem = f"this is not UTF-8, UTF-16 or {given or 'Windows'} text"
        raise InputError(f"{name}: {problem}. Save it as CSV UTF-8 or xlsx.", *["encoding"] * bool(given))
    return encoding.replace("_", "-")


def _ask_if_words_differ(name: str, data: bytes, reads_as_western: bool) -> None:
    """Signs such as € raise no question, and nor does Köln, which is no other word in any other page."""
    spellings = [{page: token.decode(page, "replace") for page in ENCODINGS} for token in _samples(data)]
    doubtful = [each for each in spellings if not reads_as_western or _is_doubtful(each)]
    pages = tuple(page for page in ENCODINGS if not any("\ufffd" in each[page] for each in spellings))
    if not (doubtful and pages):
        return
    doubtful.sort(key=lambda each: (len({*each.values()}), len(each[WESTERN])), reverse=True)
    raise AmbiguityError(
        f"{name}: the file does not say which alphabet it uses. In which encoding are its words spelled "
        "right? If in none, save the file as CSV UTF-8 or xlsx.",
        "encoding",
        None,
        pages,
        words=tuple(
            f"{', '.join(each[page] for each in doubtful[:3])} ({ENCODINGS[page]})" for page in pages
        ),
    )


def _is_doubtful(spelling: dict[str, str]) -> bool:
    western = spelling[WESTERN]
    others = {*spelling.values()} - {western}
    return bool(others) and ((len(western) == 1 and western.isalpha()) or any(map(_WORD.fullmatch, others)))


def _samples(data: bytes) -> list[bytes]:
    """The first and the last word that holds each byte beyond ASCII."""
    present = data.translate(None, _ASCII)
    places = {find(byte) for byte in range(128, 256) if byte in present for find in (data.find, data.rfind)}
    words = (
        _TOKEN.findall(data[max(place - _LONGEST_WORD, 0) : place][::-1])[0][::-1]
        + _TOKEN.findall(data[place : place + _LONGEST_WORD])[0]
        for place in sorted(places)
    )
    # Spaces, dashes and quotation marks beyond ASCII are the same in every page, and part words.
    parts = (part for word in words for part in re.split(rb"[\x82\x84\x85\x91-\x97\xa0\xab\xbb]", word))
    return list(dict.fromkeys(part for part in parts if not part.isascii()))
