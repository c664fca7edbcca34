"""Keep users' text as text. Everything else in this package returns plain text, to be escaped where shown."""

import html
import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji and arrows are found after backslashes are removed, so an invisible joiner must break them.
_LIVE_SEQUENCE = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def markdown_text(text: str) -> str:
    """One line of Markdown that shows `text` as it is: no HTML, link, image, maths or emoji."""
    return _PUNCTUATION.sub(r"\\\g<0>", _LIVE_SEQUENCE.sub(_WORD_JOINER, " ".join(text.split())))


def plotly_text(text: str, longest: int | None = None) -> str:
    """For names, ticks and hover text, where Plotly reads tags, `$` maths and `%{}` templates."""
    text = " ".join(text.split())
    if longest is not None and len(text) > longest:
        text = f"{text[: longest - 1]}…"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")
