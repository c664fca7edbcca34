"""Failures whose message is written for the user. Messages are plain text and may quote users' text."""


class SurrogateError(Exception):
    """Base of every failure that is shown without a traceback."""


class InputError(SurrogateError, ValueError):
    """Data or settings cannot be used. The message names the cause and the remedy."""


class MethodError(SurrogateError):
    """One method does not suit this data. The other methods still run."""


class WorkerError(SurrogateError):
    """A worker process died or could not be reached."""
