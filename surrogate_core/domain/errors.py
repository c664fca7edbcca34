"""Failures whose message is written for the user. Messages are plain text and may quote users' text."""

from collections.abc import Sequence
from typing import NamedTuple


class SurrogateError(Exception):
    """Base of every failure that is shown without a traceback."""


class InputError(SurrogateError, ValueError):
    """Data or settings cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message, *options)
        self.message = message
        self.options = options
        """The keys of the campaign's description that would put it right."""

    def __str__(self) -> str:
        return self.message


class ArgumentError(InputError, TypeError):
    """A public function was given the wrong kind of thing."""


class AmbiguityError(InputError):
    """The data can be read in more than one way. `Choices.answer` takes the reply."""

    def __init__(
        self,
        question: str,
        option: str,
        column: str | None,
        choices: tuple[str, ...],
        file: str | None = None,
        words: tuple[str, ...] = (),
    ) -> None:
        self.key = option if file is None else f"{file}-{option}"
        """The key of the description that answers for this file alone."""
        super().__init__(question, self.key)
        self.args = question, option, column, choices, file, words
        self.option, self.column, self.choices, self.file = option, column, choices, file
        self.words = words
        """What each choice means, where that depends on the file."""

    def __str__(self) -> str:
        meanings = "".join(
            f" {each}: {words}." for each, words in zip(self.choices, self.words, strict=False)
        )
        return f"{self.message} Set {self.option} to one of: {', '.join(map(repr, self.choices))}.{meanings}"

    def restated(self, question: str, file: str | None) -> "AmbiguityError":
        return AmbiguityError(question, self.option, self.column, self.choices, file, self.words)


class Reply(NamedTuple):
    """One answer to a `Question`: a key of the campaign's description, its value, and that in plain words."""

    key: str
    value: str
    words: str

    @property
    def choice(self) -> str:
        return f"{self.key}={self.value}"


class Question(AmbiguityError):
    """An ambiguity whose answers set different keys. Each of its `choices` reads `key=value`."""

    OPTION = "reply"

    def __init__(self, question: str, column: str | None, replies: Sequence[Reply]) -> None:
        choices, words = tuple(reply.choice for reply in replies), tuple(reply.words for reply in replies)
        super().__init__(question, self.OPTION, column, choices, words=words)
        self.args = question, column, replies
        self.replies, self.options = tuple(replies), tuple(dict.fromkeys(reply.key for reply in replies))

    def __str__(self) -> str:
        return f"{self.message} Answer one of: {', '.join(map(repr, self.choices))}."


class MethodError(SurrogateError):
    """One method does not suit this data. The other methods still run."""


class WorkerError(SurrogateError):
    """A worker process died or could not be reached."""


OUT_OF_MEMORY = "The computer ran out of memory. Use fewer customers, columns or methods."
# DuckDB, the system, the loader of a library and a thread's start each say it in their own way.
_NO_MEMORY = ("Out of Memory", "Cannot allocate memory", "failed to map segment", "can't start new thread")


def lacks_memory(error: BaseException | None) -> bool:
    """Also where a reader has taken it for a damaged file."""
    if error is None:
        return False
    says_so = not isinstance(error, SurrogateError) and any(words in str(error) for words in _NO_MEMORY)
    return isinstance(error, MemoryError) or says_so or lacks_memory(error.__cause__)
